"""A lane run, as the views draw it."""

from dao_core.lanes.acceptance import scope_faults
from dao_core.lanes.events import BASE_STEP, Judgement
from dao_core.lanes.fix_rules import trial_of
from dao_core.lanes.journals import LanesJournal
from dao_core.lanes.report import allow_notes, base_notes, merge_notes, summary_of
from dao_core.lanes.state import Lane, LaneRun, LaneTurn
from dao_core.lanes.status import LaneProgress, RunProgress, progress_of
from dao_core.lanes.turns import has_failed, key_of, live_folder
from dao_core.text import shorten
from dao_core.view.blocks import Column, Listing, Table, Turns, TurnView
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
_MAX_LANES_IN_HEADER = 4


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
        state=_state(run),
        finished=not live,
        summary=[f"{counts}. ", "" if live else advice],
        about=about,
        notices=_notices(run, state),
        progress=[stage, counts, run.objective],
        member="lane",
        seats=seats,
        turns=list(turns.values()),
        sections=[
            Section("ranking", "Ranking", _ranking(run)),
            Section("lanes", "Lanes", [_table(run, state), *_findings(run), *_failed_checks(run)]),
            *(OUTPUT, TIMELINE),
            Section("receipts", "Prompts and checks", receipts),
        ],
        row_notes=[counts, run.runtime],
        search_texts=[f"{lane.id} {lane.reason}" for lane in run.lanes],
    )


def _mark(word: str) -> Mark:
    return Mark(LANE_TONES.get(word, "waiting"), word)


def _state(run: RunProgress) -> Mark:
    if run.status != "finished":
        return _mark(run.status)
    if run.green and run.fails_together:
        return Mark("bad", "red together")
    return _mark("green" if run.green else "red")


def _notices(run: RunProgress, state: LaneRun) -> list[Text]:
    """What the run's state alone would hide."""
    notices: list[Text] = []
    for lane in run.lanes:
        sweep = state.lanes[lane.id].judgements.get("sweep")
        if lane.status == "red":
            notices.append(f"{lane.id} is red: {shorten(lane.reason, 300)}")
        elif sweep and not sweep.green:
            why = shorten(sweep.reason, 300)
            notices.append(f"The bug sweep of {lane.id} was {_verdict(sweep).label}: {why}")
    if (more := len(notices) - _MAX_LANES_IN_HEADER) > 0:
        notices[_MAX_LANES_IN_HEADER:] = [f"And {more} more, under Lanes."]
    if run.integration and run.fails_together:
        notices.insert(0, f"Together: {run.integration.reason}")
    if run.ranking:
        notices.insert(0, run.ranking.outcome)
    return [*notices, *allow_notes(run)[:_MAX_LANES_IN_HEADER]]


def _ranking(run: RunProgress) -> list[Table]:
    if not (ranked := run.ranking) or not ranked.entries:
        return []
    rows: list[list[Text]] = []
    for entry in sorted(ranked.entries, key=lambda each: ranked.places.get(each.label, 0)):
        place = str(ranked.places.get(entry.label, "none"))
        cut = Span("aside", " too long, so the council saw only its start") if entry.cut else ""
        for lane in entry.commits:
            shown = Mark("chosen", "winner") if lane == ranked.winner else place
            rows.append([lane, shown, [entry.label if ranked.proposal_id else "not asked", cut]])
    return [Table([Column("Lane"), Column("Place"), Column("To the council")], rows)]


def _failed_checks(run: RunProgress) -> list[Listing]:
    failed = (lane for lane in run.lanes if lane.check_output)
    return [Listing(f"The check of {lane.id}", lane.check_output) for lane in failed]


def _link(noun: str, proposal_id: int, name: str | None) -> Span:
    return Span("link", f"{noun} {proposal_id}", f"/proposal/{name or proposal_id}")


