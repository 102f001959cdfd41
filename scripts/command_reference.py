"""Writes docs/commands.md from the commands' own help. A test fails when the page is stale."""

from pathlib import Path

import click

from dao_tmux.cli.group import dao

PAGE = Path(__file__).resolve().parents[1] / "docs" / "commands.md"


def sections(command: click.Command, name: str, parent: click.Context | None = None) -> list[str]:
    context = click.Context(command, parent, name, terminal_width=96, max_content_width=96)
    found = [f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"]
    if isinstance(command, click.Group):
        for child_name in command.list_commands(context):
            child = command.get_command(context, child_name)
            if child and not child.hidden:
                found += sections(child, child_name, context)
    return found


def page() -> str:
    opening = "# Commands\n\nMade from `--help` by `scripts/command_reference.py`.\n"
    return "\n".join([opening, *sections(dao, "dao")])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
