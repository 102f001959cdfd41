import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from dao_core.council.run.api import prepare_record
from dao_core.council.state.warnings import CHECKLIST_NOTICE
from dao_core.errors import RecordError, UsageError, file_errors_as
from dao_core.overview.schemas import get_schema
from dao_core.settings.catalog import Catalog, load_catalog
from dao_core.settings.loading import config_path, load_config
from dao_core.settings.roles import CODE_SEATS, DEFAULT_SEATS
from dao_core.settings.schema import DeliberationConfig, ReviewConfig
from dao_core.turns.launch import CHECKLIST_COMMAND
from dao_core.workspace import CONFIG_SCHEMA_FILE, Workspace, repository_top, shown, write_whole
from dao_tmux.cli.output import columns, one_line
from dao_tmux.doctor.detection import (
    CHOOSE_A_MODEL,
    VENDORS,
    found_agents,
    how_to_install,
    is_api_model,
    models_with_keys,
    named_agents,
    seat_for,
    spread_reviewers,
    spread_seats,
    unable_to_start,
)
from dao_tmux.hosts.sandbox import Bubblewrap
from dao_tmux.system.checkouts.lock_files import (
    absent_installers,
    installs_python,
    suggested_workspace,
)
from dao_tmux.system.checkouts.own_check import suggested_check


@click.command("init")
@click.option("--agents", metavar="NAMES", help="Seat these agents, as in claude,codex.")
@click.option("--command", "agent_command", metavar="CMD", help="Your agent's `sh` command line.")
@click.option(
    "--offline", is_flag=True, help="Seat the built-in checklist, which needs no account."
)
@click.option("--force", is_flag=True, help="Replace an existing config.json.")
def command(agents: str | None, agent_command: str | None, offline: bool, force: bool) -> None:
    """Set up .dao/ in this folder.

    The council's seven seats and a review's three are shared among the agents that are
    installed: claude, codex, gemini, opencode and grok. With none, the built-in checklist is
    seated. NAMES may also hold models to ask with an API key, such as openai:gpt-6.2-sol.

    CMD gets the prompt as $PROMPT, or on stdin if it does not mention that. Put it in single
    quotes: --command 'claude -p "$PROMPT"'.
    """
    if agent_command is not None and (offline or not agent_command.strip()):
        raise UsageError("Give either a command line to --command, or --offline.")
    if agents is not None and (agent_command or offline):
        raise UsageError("Give only one of --agents, --command and --offline.")
    workspace = Workspace(Path.cwd())
    catalog = Catalog() if agent_command or offline else load_catalog(workspace.dao_dir)
    found = found_agents(catalog, workspace.root)
    unable = unable_to_start(catalog, found, Bubblewrap(workspace.root))
    vendors = [name for name in VENDORS if name in found and name not in unable]
    if agents is not None:
        vendors = named_agents(catalog, agents)
    top = repository_top(workspace.root)
    prepared = suggested_workspace(top) if top else {}
    check = suggested_check(top, installs_python=installs_python(top)) if top else None
    settings = {**({"check": check} if check else {}), **prepared}
    config = _seating(vendors, agent_command) | ({"workspace": settings} if settings else {})
    is_asked_for = bool(agents or agent_command or offline or force)
    path, is_new = _write(workspace, config, force=force, is_asked_for=is_asked_for)
    if not is_new:
        click.echo(f"{shown(path)} exists already, and was left as it is.")
    elif agent_command:
        click.echo(f"Wrote {shown(path)}. Seven seats will run: {one_line(agent_command)}")
        click.echo(_cost())
    elif vendors:
        click.echo(f"Wrote {shown(path)}. Its seven seats are:")
        click.echo("\n".join(_seats(vendors)))
        click.echo("`dao doctor --try` tests the logins, with one turn for each agent.")
    else:
        click.echo(f"Wrote {shown(path)}. Its seven seats are {CHECKLIST_NOTICE}.")
        if not offline:
            missing = ", ".join(name for name in VENDORS if name not in unable)
            click.echo(f"None of {missing} was found: `dao doctor` says how to get one.")
            click.echo(f"{_cost()} The checklist's are free.")
        click.echo("For your own agent, set tmux.command there.")
    if is_new:
        for remark in _remarks(catalog, vendors, found, unable, is_chosen=bool(agents)):
            click.echo(one_line(remark, 1000))
        for remark in _workspace_remarks(top, check, prepared) if top else ():
            click.echo(remark)
        if top:
            click.echo("Commit .dao/ to your main branch: `dao review --base` reads it from there.")
    click.echo('Next: dao deliberate "Your proposal", or dao review to have a change reviewed')


