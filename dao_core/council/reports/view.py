"""A proposal and one of its runs, as the views draw them."""

from collections import Counter
from typing import NamedTuple

from dao_core.council.reports.review_view import ReviewView, mark_of_turn
from dao_core.council.reports.verdict_words import STOP_REASONS
from dao_core.council.rules.counting import count_round
from dao_core.council.rules.seats import Seat as CouncilSeat
from dao_core.council.state.events import TurnEnded
from dao_core.council.state.findings import findings_of
from dao_core.council.state.history import History
from dao_core.council.state.journals import ProposalJournal, ref_of, status_now
from dao_core.council.state.result import Result, result_of
from dao_core.council.state.run import STAGES, Attempt, Run, key_of
from dao_core.council.state.warnings import is_checklist
from dao_core.text import counted
from dao_core.view.blocks import Message, Messages, Template, Turns, TurnView
from dao_core.view.model import OUTPUT, TIMELINE, Seat, Section, View, ViewRequest
from dao_core.view.text import Mark, Span, Text, Tone, code

_TONES: dict[str, Tone] = {
    **dict.fromkeys(("for", "approved", "controlled", "executed"), "good"),
    **dict.fromkeys(("against", "rejected", "failed"), "bad"),
    **dict.fromkeys(("abstain", "undecided"), "warning"),
    **dict.fromkeys(("deliberating", "thinking"), "running"),
    "absent": "absent",
}
_MAX_UNFOLDED_SEATS = 16


class _Votes(NamedTuple):
    """One seat's row in the table of votes."""

    seat: CouncilSeat
    cells: list[tuple[Mark, bool]]
    """For each round, the vote and whether it has moved."""
    latest: TurnEnded | None
    checklist: bool
    absences: list[TurnEnded]
    """Its last attempt in each round in which it cast no vote."""


def proposal_view(journal: ProposalJournal, request: ViewRequest) -> View:
    status, history = status_now(journal), journal.state
    run = history.runs.get(request.run or 0, history.current_run)
    proposal = run.proposal if run else history.proposal
    superseded = run is not history.current_run
    live = status == "deliberating" and not superseded
    result = result_of(journal, run) if run and run.finished else None
    finished = (bool(history.current_run) or status != "open") and not request.claimed
    heard = run or history.last_run  # After an amendment, a terminal shows what was last said.
    turns = (
        {a.start.name: _turn(journal, heard, a, live) for a in heard.attempts()} if heard else {}
    )
    review = ReviewView(run, result, live=live) if run and run.terms.review else None
    proofs = review.proof_turns(journal) if review else ()
    about = [f"Proposal {proposal.id}", proposal.type]
    about += [f"revision {proposal.revision}"] * (proposal.revision > 1)
    about += [f"by {proposal.proposed_by}"] * bool(proposal.proposed_by)
    tags = ["checklist verdict"] if run and run.finished and run.finished.checklist else []
    if result and not superseded and status not in (result.verdict, "open"):
        tags.append(status)
    notices = [*(review.notices() if review else ()), *(result.warnings if result else ())]
    if superseded:
        outdated = f"This is run {request.run}, which no longer stands."
        notices.insert(0, f"{outdated} The proposal is now {status}.")
    waiting = "amended, " * bool(heard) + (status if finished else "waiting for a run")
    progress = (
        review.progress() if review else _progress(history, run, result, live) if run else [waiting]
    )
    view = View(
        name=about[0],
        title=proposal.title,
        state=mark_of(result.verdict if result else "unfinished" if run and not live else status),
        finished=finished,
        summary=review.summary()
        if review and (result or live)
        else _summary(journal, run, result, live),
        about=about,
        tags=tags,
        notices=notices,
        progress=[*progress, proposal.title],
        seats=[_seat(heard, seat, turns, live, review) for seat in heard.terms.seats]
        if heard
        else [],
        turns=sorted([*turns.values(), *proofs], key=lambda turn: turn.round),
        runs=list(history.runs),
        current_run=history.current_run.number if history.current_run else None,
    )
    return view._replace(sections=_sections(view, history, run, result, live, review))


def mark_of(word: str) -> Mark:
    return Mark(_TONES.get(word, "waiting"), word)


