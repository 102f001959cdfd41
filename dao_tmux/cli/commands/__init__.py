"""One file for each command. Its `command` is listed in `dao_tmux.cli.group`."""
