"""What a lane run's log holds."""

from typing import Literal

from pydantic import Field

from dao_core.lanes.fix_terms import Examined, FixTerms
from dao_core.lanes.request import Request
from dao_core.model import Model, Verdict, is_empty
from dao_core.record.events import Cancelled, Event, EventTable, Payload
from dao_core.text import counted
from dao_core.turns import events as turns
from dao_core.turns.events import TurnEnded as TurnEnded

KIND = "lanes"

Ending = Literal["green", "red", "skipped", "cancelled"]
Role = Literal["worker", "check", "base-tests", "proof"]
"""`base-tests` is the check again, with the tests as the lane found them."""
BASE_STEP = "base"
"""The step in which a check runs on the commit that a lane starts from."""


class RunStarted(Payload):
    event_type = "run.started"

    request: Request
    base: str
    runtime: str
    model: str | None
    team: bool
    cap: int
    review: bool
    proposal_id: int | None
    proposal_name: str | None = None
    counsel: str
    """The council's reasons and objections, for the workers."""
    version: str
    needs_change: bool = False
    """Releases before 0.3 called a lane green that had changed nothing."""
    fix: FixTerms | None = Field(default=None, exclude_if=is_empty)
    """Set where the run mends a review's findings."""

    def narrate(self, event: Event) -> str:
        lanes = counted(len(self.request.targets), "lane")
        return f"run started: {lanes} on {self.runtime}, at most {self.cap} at once"


class RunResumed(Payload):
    event_type = "run.resumed"
    narration = "run taken up by a new process"


class RunPaused(Payload):
    """The coordinator did not run for a while, as after Ctrl-Z."""

    event_type = "run.paused"
    narration = "run went on after {seconds} s, which do not count against its deadline"

    seconds: float


class RunStopped(Payload):
    event_type = "run.stopped"
    narration = "run stopped: {reason}"

    reason: str


class WaveStarted(Payload):
    event_type = "wave.started"

    width: int
    lanes: tuple[str, ...]

    def narrate(self, event: Event) -> str:
        return f"wave of {len(self.lanes)}: {', '.join(self.lanes)}"


class LaneBased(Payload):
    """A lane that depends on others starts from their work, and not from the run's base."""

    event_type = "lane.based"
    narration = "{lane}: starts from the work of the lanes that it depends on"

    lane: str
    commit: str


class LaneReopened(Payload):
    event_type = "lane.reopened"
    narration = "{lane}: to be tried again"

    lane: str
    note: str
    """What the person tells the worker."""


class StepRole(Model):
    lane: str
    step: str
    """Such as `base`, `attempt-1`, `sweep`, `rework`, `retry-1-attempt-1` or `integration`."""
    role: Role


class TurnStarted(turns.TurnStarted, StepRole):
    pass


class Judgement(Payload):
    event_type = "lane.judged"

    lane: str
    step: str
    commit: str | None
    green: bool
    reason: str
    changed: tuple[str, ...] = ()
    outside: tuple[str, ...] = ()
    """The changed paths that are not in scope."""
    escaping: tuple[str, ...] = ()
    """Changed links that lead out of the repository."""
    dirtied: tuple[str, ...] = ()
    """What the check itself changed."""
    check: str | None = None
    """The turn that ran the check."""
    guarded: tuple[str, ...] = Field(default=(), exclude_if=is_empty)
    """The changed files that define the check."""
    tests: tuple[str, ...] = Field(default=(), exclude_if=is_empty)
    """The tests that were put back as the base has them, for a second run of the check."""
    base_tests: str | None = Field(default=None, exclude_if=is_empty)
    """The turn of that run."""
    applied: tuple[str, ...] = Field(default=(), exclude_if=is_empty)
    """The findings whose verified fixes this step put in."""
    proofs: dict[str, str] = Field(default_factory=dict, exclude_if=is_empty)
    """The turn that ran each finding's proof."""
    examined: Examined | None = Field(default=None, exclude_if=is_empty)

    @property
    def turns(self) -> list[str]:
        """Those on which it rests."""
        return [name for name in (*self.proofs.values(), self.check, self.base_tests) if name]

    def narrate(self, event: Event) -> str:
        said = "passed" if self.green else f"did not pass: {self.reason}"
        return f"{self.lane}: {self.step} {said}"


