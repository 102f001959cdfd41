"""What the events of a review add up to, where findings decide."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from dao_core.council.rules.answer import Answer
from dao_core.council.rules.counting import count_round
from dao_core.council.rules.proposal import Review
from dao_core.council.rules.rounds import RoundEnd, StopReason
from dao_core.council.rules.seats import Seat
from dao_core.council.state.events import TurnEnded
from dao_core.council.state.run import Run
from dao_core.limits import MAX_PROOFS
from dao_core.model import Vote, digest
from dao_core.review.findings import Finding, Opinion, ReportedFinding, is_at_least, rank
from dao_core.review.gate import Gate, gate, has_quorum, what_is_missing
from dao_core.review.ledger import (
    Ledger,
    after_push,
    as_result,
    asked_anew,
    for_second_reading,
    moved,
    with_dismissals,
    with_other,
    with_proofs,
    with_reports,
    with_unseen,
)
from dao_core.review.placing import Places
from dao_core.review.proofs import TrialResult, proof_of, trials_of
from dao_core.review.scope import Piece, pieces_of
from dao_core.review.standing import Panel, standing_of
from dao_core.review.terms import ReviewTerms
from dao_core.review.tracked import Report
from dao_core.text import shorten

FIND, EXAMINE, ANSWER = 1, 2, 3
"""The rounds: seats report blind, examine each other's findings, and answer a refutation."""
_REASONING_CHARS = 1000
_PROOFS_OFF = "Proofs are off: --prove runs them."
_TOO_MANY_PROOFS = f"A review runs {MAX_PROOFS} proofs at most, those of the worst findings."


