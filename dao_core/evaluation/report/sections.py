"""The report as sections of a view. The terminal draws the same tables and notes as the page."""

from collections.abc import Iterator, Sequence

from dao_core.evaluation.report.charts import overlap_chart, price_chart, rates_chart
from dao_core.evaluation.report.councils import Council, Councils
from dao_core.evaluation.report.evaluation import Evaluation, SeatFigures, StepFigures
from dao_core.evaluation.report.figures import Figures, Tally, tokens_of
from dao_core.evaluation.report.statistics import FEWEST_TO_TELL
from dao_core.evaluation.report.wording import (
    cost_per_case,
    names_text,
    paired_text,
    percent_range,
    price_text,
    rate_text,
    time_per_case,
)
from dao_core.text import counted
from dao_core.view.blocks import Block, Column, Table, Template
from dao_core.view.model import Section
from dao_core.view.text import Mark, Span, Text, duration

NOTES = "evaluation/notes"
RATE_COLUMNS = (Column("Caught", numeric=True), Column("False alarms", numeric=True))
FIGURE_COLUMNS = (
    *RATE_COLUMNS,
    Column("No answer", numeric=True),
    Column("Cost a case", numeric=True),
    Column("Time a case", numeric=True),
)

_STEPS = {
    "reported": "Any seat reported",
    "agreed": "Blind round confirmed",
    "proved": "After proving",
    "examined": "After examining",
}
_ORIGINS = {
    "reverted": "A fix taken back",
    "blamed": "The commit to blame",
    "clean": "Presumed clean",
    None: "Origin not given",
}
_PRICED_IN = {
    "usd": "The price is that of the blind turns for one case, in dollars.",
    "tokens": "The price is the tokens of one case's blind turns, as some seat gave no cost.",
    "seats": "The price is the number of seats, as some seat gave neither a cost nor tokens.",
}


def report_sections(evaluation: Evaluation) -> list[Section]:
    if not evaluation.cases:
        return [Section("result", "Result", [notes("No case is scored yet.")])]
    sections = [
        Section("result", "Result", [notes(*summary_of(evaluation), lead=True)]),
        Section("rates", "Seats and council", _seats(evaluation)),
        Section("councils", "The best council at each price", _councils(evaluation)),
        Section("steps", "What proving and examining added", _steps(evaluation)),
        Section("overlap", "Which seats find the same things", _overlap(evaluation)),
        Section("caveats", "How far to trust this", _caveats(evaluation)),
    ]
    return [section for section in sections if section.blocks]


def summary_of(evaluation: Evaluation) -> Iterator[str]:
    council, councils = evaluation.council, evaluation.councils
    if rate := council.catch_rate:
        yield (
            f"The council caught {rate.count} of {counted(rate.of, 'defect')}: {rate.value:.0%}, "
            f"and {percent_range(rate)} at 95% confidence."
        )
    if rate := council.false_alarm_rate:
        yield (
            f"It raised a false alarm on {rate.count} of {counted(rate.of, 'clean case')}: "
            f"{rate.value:.0%}, and {percent_range(rate)} at 95% confidence."
        )
    if council.unanswered_cases:
        yield (
            f"In {council.unanswered_cases} of {counted(len(evaluation.cases), 'case')} too few "
            "seats answered. Those are in no rate: they are neither misses nor all-clears."
        )
    failing = [seat for seat in evaluation.seats if seat.unanswered_cases]
    if counts := [f"{s.agent_id} in {counted(s.unanswered_cases, 'case')}" for s in failing]:
        yield f"No answer came from {names_text(counts, ', ')}."
    if len(evaluation.cases) < evaluation.planned_cases:
        yield f"Only {len(evaluation.cases)} of {evaluation.planned_cases} cases are scored."
    if councils.suggested and len(evaluation.seats) > 1:
        yield _suggestion(councils.suggested, councils)
    if sum(bool(case.defects) for case in evaluation.cases) < FEWEST_TO_TELL:
        yield (
            "The cases are too few to tell which of two seats or councils catches more. That "
            f"takes at least {FEWEST_TO_TELL} with defects, and usually dozens."
        )


