"""The commands that show what the agents of a run write."""

import shlex
import shutil
import sys
import threading
import webbrowser
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import click

from dao_core.council.rules.names import ProposalRef
from dao_core.council.state.journals import open_proposal
from dao_core.errors import DaoError, UsageError, suggest
from dao_core.kinds import kinds
from dao_core.settings.loading import load_config
from dao_core.text import plain
from dao_core.turns.nesting import refuse_inside_turn
from dao_core.workspace import Workspace
from dao_tmux.cli.decorators import together
from dao_tmux.cli.options import id_argument, run_argument
from dao_tmux.cli.output import note, one_line
from dao_tmux.hosts.hub_address import is_on_loopback
from dao_tmux.hosts.tmux_server import TmuxServer
from dao_tmux.system.extras import CONTROL_ROOM_MODULES, require_extra
from dao_tmux.views import following
from dao_tmux.views.following import Follower, follow
from dao_tmux.views.redirect import private_redirect
from dao_tmux.views.terminal.logs import logs
from dao_tmux.views.terminal.viewer import watch


@click.command("watch")
@run_argument
def watch_command(id: str | None) -> None:
    """Watch every seat at once, in one tmux window.

    ID is a proposal, a lane run or a swarm: by default, one that is running, or else the latest.
    The tiles are read-only. Turn pages with n and p. Leave with q: the run goes on.
    """
    lines = shlex.join(["dao", "logs", *([id] if id else []), "-f"])
    show_tiles(follow(Workspace.find(), id), instead=f"`{lines}` prints the same as lines.")


def show_tiles(follower: Follower, *, instead: str) -> None:
    if not shutil.which("tmux"):
        raise UsageError(f"Watching needs tmux, which is not on PATH. {instead}")
    if not sys.stdin.isatty():
        raise UsageError(f"Watching needs a terminal. {instead}")
    watch(follower)


_PEM_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

page_options = together(
    click.option(
        "--port",
        metavar="N",
        type=click.IntRange(0, 65535),
        default=0,
        help="The port. By default, any that is free.",
    ),
    click.option("--open", "open_browser", is_flag=True, help="Open the page in your browser."),
    click.option(
        "--listen",
        metavar="ADDRESS",
        help="Serve a network in place of loopback, unencrypted unless --tls-cert is given. "
        "0.0.0.0 is every address.",
    ),
    click.option("--tls-cert", type=_PEM_FILE, help="Serve HTTPS with this PEM certificate."),
    click.option("--tls-key", type=_PEM_FILE, help="The certificate's private key."),
)


@click.command("view")
@run_argument
@page_options
@click.option(
    "--control",
    is_flag=True,
    help="Open the control room, where you type into agents and act on runs. "
    "Whoever has its URL has a shell as you.",
)
@click.option(
    "--allow-unencrypted-shell",
    is_flag=True,
    help="Let --control serve a network without TLS. Anyone who can see that network's traffic "
    "can take the token, and run any command as you.",
)
def view_command(id: str | None, control: bool, **options: Any) -> None:
    """Follow proposals, lane runs and swarms on a live page.

    Prints the page's URL, which holds its token, and serves it until Ctrl-C. Without --control the
    page only reads. Without ID it starts at the list of them all, or at a swarm if nothing else is
    running.
    """
    if control:
        _serve_control_room(id, **options)
        return
    if options["allow_unencrypted_shell"]:
        raise UsageError("--allow-unencrypted-shell is for --control. Add that, or leave it out.")
    workspace = Workspace.find()
    folder = _lone_swarm(workspace) if id is None else follow(workspace, id).journal.folder
    serve_page(workspace, folder, **options)


def _lone_swarm(workspace: Workspace) -> Path | None:
    with suppress(DaoError):  # The front page says what is missing or damaged.
        follower = follow(workspace, None)
        if follower.view.panes_of and not follower.view.finished:
            return follower.journal.folder
    return None


def serve_page(
    workspace: Workspace, folder: Path | None, *, open_browser: bool, **network: Any
) -> None:
    """Starts at the page of that folder of the record, or else at the front page."""
    require_extra("web", "starlette", "uvicorn")
    from dao_tmux.views.web.server import Network, serve

    start_path = "/"
    if folder:
        kind = next(kind for kind in kinds() if kind.name == folder.parent.name)
        start_path = f"/{kind.name}/{kind.address(workspace, folder.name)}"

    def announce(url: str) -> None:
        _announce(url, "read every prompt and reply")
        if open_browser:
            _open(url)

    with suppress(KeyboardInterrupt):
        serve(workspace, start_path, Network(**network), announce)


def _serve_control_room(id: str | None, *, open_browser: bool, **network: Any) -> None:
    refuse_inside_turn("open the control room", people_only=True)
    require_extra("web", *CONTROL_ROOM_MODULES)
    from dao_tmux.views.control.server import Network, serve

    def announce(url: str) -> None:
        _announce(url, "run any command as you")
        if open_browser:
            _open(cleanup.enter_context(private_redirect(url)))

    with suppress(KeyboardInterrupt), ExitStack() as cleanup:
        serve(Path.cwd(), id, Network(**network), announce)


