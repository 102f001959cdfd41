"""A run as a Markdown page, for whoever reviews its branches."""

import shlex
from collections import Counter

from dao_core.lanes.status import LaneProgress, RunProgress
from dao_core.markdown import as_text, fenced
from dao_core.text import plain
from dao_core.turns.usage import Usage

_MOST_ALLOWED = 5


def summary_of(run: RunProgress) -> str:
    counts = Counter(lane.status for lane in run.lanes)
    lanes = ", ".join(f"{count} {status}" for status, count in counts.items())
    return lanes + "; the green branches fail together" * run.fails_together


def cost_of(usage: Usage) -> str:
    figures = [usage.cost_text] if usage.spent_usd else []
    figures += [f"{usage.input_tokens:,} tokens in"] if usage.input_tokens else []
    figures += [f"{usage.output_tokens:,} tokens out"] if usage.output_tokens else []
    return ", ".join(figures) or "not reported"


def base_notes(run: RunProgress) -> list[str]:
    """What the project's own check did before any work."""
    has_green = any(lane.status == "green" for lane in run.lanes)
    said = {
        True: "failed on the base",
        False: "passed on the base" + " too, so it shows only that nothing broke" * has_green,
    }
    found = {(lane.check, lane.failed_on_base): None for lane in run.lanes}
    return [
        f"`{plain(check)}` {said[failed]}."
        for check, failed in found
        if check and failed is not None
    ]


def merge_notes(run: RunProgress) -> list[str]:
    return [
        plain(f"Merged {', '.join(each.commits)} into {each.branch or 'HEAD'} at {each.tip[:10]}.")
        for each in run.merges
    ]


def finding_lines(run: RunProgress) -> list[str]:
    """What settled each finding of a review, or why it stands."""
    return [
        plain(" ".join(filter(None, (found.id, f"[{found.severity}]", found.place))))
        + f" is {'settled' if found.settled_by else 'open'}: {found.reason}"
        for found in run.findings
    ]


def ranking_lines(run: RunProgress) -> list[str]:
    """How a contest ended, and then its entries, best first."""
    if not (ranked := run.ranking):
        return []
    lines = [f"Contest: {' '.join(plain(ranked.outcome).split())}"]
    for entry in sorted(ranked.entries, key=lambda each: ranked.places.get(each.label, 0)):
        place = f"Place {ranked.places[entry.label]}" if ranked.places else "Unplaced"
        cut = "; too long, so the council saw only its start" * entry.cut
        known_as = f" ({entry.label}{cut})" if ranked.proposal_id else ""
        lines.append(f"{place}: {' = '.join(entry.commits)}{known_as}")
    if ranked.proposal_name:
        lines.append(f"The council's reasons: dao show {ranked.proposal_name}")
    return lines


def next_steps(run: RunProgress) -> list[str]:
    if run.status != "finished":
        return [] if run.status == "running" else [f"To go on: dao lanes recover {run.run_id}"]
    steps = [f"To read the work: dao lanes diff {run.run_id}"] * any(
        lane.changed for lane in run.lanes
    )
    if run.can_be_merged:
        steps.append(f"To bring it in: dao lanes merge {run.run_id}")
    if run.contest and not (run.green or run.merges):
        steps += [
            f"To pick {lane.id} by hand: dao lanes merge {run.run_id} --lane {lane.id}"
            for lane in run.lanes
            if lane.status == "green"
        ]
    if red := next((lane.id for lane in run.lanes if lane.status == "red"), None):
        steps.append(f'To try again: dao lanes retry {red} --run {run.run_id} --note "…"')
    return [*steps, *allow_notes(run)]


def allow_notes(run: RunProgress) -> list[str]:
    """No retry helps a lane whose task calls for a change that it may not make."""
    return [
        plain(
            f"If {lane.id} is meant to change these files, begin anew with "
            + shlex.join(
                word for path in lane.needs_allow[:_MOST_ALLOWED] for word in ("--allow", path)
            )
            + " …" * (len(lane.needs_allow) > _MOST_ALLOWED)
            + ' (in a request, the target\'s "allow")'
        )
        for lane in run.lanes
        if lane.status == "red" and lane.needs_allow
    ]


def report_of(run: RunProgress) -> str:
    facts = [
        f"Objective: {as_text(run.objective)}",
        f"Status: {run.status} after {run.seconds:g} s; {summary_of(run)}",
        f"Base: {as_text(run.base)}",
        f"Runtime: {as_text(' '.join(filter(None, (run.runtime, run.model))))}",
        *([f"Delivers proposal {run.proposal_id}"] if run.proposal_id else []),
        *map(as_text, base_notes(run)),
        *map(as_text, finding_lines(run)),
        *map(as_text, allow_notes(run)),
        f"Cost of the workers: {cost_of(run.usage)}",
        f"Waves: {', '.join(str(len(wave.lanes)) for wave in run.waves) or 'none'}",
    ]
    table = ["| Lane | Status | Attempts | Files | Cost | Reason |", "|---|---|---|---|---|---|"]
    together = run.integration.reason if run.integration else "not tried"
    parts = [
        f"# Lane run {run.run_id}",
        "\n".join(f"- {fact}" for fact in facts),
        "\n".join(table + [_row(lane) for lane in run.lanes]),
        *(
            f"## The check of {as_text(lane.id)}\n\n{fenced(lane.check_output)}"
            for lane in run.lanes
            if lane.check_output
        ),
        f"## Together\n\n{as_text(together[:1].upper() + together[1:])}.",
    ]
    if run.contest:
        lines = ranking_lines(run) or ["No ranking was made."]
        parts[-1] = "## Ranking\n\n" + "\n".join(f"- {as_text(line)}" for line in lines)
    if commands := [line for lane in run.lanes for line in _review_commands(run, lane)]:
        merged = " ".join(map(as_text, merge_notes(run))) or "Nothing has been merged or pushed."
        parts.append(f"## Review\n\n{merged}")
        commands += [f"# to accept it: dao lanes merge {run.run_id}"] * run.can_be_merged
        parts.append("\n".join(["```sh", *commands, "```"]))
    return "\n\n".join(parts) + "\n"


def _row(lane: LaneProgress) -> str:
    cells = (lane.id, lane.status, lane.attempts, len(lane.changed), cost_of(lane.usage))
    return "| " + " | ".join(as_text(str(cell)) for cell in (*cells, lane.reason)) + " |"


def _review_commands(run: RunProgress, lane: LaneProgress) -> list[str]:
    if not lane.branch:
        return []
    return [
        f"# {lane.id}: {lane.status}",
        shlex.join(["git", "diff", lane.base[:12], lane.branch]),
        *(
            f"dao show {name or id}"
            for id, name in zip(lane.reviews, lane.review_names, strict=True)
        ),
    ]
