"""The templates in `.dao/templates.json`. Only a person stores one, or accepts an agent's."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dao_core.errors import FieldError, RecordError, UsageError, file_errors_as, suggest
from dao_core.limits import MAX_MESSAGE_BYTES
from dao_core.record.locks import locked
from dao_core.settings.catalog import ACCEPTED_TEMPLATES, Catalog, load_catalog
from dao_core.settings.files import read_settings_file
from dao_core.settings.problems import SettingsError
from dao_core.swarm.config.agent_types import agent_types, interactive_call
from dao_core.swarm.events import NAME, SWARM, KeptTemplate, TemplateDecided, TemplateProposed
from dao_core.text import plain
from dao_core.workspace import Workspace, shown, write_whole
from dao_tmux.swarm.instance import SwarmInstance
from dao_tmux.swarm.people import refuse_agents
from dao_tmux.swarm.router_control import wake
from dao_tmux.swarm.sending import new_message

MAX_WAITING = 16
MAX_PROMPT_BYTES = 4 * MAX_MESSAGE_BYTES
_MAX_WORD = 100

Edits = Mapping[str, str | None]
"""New values for `agent`, `model`, `effort` or `prompt`. None leaves one, and "" clears it."""


@dataclass(frozen=True)
class ListedTemplate:
    name: str
    agent: str
    model: str | None
    effort: str | None
    prompt: str | None
    source: str
    """The file that it is in."""
    editable: bool
    """One that was written by hand is not."""


def list_templates(workspace: Workspace) -> list[ListedTemplate]:
    catalog, ours = load_catalog(workspace.dao_dir), _path(workspace)
    return [
        ListedTemplate(name, t.agent, t.model, t.effort, t.prompt, shown(file), file == ours)
        for name, t in sorted(catalog.templates.items())
        for file in [catalog.template_files[name]]
    ]


def save_template(
    workspace: Workspace,
    name: str,
    agent: str,
    model: str | None = None,
    effort: str | None = None,
    prompt: str | None = None,
    *,
    is_new: bool = False,
) -> None:
    """Stores a template, in place of any of that name unless `is_new`."""
    refuse_agents("stores a template")
    catalog = load_catalog(workspace.dao_dir)
    template = _edited(
        KeptTemplate(agent=agent), {"model": model, "effort": effort, "prompt": prompt}
    )
    if is_new or name not in catalog.templates:
        _check_new_name(catalog, name)
    else:
        _editable(workspace, name)
    _store(workspace, catalog, name, template)


def edit_template(workspace: Workspace, name: str, edits: Edits) -> None:
    before = KeptTemplate.model_validate(_editable(workspace, name), from_attributes=True)
    save_template(workspace, name, **dict(_edited(before, edits)))


def remove_template(workspace: Workspace, name: str) -> None:
    refuse_agents("removes a template")
    _editable(workspace, name)
    with _stored(workspace) as templates:
        templates.pop(name, None)


def propose(instance: SwarmInstance, proposal: TemplateProposed) -> None:
    catalog = load_catalog(instance.workspace.dao_dir)
    _check_new_name(catalog, proposal.name, instance)
    _check(catalog, KeptTemplate.model_validate(proposal, from_attributes=True))
    with instance.writing() as state:
        # It cannot be replaced, so that what a person has read is what they accept.
        if proposal.name in state.proposed:
            raise UsageError(f'"{proposal.name}" is waiting for a decision. Choose another name.')
        if len(state.proposed) >= MAX_WAITING:
            raise UsageError(f"{MAX_WAITING} templates are waiting for a decision. Try later.")
        if len((proposal.prompt or "").encode()) > state.settings.max_message_bytes:
            raise UsageError(
                f"The prompt is over {state.settings.max_message_bytes} bytes. Cut it."
            )
        instance.emit(proposal)
    wake(instance)


def decide(
    instance: SwarmInstance, name: str, *, accepted: bool, edits: Edits | None = None
) -> None:
    refuse_agents("decides on a template")
    with instance.writing() as state:
        if not (proposal := state.proposed.get(name)):
            raise UsageError(f'No template "{name}" is waiting. {suggest(name, state.proposed)}')
        edited = None
        if accepted:
            catalog = load_catalog(instance.workspace.dao_dir)
            proposed = KeptTemplate.model_validate(proposal, from_attributes=True)
            template = _edited(proposed, edits or {})
            _check_new_name(catalog, name, instance)
            _store(instance.workspace, catalog, name, template)
            edited = template if template != proposed else None
        instance.emit(decision := TemplateDecided(name=name, accepted=accepted, edited=edited))
        if proposal.by in state.agents and state.agents[proposal.by].life != "stopped":
            text = f'Your template "{name}" was {decision.outcome}.'
            instance.emit(new_message(SWARM, proposal.by, "notice", text))
    wake(instance)


def _edited(template: KeptTemplate, edits: Edits) -> KeptTemplate:
    given = {key: edits.get(key) for key in KeptTemplate.model_fields}
    changes = {key: plain(text) or None for key, text in given.items() if text is not None}
    return template.model_copy(update=changes)


def _editable(workspace: Workspace, name: str) -> ListedTemplate:
    known = {template.name: template for template in list_templates(workspace)}
    if name not in known:
        raise FieldError("name", f'There is no template "{name}". {suggest(name, known)}')
    if not known[name].editable:
        raise FieldError("name", f'"{name}" is written by hand. Change it in {known[name].source}.')
    return known[name]


def refuse_unknown_effort(catalog: Catalog, agent: str | None, effort: str | None) -> None:
    """A CLI may start with a misspelt level, and then ignore it or fail at its first turn."""
    profile = catalog.profiles.get(agent or "")
    if effort and profile and profile.efforts and effort not in profile.efforts:
        raise FieldError(
            "effort",
            f'{agent} has no effort "{effort}". Choose one of {", ".join(profile.efforts)}. '
            f"If it has a newer one, list that in `efforts` under [{agent}] in .dao/agents.toml.",
        )


def _check_new_name(catalog: Catalog, name: str, instance: SwarmInstance | None = None) -> None:
    if not re.fullmatch(NAME, name) or len(name) > _MAX_WORD:
        text = f"A template's name is at most {_MAX_WORD} letters, digits, _ and -. Choose another."
        raise FieldError("name", text)
    declared = instance.configured().declared_types if instance else {}
    if name in (*catalog.templates, *catalog.profiles, *agent_types(catalog, declared)):
        raise FieldError("name", f'"{name}" is a template or a type already. Choose another name.')


def _check(catalog: Catalog, template: KeptTemplate) -> None:
    if template.agent == "builtin":
        raise FieldError("agent", "builtin has no terminal interface to spawn. Name an agent CLI.")
    for key in ("model", "effort"):
        if len(getattr(template, key) or "") > _MAX_WORD:
            raise FieldError(key, f"It is at most {_MAX_WORD} characters. Shorten the {key}.")
    if len((template.prompt or "").encode(errors="replace")) > MAX_PROMPT_BYTES:
        raise FieldError("prompt", f"The prompt is over {MAX_PROMPT_BYTES} bytes. Cut it.")
    bare = catalog.bare_template(template.agent or "")
    first = "model" if template.agent in catalog.profiles else "agent"
    for key, effort in ((first, None), ("effort", template.effort)):
        try:
            interactive_call(catalog, bare.overridden(model=template.model, effort=effort))
        except SettingsError as error:
            raise FieldError(key, str(error)) from None
    refuse_unknown_effort(catalog, template.agent, template.effort)


def _store(workspace: Workspace, catalog: Catalog, name: str, template: KeptTemplate) -> None:
    _check(catalog, template)
    with _stored(workspace) as templates:
        templates[name] = template.model_dump(exclude_none=True)


def _path(workspace: Workspace) -> Path:
    return workspace.dao_dir / ACCEPTED_TEMPLATES


@contextmanager
def _stored(workspace: Workspace) -> Iterator[dict[str, Any]]:
    """Yields the file's templates, and then writes them back."""
    path = _path(workspace)
    with file_errors_as(RecordError, "store the template"):
        workspace.scratch_dir.mkdir(parents=True, exist_ok=True)
        if not (workspace.dao_dir / ".gitignore").exists():
            workspace.tell_git(commit_record=False)
        with locked(workspace.scratch_dir / "templates.lock"):
            stored = read_settings_file(path, shown(path)) if path.exists() else {}
            if not isinstance(templates := stored.setdefault("template", {}), dict):
                raise UsageError(f'{shown(path)}: "template" must be an object. Correct it.')
            yield templates
            write_whole(path, json.dumps(stored, indent=2).encode() + b"\n")
