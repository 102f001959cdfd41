"""Finds a swarm's file and turns it into a `Swarm`, or into every problem that it has."""

import os
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dao_core.errors import UsageError
from dao_core.limits import MAX_SEATS
from dao_core.settings.catalog import load_catalog
from dao_core.settings.files import read_user_file
from dao_core.settings.problems import Key, Problem, key_name
from dao_core.swarm.config import schema
from dao_core.swarm.config.agent_types import agent_types
from dao_core.swarm.config.model import Agent, Swarm
from dao_core.swarm.config.report import Report
from dao_core.swarm.config.resolve import Resolver
from dao_core.swarm.config.schema import RESERVED, AgentKeys
from dao_core.swarm.config.texts import PLACEHOLDERS, unknown_placeholders
from dao_core.swarm.config.yaml_file import MAX_FILE_BYTES, YamlFile, read_yaml
from dao_core.swarm.journals import unread_journal
from dao_core.swarm.locations import DEFAULT_FILE, config_path, workspace_of
from dao_core.workspace import StrPath, repository_top, shown

_AGENTS_REMEDY = "List the agents under `agents:`, each starting with `- name: …`."


def find_config(given: StrPath | None = None, work_dir: StrPath = ".") -> Path:
    """As `config_path`, for a file that is there, or a swarm that was started without one."""
    path, named = config_path(given, work_dir), given or os.environ.get("SWARM_CONFIG")
    if not os.path.isfile(path) and not _began_without_file(path):
        source = " (from $SWARM_CONFIG)" if named and not given else ""
        raise UsageError(
            f"There is no file {os.path.expanduser(named or DEFAULT_FILE)}{source}. Name the "
            "swarm's YAML file with -c, or start an agent without one: `dao swarm add NAME`."
        )
    return path


def swarm_without_file(path: Path) -> Swarm:
    """It lists no agent, and keeps its own files out of the project's way."""
    workspace = workspace_of(path)
    return Swarm(
        name=path.stem,
        path=path,
        root=workspace.scratch_dir / "swarm",
        templates=schema.Templates(),
        defaults=schema.DefaultKeys(),
        types=agent_types(load_catalog(workspace.dao_dir), {}),
    )


def _began_without_file(path: Path) -> bool:
    if path.name != DEFAULT_FILE or os.path.lexists(path):
        return False
    journal = unread_journal(workspace := workspace_of(path), path.stem)
    journal.refresh()
    started = journal.state.started
    return bool(started and not started.members and started.config == workspace.relative(path))


def load_swarm(path: StrPath, *, starting: bool = True) -> Swarm:
    """Creates nothing. Unless `starting`, a missing folder or prompt file is only a warning."""
    path = Path(os.path.realpath(path))
    if _began_without_file(path):
        return swarm_without_file(path)
    file = read_yaml(path, shown(path))
    if not isinstance(file.data, dict):
        raise UsageError(f"{shown(path)}: line 1: agents: is missing. {_AGENTS_REMEDY}")
    report = Report(file.name, file.lines, file.duplicates)
    # A folder or file that has gone must not keep anyone from stopping the swarm.
    disk = _Disk(path.parent, report, report.problems if starting else report.warnings)
    sections = report.section(schema.Sections, (), file.data)
    options = report.section(schema.SwarmKeys, ("swarm",), sections.swarm)
    root = disk.folder(("swarm", "root"), options.root, create=True)
    catalog = load_catalog(workspace_of(path).dao_dir)
    declared = {
        name: report.section(schema.TypeKeys, ("agent_types", name), keys)
        for name, keys in report.mapping(("agent_types",), sections.agent_types).items()
    }
    swarm = Swarm(
        **options.model_dump(exclude={"name", "root"}),
        name=options.name or path.stem,
        root=root,
        path=path,
        templates=report.section(schema.Templates, ("templates",), sections.templates),
        defaults=report.section(schema.DefaultKeys, ("defaults",), sections.defaults),
        types=agent_types(catalog, declared),
        declared_types=declared,
    )
    entries = _entries(sections.agents, file, report)
    keys = {name: key for name, key, _ in entries}
    agents = {
        name: disk.agent(Resolver(swarm, catalog, name, own, key, report), keys)
        for name, key, own in entries
    }
    swarm = swarm.overridden(agents=agents)
    _add_warnings(swarm, keys, report)
    return swarm.overridden(warnings=report.close(*catalog.found))


