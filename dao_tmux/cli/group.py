"""The `dao` group. A command's file is imported only when that command is used."""

import os
from collections.abc import Mapping
from importlib import import_module

import click

from dao_core.errors import suggest
from dao_core.version import __version__

SECTIONS = {
    "Start here": ("init", "review", "deliberate", "show", "doctor"),
    "Settle a review": ("findings", "dismiss", "ask", "post", "ci"),
    "Choose a council": ("eval", "stats"),
    "Follow a run": ("watch", "view", "attach", "logs", "cancel"),
    "From idea to shipped": ("propose", "vote", "amend", "check", "ship"),
    "Put agents to work": ("build", "fix", "lanes", "swarm", "mcp"),
    "Use other machines": ("machines", "join"),
    "Look back": ("status", "list", "search", "report", "adr", "verify", "audit"),
    "Maintain": ("config", "schema", "import", "record", "clean", "completion"),
}

_SHARED_FILES = {
    "drafting": ("propose", "amend", "import"),
    "deciding": ("vote", "check", "ship"),
    "searching": ("list", "search"),
    "findings": ("findings", "dismiss"),
    "reading": ("show", "adr", "stats"),
    "auditing": ("status", "audit", "verify"),
    "following": ("watch", "view", "attach", "logs", "report"),
    "integrating": ("mcp", "schema", "completion"),
}


class LazyGroup(click.Group):
    package = "dao_tmux.cli.commands"
    sections: Mapping[str, tuple[str, ...]] = SECTIONS
    shared_files: Mapping[str, tuple[str, ...]] = _SHARED_FILES
    """A command is `NAME_command` in one of these files, or else `command` in a file of its own."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in self.sections.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in (known := self.list_commands(ctx)):
            if ctx.resilient_parsing:
                return None
            ctx.fail(f'No such command "{cmd_name}". {suggest(cmd_name, known)}')
        shared = next((f for f, names in self.shared_files.items() if cmd_name in names), None)
        module = import_module(f"{self.package}.{shared or cmd_name}")
        command: click.Command = getattr(module, f"{cmd_name}_command" if shared else "command")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for section, names in self.sections.items():
            commands = ((name, self.get_command(ctx, name)) for name in names)
            with formatter.section(section):
                formatter.write_dl([(name, c.get_short_help_str(70)) for name, c in commands if c])


def _enter(ctx: click.Context, parameter: click.Parameter, folder: str | None) -> None:
    if folder:
        os.chdir(folder)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False),
    callback=_enter,
    expose_value=False,
    help="Run as if started in DIR.",
)
@click.version_option(__version__, message="dao %(version)s")
def dao() -> None:
    """Several coding agents review your change or your proposal, and plain code gives the verdict.

    \b
    In your repository:
      dao init                          # once, and commit .dao/ to main
      dao review --base main            # finds the defects in your branch
      dao deliberate "Cache the build"  # decides a proposal

    The agents together are the council, and each of them is a seat. One prompt to one seat is a
    turn. `dao COMMAND --help` says more.
    """
