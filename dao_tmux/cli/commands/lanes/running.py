from functools import partial
from typing import Any

import click

from dao_core.errors import UsageError
from dao_core.lanes.runtime import TEAM
from dao_core.text import counted
from dao_tmux.cli.commands.lanes.shared import (
    address_option,
    common_options,
    detach_option,
    following,
    host_option,
    print_progress,
    run_argument,
    running_options,
)
from dao_tmux.cli.listing import faults_last
from dao_tmux.cli.options import parse_id
from dao_tmux.cli.output import note, note_unreached, print_json
from dao_tmux.lanes import api


@click.command("run")
@click.argument("request", type=click.Path(readable=False))
@click.option(
    "--runtime",
    metavar="NAME",
    help="An agent or a template, command, or fake. By default, an agent that is installed.",
)
@click.option("--solo", is_flag=True, help=f"For {TEAM}: one worker a lane, and no team.")
@click.option(
    "--max-lanes",
    metavar="N",
    type=click.IntRange(1),
    help="The most lanes at once, in place of half the cores.",
)
@click.option(
    "--proposal",
    "proposal_id",
    metavar="ID",
    callback=parse_id,
    help="Deliver this proposal, which must have passed its gates.",
)
@running_options
def run_command(request: str, as_json: bool, **options: Any) -> int:
    """Build a request's targets, each on its own branch.

    Exits 0 when all lanes are green, 1 when one is not, and 2 for a bad request.
    """
    return following(partial(api.run_lanes, request, **options), options, as_json=as_json)


@click.command("recover")
@run_argument
@address_option
@detach_option
@common_options
def recover_command(as_json: bool, **options: Any) -> int:
    """Go on with a run that was killed or cancelled.

    No finished attempt is made again. Exits as `run` does.
    """
    return following(partial(api.recover_lanes, **options), options, as_json=as_json, warns=False)


@click.command("retry")
@click.argument("lane")
@click.option("--run", metavar="RUN", help="By default, the latest run.")
@click.option("--note", metavar="TEXT", default="", help="Tell the worker what to do differently.")
@host_option
@address_option
@detach_option
@common_options
def retry_command(as_json: bool, **options: Any) -> int:
    """Try a lane again, or check a fix that you made by hand.

    Its branch and worktree are checked as they are now. Unless that is green and there is no
    --note, a worker goes on from there. Exits as `run` does.
    """
    return following(partial(api.retry_lane, **options), options, as_json=as_json, warns=False)


@click.command("cancel")
@run_argument
@common_options
def cancel_command(run: str | None, work_dir: str, as_json: bool) -> None:
    """Stop a run, and end its workers. Their work stays."""
    print_progress(api.cancel_lanes(run, work_dir=work_dir), as_json=as_json)


@click.command("clean")
@run_argument
@click.option("--all", "every", is_flag=True, help="Clean every run that has ended.")
@click.option("--force", is_flag=True, help="Also remove worktrees that hold uncommitted work.")
@common_options
def clean_command(run: str | None, every: bool, force: bool, work_dir: str, as_json: bool) -> int:
    """Remove a run's worktrees and kept sessions, and never a branch.

    Exits 1 when a worktree was kept for its uncommitted work.
    """
    if every and run is not None:
        raise UsageError("Give a run or --all, and not both.")
    with faults_last() as on_fault:
        if every:
            found = api.clean_all_lanes(force=force, work_dir=work_dir, on_fault=on_fault)
            runs, data = found.runs, found.to_dict()
            for skipped in found.skipped:
                note(f"Skipped {skipped}, which has not ended. `dao lanes cancel` ends a run.")
        else:
            runs = (api.clean_lanes(run, force=force, work_dir=work_dir),)
            data = runs[0].to_dict()
        kept = [pair for cleaned in runs for pair in cleaned.kept.items()]
        for lane, path in kept:
            note(f"Kept {lane}: {path} has uncommitted work. Commit it, or give --force.")
        problem = next(
            (cleaned.cluster_problem for cleaned in runs if cleaned.cluster_problem), None
        )
        note_unreached(sorted({name for cleaned in runs for name in cleaned.away}), problem)
        if as_json:
            print_json(data)
        else:
            removed = sum(len(cleaned.removed) for cleaned in runs)
            click.echo(f"Removed {counted(removed, 'worktree')}. The branches stay.")
    return int(bool(kept))