def _summary(journal: ProposalJournal, run: Run | None, result: Result | None, live: bool) -> Text:
    history, deliberate = journal.state, code(f"dao deliberate {ref_of(journal)}")
    if result:
        winner: Text = ["The winner is ", Span("strong", result.winner or ""), ". "]
        reason = result.reason[:1].upper() + result.reason[1:]
        rounds = counted(len(result.rounds), "round")
        return [winner if result.winner else "", f"{reason}, after {rounds}."]
    if run and live:
        answered = f"{len(run.rounds[-1].answers())} of {counted(len(run.terms.seats), 'seat')}"
        return f"Round {len(run.rounds)} of up to {run.terms.rules.rounds}: {answered} answered."
    if run:
        stopped = f"The run stopped in round {len(run.rounds)}, with no verdict. "
        return [stopped, deliberate, " resumes it."] if run is history.current_run else stopped
    if history.imported:
        source = history.imported.source
        return f"Imported from {source}. No reply stands behind it, so it cannot be recomputed."
    what = "this revision" if history.runs else "it"
    return [f"The council has not sat on {what}. ", deliberate, " convenes it."]


def _progress(history: History, run: Run, result: Result | None, live: bool) -> list[str]:
    current = run.rounds[-1]
    votes = Counter[str](end.vote or "absent" for end in current.answers().values())
    votes["to come"] = len(run.terms.seats) - votes.total()
    votes["ranked"] = votes["for"]
    sides = ["ranked"] if run.terms.options else ["for", "against"]
    sides += [side for side in ("abstain", "absent", "to come") if votes[side]]
    stage = f"{'' if live else 'stopped in '}round {current.number} of {run.terms.rules.rounds}"
    if result:
        # The status and not the verdict, which a person's vote may have changed.
        verdict = "undecided" if history.status == "open" else history.status
        outcome = f"{result.winner} chosen" if result.winner else verdict
        stage = f"{outcome} after {counted(current.number, 'round')}"
    people = ", ".join(f"{vote.by} {vote.position}" for vote in run.people.values())
    counts = ", ".join(f"{votes[side]} {side}" for side in sides)
    return [stage, f"{counts}; {people}" if people else counts]


def _sections(
    view: View,
    history: History,
    run: Run | None,
    result: Result | None,
    live: bool,
    review: ReviewView | None,
) -> list[Section]:
    proposal = run.proposal if run else history.proposal
    rows = [_votes(run, seat, live) for seat in run.terms.council] if run and not review else []
    diff = proposal.review.diff if proposal.review else None
    findings = result.findings if result else findings_of(run) if run and not review else ()
    imported = history.imported.votes if history.imported else ()
    people = [*imported, *(run.people if run else history.people).values()]
    is_current = run is history.current_run
    values = {
        "proposal": proposal,
        "run": run,
        "result": result,
        "rows": rows,
        "tones": _TONES,
        "why_stopped": result and STOP_REASONS.get(result.stop_reason),
        "diff": diff,
        "findings": findings,
        "people": people,
        "imported": imported,
        "gates": history.gates.gates if history.gates and is_current else (),
        "shipped": history.shipped.note if history.shipped and is_current else "",
        "count": run and count_round(run.terms, run.rounds[-1].answers(), run.people.values()),
    }

    def own(id: str, heading: str, shown: object) -> Section:
        return Section(id, heading, [Template(f"proposal/{id}", values)] if shown else [])

    found = own("findings", "Findings", findings or diff)
    changed = own("diff", "Diff", diff)
    reasons = own("ballots", "Reasons", people or any(row.latest for row in rows))
    text = own("text", "Proposal", True)
    if not run:
        return [changed, reasons, text]
    folded = len(run.terms.seats) > _MAX_UNFOLDED_SEATS
    rounds = [
        Turns(
            turns,
            _round_name(run, round.number).capitalize(),
            counted(len(turns), "turn"),
            folded=folded,
        )
        for round in run.rounds
        if (turns := [turn for turn in view.turns if turn.round == round.number])
    ]
    prompts = Section("turns", "Prompts and replies", rounds)
    if review:
        turns_taken = [OUTPUT, TIMELINE] if rounds or live else []
        first = (review.findings_section(), review.seats_section(), review.diff_section())
        return [*first, *turns_taken, text, prompts]
    count = [own("tally", "Tally", True), own("votes", "Votes", True)]
    first_read = [found, *count, OUTPUT, changed] if diff else [*count, OUTPUT, found]
    return [*first_read, reasons, _messages(view, run), TIMELINE, text, prompts]


def _round_name(run: Run, number: int) -> str:
    return f"round {number}" + (f" ({STAGES[number - 1]})" if run.terms.review else "")