class ReviewScope:
    """What a review is about, and who counts in it. It needs no run."""

    def __init__(self, council: Sequence[Seat], terms: ReviewTerms, change: Review) -> None:
        self.terms, self.change = terms, change
        models = [seat for seat in council if not seat.check]
        self.panel = Panel(
            seats=frozenset(seat.id for seat in models if seat.weight),
            vetoes=frozenset(seat.id for seat in models if seat.veto),
            fail_on=terms.fail_on,
        )
        self.checks = [seat.id for seat in council if seat.check]

    @cached_property
    def places(self) -> Places:
        return Places(self.change.diff, self.change.surroundings)

    @cached_property
    def pieces(self) -> dict[str, Piece]:
        excluded = {each.file for each in self.terms.excluded}
        pieces = pieces_of(self.change.diff, excluded, self.terms.max_prompt_bytes // 2)
        return {piece.key: piece for piece in pieces}

    @property
    def files(self) -> dict[str, str]:
        """The file of each piece."""
        return {key: piece.file for key, piece in self.pieces.items()}

    @property
    def form(self) -> str:
        return digest(*sorted(self.pieces))[:16]

    def continuing(self, before: Sequence[Run]) -> ReviewTerms:
        """Its terms, starting from what earlier runs have come to. The latest comes first."""
        earlier = [ReviewState(replace(run, dismissals=[])) for run in before]
        earlier.sort(key=lambda each: each.terms.form != self.terms.form)
        ledger, *others = map(self._taken_over, earlier)
        for other in others:
            ledger = with_other(ledger, other, self.panel)
        if self.terms.is_fresh:
            ledger = for_second_reading(ledger, self.panel)
        changes = {
            "earlier": ledger,
            "is_same_diff": self.pieces.keys() == earlier[0].pieces.keys(),
            "earlier_trials": self._trials_kept(earlier[0]),
            "depth": max(each.terms.depth for each in earlier) + 1,
        }
        return self.terms.model_copy(update=changes)

    def _taken_over(self, before: "ReviewState") -> Ledger:
        ledger, keys = before.ledger(), self.terms.seat_keys
        votes = {
            s: v for s, v in ledger.votes.items() if before.terms.seat_keys.get(s) == keys.get(s)
        }
        ledger = moved(ledger.model_copy(update={"votes": votes}), before.places, self.places)
        ledger = with_dismissals(ledger, self.terms.dismissals)
        if self.pieces.keys() == before.pieces.keys():
            return ledger
        ledger = after_push(ledger, before.panel, before.pieces, self.files)
        return asked_anew(ledger, self.change.follows.findings) if self.change.follows else ledger

    def _trials_kept(self, before: "ReviewState") -> dict[str, TrialResult]:
        """A run that never started, or was lost, says nothing of the trees."""
        now, then = ((each.tree, each.old_tree) for each in (self.change, before.change))
        if now != then or self.terms.is_fresh:
            return {}
        ends = before.run.proofs
        void = {n for n, end in ends.items() if end.error and end.error.kind in ("launch", "lost")}
        return {name: each for name, each in before.trial_results().items() if name not in void}


class ReviewState(ReviewScope):
    """A view of a run, which follows it as it goes on."""

    def __init__(self, run: Run) -> None:
        assert run.terms.review and run.proposal.review, "only a review has findings that decide"
        super().__init__(run.terms.council, run.terms.review, run.proposal.review)
        self.run = run
        self._found: tuple[int, Ledger] | None = None

    def ledger(self, rounds: int = ANSWER) -> Ledger:
        """With what the first `rounds` rounds have brought, so far."""
        ledger = self._after_proving()
        for round in self.run.rounds[1:rounds]:
            due = self._findings_due(ledger, round.number)
            findings = {finding.id: finding for finding in ledger.findings}
            for seat, items, answer in self._ballots(round.number):
                for id in set(items) & set(due.get(seat, ())):
                    findings[id] = findings[id].with_opinion(self._opinion(seat, id, answer))
            ledger = ledger.changed(findings.values())
        return ledger if rounds < ANSWER else with_dismissals(ledger, self.run.dismissals)

    def due(self, round: int) -> dict[str, list[str]]:
        """For each seat that the round asks, the keys of its pieces or the ids of its findings."""
        if round > FIND:
            return self._findings_due(self.ledger(round - 1), round)
        earlier, quorum = self.terms.earlier, self.run.terms.rules.quorum_percent
        unread = {key for key in self.pieces if not has_quorum(earlier, key, self.panel, quorum)}
        due = {}
        for seat in (seat.id for seat in self.run.terms.council if not seat.check):
            # With the same diff a turn that failed is made good, though a quorum did without it.
            reads_all = self.terms.is_same_diff or seat in self.panel.vetoes
            answered = earlier.votes.get(seat, {})
            due[seat] = [k for k in self.pieces if k not in answered and (reads_all or k in unread)]
        return {seat: keys for seat, keys in due.items() if keys}

    def proofs_offered(self) -> list[Report]:
        """One report for each distinct proof of a standing finding.

        The worst findings come first, and each has its first proof before any has its second.
        """
        findings = (f for f in self._after_finding().findings if standing_of(f, self.panel).stands)
        offered = [
            ((number, rank(finding.severity)), report)
            for finding in findings
            for number, report in enumerate(r for r in finding.reports if r.proof)
        ]
        in_order = (report for _, report in sorted(offered, key=lambda each: each[0]))
        return list({report.proof_key: report for report in in_order}.values())

    def proofs_due(self) -> list[Report]:
        return self.proofs_offered()[:MAX_PROOFS] if self.terms.prove else []

    def trial_results(self) -> dict[str, TrialResult]:
        ends = self.run.proofs.items()
        own = {name: TrialResult(trial=end.trial, output=end.output) for name, end in ends}
        return self.terms.earlier_trials | own

    def stop_reason(self, round: int) -> StopReason | None:
        """Why the review ends with this round, if it does."""
        rules = self.run.terms.rules
        if self.has_failed_check():
            return "check-failed"
        if not any(self.due(later) for later in range(round + 1, ANSWER + 1)):
            return "settled"
        if rules.rounds == 1:
            return "max-rounds"
        return "budget" if rules.is_budget_spent(self.run.usage()) else None

    def round_end(self, round: int) -> RoundEnd:
        tally = count_round(self.run.terms, self.votes(self._after_finding())).tally
        return RoundEnd(round=round, tally=tally, messages=(), stop_reason=self.stop_reason(round))

    def has_failed_check(self) -> bool:
        return "against" in self._check_votes().values()

    def gate(self, ledger: Ledger) -> Gate:
        quorum = self.run.terms.rules.quorum_percent
        return gate(ledger, self.panel, self._check_votes(), self.files, quorum)

    def is_read(self, ledger: Ledger) -> bool:
        """Whether only its findings could keep it from being approved."""
        quorum, checks = self.run.terms.rules.quorum_percent, self._check_votes()
        missing = what_is_missing(ledger, self.panel, checks, self.files, quorum)
        return not (missing or self.has_failed_check())

    def findings(self, ledger: Ledger) -> tuple[Finding, ...]:
        """Those that block come first, then those that stand, each by severity and place."""
        found = [as_result(f, standing_of(f, self.panel), self.places) for f in ledger.findings]
        return tuple(sorted(found, key=_most_pressing_first))

    def votes(self, ledger: Ledger) -> dict[str, Answer]:
        """Each seat's vote on the whole change. The tally shows them, and decides nothing."""
        votes = self._check_votes()
        for seat, by_piece in ledger.votes.items():
            cast = {by_piece.get(key) for key in self.pieces}
            order: tuple[Vote | None, ...] = ("against", None, "for", "abstain")
            votes[seat] = next((vote for vote in order if vote in cast), None)
        return {seat: Answer(vote=vote) for seat, vote in votes.items()}

    def _check_votes(self) -> dict[str, Vote | None]:
        answers = self.run.rounds[0].answers()
        return {check: answers[check].vote if check in answers else None for check in self.checks}

    def _ballots(self, round: int) -> Iterator[tuple[str, tuple[str, ...], TurnEnded]]:
        for seat, attempts in self.run.rounds[round - 1].attempts.items():
            for attempt in attempts:
                if seat not in self.checks and attempt.end and attempt.end.vote:
                    yield seat, attempt.start.items, attempt.end

    def _after_finding(self) -> Ledger:
        """Merging is the costly step, so it is done again only when another ballot is in."""
        ballots, earlier = list(self._ballots(FIND)), self.terms.earlier
        if not self._found or self._found[0] != len(ballots):
            votes = {
                seat: {key: vote for key, vote in by_piece.items() if key in self.pieces}
                for seat, by_piece in earlier.votes.items()
            }
            reports = []
            for seat, items, answer in ballots:
                assert answer.vote
                votes.setdefault(seat, {}).update(dict.fromkeys(items, answer.vote))
                reports += [Report(**dict(f), agent_id=seat) for f in self._reported(answer)]
            ledger = with_reports(earlier, reports, self.places, self.panel)
            excluded = {each.file for each in self.terms.excluded}
            unseen = (each for each in self.change.unseen if each.file not in excluded)
            ledger = with_unseen(ledger, unseen, self.places, self.panel)
            self._found = len(ballots), ledger.model_copy(update={"votes": votes})
        return self._found[1]

    def _reported(self, answer: Answer) -> list[ReportedFinding]:
        """A "no" is never dropped: with no finding that could block, its reasoning becomes one."""
        level, findings = self.terms.fail_on, list(answer.findings)
        if answer.vote == "against" and not any(is_at_least(f.severity, level) for f in findings):
            text = " ".join((answer.reasoning or "").split()) or "It voted against, with no reason."
            text = shorten(text, _REASONING_CHARS)
            findings.append(ReportedFinding(file=None, line=None, severity=level, text=text))
        return findings

    def _after_proving(self) -> Ledger:
        if not self.terms.prove:
            return with_proofs(self._after_finding(), {}, self.panel, _PROOFS_OFF)
        offered, results = self.proofs_offered(), self.trial_results()
        proofs = {
            report.proof_key or "": proof_of(report.proof or "", trials)
            for report in offered[:MAX_PROOFS]
            if "change" in (trials := trials_of(report, results))
        }
        why_not = self.run.why_unproven or (_TOO_MANY_PROOFS if offered[MAX_PROOFS:] else "")
        return with_proofs(self._after_finding(), proofs, self.panel, why_not)

    def _findings_due(self, ledger: Ledger, round: int) -> dict[str, list[str]]:
        due: dict[str, list[str]] = {}
        for finding in sorted(ledger.findings, key=lambda finding: rank(finding.severity)):
            standing = standing_of(finding, self.panel)
            for seat in standing.examiners_due if round == EXAMINE else standing.reporters_due:
                due.setdefault(seat, []).append(finding.id)
        return {seat: due[seat] for seat in self.run.terms.seats if seat in due}

    def _opinion(self, seat: str, id: str, answer: Answer) -> Opinion:
        """A line that the change holds may be copied from it. Two that differ say nothing."""
        lines = [line for line in answer.examinations if line.id == id]
        said = {(line.stance, line.severity) for line in lines}
        if len(said) != 1 or (id, lines[0].stance) in self._planted:
            return Opinion(agent_id=seat, stance="silent")
        return Opinion(agent_id=seat, **lines[0].model_dump(exclude={"id"}))

    @cached_property
    def _planted(self) -> set[tuple[str, str]]:
        proposal = self.run.proposal
        text = "\n".join(
            [proposal.title, proposal.description, *self.change.commits, self.change.diff]
        )
        return set(re.findall(r"(f-[0-9a-f]{1,64})[\W_]{1,16}([a-z]+)", text.lower()))


def _most_pressing_first(finding: Finding) -> tuple[object, ...]:
    order = ("confirmed", "unsettled", "dismissed", "fixed", "refuted", None)
    place = (finding.file or "", finding.line or 0, finding.id)
    has_ended = finding.status not in order[:2]
    return (
        not finding.blocks,
        has_ended,
        rank(finding.severity),
        order.index(finding.status),
        place,
    )
