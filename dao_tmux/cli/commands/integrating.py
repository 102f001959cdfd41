"""The commands that connect dao to other programs."""

import click
from click.shell_completion import get_completion_class

from dao_tmux.cli.output import print_json
from dao_tmux.system.extras import require_extra


@click.command("mcp")
def mcp_command() -> None:
    """Serve dao's tools to a coding agent, over MCP on stdio.

    The agent starts it. For Claude Code: claude mcp add dao -- dao mcp
    """
    require_extra("mcp", "mcp")
    from dao_tmux.mcp.server import serve

    serve()


@click.command("schema")
@click.argument(
    "name",
    type=click.Choice(["config", "result", "ballot", "event", "evaluation"], case_sensitive=False),
)
@click.option("--json", is_flag=True, expose_value=False, help="Print JSON, as it does anyway.")
def schema_command(name: str) -> None:
    """Print a JSON Schema."""
    from dao_core.overview.schemas import get_schema

    print_json(get_schema(name))


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion_command(ctx: click.Context, shell: str) -> None:
    """Print the script for shell completion.

    \b
    bash, zsh:  eval "$(dao completion bash)"
    fish:       dao completion fish | source
    """
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(ctx.find_root().command, {}, "dao", "_DAO_COMPLETE").source())
