"""A seat, and the rules that seats deliberate under, as the record holds them."""

from typing import Any, Literal

from dao_core.messages.whitelist import EVERYONE, may_write
from dao_core.model import Model, Number
from dao_core.turns.host import Sandbox
from dao_core.turns.usage import Usage

GENERAL_ROLE = "Judge whether this is worth doing, and whether it is safe to do as written."


class Seat(Model):
    """A seat as the record holds it: all that bears on the verdict, and no command."""

    id: str
    weight: Number
    role: str = GENERAL_ROLE
    focus: str = ""
    instruction: str = ""
    """The prompt of the seat's template, if it has one."""
    veto: bool = False
    check: bool = False
    can_talk_to: tuple[str, ...] = (EVERYONE,)
    forward_responses_to: tuple[str, ...] = (EVERYONE,)

    def may_write_to(self, peer: str) -> bool:
        return may_write(self.id, self.can_talk_to, peer)

    def forwards_to(self, peer: str) -> bool:
        return may_write(self.id, self.forward_responses_to, peer)


class Rules(Model):
    rounds: int = 2
    repairs: int = 1
    max_peers: int = 8
    anonymous: bool = False
    quorum_percent: Number = 60
    approval_threshold: Number = 55
    absent_seats: Literal["block", "ignore"] = "block"
    ballots: Literal["stamped", "any"] = "any"
    sandbox: Sandbox = "auto"
    budget_usd: float | None = None
    ballot_schema: dict[str, Any] | None = None

    def is_budget_spent(self, usage: Usage) -> bool:
        return self.budget_usd is not None and (usage.spent_usd or 0) >= self.budget_usd
