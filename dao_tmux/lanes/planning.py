"""Turns an approved proposal into a plan, and a plan into a run."""

import json
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dao_core.council.rules.names import ProposalRef
from dao_core.council.run.gate_checks import check_proposal
from dao_core.council.run.placement import checkouts_owner
from dao_core.council.run.planning import ask_for_draft, kept_drafts
from dao_core.council.state.journals import open_proposal, require_whole, status_now
from dao_core.errors import DaoError, HostError, UsageError, file_errors_as
from dao_core.lanes.plan import (
    PLANNED_KEYS,
    Plan,
    Targets,
    only_keys,
    out_of_bounds,
    plan_prompt,
    repair_prompt,
    targets_in,
)
from dao_core.lanes.request import Request
from dao_core.lanes.runtime import COMMAND, FAKE, Runtime
from dao_core.lanes.status import RunProgress
from dao_core.model import digest
from dao_core.record.journal import OnEvent
from dao_core.settings.files import read_settings_file
from dao_core.settings.schema import AgentConfig
from dao_core.settings.seats import launches_of
from dao_core.turns.checkouts import in_checkouts
from dao_core.turns.launch import Launch
from dao_core.turns.nesting import refuse_inside_turn
from dao_core.workspace import StrPath
from dao_tmux.hosts.factory import create_process_host_adapter
from dao_tmux.lanes.building import agents_in, own_check, request_for
from dao_tmux.lanes.hosting import LaneHost
from dao_tmux.lanes.locations import config_of, top_of, workspace_of
from dao_tmux.lanes.preparation import (
    RunOptions,
    checkout_of,
    feedback_on_plan,
    installed_workers,
    start_problems,
    workers_of,
)
from dao_tmux.lanes.starting import start_run
from dao_tmux.lanes.validation import Tree, collecting_problems, inspect_request
from dao_tmux.lanes.worktrees import state_folder
from dao_tmux.review.settings import base_config

_PLANNER = "planner"
_REMEDIES = {
    "open": "Run `dao deliberate {}` first.",
    "deliberating": "Wait for its verdict: `dao watch {}`.",
    "rejected": "Meet the objections with `dao amend {}`, and deliberate again.",
    "failed": "Mend it with `dao amend {}`, and deliberate again.",
}


class GatesBlock(DaoError):
    """The proposal is approved, and may not be carried out yet."""


@dataclass(frozen=True, kw_only=True)
class PlanOptions:
    """They mean what those of `build` do."""

    check: str | Sequence[str] | None = None
    scope: Sequence[str] = ()
    allow: Sequence[str] = ()
    agent: str | None = None
    model: str | None = None
    command: Sequence[str] | None = None
    attempts: int | None = None
    attempt_seconds: float | None = None
    check_seconds: float | None = None
    review: bool = False
    host: str | None = None
    address: str | None = None
    keep_sessions: bool = False
    detach: bool = False
    work_dir: StrPath = "."
    on_event: OnEvent | None = None
    on_warning: Callable[[str], object] | None = None
    stop: threading.Event | None = None


def draft_plan(proposal_id: ProposalRef, *, fresh: bool = False, **options: Any) -> Plan:
    """Have an agent divide an approved proposal into targets. `options` are those of `build`.

    A draft is kept, and the same call returns it again unless `fresh` is set.
    """
    return Planner(proposal_id, PlanOptions(**options)).draft(fresh=fresh)


def build_plan(proposal_id: ProposalRef, targets: Targets, **options: Any) -> RunProgress:
    """Build a plan's `targets`, which are validated again. `options` are those of `build`."""
    return Planner(proposal_id, PlanOptions(**options)).start(targets)