class ReviewStarted(Payload):
    event_type = "review.started"
    narration = "{lane}: under review as proposal {proposal_id}"

    lane: str
    proposal_id: int
    proposal_name: str | None = None


class Reviewed(Payload):
    event_type = "lane.reviewed"
    narration = "{lane}: the council's review is {verdict}"

    lane: str
    commit: str
    proposal_id: int | None
    proposal_name: str | None = None
    verdict: Verdict
    objections: str


class LaneEnded(Payload):
    event_type = "lane.ended"
    narration = "{lane} is {status}: {reason}"

    lane: str
    status: Ending
    reason: str
    commit: str | None = None


class RankingStarted(Payload):
    event_type = "ranking.started"
    narration = "the council ranks the green lanes, as proposal {proposal_id}"

    proposal_id: int
    proposal_name: str


class Entry(Model):
    """One of the changes in a contest."""

    label: str
    """All that the council knows it by."""
    commits: dict[str, str]
    """By lane. Lanes that made the same change share an entry."""
    cut: bool = False
    """The council was shown only the start of its diff."""


class Ranked(Payload):
    event_type = "contest.ranked"

    entries: tuple[Entry, ...]
    places: dict[str, int] = Field(default_factory=dict)
    """By label, from 1. It is empty where there is no winner."""
    winner: str | None = None
    reason: str
    proposal_id: int | None = None
    proposal_name: str | None = None
    council_run: int | None = None

    @property
    def commits(self) -> dict[str, str]:
        return {lane: commit for entry in self.entries for lane, commit in entry.commits.items()}

    @property
    def outcome(self) -> str:
        return f"{self.winner or 'no lane'} wins: {self.reason}"

    def narrate(self, event: Event) -> str:
        return self.outcome


class Integration(Model):
    lanes: tuple[str, ...]
    merges_cleanly: bool
    checks_pass: bool | None
    """This is None where the checks were not run."""
    reason: str
    commit: str | None = Field(default=None, exclude_if=is_empty)
    """It holds what was checked together."""


class RunFinished(Payload):
    event_type = "run.finished"

    integration: Integration | None

    def narrate(self, event: Event) -> str:
        return "run finished" + (f": {self.integration.reason}" if self.integration else "")


class MergeStarted(Payload):
    event_type = "merge.started"

    lanes: tuple[str, ...]
    branch: str | None
    """This is None on a detached HEAD."""
    onto: str

    def narrate(self, event: Event) -> str:
        return f"merging {', '.join(self.lanes)} into {self.branch or 'HEAD'}"


class MergeFailed(Payload):
    event_type = "merge.failed"
    narration = "not merged: {reason}"

    reason: str


class MergePrepared(Payload):
    """It is written before the branch moves, so that a merge which is killed can be completed."""

    event_type = "merge.prepared"

    lanes: dict[str, str]
    """The green commit of each lane whose work the branch will have."""
    branch: str | None
    commits: dict[str, str] = Field(min_length=1)
    """The user's commit for each lane that adds something, oldest first."""
    step: str | None
    """That in which the checks ran again. None if the tree is the one that the run checked."""

    @property
    def tip(self) -> str:
        return [*self.commits.values()][-1]

    def narrate(self, event: Event) -> str:
        return f"{counted(len(self.commits), 'commit')} made"


class Merged(Payload):
    event_type = "merge.finished"

    branch: str | None
    commit: str

    def narrate(self, event: Event) -> str:
        return f"merged: {self.branch or 'HEAD'} is at {self.commit[:10]}"


EVENTS = EventTable(
    RunStarted,
    RunResumed,
    RunPaused,
    RunStopped,
    RunFinished,
    WaveStarted,
    LaneBased,
    LaneReopened,
    TurnStarted,
    TurnEnded,
    Judgement,
    ReviewStarted,
    Reviewed,
    LaneEnded,
    MergeStarted,
    MergeFailed,
    MergePrepared,
    Merged,
    RankingStarted,
    Ranked,
    Cancelled,
)
