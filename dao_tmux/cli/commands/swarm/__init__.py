"""The `dao swarm` group. It has its commands' options too, and imports little, for `dao --help`."""

from collections.abc import Callable
from typing import Any

import click

from dao_tmux.cli.decorators import F
from dao_tmux.cli.group import LazyGroup

_CONFIG_KEY = "swarm.config"


def _remember(ctx: click.Context, parameter: click.Parameter, path: str | None) -> None:
    if path:
        ctx.meta[_CONFIG_KEY] = path


def given_config() -> str | None:
    return click.get_current_context().meta.get(_CONFIG_KEY)


def split_names(
    ctx: click.Context, parameter: click.Parameter, given: tuple[str, ...]
) -> list[str]:
    names = [name.strip() for text in given for name in text.split(",") if name.strip()]
    if given and not names:
        raise click.BadParameter("it names no agent.")
    return names


config_option = click.option(
    "-c",
    "--config",
    metavar="FILE",
    type=click.Path(readable=False),
    callback=_remember,
    expose_value=False,
    help="The swarm's file. By default $SWARM_CONFIG, or else agents.yaml.",
)


def swarm_command(name: str) -> Callable[[F], click.Command]:
    """Every command takes -c, so that it may stand before or after the command's name."""
    return lambda function: click.command(name)(config_option(function))


only_option = click.option(
    "--only", metavar="A,B", multiple=True, callback=split_names, help="Only these agents."
)


def count_option(*, default: int, minimum: int) -> Callable[[F], F]:
    shown: dict[str, Any] = {"metavar": "N", "show_default": True, "help": "The last N."}
    return click.option("-n", "count", type=click.IntRange(min=minimum), default=default, **shown)


class SwarmGroup(LazyGroup):
    package = __name__
    sections = {  # noqa: RUF012
        "Run": ("validate", "up", "down", "restart", "add", "remove"),
        "Talk": ("send", "broadcast", "queue", "idle", "templates"),
        "Look": ("status", "watch", "view", "attach", "inbox", "logs", "sessions"),
    }
    shared_files = {  # noqa: RUF012
        "running": ("validate", "up", "down", "restart", "sessions"),
        "adding": ("add", "remove", "templates"),
        "talking": ("send", "broadcast", "queue", "idle"),
        "looking": ("status", "inbox", "logs", "attach"),
        "following": ("watch", "view"),
    }

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0].lower().endswith((".yaml", ".yml")):
            args = ["up", "-c", *args]
        return super().resolve_command(ctx, args)


@click.group("swarm", cls=SwarmGroup)
@config_option
def command() -> None:
    """Keep agents up in tmux, messaging each other.

    `dao swarm FILE.yaml` is short for `dao swarm up -c FILE.yaml`.
    """
