"""What the commands that look at many proposals share. It imports no pydantic, for speed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import click

from dao_core.council.reports.listing import STATUSES, Summary
from dao_core.errors import RecordError
from dao_tmux.cli.output import note, one_line, print_json, styled

status_option = click.option(
    "--status",
    metavar="STATUS",
    shell_complete=lambda ctx, param, typed: [s for s in STATUSES if s.startswith(typed)],
    help=f"Only those that are one of: {', '.join(STATUSES)}.",
)


@contextmanager
def faults_last() -> Iterator[Callable[[RecordError], None]]:
    """Damaged logs are reported after all that could be read has been printed."""
    faults: list[RecordError] = []
    yield faults.append
    if faults:
        raise RecordError("\n".join(map(str, faults)))


@cache
def status_text(status: str, checklist: bool, imported: bool, state: str = "") -> str:
    left_open = f" ({state})" * (state not in ("", status))
    return styled(status) + left_open + " (checklist)" * checklist + " (imported)" * imported


def print_summaries(find: Callable[..., list[Summary]], *, as_json: bool, if_none: str) -> None:
    """`if_none` is left unsaid when a log could not be read, as it may then be untrue."""
    with faults_last() as on_fault:
        found = find(on_fault=on_fault)
        if as_json:
            print_json([summary.to_dict() for summary in found], indent=None)
        elif found:
            click.echo("\n".join(_lines(found)))
    if not (found or as_json):
        note(if_none)


def _lines(found: list[Summary]) -> Iterator[str]:
    """Thousands of rows share a few statuses and types, so each cell is made once."""
    statuses = _padded(
        "status", {status_text(s.status, s.checklist, s.imported, s.state) for s in found}
    )
    types = {kind: one_line(kind) for kind in {summary.type for summary in found}}
    kinds = _padded("type", set(types.values()))
    width = max(2, *(len(summary.ref) for summary in found))
    yield f"{'id':{width}}  {statuses['status']}  {kinds['type']}  title"
    for summary in found:
        _, title, type, status, checklist, imported, _ = summary
        shown = title if len(title) <= 200 and title.isprintable() else one_line(title)
        cell = statuses[status_text(status, checklist, imported, summary.state)]
        yield f"{summary.ref:<{width}}  {cell}  {kinds[types[type]]}  {shown}"
        for said in summary.dismissals:
            yield f"{'':{width}}  {one_line(said)}"


def _padded(heading: str, cells: set[str]) -> dict[str, str]:
    lengths = {cell: len(click.unstyle(cell)) for cell in {heading, *cells}}
    return {cell: cell + " " * (max(lengths.values()) - n) for cell, n in lengths.items()}
