"""What a proposal's log holds."""

from pydantic import Field

from dao_core.council.rules.answer import Answer
from dao_core.council.rules.lifecycle import Status
from dao_core.council.rules.names import UID
from dao_core.council.rules.proposal import Draft
from dao_core.council.rules.rounds import Cause, RoundEnd, Stage, StopReason
from dao_core.council.rules.tally import PersonVote, Tally
from dao_core.council.rules.terms import Terms
from dao_core.council.state.plans import PlanAsked, PlanEnded
from dao_core.council.state.questions import QuestionAsked, QuestionEnded
from dao_core.model import Model, Verdict, Vote, is_empty
from dao_core.record.events import Cancelled, Event, EventTable, Joined, Payload
from dao_core.review.proofs import TrialResult
from dao_core.review.terms import ReviewTerms
from dao_core.review.tracked import Overruling
from dao_core.text import counted
from dao_core.turns.host import Checkout, Failure
from dao_core.turns.outcome import TurnError
from dao_core.turns.transcripts import TEXT


class Staged(Model):
    stage: Stage | None = Field(default=None, exclude_if=is_empty)
    """Set in a review that findings decide, where a vote is not what a turn is for."""


class ProposalCreated(Draft, Payload):
    event_type = "proposal.created"
    narration = "proposed: {title}"

    created_at: str | None = Field(default=None, exclude_if=lambda time: time is None)
    """Only an imported proposal has it. Any other was made when its event was."""
    uid: str | None = Field(default=None, pattern=f"^{UID}$", exclude_if=lambda uid: uid is None)
    """The unique part of its name. The first release gave none."""


class ProposalAmended(Draft, Payload):
    event_type = "proposal.amended"
    narration = "amended: {title}"


class Imported(Payload):
    """What another tool had recorded. No reply stands behind it, so it cannot be recomputed."""

    event_type = "proposal.imported"
    narration = "imported from {source} as {status}"

    source: str
    status: Status
    votes: tuple[PersonVote, ...]


class Shipped(Payload):
    event_type = "proposal.shipped"

    failed: bool
    note: str

    def narrate(self, event: Event) -> str:
        return f"{'failed' if self.failed else 'executed'} {self.note}"


class VoteCast(PersonVote, Payload):
    event_type = "vote.cast"
    narration = "{by} voted {position}: {reasoning}"

    verdict: Verdict | None = None
    """What the tally came to with this vote, if a run had ended."""


class Gate(Model):
    id: str
    passed: bool
    reason: str
    exit_status: int | None = None
    """Set only for a gate that runs one of the user's own checks."""


class GatesChecked(Payload):
    event_type = "gates.checked"

    passed: bool
    gates: tuple[Gate, ...]
    files: dict[str, str]

    def narrate(self, event: Event) -> str:
        blocking = ", ".join(gate.id for gate in self.gates if not gate.passed)
        return f"gates checked: blocked by {blocking}" if blocking else "gates checked: all passed"


class LanesStarted(Payload):
    event_type = "lanes.started"
    narration = "lane run {run_id} started"

    run_id: str


class RunStarted(Terms, Payload):
    event_type = "run.started"

    checkout: Checkout | None = None
    why: str | None = None
    """Why the run before was not used."""
    warnings: tuple[str, ...] = ()
    """About the checkouts in which its turns run."""
    version: str
    review: ReviewTerms | None = Field(default=None, exclude_if=is_empty)
    """Set where findings decide."""
    key_salt: str = Field(default="", exclude_if=is_empty)
    """Set where other runs have the same seed, so that no host takes their turns for its own."""

    @property
    def key_seed(self) -> str:
        return self.seed + self.key_salt

    def narrate(self, event: Event) -> str:
        size = f"{counted(len(self.council), 'seat')}, up to {counted(self.rules.rounds, 'round')}"
        if review := self.review:
            size = f"{counted(len(self.council), 'seat')}, failing on {review.fail_on} findings"
            size += f", after review {review.continues.proposal_id}" if review.continues else ""
        return f"new run, because {self.why}: {size}" if self.why else f"run started: {size}"


class RunResumed(Staged, Payload):
    event_type = "run.resumed"

    round: int
    kept: dict[str, Vote]
    in_flight: tuple[str, ...]

    def narrate(self, event: Event) -> str:
        kept, adopted = counted(len(self.kept), "ballot"), counted(len(self.in_flight), "turn")
        return f"run resumed in round {self.round}: {kept} kept, {adopted} adopted"


class RunStopped(Payload):
    event_type = "run.stopped"
    narration = "run stopped: {reason}"

    reason: str


class RunFinished(Payload):
    event_type = "run.finished"

    verdict: Verdict
    stop_reason: StopReason
    tally: Tally
    checklist: bool
    """Whether the built-in checklist held a seat."""
    files: dict[str, str]

    def narrate(self, event: Event) -> str:
        notice = ", with a checklist and not a model" if self.checklist else ""
        # That no round is due says nothing of the findings, some of which may be unsettled.
        why = "" if self.stop_reason == "settled" else f" ({self.stop_reason})"
        return f"verdict: {self.verdict}{why}{notice}"


