"""Runs and records the turn that drafts a plan, in the proposal's log."""

import secrets
import threading
from dataclasses import replace

from dao_core.council.state.journals import ProposalJournal
from dao_core.council.state.plans import Drafting, PlanAsked, PlanEnded
from dao_core.council.state.questions import reply_of
from dao_core.errors import HostError, Interrupted
from dao_core.turns.checkouts import prepared
from dao_core.turns.host import Host, Outcome
from dao_core.turns.launch import Launch
from dao_core.turns.outcome import Ending
from dao_core.turns.pool import Pool, Retries
from dao_core.turns.recorder import RecordedTurn, end_in_flight, recorded_job


class PlanTurn(RecordedTurn):
    def __init__(
        self, journal: ProposalJournal, launch: Launch, asked: PlanAsked, prompt: str, folder: str
    ) -> None:
        """If `asked` has its files already, the turn is under way, and is adopted."""
        self._asked = asked
        env = launch.env | {"DAO_PROPOSAL": str(journal.state.proposal_id), "DAO_STEP": "plan"}
        super().__init__(
            journal=journal,
            name=folder,
            seed=journal.state.proposal.name,
            launch=replace(launch, env=env, format=asked.format, timeout_ms=asked.timeout_ms),
            label=f"p{journal.name}-plan.draft",
            live_folder=journal.workspace.turns_dir / journal.name / "plan.draft",
            prompt=prompt,
            prompt_hash=asked.files.get("prompt.md"),
        )

    def start_event(self, files: dict[str, str]) -> PlanAsked:
        return self._asked.model_copy(update={"files": files})

    def end_event(self, outcome: Outcome, ending: Ending, files: dict[str, str]) -> PlanEnded:
        return PlanEnded(
            **dict(reply_of(ending)),
            exit_status=outcome.exit_status,
            duration_ms=outcome.duration_ms or 0,
            files=files,
        )

    def finish(self, outcome: Outcome) -> tuple[Outcome, Ending]:
        with self.journal.log.writing():
            ended = super().finish(outcome)
            self.journal.seal()
        return ended


def kept_drafts(journal: ProposalJournal, subject: str) -> list[str]:
    """The latest draft on this subject, and then its repair if it has one."""
    drafts: list[str] = []
    for turn in journal.state.plans.values():
        if turn.start.subject == subject and turn.end and turn.end.answer:
            drafts = [*drafts[: turn.start.is_repair], turn.end.answer]
    return drafts


def ask_for_draft(
    journal: ProposalJournal,
    host: Host,
    launch: Launch,
    prompt: str,
    *,
    subject: str,
    is_repair: bool,
    retries: int,
    stop: threading.Event,
) -> str:
    """The caller holds the claim. The same turn, if a killed `dao` left it, is adopted."""
    asked = PlanAsked(
        subject=subject,
        is_repair=is_repair,
        agent=launch.agent,
        model=launch.model,
        format=launch.format,
        timeout_ms=launch.timeout_ms,
        files={},
    )
    same = (subject, is_repair)
    left = [t for t in _unended(journal) if (t.start.subject, t.start.is_repair) == same][-1:]
    abandon_drafts(journal, host, spared=left[0] if left else None)
    turns: list[PlanTurn] = []

    def next_attempt() -> PlanTurn:
        turn = left.pop() if left else Drafting(f"plan-{secrets.token_hex(4)}", asked)
        turns.append(PlanTurn(journal, launch, turn.start, prompt, turn.folder))
        return turns[-1]

    with prepared(host, [launch], stop.is_set):
        pool = Pool(host, 1)
        pool.submit(recorded_job(next_attempt, lambda _: None, Retries(retries)))
        pool.run(stop)
    end = journal.state.plans[turns[-1].name].end if turns else None
    if not end or stop.is_set():
        raise Interrupted("Interrupted, and nothing was built. The same command goes on.")
    if end.error:
        raise HostError(f"No plan was drafted: {end.error.message}. The same command asks again.")
    return end.answer or ""


def abandon_drafts(journal: ProposalJournal, host: Host, spared: Drafting | None = None) -> None:
    """Ends the turns that a killed `dao build` left, and records what they had written."""
    left = (turn for turn in _unended(journal) if turn is not spared)
    turns = [PlanTurn(journal, Launch(timeout_ms=0), t.start, "", t.folder) for t in left]
    for turn in end_in_flight(turns, host):
        turn.finish(Outcome("", exit_status=None, failure="lost"))


def _unended(journal: ProposalJournal) -> list[Drafting]:
    return [turn for turn in journal.state.plans.values() if not turn.end]