def _messages(view: View, run: Run) -> Section:
    messages = []
    for round in run.rounds:
        for m in round.closed.messages if round.closed else ():
            when, fate = f"round {round.number}", (m.status, m.reason or "no round was left")
            sent = Message(m.id, m.sender, m.to, m.body, when, m.reply_to, *fate, m.broadcast)
            messages.append(sent)
    tones = {seat.name: seat.mark.tone for seat in view.seats}
    return Section("messages", "Messages", [Messages(messages, tones)] if messages else [])


def _votes(run: Run, seat: CouncilSeat, live: bool) -> _Votes:
    cells, latest, checklist = [], None, False
    position: object = None
    for round in run.rounds:
        if not (attempts := round.attempts.get(seat.id)):
            cells.append((mark_of("waiting" if live else "not asked"), False))
            continue
        end, before = attempts[-1].end, position
        latest, checklist = end or latest, is_checklist(attempts[-1])
        if end and end.vote:
            position = (end.vote, end.ranking)
        cells.append((_vote(run, end, live), before not in (None, position)))
    ends = (round.attempts[seat.id][-1].end for round in run.rounds if seat.id in round.attempts)
    return _Votes(seat, cells, latest, checklist, [end for end in ends if end and end.error])


def _vote(run: Run, end: TurnEnded | None, live: bool) -> Mark:
    if not end:
        return mark_of("thinking" if live else "unfinished")
    if not end.vote:
        return Mark("absent", f"absent ({end.error.kind})" if end.error else "absent")
    if end.stage:
        return mark_of_turn(end)
    if end.ranking:  # Its number tells it from an option that begins alike, wherever it is cut.
        return Mark("chosen", f"{run.proposal.options.index(end.ranking[0]) + 1}. {end.ranking[0]}")
    return mark_of(end.vote)


def _seat(
    run: Run, name: str, turns: dict[str, TurnView], live: bool, review: ReviewView | None
) -> Seat:
    attempts = [attempt for round in run.rounds for attempt in round.attempts.get(name, ())]
    is_to_come = not review or review.is_still_to_come(name)
    if not attempts:
        return Seat(name, mark_of("waiting" if is_to_come else "not asked"))
    start, end, current = attempts[-1].start, attempts[-1].end, name in run.rounds[-1].attempts
    current = current or not is_to_come  # What it said last still stands.
    turn = turns[start.name]
    seat = Seat(
        name,
        turn.mark,
        [turn],
        " · ".join(filter(None, (start.stage or f"round {turn.round}", turn.note))),
    )
    if current and end and end.error:
        return seat._replace(last_line=end.error.message)
    if current and end:
        return seat._replace(status=_ending(end))
    status = "unfinished" if not live else "running" if current else "waiting"
    status += f" ({start.cause})" * (current and start.cause != "first")
    votes = [a.end.vote for a in attempts if a.end and a.end.vote and not a.end.stage]
    return seat._replace(status=f"{status}, was {votes[-1]}" if votes else status)


def _turn(journal: ProposalJournal, run: Run, attempt: Attempt, live: bool) -> TurnView:
    start, end = attempt.start, attempt.end
    rerun = f"run {run.number}, " if run.number > 1 else ""
    again = f", attempt {start.attempt} ({start.cause})" if start.attempt > 1 else ""
    if start.stage and start.attempt > 1 and start.cause == "first":
        again = f", attempt {start.attempt} (another part)"
    runs_on = "checklist" if is_checklist(attempt) else start.model or start.agent
    return TurnView(
        seat=start.agent_id,
        folder=f"{run.folder}/{start.name}",
        heading=f"{rerun}{_round_name(run, start.round)}{again}",
        mark=_vote(run, end, live),
        ending=_ending(end) if end else None,
        round=start.round,
        note=", ".join(filter(None, (runs_on, None if start.cause == "first" else start.cause))),
        format=start.format,
        live_folder=journal.workspace.turns_dir / journal.name / start.agent_id,
        key=key_of(run, start),
        duration_ms=end.duration_ms if end else None,
        cost_usd=end.usage.cost_usd if end else None,
        estimated_cost_usd=end.usage.estimated_cost_usd if end else None,
        error=f"Absent ({end.error.kind}): {end.error.message}" if end and end.error else "",
    )


def _ending(end: TurnEnded) -> str:
    if end.error:
        return f"absent ({end.error.kind}): {end.error.message}"
    return end.outcome
