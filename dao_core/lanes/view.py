"""A lane run, as the views draw it."""

from dao_core.lanes.events import BASE_STEP
from dao_core.lanes.fix_rules import trial_of
from dao_core.lanes.journals import LanesJournal
from dao_core.lanes.report import merge_notes, ranking_lines, summary_of
from dao_core.lanes.state import Lane, LaneRun, LaneTurn
from dao_core.lanes.status import LaneProgress, RunProgress, progress_of
from dao_core.lanes.turns import key_of, live_folder
from dao_core.view.blocks import Column, Table, Turns, TurnView
from dao_core.view.model import OUTPUT, TIMELINE, Seat, Section, View, ViewRequest
from dao_core.view.text import Mark, Span, Text, Tone, code, duration

LANE_TONES: dict[str, Tone] = {
    "green": "good",
    "red": "bad",
    "skipped": "warning",
    "cancelled": "warning",
    "running": "running",
    "interrupted": "absent",
}
_MAX_UNFOLDED_LANES = 4


def lanes_view(journal: LanesJournal, request: ViewRequest) -> View:
    run, state = progress_of(journal), journal.state
    live, counts = run.status == "running", summary_of(run)
    turns = {name: _turn(journal, turn, live) for name, turn in state.turns.items()}
    seats, receipts = [], []
    for progress in run.lanes:
        lane = state.lanes[progress.id]
        own = [turns[turn.name] for turn in lane.turns]
        seats.append(_seat(progress, lane, own))
        receipts.append(_receipts(progress, lane, own, len(run.lanes) > _MAX_UNFOLDED_LANES))
    runtime = f"{run.runtime} {run.model or ''}".strip()
    about: list[Text] = [f"Lane run {run.run_id}", runtime, f"from {run.base[:10]}"]
    if run.proposal_id:
        about.append(["delivers ", _link("proposal", run.proposal_id, state.terms.proposal_name)])
    if fix := state.terms.fix:
        about.append(["fixes ", _link("review", fix.review_id, fix.review_name)])
    if (asked := state.ranked or state.under_ranking) and asked.proposal_id:
        about.append(["ranked in ", _link("proposal", asked.proposal_id, asked.proposal_name)])
    advice: Text = [code(f"dao lanes recover {run.run_id}"), " goes on with it."]
    if run.status == "finished":
        report = code(f"dao lanes report {run.run_id}")
        advice = [" ".join(merge_notes(run)) or "Nothing is merged yet.", " "]
        if run.can_be_merged:
            advice = [advice, code(f"dao lanes merge {run.run_id}"), " brings the work in."]
        else:
            advice = [advice, report, " has the commands to review."]
    stage = f"wave {len(run.waves)}" if live and run.waves else run.status
    return View(
        name=f"Run {run.run_id}",
        title=run.objective,
        state=_mark(run.status if run.status != "finished" else "green" if run.green else "red"),
        finished=not live,
        summary=[f"{counts}. ", "" if live else advice],
        about=about,
        progress=[stage, counts, run.objective],
        member="lane",
        seats=seats,
        turns=list(turns.values()),
        sections=[
            *(Section("lanes", "Lanes", [_table(run), *_findings(run)]), OUTPUT, TIMELINE),
            Section("receipts", "Prompts and checks", receipts),
        ],
        row_notes=[counts, run.runtime],
        search_texts=[f"{lane.id} {lane.reason}" for lane in run.lanes],
    )


def _mark(word: str) -> Mark:
    return Mark(LANE_TONES.get(word, "waiting"), word)


def _link(noun: str, proposal_id: int, name: str | None) -> Span:
    return Span("link", f"{noun} {proposal_id}", f"/proposal/{name or proposal_id}")


def _table(run: RunProgress) -> Table:
    usage = run.usage
    wave_of = {lane: str(n) for n, wave in enumerate(run.waves, 1) for lane in wave.lanes}
    columns = [Column("Lane"), Column("Status"), Column("Wave", numeric=True, minor=True)]
    columns += [Column("Attempts", numeric=True)]
    columns += [Column("Cost", numeric=True)] if usage.spent_usd else []
    rows: list[list[Text]] = []
    for lane in run.lanes:
        figures = [wave_of.get(lane.id, ""), str(lane.attempts)]
        if usage.spent_usd:
            figures.append(lane.usage.cost_text)
        reviews: list[Text] = [
            [" · ", _link("review", *named)]
            for named in zip(lane.reviews, lane.review_names, strict=True)
        ]
        rows.append([lane.id, _mark(lane.status), *figures, [lane.reason, reviews]])
    totals: dict[str, Text] = {
        "Lanes in each wave": ", ".join(str(len(wave.lanes)) for wave in run.waves) or "none yet",
        "Time": duration(run.seconds * 1000),
        "Cost": usage.cost_text or "not given",
    }
    if usage.input_tokens or usage.output_tokens:
        totals["Tokens in / out"] = f"{usage.input_tokens or 0:,} / {usage.output_tokens or 0:,}"
    if run.contest:
        totals["Ranking"] = " · ".join(ranking_lines(run)) or "none"
    else:
        totals["Green branches together"] = _together(run)
    return Table([*columns, Column("Reason")], rows, totals)


