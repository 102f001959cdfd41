"""Which checks each seat applies to a proposal."""

from typing import NamedTuple

from dao_tmux.agents.checklist import checks as c


class Checklist(NamedTuple):
    required: tuple[c.Check, ...]
    wanted: tuple[c.Check, ...] = ()


_BY_SEAT = {
    "strategist": Checklist((c.PROBLEM,), (c.BENEFICIARY, c.METRIC, c.EVIDENCE, c.COST)),
    "researcher": Checklist((c.EVIDENCE,), (c.ALTERNATIVES, c.METRIC)),
    "architect": Checklist(
        (c.DESIGN, c.MIGRATION, c.COMPATIBILITY, c.SECURITY), (c.ALTERNATIVES, c.ROLLBACK)
    ),
    "critic": Checklist((c.RISKS, c.SECURITY, c.MIGRATION, c.ROLLBACK, c.TESTS)),
    "prioritizer": Checklist((c.COST,), (c.PROBLEM, c.METRIC, c.SCOPE)),
    "spec-writer": Checklist((c.ACCEPTANCE,), (c.SCOPE, c.TESTS)),
    "delivery": Checklist(
        (c.TESTS, c.ROLLBACK, c.OWNER, c.MIGRATION, c.SECURITY), (c.ROLLOUT, c.MONITORING)
    ),
}
_GENERAL = Checklist((c.PROBLEM, c.MIGRATION, c.SECURITY), (c.RISKS, c.TESTS, c.ROLLBACK, c.OWNER))


def checklist_for(seat: str, role: str) -> Checklist:
    if seat in _BY_SEAT:
        return _BY_SEAT[seat]
    named = tuple(c.checks_named_in(f"{seat} {role}"))
    if not named:
        return _GENERAL
    # Without a check that always applies, a bare title would pass.
    if all(check.trigger for check in named):
        named = (*named, c.RISKS)
    return Checklist(named)


def knows_field(seat: str, check: c.Check) -> bool:
    """A custom seat's checks come from its own role, so all of them are its field."""
    return seat == check.field_of or seat not in _BY_SEAT
