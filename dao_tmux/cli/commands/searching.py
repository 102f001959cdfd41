"""The commands that list proposals. They load no models, for speed."""

from functools import partial

import click

from dao_core.council.reports.listing import list_proposals, search_proposals
from dao_tmux.cli.listing import print_summaries, status_option
from dao_tmux.cli.output import json_option


@click.command("list")
@status_option
@json_option
def list_command(status: str | None, as_json: bool) -> None:
    """List the proposals."""
    none = 'No proposals yet. Try: dao deliberate "Your proposal"'
    find = partial(list_proposals, status=status)
    print_summaries(find, as_json=as_json, if_none=f"None is {status}." if status else none)


@click.command("search")
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@status_option
@json_option
def search_command(words: tuple[str, ...], status: str | None, as_json: bool) -> None:
    """Find proposals by their words, reasons, findings or files.

    Every word of TEXT must occur, in any order. It is no pattern, and letter case does not matter.
    """
    find = partial(search_proposals, " ".join(words), status=status)
    print_summaries(find, as_json=as_json, if_none="No proposal holds all of those words.")
