"""The turns in which an agent drafts a plan for a proposal. They belong to no run."""

from dataclasses import dataclass

from dao_core.council.state.questions import Reply
from dao_core.record.events import Event, Payload

DRAFTS = "plan-*/output.md"


class PlanAsked(Payload):
    event_type = "plan.asked"

    subject: str
    """Equal where the same agent is asked the same, so that a draft is paid for once."""
    is_repair: bool
    agent: str | None
    model: str | None
    format: str
    timeout_ms: int
    files: dict[str, str]

    def narrate(self, event: Event) -> str:
        return f"{self.agent or 'the command'} {'repairs' if self.is_repair else 'drafts'} a plan"


class PlanEnded(Reply, Payload):
    event_type = "plan.ended"

    exit_status: int | None
    duration_ms: int
    files: dict[str, str]

    def narrate(self, event: Event) -> str:
        return f"no plan was drafted: {self.error.message}" if self.error else "a plan was drafted"


@dataclass
class Drafting:
    folder: str
    start: PlanAsked
    end: PlanEnded | None = None
