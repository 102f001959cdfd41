"""Counts who is for a finding and who is against it. Each counts once, whatever its weight.

Whoever could have answered and did not is counted with the supporters before a finding is
refuted or lowered. So no failure or silence ends a finding that an answer could have upheld.
"""

from dataclasses import dataclass
from typing import NamedTuple

from dao_core.review.findings import SEVERITIES, Status, is_at_least, rank
from dao_core.review.tracked import TrackedFinding


class Panel(NamedTuple):
    seats: frozenset[str]
    """Those that are no check, and have a weight above 0."""
    vetoes: frozenset[str]
    fail_on: str


@dataclass(frozen=True)
class Standing:
    status: Status
    severity: str
    confirmed_by: tuple[str, ...]
    refuted_by: tuple[str, ...]
    blocks: bool
    examiners_due: frozenset[str]
    """The seats that it is still to be put to."""
    reporters_due: frozenset[str]
    """The reporters that are still to see how it was refuted."""
    unanswered_by: tuple[str, ...] = ()
    """The examiners whose answer is wanted to settle it, and who have given none."""

    @property
    def stands(self) -> bool:
        return self.status in ("confirmed", "unsettled")


def standing_of(finding: TrackedFinding, panel: Panel) -> Standing:
    if finding.needs_person and not finding.dismissal:
        return Standing("unsettled", finding.severity, (), (), True, frozenset(), frozenset())
    sides = _Sides(finding, panel)
    status = _status(finding, sides, panel)
    stands = status in ("confirmed", "unsettled")
    severity = sides.upheld_severity() if stands and not sides.has_veto else finding.severity
    could_block = is_at_least(finding.severity, panel.fail_on)
    is_in_doubt = status == "unsettled" and (could_block or is_at_least(severity, "medium"))
    is_one_word = could_block and (len(sides.reporters) < 2 or finding.may_be_fixed)
    is_due = stands and (is_in_doubt or is_one_word or finding.is_asked)
    # A withdrawal may settle only what no missing answer could have settled the other way.
    is_tie = not sides.silent and sides.supporters() == sides.opponents() > 0
    is_disputed = is_in_doubt and (is_tie or sides.is_outnumbered())
    return Standing(
        status=status,
        severity=severity,
        confirmed_by=tuple(sorted(sides.confirming)),
        refuted_by=tuple(sorted(sides.refuting)),
        blocks=stands and is_at_least(severity, panel.fail_on),
        examiners_due=sides.unasked(sides.examiners, is_due),
        reporters_due=sides.unasked(sides.reporters, is_disputed),
        unanswered_by=tuple(sorted(sides.silent)) if is_in_doubt else (),
    )


def _status(finding: TrackedFinding, sides: "_Sides", panel: Panel) -> Status:
    if finding.dismissal:
        return "dismissed"
    if sides.is_outnumbered():
        if sides.calls_it_fixed:
            return "fixed"
        return "unsettled" if sides.has_veto else "refuted"
    supporters, opponents, seats = sides.supporters(), sides.opponents(), len(panel.seats)
    if supporters > opponents and supporters >= min(2, seats) and 3 * supporters > seats:
        return "confirmed"
    return "confirmed" if finding.was_confirmed and not opponents else "unsettled"


class _Sides:
    """Each count takes a `level`: a seat that argues for a milder one is then an opponent."""

    def __init__(self, finding: TrackedFinding, panel: Panel) -> None:
        self._finding = finding
        self._said = {opinion.agent_id: opinion for opinion in finding.opinions}
        self._proof = finding.proof.status if finding.proof else None
        withdrawn = self._taking("withdrawn")
        self.reporters = (panel.seats & set(finding.reporters)) - withdrawn
        self.examiners = panel.seats - set(finding.reporters)
        ending = ("refuted", "fixed", "withdrawn") if finding.may_be_fixed else ("refuted",)
        self.confirming = self.examiners & self._taking("confirmed")
        self.refuting = self.examiners & self._taking(*ending)
        self.silent = self.examiners - self.confirming - self.refuting
        self.has_veto = bool((panel.vetoes & set(finding.authors)) - withdrawn)
        self.calls_it_fixed = finding.may_be_fixed and bool(
            self.refuting & self._taking("fixed") or self._proof == "not-reproduced"
        )

    def supporters(self, level: str = SEVERITIES[-1]) -> int:
        opposing = self._opposing(level)
        is_overruled = bool(self.examiners) and opposing == self.examiners
        by_proof = self._proof == "reproduced" and not is_overruled
        return len(self.reporters) + len(self.confirming - opposing) + by_proof

    def opponents(self, level: str = SEVERITIES[-1]) -> int:
        return len(self._opposing(level)) + (self._proof == "not-reproduced")

    def is_outnumbered(self, level: str = SEVERITIES[-1]) -> bool:
        return self.opponents(level) > self.supporters(level) + len(self.silent)

    def upheld_severity(self) -> str:
        levels = SEVERITIES[rank(self._finding.severity) :]
        return next((each for each in levels if not self.is_outnumbered(each)), SEVERITIES[-1])

    def unasked(self, seats: frozenset[str], is_due: bool) -> frozenset[str]:
        return seats.difference(self._said) if is_due else frozenset()

    def _opposing(self, level: str) -> frozenset[str]:
        argued = {seat: self._said[seat].severity for seat in self.confirming}
        milder = (seat for seat, to in argued.items() if to and not is_at_least(to, level))
        return self.refuting.union(milder)

    def _taking(self, *stances: str) -> set[str]:
        return {seat for seat, opinion in self._said.items() if opinion.stance in stances}