def _entries(listed: Any, file: YamlFile, report: Report) -> list[tuple[str, Key, AgentKeys]]:
    """An agent with a faulty name keeps it as written, so that the rest of it is checked too."""
    if not listed or not isinstance(listed, list):
        code, text = ("list_type", "is no list") if listed else ("missing", "is missing")
        report.problem(("agents",), code, f"{text}. {_AGENTS_REMEDY}")
        return []
    if len(listed) > MAX_SEATS:
        text = f"{len(listed)} agents, and the limit is {MAX_SEATS}. Remove some."
        report.problem(("agents",), "too_long", text)
        return []
    entries = []
    first: dict[str, Key] = {}
    for index, entry in enumerate(listed):
        key: Key = ("agents", index)
        if not isinstance(entry, dict):
            report.problem(key, "model_type", f"is no agent. {_AGENTS_REMEDY}")
            continue
        own = report.section(AgentKeys, key, entry)
        name = own.name or file.written.get((*key, "name"), "")[:100] or key_name(key)
        if entry.get("name") is None:
            report.problem((*key, "name"), "missing", "is missing. Add it.")
        elif first.setdefault(name, key) != key:
            text = f'"{name}" is also the name of {key_name(first[name])}. Rename one.'
            report.problem((*key, "name"), "duplicate", text)
        elif name in RESERVED:
            text = f'"{name}" is the sender of messages from {RESERVED[name]}. Rename the agent.'
            report.problem((*key, "name"), "reserved", text)
        entries.append((name, key, own))
    return entries


@dataclass
class _Disk:
    """Looks at the folders and files that a swarm's file names, and creates nothing."""

    start: Path
    """Where relative paths begin."""
    report: Report
    obstacles: list[Problem]
    """Takes what would keep the swarm from starting."""

    def agent(self, resolver: Resolver, names: Collection[str]) -> Agent:
        keys, create = resolver.keys, bool(resolver.keys.create_workdir)
        workdir = Path(written := resolver.workdir())
        if not keys.host:
            workdir = self.folder(resolver.at("workdir"), written, create=create)
        if keys.worktree and not keys.host and not repository_top(workdir):
            text = f"{workdir} is in no git repository. Name one with workdir, or remove this key."
            self.obstacles.append(Problem(resolver.at("worktree"), "no_repository", text))
        file = keys.first_prompt_file
        prompt = self._prompt(resolver.at("first_prompt_file"), file) if file else keys.first_prompt
        return resolver.agent(names, workdir, prompt)

    def folder(self, key: Key, written: str, *, create: bool) -> Path:
        folder = self._path(written)
        nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        if not os.path.isdir(nearest):
            text = f"{nearest} is not a folder. Choose another path."
            self.obstacles.append(Problem(key, "no_folder", text))
        elif nearest != folder and not create:
            remedy = "Correct the path, make it, or set create_workdir: true."
            self.obstacles.append(Problem(key, "no_folder", f"{folder} does not exist. {remedy}"))
        return folder

    def _path(self, written: str) -> Path:
        return Path(os.path.realpath(self.start / os.path.expanduser(written)))

    def _prompt(self, key: Key, written: str) -> str:
        path = self._path(written)
        try:
            if os.path.exists(path) and not os.path.isfile(path):
                raise UsageError(f"{written}: is not a regular file. Check the path.")
            text = read_user_file(path, MAX_FILE_BYTES, written)
        except UsageError as error:
            self.obstacles.append(Problem(key, "unreadable", str(error)))
            return ""
        if not text.strip():
            self.report.warn(key, "empty", f"{written} is empty. Write the prompt in it.")
        return text.replace("\r\n", "\n").replace("\r", "\n")


def _add_warnings(swarm: Swarm, keys: dict[str, Key], report: Report) -> None:
    """Warns of what is allowed, but seldom meant. `keys` says where each agent is in the file."""
    users: dict[str, list[str]] = defaultdict(list)
    for name, agent in swarm.agents.items():
        if not agent.worktree:
            users[agent.place].append(name)
        for peer in agent.forward_responses_to:
            if peer < name and name in swarm.agents[peer].forward_responses_to:
                text = f"{peer} and {name} forward to each other until max_forward_hops "
                text += f"({swarm.max_forward_hops}) stops them. Forward one way, or keep it so."
                report.warn((*keys[name], "forward_responses_to"), "forward_loop", text)
        if shells := [peer for peer in agent.can_talk_to if not swarm.agents[peer].takes_brief]:
            text = f"what {name} sends to {', '.join(shells)} is run as commands. "
            text += "Take that off the list, unless it is meant."
            report.warn((*keys[name], "can_talk_to"), "runs_mail", text)
    for folder, names in users.items():
        if len(names) > 1:
            text = f"{', '.join(names)} share {folder}, and can overwrite each other's files and "
            text += "commits. To keep them apart, put {name} in the path."
            report.warn((*keys[names[1]], "workdir"), "shared_folder", text)
    for key, known in PLACEHOLDERS.items():
        template = getattr(swarm.templates, key)
        report.warnings += unknown_placeholders(("templates", key), template, known)
