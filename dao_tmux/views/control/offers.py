"""What a workspace offers apart from its runs: adding agents, and keeping templates."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict

from dao_core.errors import DaoError
from dao_core.settings.catalog import Catalog, load_catalog
from dao_core.swarm.actions import swarm_command
from dao_core.swarm.config.agent_types import agent_types
from dao_core.swarm.events import TemplateProposed
from dao_core.swarm.kind import SWARMS
from dao_core.swarm.locations import DEFAULT_FILE
from dao_core.view.actions import Action, Field, dao_command
from dao_core.workspace import Workspace
from dao_tmux.swarm.instance import open_instance
from dao_tmux.swarm.templates import ListedTemplate, list_templates

_NAME = Field("name", "Name", required=True)
_HOST = Field("host", "Machine", "choice", from_inventory="machines")
_MODEL = Field("model", "Model", from_inventory="models")
_EFFORT = Field("effort", "Effort", from_inventory="efforts")
_PROMPT = Field("prompt", "First instruction", "lines")
_PLACING = (
    Field("workdir", "Folder, if not the workspace"),
    Field("worktree", "Give it a git worktree and a branch of its own", "flag", value=False),
    Field("can_talk_to", "Agents that it may message, with commas between"),
    Field("config", "The swarm's file", value=DEFAULT_FILE, required=True),
)


def workspace_actions(workspace: Workspace) -> list[Action]:
    catalog, declared = load_catalog(workspace.dao_dir), {}
    with suppress(DaoError):  # There need be no file, and adding says what is wrong with one.
        declared = open_instance(DEFAULT_FILE, workspace.root).configured().declared_types
    types = sorted(agent_types(catalog, declared).keys() - catalog.templates.keys())
    kind = Field("type", "Type", "choice", types, required=True, from_inventory="agents")
    return [
        Action(
            "add-agent",
            "Add an agent",
            dao_command("swarm", "add", "NAME", "--type", "TYPE"),
            fields=[_NAME, _HOST, kind, _MODEL, _EFFORT, _PROMPT, *_PLACING],
        ),
        Action(
            "make-template",
            "Make a template",
            dao_command("swarm", "templates", "add", "NAME", "--agent", "CLI"),
            fields=[_NAME, *_template_fields(catalog)],
        ),
    ]


def template_entries(workspace: Workspace) -> list[dict[str, object]]:
    """The workspace's `templates`, as the page gets them."""
    catalog = load_catalog(workspace.dao_dir)
    return [
        asdict(template) | {"actions": [a.to_dict() for a in _of_template(catalog, template)]}
        for template in list_templates(workspace)
    ]


def proposed_entries(workspace: Workspace) -> list[dict[str, object]]:
    """The workspace's `proposed`, as the page gets them."""
    catalog, entries = load_catalog(workspace.dao_dir), []
    # A damaged log is reported by its own window.
    for journal in SWARMS.journals(workspace, lambda fault: None):
        for proposal in journal.state.proposed.values():
            actions = _of_proposal(catalog, proposal, journal.state.settings.config)
            entries.append(proposal.to_dict() | {"actions": [a.to_dict() for a in actions]})
    return entries


def _of_template(catalog: Catalog, template: ListedTemplate) -> Iterator[Action]:
    name = template.name
    command = dao_command("swarm", "add", "NAME", "--template", name)
    fields = [_NAME, _HOST, _PROMPT, *_PLACING]
    yield Action("add-agent", "Add an agent", command, {"template": name}, fields)
    if template.editable:
        command = dao_command("swarm", "templates", "edit", name, "--prompt", "TEXT")
        fields = _template_fields(catalog, template)
        yield Action("edit-template", "Edit", command, {"name": name}, fields)
        command = dao_command("swarm", "templates", "remove", name)
        yield Action("remove-template", "Remove", command, {"name": name}, is_grave=True)


def _of_proposal(catalog: Catalog, proposal: TemplateProposed, config: str) -> Iterator[Action]:
    about = {"config": config, "name": proposal.name}
    command = swarm_command(config, "templates", "accept", proposal.name)
    yield Action("accept-template", "Accept", command, about, _template_fields(catalog, proposal))
    command = swarm_command(config, "templates", "decline", proposal.name)
    yield Action("decline-template", "Decline", command, about, is_grave=True)


def _template_fields(
    catalog: Catalog, filled_from: ListedTemplate | TemplateProposed | None = None
) -> list[Field]:
    clis = sorted(agent_types(catalog, {}).keys() & catalog.profiles.keys())
    cli = Field("agent", "Agent CLI", "choice", clis, required=True, from_inventory="agents")
    return [
        field._replace(value=getattr(filled_from, field.name, None) or "")
        for field in (cli, _MODEL, _EFFORT, _PROMPT)
    ]