def _workspace_remarks(
    top: Path, check: str | None, prepared: dict[str, list[str]]
) -> Iterator[str]:
    if check:
        yield f"`dao build` will test its work with `{check}`, which is workspace.check."
    if prepared:
        yield f"Checkouts of a change are prepared with {json.dumps(prepared)}."
    for program in absent_installers(top):
        yield (
            f"A lock file calls for {program}, which is not installed, so checkouts of a change "
            "will lack those dependencies. To install them there, set workspace.setup."
        )


def _seating(vendors: Sequence[str], agent_command: str | None) -> dict[str, object]:
    """A command of the user's own may not know how to examine findings, so it keeps to votes."""
    if agent_command:
        return {"tmux": {"command": agent_command}}
    fail_on = ReviewConfig().fail_on
    if not vendors:
        review = {"agents": [{"id": role} for role in CODE_SEATS], "failOn": fail_on}
        return {"tmux": {"command": CHECKLIST_COMMAND}, "review": review}
    reviewers = [
        {"id": role, **seat_for(agent)} for role, agent in spread_reviewers(vendors).items()
    ]
    return {
        "deliberation": {"ballots": "stamped"},
        "agentOverrides": {seat: seat_for(agent) for seat, agent in spread_seats(vendors).items()},
        "review": {"agents": reviewers, "failOn": fail_on},
    }


def _write(
    workspace: Workspace, config: dict[str, object], *, force: bool, is_asked_for: bool
) -> tuple[Path, bool]:
    """The config's path, and whether it was written."""
    content = _as_json({"$schema": f"./{CONFIG_SCHEMA_FILE}", **config})
    with file_errors_as(RecordError, "set up .dao/"):
        workspace.dao_dir.mkdir(exist_ok=True)
        path = config_path(workspace.dao_dir)
        is_new = not path.exists() or (force and path.suffix == ".json")
        if is_new:
            write_whole(path, content)
        elif is_asked_for and path.read_bytes() != content:
            raise UsageError(
                f"{shown(path)} exists already, and was left as it is. "
                "Edit it, or replace a config.json with --force."
            )
        if is_new or workspace.config_schema.exists():
            write_whole(workspace.config_schema, _as_json(get_schema("config")))
        prepare_record(workspace, load_config(workspace.dao_dir))
    return path, is_new


def _seats(vendors: Sequence[str]) -> Iterator[str]:
    seated = spread_seats(vendors).items()
    yield from columns([[f"  {s}", f"weight {DEFAULT_SEATS[s].weight}", a] for s, a in seated])
    yield _cost()
    yield "`dao review` has these seats, and a clean change costs one turn for each:"
    yield from columns([[f"  {role}", agent] for role, agent in spread_reviewers(vendors).items()])


def _remarks(
    catalog: Catalog,
    vendors: Sequence[str],
    found: Sequence[str],
    unable: dict[str, str],
    *,
    is_chosen: bool,
) -> Iterator[str]:
    """An agent that was asked for is seated even if it cannot run here: it may be meant for CI."""
    for name in dict.fromkeys("api" if is_api_model(name) else name for name in vendors):
        if name in unable:
            yield f"{name} is seated, but cannot run here: {unable[name]}."
        elif name not in found:
            install = how_to_install(catalog.profiles[name])
            yield f"{name} is seated, but is not installed here" + (
                f": {install}" if install else "."
            )
    if not vendors and "api" in catalog.profiles and (models := models_with_keys(catalog)):
        install = "" if "api" in found else f"{how_to_install(catalog.profiles['api'])} && "
        seating = f"{install}dao init --force --agents {','.join(models)}"
        yield f"An API key is set. To seat its models, which are paid by the token: {seating}"
    if not is_chosen:
        yield from (f"{name} is installed, but has no seat: {why}." for name, why in unable.items())
        for name in (name for name in CHOOSE_A_MODEL if name in found):
            yield f'{name} is installed too. To seat it, give a seat that "agent" and a "model".'


def _as_json(document: object) -> bytes:
    return (json.dumps(document, indent=2) + "\n").encode()


def _cost() -> str:
    seats, rounds = len(DEFAULT_SEATS), DeliberationConfig().rounds
    return (
        f"A deliberation costs {seats} turns if round 1 settles it, and otherwise "
        f"{seats * rounds}, plus any repairs and retries."
    )
