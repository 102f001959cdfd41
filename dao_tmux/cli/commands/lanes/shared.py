"""The options and the output that the subcommands share."""

from collections.abc import Callable, Mapping
from typing import Any

import click

from dao_core.lanes.report import (
    base_notes,
    cost_of,
    finding_lines,
    merge_notes,
    next_steps,
    ranking_lines,
    summary_of,
)
from dao_core.lanes.request import OWN_CHECK_S
from dao_core.lanes.runtime import parse_command
from dao_core.lanes.status import RunProgress
from dao_core.lanes.view import LANE_TONES
from dao_tmux.cli.decorators import together
from dao_tmux.cli.numbers import Amount
from dao_tmux.cli.output import columns, note, one_line, paragraphs, print_json, styled
from dao_tmux.cli.signals import stop_on_signals
from dao_tmux.lanes.hosting import HOST_NAMES


def _here_or_before(ctx: click.Context, parameter: click.Parameter, given: bool) -> bool:
    return given or bool(ctx.parent and ctx.parent.params.get("as_json"))


root_option = click.option(
    "--root",
    "work_dir",
    metavar="REPO",
    default=".",
    type=click.Path(exists=True, file_okay=False),
    help="The repository. By default, the one you are in.",
)
common_options = together(
    root_option,
    click.option("--json", "as_json", is_flag=True, callback=_here_or_before, help="Print JSON."),
)
run_argument = click.argument("run", required=False)


def _parse_command(
    ctx: click.Context, parameter: click.Parameter, text: str | None
) -> list[str] | None:
    return None if text is None else parse_command(text)


detach_option = click.option(
    "--detach", is_flag=True, help="Run in the background, and print the run's id."
)
host_option = click.option(
    "--host",
    type=click.Choice(HOST_NAMES, case_sensitive=False),
    help="Where workers and checks run. They go to a cluster only if this says so.",
)
address_option = click.option(
    "--address", metavar="URL", help="A Dask scheduler. It implies --host cluster."
)
running_options = together(
    click.option("--model", metavar="MODEL", help="The workers' model."),
    click.option(
        "--command-json",
        "command",
        metavar="JSON",
        callback=_parse_command,
        help="Your own worker, as a list of words. {worktree} and {prompt_file} are filled in.",
    ),
    click.option("--review", is_flag=True, help="Put each green lane's diff before the council."),
    host_option,
    address_option,
    click.option("--keep-sessions", is_flag=True, help="Leave the tmux sessions to be read."),
    detach_option,
    common_options,
)
_SECONDS = Amount(0, 10**6, min_open=True)
worker_options = together(
    click.option(
        "--check",
        metavar="COMMAND",
        help='Your test command, such as "npm test". By default, workspace.check of the config.',
    ),
    click.option(
        "--agent", metavar="NAME", help="An agent or a template. By default, one that is installed."
    ),
    click.option(
        "--scope",
        metavar="PATH",
        multiple=True,
        help="A file, folder or pattern that may change. By default, all.",
    ),
    click.option(
        "--allow",
        metavar="PATH",
        multiple=True,
        help="A file that defines the check, or an existing test, that may change too. "
        "It is added to the scope.",
    ),
    click.option("--attempts", metavar="N", type=click.IntRange(1, 5), help="By default, 2."),
    click.option("--attempt-seconds", metavar="S", type=_SECONDS, help="By default, 900."),
    click.option("--check-seconds", metavar="S", type=_SECONDS, help=f"By default, {OWN_CHECK_S}."),
    running_options,
)
"""For the commands that write their own request."""


def following(
    start: Callable[..., RunProgress],
    options: Mapping[str, Any],
    *,
    as_json: bool,
    warns: bool = True,
) -> int:
    """Runs lanes with their events on stderr, prints how they ended, and gives the exit status."""
    hooks = {"on_warning": lambda warning: note(f"warning: {warning}")} if warns else {}
    with stop_on_signals() as stop:
        run = start(on_event=lambda event: note(str(event)), stop=stop, **hooks)
    if options["detach"] and not as_json:
        click.echo(run.run_id)
        note("`dao lanes status` looks, and `dao lanes cancel` stops it.")
    else:
        print_progress(run, as_json=as_json)
    return int(not (options["detach"] or run.green))


def print_progress(run: RunProgress, *, as_json: bool) -> None:
    if as_json:
        print_json(run.to_dict())
        return
    rows = [["lane", "status", "attempts", "reason"]]
    for lane in run.lanes:
        status = styled(lane.status, LANE_TONES.get(lane.status))
        rows.append([lane.id, status, str(lane.attempts), one_line(lane.reason, 500)])
    facts = [*base_notes(run), f"Cost: {cost_of(run.usage)}"]
    if len(run.lanes) > 1 and not run.contest:
        facts.insert(-1, f"Waves: {', '.join(str(len(w.lanes)) for w in run.waves) or 'none'}")
        facts += [f"Together: {one_line(run.integration.reason, 1000)}"] if run.integration else []
    heading = styled(f"Run {run.run_id}: {one_line(run.objective)}", bold=True)
    outputs = [check_ending(f"The check of {lane.id}", lane.check_output) for lane in run.lanes]
    top = [heading, f"{run.status}: {summary_of(run)}"]
    click.echo(
        paragraphs(
            top,
            columns(rows),
            finding_lines(run),
            *outputs,
            ranking_lines(run),
            facts,
            merge_notes(run),
            next_steps(run),
        )
    )


def check_ending(check: str, output: str) -> list[str]:
    lines = output.splitlines()
    return [f"{check} ended with:", *(f"  {line}" for line in lines)] if lines else []
