"""The commands that examine the record of every kind of run."""

from collections.abc import Iterator, Sized

import click

from dao_core.council.reports.status import Waiting
from dao_core.kinds import kinds, open_run
from dao_core.overview.runs import ProjectStatus, RunEvent, get_events, get_status, verify
from dao_core.record.attribution import attribution_of
from dao_core.record.kind import RunSummary
from dao_core.text import counted
from dao_core.workspace import Workspace
from dao_tmux.cli.listing import faults_last, status_text
from dao_tmux.cli.options import run_argument
from dao_tmux.cli.output import columns, json_option, note, one_line, print_json

_NEWEST = 20


@click.command("status")
@run_argument
@json_option
def status_command(id: str | None, as_json: bool) -> None:
    """Say what runs and what waits.

    It counts the proposals, and lists the evaluations, lane runs and swarms. With ID, it shows
    only that one.
    """
    if id is not None:
        kind, journal = open_run(Workspace.find(), id)
        run = kind.summary(journal)
        if as_json:
            print_json(run.to_dict())
        else:
            click.echo(f"{kind.noun} {'  '.join(_run_row(run)).strip()}")
        return
    with faults_last() as on_fault:
        status = get_status(on_fault=on_fault)
        if as_json:
            print_json(status.to_dict())
        else:
            click.echo("\n".join([*_proposal_lines(status), *_other_kinds(status)]))


def _other_kinds(status: ProjectStatus) -> Iterator[str]:
    for kind in kinds():
        if runs := [run for run in status.runs if run.kind == kind.name]:
            yield from ("", counted(len(runs), kind.noun))
            yield from columns(list(map(_run_row, runs[:_NEWEST])))
            yield from _left_out(runs)


def _left_out(listed: Sized) -> list[str]:
    older = len(listed) - _NEWEST
    return [f"  and {older} older, which --json names"] if older > 0 else []


def _run_row(run: RunSummary) -> list[str]:
    detail = "; ".join(filter(None, (run.detail, run.next and f"next: {run.next}")))
    return [f"  {one_line(run.id)}", run.state, one_line(run.title, 40), one_line(detail)]


def _proposal_lines(status: ProjectStatus) -> list[str]:
    counts = ", ".join(f"{count} {state}" for state, count in status.counts.items() if count)
    lines = [counted(status.total, "proposal") + (f": {counts}" if counts else "")]
    if status.running:
        lines += ["", "Running"]
    for run in status.running:
        seats = one_line(", ".join(run.seats) or "the count")
        lines.append(f"  {run.id}  {one_line(run.title, 60)}: round {run.round} waits for {seats}")
    if status.waiting:
        lines += ["", "Waiting", *columns(list(map(_waiting_row, status.waiting[-_NEWEST:])))]
        lines += _left_out(status.waiting)
    if dismissals := status.dismissals:
        lines += ["", "Dismissed", *(f"  {one_line(said)}" for said in dismissals[-_NEWEST:])]
        lines += _left_out(dismissals)
    return lines


def _waiting_row(waiting: Waiting) -> list[str]:
    wants = f"for {waiting.waits_for}: {waiting.next}"
    if waiting.dependencies:
        wants += f"; depends on {', '.join(map(str, waiting.dependencies))}"
    if waiting.people:
        wants += f"; yet to vote: {one_line(', '.join(waiting.people))}"
    status = status_text(waiting.status, waiting.checklist, waiting.imported)
    return [f"  {waiting.id}", status, one_line(waiting.title, 40), wants]


@click.command("audit")
@run_argument
@click.option("--every-kind", is_flag=True, help="With --json and no ID: not only proposals.")
@json_option
def audit_command(id: str | None, every_kind: bool, as_json: bool) -> None:
    """Print the events of one run, or of all, oldest first.

    ID is any id that `dao status` or `dao list` shows.
    """
    with faults_last() as on_fault:
        events = get_events(id, every_kind=every_kind or not as_json, on_fault=on_fault)
        if as_json:
            print_json([event.to_dict() for event in events])
        elif events:
            click.echo("\n".join(map(_event_line, events)))
        else:
            note("There are no events.")


def _event_line(event: RunEvent) -> str:
    run = f"#{event.id}" if event.proposal_id else one_line(event.id)
    asked = attribution_of(event.asked_from)
    return f"{one_line(event.time)}  {run}  {event}{asked}"


@click.command("verify")
@run_argument
@json_option
def verify_command(id: str | None, as_json: bool) -> int:
    """Recompute the record from the raw replies.

    ID is any id that `dao status` or `dao list` shows; without it, all are checked. No agent runs.
    Exits 0 when every log, reply, ballot, judgement and verdict agrees, and 1, naming the file,
    when one was edited or removed.
    """
    checked = verify(id)
    ok = all(each.ok for each in checked)
    by_kind = {kind: [each for each in checked if each.kind == kind.name] for kind in kinds()}
    if as_json:
        lists = {k.json_key: [each.to_dict() for each in found] for k, found in by_kind.items()}
        print_json({"ok": ok, **lists})
        return int(not ok)
    workspace = Workspace.find()
    for kind, found in by_kind.items():
        for each in found:
            outcome = f"ok, {each.what_agrees()}; head {each.head}" if each.ok else "FAILED"
            click.echo(f"{kind.noun} {one_line(kind.address(workspace, each.id))}: {outcome}")
            for problem in each.problems:
                click.echo("  " + one_line(f"{problem.file}: {problem.message}", 2000))
            for statement in each.unchecked:
                click.echo(f"  Not checked: {one_line(statement, 2000)}")
    if not checked:
        click.echo("The record is empty: there is nothing to verify.")
    return int(not ok)
