"""Runs and records the turn that drafts a plan, in the proposal's log."""

import secrets
import threading

from dao_core.council.run.side_turns import SideTurn, end_side_turns, run_side_turn
from dao_core.council.state.journals import ProposalJournal
from dao_core.council.state.plans import Drafting, PlanAsked, PlanEnded
from dao_core.council.state.questions import reply_of
from dao_core.errors import HostError, Interrupted
from dao_core.settings.loading import sound_config
from dao_core.settings.seats import catalog_of
from dao_core.turns.host import Host, Outcome
from dao_core.turns.launch import Launch
from dao_core.turns.outcome import Ending


class PlanTurn(SideTurn):
    def __init__(
        self, journal: ProposalJournal, launch: Launch, asked: Drafting, prompt: str = ""
    ) -> None:
        name, env = "plan.draft", {"DAO_STEP": "plan"}
        super().__init__(journal, launch, asked, prompt, label=name, live_name=name, env=env)

    def end_event(self, outcome: Outcome, ending: Ending, files: dict[str, str]) -> PlanEnded:
        return PlanEnded(
            **dict(reply_of(ending)),
            exit_status=outcome.exit_status,
            duration_ms=outcome.duration_ms or 0,
            files=files,
        )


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

    def new_attempt() -> PlanTurn:
        drafting = left.pop() if left else Drafting(f"plan-{secrets.token_hex(4)}", asked)
        return PlanTurn(journal, launch, drafting, prompt)

    last = journal.state.plans.get(run_side_turn(host, launch, new_attempt, retries, stop))
    end = last.end if last else None
    if not end or stop.is_set():
        raise Interrupted("Interrupted, and nothing was built. The same command goes on.")
    if end.error:
        raise HostError(f"No plan was drafted: {end.error.message}. The same command asks again.")
    return end.answer or ""


def abandon_drafts(journal: ProposalJournal, host: Host, spared: Drafting | None = None) -> None:
    """Ends the turns that a killed `dao build` left, and records what they had written."""
    left = (turn for turn in _unended(journal) if turn is not spared)
    end_side_turns([PlanTurn(journal, _launch_of(journal, turn), turn) for turn in left], host)


def _launch_of(journal: ProposalJournal, turn: Drafting) -> Launch:
    """It has only the agent's variables, by which its keys are hidden in what it wrote."""
    profiles = catalog_of(sound_config(journal.workspace.dao_dir)).profiles
    profile = profiles.get(turn.start.agent or "")
    return Launch(timeout_ms=0, env=profile.mode("read").env if profile else {})


def _unended(journal: ProposalJournal) -> list[Drafting]:
    return [turn for turn in journal.state.plans.values() if not turn.end]
