"""The `dao` command: a thin front end over the library. Each command has a file."""

from dao_tmux.cli.entry import main

__all__ = ["main"]