class Planner:
    def __init__(self, proposal_id: ProposalRef, options: PlanOptions) -> None:
        refuse_inside_turn("start lanes")
        self.options, self.stop = options, options.stop or threading.Event()
        self.workspace, self.top = workspace_of(options.work_dir), top_of(options.work_dir)
        self.config = config_of(self.workspace)
        self.journal = open_proposal(self.workspace, proposal_id)
        self.proposal = self.journal.state.proposal
        if remedy := _REMEDIES.get(status := status_now(self.journal)):
            raise UsageError(
                f"Proposal {proposal_id} is {status}, and only an approved one is built. "
                + remedy.format(proposal_id)
            )
        if agents_in(options.agent)[1:]:
            raise UsageError("A contest takes a task in words. For a proposal, give one --agent.")
        self.run_options = RunOptions(
            runtime=options.agent,
            model=options.model,
            command=tuple(options.command or ()),
            solo=True,
            review=options.review,
            host=options.host,
            address=options.address,
            keep_sessions=options.keep_sessions,
            detach=options.detach,
            on_event=options.on_event,
            on_warning=options.on_warning,
            stop=options.stop,
        )
        self.place = self.run_options.place(self.workspace, self.config)

    def draft(self, *, fresh: bool) -> Plan:
        with self.place.opened(self.workspace, self.config) as host:
            return self._draft(host, fresh=fresh)

    def _draft(self, host: LaneHost, *, fresh: bool) -> Plan:
        options = self.options
        # What is wrong with the options themselves is found before anyone is paid.
        whole = [{"id": "plan", "aim": "All of it.", "scope": list(options.scope) or ["."]}]
        check, (request, worker) = self.validated(whole).check, self._inspect(whole)
        launch = self._reader(worker, request, host)
        self._pass_gates()
        is_chosen = options.agent or options.command
        agents = [] if is_chosen else installed_workers(self.config, self.top, host)
        counsel = feedback_on_plan(self.workspace, self.proposal.name)
        prompt = plan_prompt(counsel, check, options.scope, agents)
        subject = digest(prompt, launch.fingerprint(self.proposal.name))[:16]
        file = state_folder(self.top) / "plans" / f"{self.proposal.name}-{subject}.json"
        if file.exists() and not fresh:
            return self.read(file)
        with self.journal.claim(f"Proposal {self.proposal.id} is being worked on"):
            self.journal.refresh()
            require_whole(self.journal)
            self.journal.on_event = options.on_event
            kept = [] if fresh else kept_drafts(self.journal, subject)

            def ask(text: str, *, is_repair: bool) -> str:
                return ask_for_draft(
                    self.journal,
                    host,
                    launch,
                    text,
                    subject=subject,
                    is_repair=is_repair,
                    retries=self.config.deliberation.retries,
                    stop=self.stop,
                )

            reply = kept[-1] if kept else ask(prompt, is_repair=False)
            plan, problems = self._from_reply(reply, agents)
            if problems and not kept[1:]:
                reply = ask(repair_prompt(prompt, reply, problems), is_repair=True)
                plan, problems = self._from_reply(reply, agents)
        if not plan:
            raise UsageError(*problems, "The plan is not valid after a repair. --fresh asks anew.")
        with file_errors_as(HostError, "save the plan"):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps({"targets": plan.targets}, indent=2) + "\n")
        return plan.model_copy(update={"file": str(file)})

    def read(self, file: Path) -> Plan:
        """The plan as the user has left its file."""
        try:
            plan = self.validated(targets_in(json.dumps(read_settings_file(file, file.name))))
        except UsageError as error:
            raise UsageError(*error.problems, f"Mend {file}, or ask anew with --fresh.") from error
        return plan.model_copy(update={"file": str(file)})

    def validated(self, targets: Targets, keys: Sequence[str] = (*PLANNED_KEYS, "model")) -> Plan:
        targets, warnings = only_keys(targets, keys)
        if not targets:
            raise UsageError("The plan has no target. Add one.")
        request, worker = self._inspect(targets)
        depth = {target.id: len(request.dependencies_of(target)) for target in request.targets}
        check = request.targets[0].kill_check
        assert check
        return Plan(
            proposal_id=self.proposal.id,
            title=self.proposal.title,
            targets=sorted(targets, key=lambda target: depth[target["id"]]),
            agent=self.options.agent or worker.name,
            check=check.text,
            allow=tuple(self.options.allow),
            warnings=tuple(warnings),
        )

    def start(self, targets: Targets) -> RunProgress:
        plan, options = self.validated(targets), self.options
        if options.on_warning:
            for warning in plan.warnings:
                options.on_warning(warning)
        self._pass_gates()
        request = self._request(plan.targets)
        return start_run(
            request, self.run_options, options.work_dir, proposal_id=self.proposal.name
        )

    def _from_reply(self, reply: str, agents: Sequence[str]) -> tuple[Plan | None, list[str]]:
        problems: list[str] = []
        with collecting_problems(problems):
            keys = [key for key in PLANNED_KEYS if agents or key != "agent"]
            plan = self.validated(targets_in(reply), keys)
            if any(target.get("agent") not in (None, *agents) for target in plan.targets):
                raise UsageError(f"A target's agent must be one of: {', '.join(agents)}.")
            return plan, []
        return None, problems

    def _request(self, targets: Targets) -> dict[str, Any]:
        options = self.options
        check = own_check(options.check, options.check_seconds, options.work_dir)
        whole = [each | {"kill_check": check, "allow": list(options.allow)} for each in targets]
        return request_for(self.proposal.title, whole, options.attempts, options.attempt_seconds)

    def _inspect(self, targets: Targets) -> tuple[Request, Runtime]:
        workspace, config, options = self.workspace, self.config, self.run_options
        found, request, _ = inspect_request(
            self._request(targets), self.options.work_dir, elsewhere=options.is_for_cluster
        )
        problems = [*found.problems, *out_of_bounds(request, self.options.scope)]
        with collecting_problems(problems), self.place.opened(workspace, config) as host:
            worker = workers_of(config, request, self.top, options, self.place, host)
            review = options.review
            problems += start_problems(workspace, self.top, config, worker, host, review=review)
        if problems:
            raise UsageError(*problems)
        return request, worker

    def _reader(self, worker: Runtime, request: Request, host: LaneHost) -> Launch:
        """The worker's agent as a seat would run it, or the user's command, in a checkout."""
        timeout_ms = round(1000 * request.attempt_seconds)
        if worker.name == FAKE:
            raise UsageError("The fake worker drafts no plan. Name an agent, or --command-json.")
        if worker.name == COMMAND:
            launch = worker.launch(Path(), {}, timeout_ms)
        else:
            name = self.options.agent or worker.name
            seat = AgentConfig(
                id=_PLANNER, template=name, model=worker.model, timeout_ms=timeout_ms
            )
            launch = launches_of(self.config.overridden(agents=[seat], agent_overrides={}))[
                _PLANNER
            ]
        head = checkout_of(self.workspace, self.config, self.top, Tree.of_head(self.top).commit, "")
        checkout = replace(head, owner=checkouts_owner(self.journal))
        launch = in_checkouts({_PLANNER: launch}, checkout)[_PLANNER]
        if problems := host.problems({f'the planner "{worker.name}"': launch.spec()}):
            raise UsageError(*problems)
        return launch

    def _pass_gates(self) -> None:
        """Only a proposal that is past them can be shipped by the merge."""
        name, root = self.proposal.name, self.workspace.root
        if status_now(self.journal) != "approved":
            return
        host, config = create_process_host_adapter(root), base_config(name, work_dir=root)
        view = check_proposal(name, adapter=host, work_dir=root, config=config, stop=self.stop)
        if blocking := [f"{gate.id}: {gate.reason}" for gate in view.gates if not gate.passed]:
            raise GatesBlock(
                f"Proposal {view.id} is blocked by its gates ({'; '.join(blocking)}). "
                "Clear them, and run this again."
            )
