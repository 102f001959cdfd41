"""What is known of a change: its findings, and who has read what. The next push starts from it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count
from typing import get_args

from pydantic import Field

from dao_core.limits import MAX_FINDINGS
from dao_core.model import Model, Vote, digest
from dao_core.review.findings import Dismissal, Finding, Proof, ProofStatus, rank
from dao_core.review.merging import Claim, group_claims
from dao_core.review.placing import Places
from dao_core.review.standing import Panel, Standing, standing_of
from dao_core.review.tracked import Overruling, Report, TrackedFinding
from dao_core.review.unseen import Unseen

_KEPT_REPORTS = 32
"""Of one finding, so that a change which is pushed many times does not grow without bound."""


class Ledger(Model):
    findings: tuple[TrackedFinding, ...] = ()
    votes: dict[str, dict[str, Vote]] = Field(default_factory=dict)
    """For each seat, how it voted on each piece of the diff that it was given."""
    dropped: dict[str, int] = Field(default_factory=dict)
    """How many reports of each severity were past the limit."""

    @property
    def warnings(self) -> list[str]:
        dropped = sum(self.dropped.values())
        warning = f"Only the worst {MAX_FINDINGS} findings are kept: {dropped} were dropped."
        return [warning] if dropped else []

    def changed(self, findings: Iterable[TrackedFinding]) -> "Ledger":
        """With these in place of the findings of the same ids, or added to them."""
        by_id = {finding.id: finding for finding in (*self.findings, *findings)}
        return self.model_copy(update={"findings": tuple(by_id.values())})

    def readers_of(self, piece: str) -> set[str]:
        return {
            seat for seat, votes in self.votes.items() if votes.get(piece) in ("for", "against")
        }


def with_reports(ledger: Ledger, reports: Iterable[Report], places: Places, panel: Panel) -> Ledger:
    """Merges new reports with each other, and into the findings that say the same."""
    placed = (r.model_copy(update={"file": places.file_meant(r.file, r.line)}) for r in reports)
    new = sorted(dict.fromkeys(placed), key=_worst_first)
    dropped = dict(ledger.dropped)
    for report in new[MAX_FINDINGS:]:
        dropped[report.severity] = dropped.get(report.severity, 0) + 1
    if not (new := new[:MAX_FINDINGS]):
        return ledger
    known = [finding for finding in ledger.findings if not finding.needs_person]
    claims = [Claim(r.agent_id, r.file, r.line, r.text) for r in new]
    claims += [Claim(f.id, f.file, f.line, f.reports[0].text) for f in known]
    taken, findings = {finding.id for finding in ledger.findings}, []
    for group in sorted(group_claims(claims), key=min):
        said = [new[index] for index in group if index < len(new)]
        earlier = [known[index - len(new)] for index in group if index >= len(new)]
        earlier = [finding for finding in earlier if _may_take_in(finding, said)]
        if said and earlier:
            same = min(earlier, key=lambda f: (not standing_of(f, panel).stands, f.id))
            findings.append(_reported_again(same, said, places, panel))
        elif said:
            findings.append(_first_reported(said, places, taken))
            taken.add(findings[-1].id)
    return ledger.changed(findings).model_copy(update={"dropped": dropped})


def _may_take_in(known: TrackedFinding, said: Iterable[Report]) -> bool:
    """A dismissal is of one place. The same defect a few lines on is one that nobody has seen."""
    return not known.dismissal or any((r.file, r.line) == (known.file, known.line) for r in said)


def _worst_first(report: Report) -> tuple[object, ...]:
    """A whole order, so that the order of the seats changes nothing."""
    place = (report.file or "", report.line or 0)
    extras = (report.fix or "", report.proof or "")
    return (rank(report.severity), *place, report.text, report.agent_id, *extras)


def _first_reported(
    said: Sequence[Report], places: Places, taken: Collection[str]
) -> TrackedFinding:
    place = min(said, key=lambda report: (not report.file, not report.line))
    ids = ("f-" + digest(place.file, place.line, said[0].text, n)[:8] for n in count())
    return TrackedFinding(
        id=next(id for id in ids if id not in taken),
        file=place.file,
        line=place.line,
        line_text=places.text_at(place.file, place.line),
        severity=min((report.severity for report in said), key=rank),
        reports=tuple(said),
        reporters=tuple(sorted({report.agent_id for report in said})),
        fix=next((report.fix for report in said if report.fix), None),
    )


def _reported_again(
    known: TrackedFinding, said: Sequence[Report], places: Places, panel: Panel
) -> TrackedFinding:
    again = _first_reported(said, places, ())
    reports = tuple(dict.fromkeys([*known.reports[:1], *said, *known.reports]))[:_KEPT_REPORTS]
    is_worse = rank(again.severity) < rank(known.severity)
    standing = standing_of(known, panel)
    if standing.status == "dismissed" and not is_worse:
        return known
    if not standing.stands:  # It is examined again, from the start.
        return again.model_copy(update={"id": known.id, "since": known.since})
    if again.file == known.file and again.line:
        known = known.model_copy(update={"line": again.line, "line_text": again.line_text})
    return known.model_copy(
        update={
            "severity": again.severity if is_worse else known.severity,
            "reports": reports,
            "reporters": tuple(sorted({*known.reporters, *again.reporters})),
            "opinions": tuple(o for o in known.opinions if o.agent_id not in again.reporters),
            "fix": again.fix or known.fix,
        }
    )


def with_unseen(ledger: Ledger, unseen: Iterable[Unseen], places: Places, panel: Panel) -> Ledger:
    """A finding for each file that no seat can see. A dismissal holds for that content alone."""
    earlier = {finding.id: finding for finding in ledger.findings}
    findings = [finding for finding in ledger.findings if not finding.needs_person]
    for each in unseen:
        id = "f-" + digest(*(file.text for file in places.files.get(each.file, ())), each.file)[:8]
        place = {"file": each.file, "line": None, "severity": panel.fail_on}
        report = Report.model_validate(place | {"text": each.as_finding, "agent_id": ""})
        new = place | {"id": id, "reports": [report], "reporters": [], "needs_person": True}
        findings.append(earlier.get(id) or TrackedFinding.model_validate(new))
    return ledger.model_copy(update={"findings": tuple(findings)})


def with_proofs(ledger: Ledger, proofs: Mapping[str, Proof], panel: Panel, why_not: str) -> Ledger:
    """`proofs` is by `Report.proof_key`. A finding that has ended keeps the proof that it had."""
    order, proven = get_args(ProofStatus), []
    for finding in ledger.findings:
        offered = [report for report in finding.reports if report.proof]
        if not offered or not standing_of(finding, panel).stands:
            continue
        results = []
        for report in offered:
            unrun = Proof(status="not-run", script=report.proof or "", output=why_not)
            results.append((proofs.get(report.proof_key or "", unrun), report))
        proof, report = min(
            results, key=lambda r: (order.index(r[0].status), not r[0].fix_verified)
        )
        fix = report.fix if proof.fix_verified else finding.fix
        proven.append(finding.model_copy(update={"proof": proof, "fix": fix}))
    return ledger.changed(proven)


def with_dismissals(ledger: Ledger, dismissals: Iterable[Overruling]) -> Ledger:
    findings = {finding.id: finding for finding in ledger.findings}
    for each in dismissals:
        if (found := findings.get(each.id)) and each.holds_for(found):
            dismissal = Dismissal(by=each.by, reason=each.reason)
            findings[each.id] = found.model_copy(update={"dismissal": dismissal})
    return ledger.changed(findings.values())


def with_other(ledger: Ledger, other: Ledger, panel: Panel) -> Ledger:
    """Takes in a review that went on beside it. Where they differ, the graver account holds."""

    def gravity(finding: TrackedFinding) -> tuple[bool, int]:
        standing = standing_of(finding, panel)
        return standing.stands or bool(finding.dismissal), -rank(standing.severity)

    known = {finding.id: gravity(finding) for finding in ledger.findings}
    return ledger.changed(
        f for f in other.findings if f.id not in known or gravity(f) > known[f.id]
    )


def moved(ledger: Ledger, before: Places, places: Places) -> Ledger:
    """Each finding follows the text of its line. If that is gone, so is a dismissal.

    Nor does one hold for a line that the diff did not show then and shows now: it may be another.
    """
    findings, new_files = [], [file for file in places.files if file not in before.files]
    for finding in ledger.findings:
        file = finding.file and places.name_now(finding.file)
        line, text = finding.line, finding.line_text
        if line and text and file not in places.files:
            # git sees no rename when the old name is in neither the base nor the change.
            having = [name for name in new_files if places.line_with(name, text, line)]
            file = having[0] if len(having) == 1 else file
        now = places.line_with(file, text, line) if line and text is not None else line
        is_newly_shown = text is None and places.text_at(file, line) is not None
        dismissal = None if line and (is_newly_shown or not now) else finding.dismissal
        line = now or line
        text = places.text_at(file, line)
        changes = {"file": file, "line": line, "line_text": text, "dismissal": dismissal}
        findings.append(finding.model_copy(update=changes))
    return ledger.changed(findings)


def after_push(
    ledger: Ledger, panel: Panel, before: Collection[str], pieces: Mapping[str, str]
) -> Ledger:
    """What a review of the same change with another diff starts from.

    `before` has the keys of the earlier diff's pieces. `pieces` names the file of each present one.
    """
    new = {key: file for key, file in pieces.items() if key not in before}
    findings = tuple(_carried(finding, panel, pieces, new) for finding in ledger.findings)
    # Reports that were dropped are in no finding, so the files that had them are read again.
    return Ledger(findings=findings, votes={} if ledger.dropped else ledger.votes)


def _carried(
    finding: TrackedFinding, panel: Panel, pieces: Collection[str], new: Mapping[str, str]
) -> TrackedFinding:
    finding = finding.model_copy(update={"since": "earlier"})
    standing = standing_of(finding, panel)
    kept = {key for key in finding.fixed_by if key in pieces}
    is_undone = standing.status in ("fixed", "refuted") and len(kept) < len(finding.fixed_by)
    if not (standing.stands or is_undone):
        return finding
    changes: dict[str, object] = {"may_be_fixed": True, "proof": None}
    if standing.blocks or is_undone:
        # It is put to every seat, and what they said of the old code is void.
        changes |= {"severity": standing.severity, "reporters": (), "opinions": ()}
        changes["was_confirmed"] = standing.status == "confirmed"
        elsewhere = (key for key, file in new.items() if file != finding.file)
        changes["fixed_by"] = tuple(sorted(kept.union(elsewhere)))
    return finding.model_copy(update=changes)


def asked_anew(ledger: Ledger, ids: Collection[str]) -> Ledger:
    """These confirmed findings go to every seat, whatever was said of them on other code."""
    void = {"reporters": (), "opinions": (), "proof": None}
    anew = void | {"may_be_fixed": True, "was_confirmed": True, "is_asked": True}
    return ledger.changed(f.model_copy(update=anew) for f in ledger.findings if f.id in ids)


def for_second_reading(ledger: Ledger, panel: Panel) -> Ledger:
    """`--fresh`: all is read again, what is unsettled is asked again, and no finding is dropped."""
    unsettled = (f for f in ledger.findings if standing_of(f, panel).status == "unsettled")
    reopened = ledger.changed(finding.model_copy(update={"opinions": ()}) for finding in unsettled)
    return Ledger(findings=reopened.findings)


def as_result(finding: TrackedFinding, standing: Standing | None, places: Places) -> Finding:
    """Without a `standing`, votes decide."""
    return Finding(
        id=finding.id,
        file=finding.file,
        line=finding.line,
        in_diff=places.shows(finding.file, finding.line),
        text=finding.text,
        agents=finding.authors,
        since=finding.since,
        fix=finding.fix,
        proof=finding.proof,
        opinions=tuple(opinion for opinion in finding.opinions if opinion.stance != "silent"),
        dismissal=finding.dismissal,
        severity=standing.severity if standing else finding.severity,
        status=standing.status if standing else None,
        confirmed_by=standing.confirmed_by if standing else (),
        refuted_by=standing.refuted_by if standing else (),
        unanswered_by=standing.unanswered_by if standing else (),
        blocks=bool(standing and standing.blocks),
    )