def _table(run: RunProgress, state: LaneRun) -> Table:
    usage = run.usage
    wave_of = {lane: str(n) for n, wave in enumerate(run.waves, 1) for lane in wave.lanes}
    columns = [Column("Lane"), Column("Status"), Column("Wave", numeric=True, minor=True)]
    columns += [Column("Attempts", numeric=True, minor=True)]
    columns += [Column("Cost", numeric=True, minor=True)] if usage.spent_usd else []
    rows: list[list[Text]] = []
    for lane in run.lanes:
        figures = [wave_of.get(lane.id, ""), str(lane.attempts)]
        if usage.spent_usd:
            figures.append(lane.usage.cost_text)
        reviews: list[Text] = [
            [" · ", _link("review", *named)]
            for named in zip(lane.reviews, lane.review_names, strict=True)
        ]
        asides: list[Text] = [Span("aside", f" · {each}") for each in _ties(run, lane, state)]
        rows.append([lane.id, _mark(lane.status), *figures, [lane.reason, reviews, asides]])
    totals: dict[str, Text] = {
        "Lanes in each wave": ", ".join(str(len(wave.lanes)) for wave in run.waves) or "none yet",
        "Time": "still running" if run.status == "running" else duration(run.seconds * 1000),
        "Cost": usage.cost_text or "not given",
    }
    if usage.input_tokens or usage.output_tokens:
        totals["Tokens in / out"] = f"{usage.input_tokens or 0:,} / {usage.output_tokens or 0:,}"
    if notes := base_notes(run):
        totals["Before any work"] = " ".join(notes).replace("`", "")
    if not run.contest:
        totals["Green branches together"] = _together(run)
    return Table([*columns, Column("Reason")], rows, totals)


def _ties(run: RunProgress, lane: LaneProgress, state: LaneRun) -> list[str]:
    """What the lane's work stands on, and where it has gone."""
    needed = ", ".join(state.lanes[lane.id].target.depends_on)
    is_news = bool(needed) and f"depends on {needed}," not in lane.reason
    taken = (merge for merge in run.merges if lane.id in merge.commits)
    merged = [f"merged into {m.branch or 'HEAD'} as {m.commits[lane.id][:10]}" for m in taken]
    return [f"depends on {needed}"] * is_news + merged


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
        mark=_judgement(journal, turn, live),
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
        error=f"The {'check' if is_check else 'worker'} failed: {end.error.message}"
        if end and end.error
        else "",
    )


def _verdict(judged: Judgement) -> Mark:
    if judged.green:
        return Mark("good", "passed")
    if judged.step == "sweep":  # The lane keeps the green work that it had.
        return Mark("warning", "set aside" if judged.commit else "thrown away")
    return Mark("bad", "out of scope" if scope_faults(judged) else "failed")


def _judgement(journal: LanesJournal, turn: LaneTurn, live: bool) -> Mark:
    """A worker is marked with the judgement of its step, since its exit status decides nothing."""
    run = journal.state
    lane, step = run.lanes[turn.start.lane], turn.start.step
    if not turn.end:
        return _mark("running" if live else "unfinished")
    if ran := trial_of(run, turn.name):
        return Mark("good" if ran.trial == "passed" else "bad", ran.trial)
    judged = lane.judgements.get(step)
    if judged and turn is lane.turns_of(step, turn.start.role)[-1]:
        if judged.green or turn.start.role not in ("check", "base-tests"):
            return _verdict(judged)
        has_dirtied = judged.dirtied and turn.name == judged.check
        is_bad = has_dirtied or has_failed(journal, turn)
        return Mark("bad", "failed") if is_bad else Mark("good", "passed")
    if step == BASE_STEP and turn.end.exit_status is not None:
        return Mark("waiting", "failed here" if turn.end.exit_status else "passed here")
    if turn.start.role != "worker" and turn.end.exit_status:
        return Mark("bad", "failed")
    if turn.end.error:
        return Mark("absent", turn.end.error.kind)
    if step == "integration" and turn.start.role == "check":
        return Mark("bad", "failed") if has_failed(journal, turn) else Mark("good", "passed")
    if any(merge.step == step for merge in run.merges):
        return Mark("good", "passed")
    return _mark("ended")
