"""The `dao eval` group. A subcommand's file is imported only when that one is used."""

import click

from dao_tmux.cli.group import LazyGroup


class _Eval(LazyGroup):
    package = __name__
    sections = {"Commands": ("make", "run", "show", "compare", "cancel")}  # noqa: RUF012
    shared_files = {"running": ("run", "cancel")}  # noqa: RUF012


@click.group("eval", cls=_Eval)
def command() -> None:
    """Measure which seats find your repository's bugs, and at what price.

    Start with: dao eval make && dao eval run
    """