class TurnStarted(Staged, Payload):
    event_type = "turn.started"

    agent_id: str
    round: int
    attempt: int
    cause: Cause
    launch: str
    """A digest of the command and the environment added to it."""
    checklist: bool = False
    agent: str | None = None
    model: str | None = None
    format: str = TEXT
    timeout_ms: int
    items: tuple[str, ...] = Field(default=(), exclude_if=is_empty)
    """Where findings decide: the keys of the pieces to read, or the ids of the findings."""
    taken_from: str | None = Field(default=None, exclude_if=is_empty)
    """The evaluation that had asked this very thing. Its reply is copied, and nobody is paid."""
    files: dict[str, str]

    @property
    def name(self) -> str:
        return attempt_name(self.round, self.agent_id, self.attempt)

    def narrate(self, event: Event) -> str:
        again = "" if self.cause == "first" else f" ({self.cause}, attempt {self.attempt})"
        return f"{self.stage or f'round {self.round}'}: {self.agent_id} started{again}"


class TurnEnded(Answer, Staged, Payload):
    event_type = "turn.ended"

    agent_id: str
    round: int
    attempt: int
    exit_status: int | None
    sandboxed: bool = False
    worker: str | None = None
    caution: str | None = None
    duration_ms: int
    files: dict[str, str]

    @property
    def host_failure(self) -> Failure | None:
        return self.error.host_failure if self.error else None

    @property
    def outcome(self) -> str:
        """What a turn with a ballot did, in words that follow the seat's name."""
        match self.stage:
            case None:
                return (
                    f"ranked {' > '.join(self.ranking)}" if self.ranking else f"voted {self.vote}"
                )
            case "check":
                return "passed" if self.vote == "for" else "failed"
            case "find" if self.findings:
                return f"reported {counted(len(self.findings), 'finding')}"
            case "find":
                return {"for": "found nothing", "against": "objected"}.get(
                    self.vote or "", "abstained"
                )
        return f"answered on {counted(len({line.id for line in self.examinations}), 'finding')}"

    def narrate(self, event: Event) -> str:
        seat = f"{self.stage or f'round {self.round}'}: {self.agent_id}"
        if self.error:
            return f"{seat} gave no ballot ({self.error.kind}): {self.error.message}"
        return f"{seat} {self.outcome} in {self.duration_ms / 1000:.1f} s"


class RoundClosed(RoundEnd, Staged, Payload):
    event_type = "round.closed"

    changed_files: tuple[str, ...] = ()
    """What changed in the checkout while the round ran."""

    def narrate(self, event: Event) -> str:
        if self.stage:
            return f"round {self.round} ({self.stage}) closed"
        tally = self.tally
        weights = (
            f"{tally.weighted_for} for, {tally.weighted_against} against, "
            f"{tally.weighted_abstain} abstain, {tally.weighted_absent} absent"
        )
        routes = ", ".join(
            f"{m.sender} -> {m.to}" + ("" if m.status == "delivered" else f" ({m.status})")
            for m in self.messages[:50]
        )
        mail = f"; {counted(len(self.messages), 'message')}: {routes}" if routes else ""
        return f"round {self.round} closed, by weight: {weights}{mail}"


class ProofStarted(Payload):
    event_type = "proof.started"
    narration = "proof {name} started"

    name: str
    """A digest of the script, and what it runs on: `change`, `base` or `fix`."""
    attempt: int
    timeout_ms: int
    files: dict[str, str]


class ProofEnded(TrialResult, Payload):
    event_type = "proof.ended"
    narration = "proof {name}: {trial}"

    name: str
    attempt: int
    exit_status: int | None
    error: TurnError | None
    duration_ms: int
    files: dict[str, str]

    @property
    def counts(self) -> bool:
        """One that was cancelled is run again. So is one that was lost, once."""
        kind = self.error.kind if self.error else None
        return kind != "cancelled" and (kind != "lost" or self.attempt > 1)


class ProofsSkipped(Payload):
    event_type = "proofs.skipped"
    narration = "proofs were not run: {reason}"

    reason: str


class FindingDismissed(Overruling, Payload):
    event_type = "finding.dismissed"
    narration = "{by} dismissed {id}: {reason}"

    verdict: Verdict | None = None
    """What the review came to without that finding, if its run had ended."""
    files: dict[str, str] = Field(default_factory=dict)


def attempt_name(round: int, agent_id: str, attempt: int) -> str:
    return f"round-{round}/{agent_id}/attempt-{attempt}"


EVENTS = EventTable(
    ProposalCreated,
    ProposalAmended,
    Imported,
    Shipped,
    VoteCast,
    GatesChecked,
    LanesStarted,
    QuestionAsked,
    QuestionEnded,
    PlanAsked,
    PlanEnded,
    RunStarted,
    RunResumed,
    RunStopped,
    RunFinished,
    TurnStarted,
    TurnEnded,
    RoundClosed,
    Joined,
    ProofStarted,
    ProofEnded,
    ProofsSkipped,
    FindingDismissed,
    Cancelled,
)