def notes(*sentences: str, lead: bool = False) -> Template:
    return Template(NOTES, {"notes": [each for each in sentences if each], "lead": lead})


def figure_cells(figures: Figures, failed: int) -> list[Text]:
    unanswered = Mark("absent", counted(failed, "case")) if failed else "0"
    return [*_rate_cells(figures), unanswered, cost_per_case(figures), time_per_case(figures)]


def _rate_cells(tally: Tally) -> list[Text]:
    return [rate_text(tally.catch_rate), rate_text(tally.false_alarm_rate)]


def _suggestion(suggested: Council, councils: Councils) -> str:
    best, unit, test = councils.best[-1], councils.price_unit, suggested.against_best
    price = "" if unit == "seats" else f", at {price_text(suggested.price, unit)} a case"
    opening = f"Suggested council: {names_text(suggested.seats)}{price}."
    if suggested == best:
        return f"{opening} Before examining, none that was tried did better on these cases."
    needed = f" That would take about {test.cases_needed:,}." if test.cases_needed else ""
    return (
        f"{opening} Before examining it caught {suggested.caught}, and the best "
        f"({names_text(best.seats)}) caught {best.caught}, with {suggested.false_alarms} and "
        f"{best.false_alarms} false alarms. The cases ({test.cases}) are too few to tell the "
        f"two apart.{needed}"
    )


def _seat_name(seat: SeatFigures) -> Text:
    aside = "checklist" if seat.checklist else "" if seat.votes else "advises"
    return [f"{seat.agent_id} ", Span("aside", f"({aside})")] if aside else seat.agent_id


def _seats(evaluation: Evaluation) -> list[Block]:
    council = evaluation.council
    rows = [
        [Span("strong", "The council"), *figure_cells(council, council.unanswered_cases)],
        *(
            [_seat_name(seat), *figure_cells(seat, seat.unanswered_cases)]
            for seat in evaluation.seats
        ),
    ]
    return [
        rates_chart(evaluation),
        Table([Column("Who"), *FIGURE_COLUMNS], rows),
        notes(
            "In brackets are 95% confidence intervals. A seat counts for what it reported blind, "
            "and the council for what it confirmed. Cost and time are of all rounds. "
            "A case with no answer is in no rate or mean."
        ),
    ]


def _council_row(number: int, council: Council, councils: Councils) -> list[Text]:
    name = f"{number}. {names_text(council.seats)}"
    verdict = paired_text(council.against_best, "better in more cases", "worse")
    return [
        [name, " ", Mark("good", "suggested")] if council == councils.suggested else name,
        price_text(council.price, councils.price_unit),
        *_rate_cells(council),
        "the best" if council == councils.best[-1] else verdict,
    ]


def _councils(evaluation: Evaluation) -> list[Block]:
    councils = evaluation.councils
    if len(evaluation.seats) < 2 or not councils.best or not councils.best[0].catch_rate:
        return []
    rows = [_council_row(n, each, councils) for n, each in enumerate(councils.best, 1)]
    headings = [Column("Seats"), Column("Price", numeric=True), *RATE_COLUMNS]
    searched = (
        "Every council was tried"
        if councils.exhaustive
        else f"A search tried {councils.tried:,} councils, which is not all,"
    )
    left_out = names_text(councils.left_out, ", ")
    advisers = names_text([seat.agent_id for seat in evaluation.seats if not seat.votes], ", ")
    return [
        price_chart(councils),
        Table([*headings, Column("Against the best")], rows),
        notes(
            "This is what the seats reported between them, before examining. One false alarm "
            f"cancels one catch. {_PRICED_IN[councils.price_unit]} {searched} on the "
            f"{counted(councils.cases, 'case')} that all these seats answered.",
            left_out and f"Left out for answering too few cases: {left_out}.",
            advisers and f"Weighted 0, and so unable to confirm a finding as seated: {advisers}.",
            "The best of many on the same cases looks better than it is. Try it on other cases."
            if councils.suggested
            else "None is suggested: none caught more defects than it raised false alarms.",
        ),
    ]


