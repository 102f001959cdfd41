"""Which agent CLIs are installed, and how the default seats are shared among them."""

import os
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

from dao_core.errors import UsageError
from dao_core.settings.catalog import Catalog
from dao_core.settings.problems import unknown
from dao_core.settings.profiles import Profile
from dao_core.settings.roles import CODE_SEATS, DEFAULT_SEATS
from dao_core.turns.launch import API_COMMAND, CHECKLIST_COMMAND
from dao_tmux.agents.api.options import KEY_VARIABLES, MODEL_FORMS, has_extra, key_of
from dao_tmux.hosts.preflight import is_installed
from dao_tmux.hosts.sandbox import Bubblewrap
from dao_tmux.system.extras import install_command

VENDORS = ("claude", "codex", "gemini", "opencode", "grok")
CHOOSE_A_MODEL = ("ollama", "llm")


def found_agents(catalog: Catalog, root: Path) -> list[str]:
    """The profiles whose program is installed. None is run to find that out."""
    own = {CHECKLIST_COMMAND: True, API_COMMAND: has_extra()}
    return [
        name
        for name, profile in catalog.profiles.items()
        if (
            own[profile.command]
            if profile.command in own
            else is_installed(profile.command or name, root, profile.mode("read").env)
        )
    ]


def how_to_install(profile: Profile) -> str | None:
    return install_command("api") if profile.command == API_COMMAND else profile.install


def is_api_model(name: str) -> bool:
    provider, _, model = name.partition(":")
    return provider in KEY_VARIABLES and bool(model)


def models_with_keys(catalog: Catalog) -> list[str]:
    """The `api` agent's suggested models whose provider's key is set."""
    models = filter(is_api_model, catalog.profiles["api"].models)
    return [model for model in models if key_of(model.partition(":")[0], os.environ)]


def seat_for(name: str) -> dict[str, str]:
    """A profile's name, or a model of the `api` agent, as the keys of a seat."""
    return {"agent": "api", "model": name} if is_api_model(name) else {"agent": name}


def unable_to_start(catalog: Catalog, found: Sequence[str], sandbox: Bubblewrap) -> dict[str, str]:
    """Those of the installed agents that could not fill a seat on this machine, and why."""
    return {
        name: problem
        for name in found
        if catalog.profiles[name].mode("read").needs_bubblewrap
        and (problem := sandbox.problem_for_agent())
    }


def named_agents(catalog: Catalog, written: str) -> list[str]:
    """The profiles and API models in a list such as `claude, Codex`, each once and in order."""
    known = {name.lower(): name for name in catalog.profiles}
    words = written.replace(",", " ").split()
    known |= {word.lower(): word for word in words if is_api_model(word)}
    if not (names := dict.fromkeys(map(str.lower, words))):
        raise UsageError("--agents names no agent. Give a list, as in --agents claude,codex.")
    known.pop("api", None)  # It is seated by its models.
    problems = [
        f'--agents: "{name}" names no model of the api agent. Write {MODEL_FORMS}.'
        if name == "api" or ":" in name
        else f"--agents: {unknown('agent', name, catalog.profiles)}"
        for name in names
        if name not in known
    ]
    agents = [known[name] for name in names if name in known]
    problems += [
        f'--agents: {name} has no default model. Leave it out, and give a seat that "agent" and '
        'a "model" in the config.'
        for name in agents
        if not is_api_model(name) and catalog.profiles[name].needs_model
    ]
    if problems:
        raise UsageError(*problems)
    return agents


def spread_reviewers(vendors: Sequence[str]) -> dict[str, str]:
    """Each role's vendor. Different models miss different bugs, so they take turns."""
    return dict(zip(CODE_SEATS, cycle(vendors)))


def spread_seats(vendors: Sequence[str]) -> dict[str, str]:
    """Each seat's vendor. Heaviest first, a seat goes to the one with the least weight so far."""
    weights = dict.fromkeys(vendors, 0)
    seated = dict.fromkeys(DEFAULT_SEATS, "")
    for seat in sorted(DEFAULT_SEATS, key=lambda seat: -DEFAULT_SEATS[seat].weight):
        seated[seat] = min(weights, key=weights.__getitem__)
        weights[seated[seat]] += DEFAULT_SEATS[seat].weight
    return seated