def _findings(run: RunProgress) -> list[Table]:
    columns = [Column("Finding"), Column("Status"), Column("Place"), Column("Reason")]
    rows: list[list[Text]] = [
        [f.id, Mark("good", "settled") if f.settled_by else Mark("bad", "open"), f.place, f.reason]
        for f in run.findings
    ]
    return [Table(columns, rows)] if rows else []


def _together(run: RunProgress) -> Text:
    if not (together := run.integration):
        return "not yet tried" if run.status == "running" else "not tried"
    mark = Mark("good", "pass") if together.checks_pass else Mark("bad", "fail")
    if together.checks_pass is None:
        mark = Mark("warning", "unchecked") if together.merges_cleanly else Mark("bad", "conflict")
    return [mark, " ", Span("aside", together.reason)]


def _seat(progress: LaneProgress, lane: Lane, turns: list[TurnView]) -> Seat:
    doing = "review" if lane.under_review else turns[-1].heading if turns else ""
    seat = Seat(progress.id, _mark(progress.status), turns)
    if lane.ended:
        return seat._replace(last_line=f"== {progress.reason}")
    return seat._replace(status=f"{progress.status} ({doing})") if doing else seat


def _receipts(progress: LaneProgress, lane: Lane, turns: list[TurnView], folded: bool) -> Turns:
    facts: dict[str, Text] = {"Aim": lane.target.aim, "Scope": code(", ".join(lane.target.scope))}
    if progress.changed:
        facts["Changed"] = code(", ".join(progress.changed))
    for judged in lane.judgements.values():
        if not judged.green:
            facts[judged.step.replace("-", " ").capitalize()] = judged.reason
    return Turns(turns, progress.id, progress.branch or "", _mark(progress.status), facts, folded)


def _turn(journal: LanesJournal, turn: LaneTurn, live: bool) -> TurnView:
    start, end, lane = turn.start, turn.end, journal.state.lanes[turn.start.lane]
    steps = list(dict.fromkeys(each.start.step for each in lane.turns))
    check, is_check = lane.target.kill_check, start.role != "worker"
    expected = check.expected_output if check and start.role == "check" else None
    return TurnView(
        seat=start.lane,
        folder=turn.name,
        heading=f"{start.step.replace('-', ' ')}, {start.role}",
        mark=_judgement(journal.state, turn, live),
        ending=(end.error.message if end.error else "exit status 0") if end else None,
        round=steps.index(start.step) + 1,
        note=duration(end.duration_ms) if end else "",
        format=start.format,
        live_folder=live_folder(journal, start.lane),
        key=key_of(journal.state.run_id, turn),
        duration_ms=end.duration_ms if end else None,
        cost_usd=end.usage.cost_usd if end else None,
        estimated_cost_usd=end.usage.estimated_cost_usd if end else None,
        asked=check.text if check and start.role in ("check", "base-tests") else None,
        is_check=is_check,
        remarks=[["It must exit 0, and print ", code(expected)]] if expected else [],
    )


def _judgement(run: LaneRun, turn: LaneTurn, live: bool) -> Mark:
    """A turn is marked with the judgement of its step, since an exit status decides nothing."""
    lane, step = run.lanes[turn.start.lane], turn.start.step
    if not turn.end:
        return _mark("running" if live else "unfinished")
    if ran := trial_of(run, turn.name):
        return Mark("good" if ran.trial == "passed" else "bad", ran.trial)
    judged = lane.judgements.get(step)
    if judged and turn is lane.turns_of(step, turn.start.role)[-1]:
        return Mark("good", "passed") if judged.green else Mark("bad", "failed")
    if step == BASE_STEP and turn.end.exit_status is not None:
        return Mark("waiting", "failed here" if turn.end.exit_status else "passed here")
    if turn.end.error:
        return Mark("absent", turn.end.error.kind)
    together = run.finished and run.finished.integration
    is_merged = any(merge.step == step for merge in run.merges)
    if is_merged or (step == "integration" and together and together.checks_pass):
        return Mark("good", "passed")
    return _mark("ended")