def _step_row(step: StepFigures) -> list[Text]:
    row = [_STEPS[step.step], *_rate_cells(step)]
    if not (change := step.change):
        return [*row, "", ""]
    catches, alarms = change.difference.catches, change.difference.false_alarms
    return [
        *row,
        _moves(change.catches_gained, change.catches_lost, paired_text(catches, "more", "fewer")),
        _moves(
            change.false_alarms_gained,
            change.false_alarms_lost,
            paired_text(alarms, "fewer", "more"),
        ),
    ]


def _moves(gained: int, lost: int, verdict: str) -> Text:
    return [f"+{gained} -{lost} ", Span("aside", verdict)] if gained or lost else "none"


def _steps(evaluation: Evaluation) -> list[Block]:
    later, proofs = evaluation.later_rounds, evaluation.proofs
    steps = [step for step in evaluation.steps if proofs or step.step != "proved"]
    tokens = tokens_of(later.usage)
    cost = later.usage.cost_text or (f"{tokens:,} tokens" if tokens else "")
    spent = [
        counted(later.turns, "turn"),
        cost,
        f"{duration(later.duration_ms)} of the seats' time",
    ]
    headings = [Column("Step"), *RATE_COLUMNS, Column("Change in catches"), Column("In alarms")]
    rounds = f"The later rounds took {', '.join(filter(None, spent))}."
    return [
        Table(headings, [_step_row(step) for step in steps]),
        notes(
            "Gains and losses are against the step above.",
            rounds if later.turns else "No seat took a turn after the blind round.",
            f"Proving took {counted(proofs, 'run')}." if proofs else "No proof was run.",
        ),
    ]


def _overlap(evaluation: Evaluation) -> list[Block]:
    if not (evaluation.pairs and evaluation.defects):
        return []
    rows: list[Sequence[Text]] = [
        [
            f"{pair.first}, {pair.second}",
            f"{pair.only_first} / {pair.both} / {pair.only_second}",
            paired_text(pair.difference.catches, pair.first, pair.second),
            paired_text(pair.difference.false_alarms, pair.first, pair.second),
        ]
        for pair in evaluation.pairs
    ]
    headings = ("Seats", "First / both / second", "Catches more", "Fewer false alarms")
    finders = sorted((seat for seat in evaluation.seats if seat.alone), key=lambda s: -s.alone)
    alone = names_text([f"{seat.agent_id} {seat.alone}" for seat in finders], ", ")
    paired = len({name for pair in evaluation.pairs for name in (pair.first, pair.second)})
    return [
        overlap_chart(evaluation),
        Table([Column(heading) for heading in headings], rows),
        notes(
            "The counts are of what only the first found, both found, and only the second.",
            f"Defects that one seat alone found: {alone or 'none'}.",
            f"These are the {paired} seats that caught most." * (paired < len(evaluation.seats)),
            "Each pair is tested on its own, so among many, one may differ by chance."
            * (len(rows) > 1),
        ),
    ]


def _caveats(evaluation: Evaluation) -> list[Block]:
    origins = evaluation.origins
    rows = [[_ORIGINS[each.origin], str(each.cases), *_rate_cells(each)] for each in origins]
    table = Table([Column("The council on"), Column("Cases", numeric=True), *RATE_COLUMNS], rows)
    caveats = notes(*caveats_of(evaluation))
    return [table, caveats] if any(each.origin for each in origins) else [caveats]


def caveats_of(evaluation: Evaluation) -> Iterator[str]:
    if any(each.origin == "reverted" for each in evaluation.origins):
        yield (
            "A fix taken back is easier than a real bug: the change is small, and the defect is "
            "most of it. Expect fewer catches in real reviews."
        )
    if evaluation.defects:
        yield "A catch is a finding near the defect's line. Nothing checks its reasoning."
    if evaluation.clean_cases:
        yield "Clean cases are only presumed clean, so a false alarm may be a real find. Read it."
    else:
        yield "No case is clean, so nothing here counts against a seat that objects to everything."
    if checklists := [seat.agent_id for seat in evaluation.seats if seat.checklist]:
        yield (
            f"The checklist sits as {names_text(checklists, ', ')}. It follows fixed rules and "
            "asks no model, so its figures say nothing about any model."
        )
