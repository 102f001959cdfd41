import threading
import webbrowser
from contextlib import suppress

import click

from dao_core.record.folders import KIND
from dao_core.record.proposals import open_proposal
from dao_core.workspace import Workspace
from dao_tmux.cli.options import id_argument
from dao_tmux.cli.output import note
from dao_tmux.extras import require_extra


@click.command("view")
@id_argument(required=False)
@click.option(
    "--port",
    metavar="N",
    type=click.IntRange(0, 65535),
    default=0,
    help="The port. By default, any that is free.",
)
@click.option("--open", "open_browser", is_flag=True, help="Open the page in your browser.")
@click.option(
    "--listen",
    metavar="ADDRESS",
    help="Serve a network, without encryption, in place of loopback. 0.0.0.0 is every address.",
)
def command(proposal_id: int | None, port: int, open_browser: bool, listen: str | None) -> None:
    """Follow proposals and runs on a live page.

    Prints the page's URL, which holds its token, and serves it until Ctrl-C. The page only reads.
    """
    require_extra("web", "starlette", "uvicorn")
    from dao_tmux.web.server import serve

    workspace = Workspace.find()
    if proposal_id is not None:
        open_proposal(workspace, proposal_id)

    def announce(url: str) -> None:
        click.echo(url)
        note("Whoever has this URL can read every prompt and reply. Ctrl-C stops the page.")
        if open_browser:
            threading.Thread(target=_open, args=[url], daemon=True).start()

    start_path = "/" if proposal_id is None else f"/{KIND}/{proposal_id}"
    with suppress(KeyboardInterrupt):
        serve(workspace, start_path, port=port, listen=listen, on_ready=announce)


def _open(url: str) -> None:
    if not webbrowser.open(url):
        note("No browser was found. Open the URL yourself.")
