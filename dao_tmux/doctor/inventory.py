"""Which agent CLIs this machine has, with their versions, models and efforts."""

import os
import threading
from collections.abc import Mapping
from pathlib import Path

from dao_core.model import Model
from dao_core.settings.catalog import Catalog
from dao_core.settings.profiles import PLACEHOLDER, Profile
from dao_core.turns.launch import OWN_PROGRAMS
from dao_core.version import __version__
from dao_tmux.doctor.detection import found_agents
from dao_tmux.doctor.probes import Probe, run_probes
from dao_tmux.hosts.sandbox import Bubblewrap

TIMEOUT_MS = 15_000


class InstalledAgent(Model):
    name: str
    command: str
    installed: bool
    version: str | None
    models: tuple[str, ...]
    """These are suggestions: a CLI may take others."""
    efforts: tuple[str, ...]


def inventory(
    profiles: Mapping[str, Profile],
    root: Path,
    *,
    timeout_ms: int = TIMEOUT_MS,
    stop: threading.Event | None = None,
) -> list[InstalledAgent]:
    """Lists every profile, installed or not. Setting `stop` ends the programs being asked."""
    catalog = Catalog(dict(profiles))
    asked = agent_probes(catalog, root)
    probes = [probe for each in asked.values() for probe in each.values()]
    run_probes(probes, timeout_ms, stop or threading.Event(), confined=not Bubblewrap(root).problem)
    return [described(name, profile, asked.get(name)) for name, profile in catalog.profiles.items()]


def agent_probes(catalog: Catalog, root: Path) -> dict[str, dict[str, Probe]]:
    """What to ask each installed agent: its `version`, its `models`, both or neither."""
    found = found_agents(catalog, root)
    return {name: _probes_of(name, catalog.profiles[name], root) for name in found}


def described(name: str, profile: Profile, probes: Mapping[str, Probe] | None) -> InstalledAgent:
    """`probes` have been run. They are None for an agent that is not installed."""
    version = __version__ if profile.command in OWN_PROGRAMS and probes is not None else None
    listed = probes["models"].models() if probes and "models" in probes else []
    return InstalledAgent(
        name=name,
        command=profile.command or name,
        installed=probes is not None,
        version=probes["version"].version() if probes and "version" in probes else version,
        models=tuple(dict.fromkeys([*listed, *profile.models])),
        efforts=tuple(profile.efforts),
    )


def _probes_of(name: str, profile: Profile, root: Path) -> dict[str, Probe]:
    program = os.path.expanduser(profile.command or name)
    if program in OWN_PROGRAMS:
        return {}
    program = str(root / program) if "/" in program else program
    env = {key: value for key, value in profile.env.items() if not PLACEHOLDER.search(value)}
    return {
        what: Probe([program, *arguments], env, needs_settings=what == "models")
        for what, arguments in (("version", profile.version_args), ("models", profile.models_args))
        if arguments
    }
