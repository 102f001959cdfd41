"""A seat's attempt, as a recorded turn."""

from dataclasses import replace

from dao_core.council.rules.judging import judge_ending
from dao_core.council.rules.rounds import Cause
from dao_core.council.state.events import TurnEnded, TurnStarted, attempt_name
from dao_core.council.state.journals import ProposalJournal, ref_of
from dao_core.council.state.run import Run
from dao_core.text import plain
from dao_core.turns.host import Outcome
from dao_core.turns.launch import Launch
from dao_core.turns.outcome import Ending, TurnError, ending_of
from dao_core.turns.recorder import RecordedTurn


class SeatTurn(RecordedTurn):
    """The seat's attempt that is in flight in the current round, or else its next one."""

    has_uncounted_ballot = False
    """The turn was lost after it had written a ballot. Only the user may have it paid for again."""

    def __init__(
        self,
        journal: ProposalJournal,
        run: Run,
        seat: str,
        launch: Launch,
        cause: Cause = "first",
        items: tuple[str, ...] = (),
    ) -> None:
        proposal, round = str(journal.state.proposal_id), run.rounds[-1]
        attempts = round.attempts.get(seat, [])
        start = attempts[-1].start if round.in_flight(seat) else None
        self._run, self._seat, self._cause, self._items = run, seat, cause, items
        self._round, self._attempt = round.number, len(attempts) + (not start)
        self._fingerprint = launch.fingerprint(run.terms.seed)
        self._form = run.terms.form(seat, self._round, self._attempt)
        identity = {
            "DAO_PROPOSAL": proposal,
            "DAO_AGENT": seat,
            "DAO_ROUND": str(self._round),
            "DAO_ATTEMPT": str(self._attempt),
            "DAO_STAMP": self._form.stamp or "",
        }
        if start:
            launch = replace(launch, format=start.format, timeout_ms=start.timeout_ms)
        super().__init__(
            journal=journal,
            run=run.number,
            name=attempt_name(self._round, seat, self._attempt),
            seed=run.terms.key_seed,
            launch=replace(launch, env=launch.env | identity),
            label=f"p{journal.name}-{seat}",
            live_folder=journal.workspace.turns_dir / journal.name / seat,
            cwd=launch.cwd,
            prompt_hash=start.files["prompt.md"] if start else None,
        )

    @property
    def folder(self) -> str:
        return f"{self._run.folder}/{self.name}"

    def start_event(self, files: dict[str, str]) -> TurnStarted:
        return TurnStarted(
            agent_id=self._seat,
            round=self._round,
            stage=self._run.stage(self._seat),
            attempt=self._attempt,
            cause=self._cause,
            launch=self._fingerprint,
            checklist=self.launch.is_checklist,
            agent=self.launch.agent,
            model=self.launch.model,
            format=self.launch.format,
            timeout_ms=self.launch.timeout_ms,
            items=self._items,
            files=files,
        )

    def end_event(self, outcome: Outcome, ending: Ending, files: dict[str, str]) -> TurnEnded:
        answer = judge_ending(outcome, ending, self.prompt, self.launch, self.redact, self._form)
        caution = outcome.caution
        if answer.error and self._holds_ballot(outcome):
            self.has_uncounted_ballot = True
            why = self._why_uncounted(outcome)
            answer = answer.model_copy(update={"error": TurnError(kind="lost", message=why)})
            caution = f"In round {self._round}, {self._seat} gave no ballot: {why}"
        return TurnEnded(
            **dict(answer),
            agent_id=self._seat,
            round=self._round,
            stage=self._run.stage(self._seat),
            attempt=self._attempt,
            exit_status=outcome.exit_status,
            sandboxed=outcome.sandboxed,
            worker=outcome.worker,
            caution=caution,
            duration_ms=outcome.duration_ms or 0,
            files=files,
        )

    def _holds_ballot(self, outcome: Outcome) -> bool:
        launch = self.launch
        if outcome.failure != "lost" or outcome.worker_died or launch.is_check:
            return False
        as_if = replace(outcome, failure=None, exit_status=outcome.exit_status or 0)
        ending = ending_of(as_if, launch.format, launch.timeout_ms)
        return bool(judge_ending(as_if, ending, self.prompt, launch, str, self._form).vote)

    def _why_uncounted(self, outcome: Outcome) -> str:
        cause = plain(outcome.detail) or "its runner was killed before the agent was seen to exit"
        kept = self.journal.workspace.relative(self.journal.path(f"{self.folder}/output.md"))
        return (
            f"it wrote a reply, but {cause}. The reply is no vote, and is kept in {kept}. "
            f"If the verdict is undecided, `dao deliberate {ref_of(self.journal)}` "
            "asks this seat again, and pays for it again."
        )
