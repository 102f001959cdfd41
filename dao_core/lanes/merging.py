"""Which lanes a merge may take, in what order, and what their commits say."""

import textwrap
from collections.abc import Collection, Sequence

from dao_core.errors import UsageError, suggest
from dao_core.lanes.state import Lane, LaneRun
from dao_core.review.findings import Finding
from dao_core.text import plain

_WIDTH = 72


def lane_named(run: LaneRun, name: str) -> Lane:
    if name not in run.lanes:
        raise UsageError(f'Run {run.run_id} has no lane "{name}". {suggest(name, run.lanes)}')
    return run.lanes[name]


def passed_together(run: LaneRun) -> set[str]:
    together = run.finished.integration if run.finished else None
    return {*together.lanes} if together and together.checks_pass else set()


def lanes_to_merge(run: LaneRun, picked: Sequence[str], held: Collection[str]) -> list[Lane]:
    """Each comes after those that it depends on. The branch has the `held` lanes already."""
    if not run.finished:
        raise UsageError(
            f"Run {run.run_id} has not finished. `dao lanes recover {run.run_id}` goes on with it."
        )
    names = {lane_named(run, name).target.id for name in picked} or passed_together(run)
    if not names:
        raise UsageError(_why_not_together(run))
    names |= {name for name in held if run.lanes[name].green_commit}
    lanes = [lane for name, lane in run.lanes.items() if name in names]
    below, problems = run.terms.request.dependencies_of, []
    for lane in lanes:
        name = lane.target.id
        if not lane.green_commit:
            problems.append(f"Lane {name} is not green. `dao lanes retry {name}` tries it again.")
        elif missing := sorted(below(lane.target) - names):
            flags = " ".join(f"--lane {each}" for each in missing)
            problems.append(f"Lane {name} was built on the work of others. Add {flags}.")
    if run.terms.request.contest and len(rivals := names | {*held}) > 1:
        remedy = f"{', '.join(held)} is merged already" if held else "Give one --lane"
        problems.append(f"{' and '.join(sorted(rivals))} are rivals for one job. {remedy}.")
    if problems:
        raise UsageError(*problems)
    return sorted(lanes, key=lambda lane: len(below(lane.target)))


def _why_not_together(run: LaneRun) -> str:
    green = run.green_commits()
    if not green:
        return f"Run {run.run_id} has no green lane. `dao lanes retry LANE` tries one again."
    together = run.finished.integration if run.finished else None
    return (
        f"The green lanes of run {run.run_id} have not passed together: "
        f"{together.reason if together else 'they were never tried'}. "
        f"Pick from {', '.join(green)} with --lane, and those are checked together."
    )


def commit_message(run: LaneRun, lane: Lane, beside: Sequence[Lane], *, checked_again: bool) -> str:
    aim = plain(lane.target.aim).strip()
    first_line = aim.partition("\n")[0].lstrip("# ")
    sentence = " ".join(first_line.partition(". ")[0].split()).removesuffix(".")
    subject = textwrap.shorten(sentence, _WIDTH, placeholder="…")
    if not subject.strip("…"):  # One long word, as in a script that has no spaces.
        subject = sentence[:_WIDTH] or lane.target.id
    check = lane.target.kill_check
    checked = f"Checked with `{check.text}`" if check else "Checked"
    if fix := run.terms.fix:
        checked += f"{' and' if check else ''} against each finding of review {fix.review_id}"
    if others := [other.target.id for other in beside if other is not lane]:
        checked += f", alone and together with {', '.join(others)}"
    checked += ", and again on this branch." if checked_again else "."
    if review := lane.reviews.get(lane.green_commit or ""):
        checked += f" The council's review is {review.verdict}."
    trailers = [f"Dao-Run: {run.run_id}", f"Dao-Lane: {lane.target.id}"]
    if run.terms.proposal_id is not None:
        trailers.append(f"Dao-Proposal: {run.terms.proposal_name or run.terms.proposal_id}")
    parts = [subject] if aim.removesuffix(".") == subject else [subject, aim]
    if fix:
        parts.append("\n".join(map(_list_item, fix.findings)))
    wrapped = textwrap.fill(plain(checked), _WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n\n".join([*parts, wrapped, "\n".join(trailers)]) + "\n"


def _list_item(found: Finding) -> str:
    """The review's record may not travel with the commit, so the message says what was wrong."""
    said = plain(f"{found.file}: {found.text}" if found.file else found.text)
    short = textwrap.shorten(said, 4 * _WIDTH, placeholder="…")
    return textwrap.fill(f"- {short}", _WIDTH, subsequent_indent="  ", break_long_words=False)