def _announce(url: str, power: str) -> None:
    click.echo(url)
    note(f"Whoever has this URL can {power}. Ctrl-C stops the page.")


def _open(url: str) -> None:
    def open_or_say_so() -> None:
        if not webbrowser.open(url):
            note("No browser was found. Open the URL yourself.")

    threading.Thread(target=open_or_say_so, daemon=True).start()


@click.command("attach")
@id_argument()
@click.argument("agent", required=False)
def attach_command(proposal_id: ProposalRef, agent: str | None) -> None:
    """Watch a seat in its tmux session.

    Without AGENT, the first seat that is still running. Leave with Ctrl-b d.
    """
    workspace = Workspace.find()
    journal = open_proposal(workspace, proposal_id)
    run = journal.state.last_run
    seats = list(run.terms.seats) if run else []
    if agent and run and agent not in seats:
        raise UsageError(f'Proposal {proposal_id} has no seat "{agent}". {suggest(agent, seats)}')
    config = load_config(workspace.dao_dir)
    server = TmuxServer(workspace.root, config.tmux.socket)
    ours = {pane.label: pane for pane in server.panes()}
    labels = (f"p{journal.name}-{seat}" for seat in ([agent] if agent else seats))
    panes = [ours[label] for label in labels if label in ours]
    if not (panes or is_on_loopback(workspace.root, config.cluster)):
        raise UsageError(
            f"Proposal {proposal_id} has no tmux session here. A cluster's are on its workers: "
            f"run `tmux attach` there, or `dao watch {proposal_id}` here."
        )
    if not panes:
        raise UsageError(
            f"Proposal {proposal_id} has no tmux session{f' for {agent}' if agent else ''} now. "
            f"A session ends with its turn, unless you run `dao deliberate --keep-sessions`. "
            f"`dao show {proposal_id}` has the result."
        )
    server.become_client(min(panes, key=lambda pane: pane.dead).session)


@click.command("logs")
@run_argument
@click.argument("agent", required=False)
@click.option("--round", metavar="N", type=click.IntRange(min=1), help="Only this round.")
@click.option("--prompt", is_flag=True, help="Print what the seats were asked instead.")
@click.option("-f", "--follow", is_flag=True, help="Go on printing until the run ends.")
def logs_command(
    id: str | None, agent: str | None, round: int | None, prompt: bool, follow: bool
) -> None:
    """Print what the seats wrote, or follow it.

    ID is a proposal, a lane run or a swarm: by default, one that is running, or else the latest.
    Without AGENT, each line begins with who wrote it. An agent's stderr goes to stderr.
    """
    follower = following.follow(Workspace.find(), id)
    if follow and not follower.view.finished:
        note(one_line(follower.view.status_line))
    for seat, text, stderr in logs(follower, agent, round, prompts=prompt, follow=follow):
        width = max(map(len, follower.view.members), default=0)
        prefix = "" if agent else plain(f"{seat:{width}} | ")
        click.echo(prefix + text.removesuffix("\n").replace("\n", f"\n{prefix}"), err=stderr)
    note(one_line(follower.view.status_line))


@click.command("report")
@run_argument
@click.option(
    "--format",
    type=click.Choice(["html", "markdown"], case_sensitive=False),
    help="By default html, or markdown if FILE ends in .md.",
)
@click.option("-o", "--output", metavar="FILE", default="-", help="Write to FILE, not to stdout.")
@click.option("--run", metavar="N", type=int, help="An earlier run, in place of the current one.")
def report_command(id: str | None, format: str | None, output: str, run: int | None) -> None:
    """Write a run as one file to send around.

    ID is a proposal, a lane run or a swarm: by default, the latest proposal. The file holds every
    prompt and reply, and an agent may have quoted a secret: read it first.
    """
    # Jinja and the Markdown parser would slow `dao --help`, which loads every command.
    from dao_tmux.views.web.report import html_report, markdown_report

    workspace = Workspace.find()
    latest = (name for kind in kinds() for name in kind.newest_first(workspace))
    follower = follow(workspace, next(latest, None) if id is None else id, run)
    format = format or ("markdown" if output.lower().endswith((".md", ".markdown")) else "html")
    content = (html_report if format == "html" else markdown_report)(follower).encode()
    if output == "-":
        click.echo(content, nl=False)
        return
    if Path(output).resolve().is_relative_to(follower.journal.folder.parent.parent.resolve()):
        raise UsageError(f"{output} is in the record, which only a run writes. Give another -o.")
    try:
        Path(output).write_bytes(content)
    except OSError as error:
        raise UsageError(f"Cannot write {output}: {error.strerror}. Give another -o.") from error
