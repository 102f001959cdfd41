"""What every command that runs the council does: check, run with progress, and report."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

import click

from dao_core.council.rules.lifecycle import STEPS
from dao_core.council.rules.names import ProposalRef
from dao_core.council.rules.proposal import Draft
from dao_core.council.run.api import handle_dao_deliberate, record_draft
from dao_core.council.run.prompt_size import size_problems
from dao_core.council.run.start import launch_problems
from dao_core.council.seating import as_for, seats_of
from dao_core.council.state.folders import folder_of, shortest_ref
from dao_core.council.state.journals import find, open_proposal
from dao_core.council.state.result import Result
from dao_core.errors import HostError, UsageError
from dao_core.limits import MAX_ROUNDS
from dao_core.record.events import Event
from dao_core.settings.loading import inspect_config
from dao_core.settings.schema import Config
from dao_core.workspace import Workspace
from dao_tmux.cli.decorators import F, together
from dao_tmux.cli.numbers import Amount
from dao_tmux.cli.output import json_option, note, print_json
from dao_tmux.cli.progress import progress
from dao_tmux.cli.result_text import result_text
from dao_tmux.cli.signals import stop_on_signals
from dao_tmux.hosts.factory import CLUSTER, HOSTS, council_host
from dao_tmux.hosts.hub_address import LOOPBACK_WARNING, is_on_loopback
from dao_tmux.hosts.left_turns import has_remote_turns

EXIT_STATUS = {"approved": 0, "rejected": 1, "undecided": 3}


def budget_option(help: str) -> Callable[[F], F]:
    return click.option("--budget", metavar="USD", type=Amount(0, 10**9), help=help)


hosting_options = together(
    click.option("--rounds", type=click.IntRange(1, MAX_ROUNDS), help="At most this many rounds."),
    click.option(
        "--host",
        type=click.Choice([*HOSTS, CLUSTER], case_sensitive=False),
        help="Where agents run.",
    ),
    click.option("--address", metavar="URL", help="A Dask scheduler. It implies --host cluster."),
)
run_options = together(
    hosting_options,
    budget_option("Start no further round once this much is spent."),
    click.option("--keep-sessions", is_flag=True, help="Leave the tmux sessions to be read."),
    click.option("--fresh", is_flag=True, help="Start a new run, even if one is recorded."),
    click.option(
        "--dry-run", is_flag=True, help="Print the commands, prompts and cost, and start nothing."
    ),
    json_option,
)
detach_option = click.option(
    "--detach",
    is_flag=True,
    help="Run in the background: print the id, and no verdict.",
)


class CouncilRun:
    """Gathers every problem with the settings and the input, to report them at once."""

    def __init__(
        self,
        *,
        rounds: int | None,
        host: str | None,
        address: str | None,
        budget: float | None,
        keep_sessions: bool,
        precedents: bool = True,
        settings: Config | None = None,
    ) -> None:
        """`settings` replace the work tree's."""
        self.workspace = Workspace.find()
        self._overrides = (rounds, host, address, budget, keep_sessions, precedents)
        self._is_host_given = bool(host)
        self._problems: list[str] = []
        self.config = Config()
        self._has_config = False
        with self.gathering_problems():
            config, self._problems = (
                (settings, []) if settings else inspect_config(self.workspace.dao_dir)
            )
            self.config = config.overridden(
                host=host or (address and CLUSTER),
                cluster=config.cluster.overridden(address=address),
                tmux=config.tmux.overridden(keep_sessions=keep_sessions or None),
                deliberation=config.deliberation.overridden(
                    rounds=rounds, budget_usd=budget, precedents=None if precedents else False
                ),
            )
            self._has_config = True
        self._on_tree = False
        self.host = council_host(self.workspace.root, self.config)
        if self.config.host == CLUSTER and is_on_loopback(self.workspace.root, self.config.cluster):
            note(f"warning: {LOOPBACK_WARNING}")

    @cached_property
    def _obstacles(self) -> list[str]:
        """What would keep the agents from starting, a host that is out of reach included."""
        try:
            return self._launch_problems() if self._has_config else []
        except (HostError, UsageError) as error:
            return [str(error)]

    def _launch_problems(self) -> list[str]:
        """Asked only where it matters: a recorded result needs no host."""
        return launch_problems(self.workspace, self.config, self.host, on_tree=self._on_tree)

    @contextmanager
    def gathering_problems(self) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            self._problems += error.problems

    def dry_run(self, subject: ProposalRef | Draft | None, *, fresh: bool, as_json: bool) -> int:
        """Print what a run would start. A program that is not installed is only named."""
        from dao_tmux.cli.dry_run import print_dry_run  # It loads the cluster host.

        subject = self._seat_council(subject)
        run = (self.workspace, self.config, self.host, subject)
        print_dry_run(*run, self._obstacles, fresh=fresh, as_json=as_json)
        return 0

    def refuse_bad_settings(self) -> None:
        if self._problems:
            raise UsageError(*self._problems, *self._obstacles)

    def _seat_council(self, subject: ProposalRef | Draft | None) -> ProposalRef | Draft:
        """A review may have seats of its own, and only those need to be installed."""
        if isinstance(subject, Draft):
            self.config = as_for(subject, self.config)
            self._on_tree = bool(subject.review and subject.review.tree)
        self.refuse_bad_settings()
        assert subject is not None, "only a problem leaves no subject"
        if not isinstance(subject, Draft):
            self.config = as_for(open_proposal(self.workspace, subject).state.proposal, self.config)
        return subject

    def record(self, subject: ProposalRef | Draft | None) -> ProposalRef:
        """Refuse if anything is wrong, and only then record a draft. Returns the proposal's id."""
        # A known proposal may need no agent, if it is decided. The run itself will tell.
        subject = self._seat_council(subject)
        if not isinstance(subject, Draft):
            return shortest_ref(self.workspace, str(subject))
        if not find(self.workspace, subject):
            too_long = size_problems(self.workspace, self.config, subject)
            if obstacles := self._launch_problems() + too_long:
                raise UsageError(*obstacles)
        return shortest_ref(self.workspace, record_draft(self.workspace, self.config, subject).name)

    def deliberate(self, proposal_id: ProposalRef, *, fresh: bool) -> Result:
        ran = False
        self._refuse_to_repeat_remote_turns(proposal_id)

        def attach_command(seat: str) -> str | None:
            return self.host.attach_command(f"p{folder_of(self.workspace, proposal_id)}-{seat}")

        def on_event(event: Event) -> None:
            nonlocal ran
            ran = True
            show(event)

        seats = [seat.id for seat in seats_of(self.config)]
        with stop_on_signals() as stop, progress(seats, attach_command) as show:
            result = handle_dao_deliberate(
                proposal_id,
                adapter=self.host,
                work_dir=self.workspace.root,
                on_event=on_event,
                config=self.config,
                fresh=fresh,
                stop=stop,
            )
        if not ran:
            status = open_proposal(self.workspace, proposal_id).state.status
            anew = " --fresh asks the council anew." if "deliberate" in STEPS[status] else ""
            note(f"Already {'decided' if anew else status}: this is the recorded result.{anew}")
        elif self.host.screen == "kept":
            note(f"The sessions are kept: `dao attach {proposal_id}` opens, `dao clean` ends them.")
        elif self.config.host == CLUSTER and self.config.tmux.keep_sessions:
            note("The sessions are kept on the workers: `tmux attach` opens them there.")
        return result

    def detach(self, proposal_id: ProposalRef, *, fresh: bool, as_json: bool) -> int:
        """Start the run in the background, and print its id."""
        # It loads psutil, which a run in the foreground loads only once its agents have started.
        from dao_tmux.council.detached import start_deliberation

        self._refuse_to_repeat_remote_turns(proposal_id)
        rounds, host, address, budget, keep_sessions, precedents = self._overrides
        state = start_deliberation(
            proposal_id,
            rounds=rounds,
            host=host,
            address=address,
            budget_usd=budget,
            keep_sessions=keep_sessions,
            precedents=precedents,
            fresh=fresh,
            work_dir=self.workspace.root,
        )
        if as_json:
            print_json(state.to_dict())
        else:
            click.echo(proposal_id)
        if state.status == "deliberating":
            note(f"Started: `dao show {proposal_id}` looks, `dao cancel {proposal_id}` stops it.")
        else:
            note(state.failure or f"Nothing is left to run: see `dao show {proposal_id}`.")
        return 0

    def _refuse_to_repeat_remote_turns(self, proposal_id: ProposalRef) -> None:
        """A forgotten flag must not pay here for turns whose replies wait on other machines."""
        if self._is_host_given or self.config.host == CLUSTER:
            return
        journal = open_proposal(self.workspace, proposal_id)
        if has_remote_turns(journal) and not (
            journal.is_claimed() or is_on_loopback(self.workspace.root, self.config.cluster)
        ):
            raise UsageError(
                f"Proposal {proposal_id} has turns on other machines. Add --host cluster to "
                f"collect them, or end them with `dao cancel {proposal_id}`."
            )

    def report(self, result: Result, *, as_json: bool) -> int:
        if as_json:
            print_json(result.to_dict())
        else:
            click.echo(result_text(result, self.workspace.root))
        return EXIT_STATUS[result.verdict]
