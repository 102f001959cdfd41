"""Holds today's public surface against each release's. Never edit a stored list."""

from importlib import import_module
from importlib.resources import files
from pathlib import Path

import pytest

from scripts.public_api import public_api

REQUIRED = " is required"
CORRECTED = {
    # grok is still the default where it is installed. Elsewhere that default could only be refused.
    "dao_tmux.run_lanes > runtime defaults to 'grok'",
    'mcp dao dao_lanes_run > runtime defaults to "grok"',
}


def breaks(released, today):
    """The promises that are gone, and the new demands on what was already there."""
    gone = [f"gone: {fact}" for fact in released - today if not fact.endswith(REQUIRED)]
    demands = [
        f"new: {fact}"
        for fact in today - released
        if fact.endswith(REQUIRED) and fact.rpartition(" > ")[0] in released
    ]
    return sorted(gone + demands)


def test_what_a_release_offered_is_still_offered():
    lists = list(Path(__file__).parent.glob("public-api-*.txt"))
    assert lists
    today = set(public_api())
    for stored in lists:
        found = breaks(set(stored.read_text().splitlines()) - CORRECTED, today)
        assert not found, "\n".join([stored.name, *found])


@pytest.mark.parametrize(
    ("today", "expected"),
    [
        ({"f", "f > a", "f > a is required", "f > b", "g", "g > c is required"}, []),
        ({"f", "f > a"}, []),
        ({"f", "f > b"}, ["gone: f > a"]),
        ({"f", "f > a", "f > b", "f > b is required"}, ["new: f > b is required"]),
    ],
    ids=["additions", "made optional", "renamed", "new required argument"],
)
def test_only_removals_and_new_demands_are_breaks(today, expected):
    assert breaks({"f", "f > a", "f > a is required"}, today) == expected


@pytest.mark.parametrize(
    "module",
    [
        "cli",
        "swarm.router",
        "mcp.swarm",
        "hosts.reaper",
        "agents.progress",
        "agents.checklist",
        "lanes.fake",
    ],
)
def test_a_module_that_running_scripts_name_keeps_its_main(module):
    assert callable(import_module(f"dao_tmux.{module}").main)


def test_the_runner_that_running_scripts_name_stays():
    assert files("dao_tmux").joinpath("hosts/runner.sh").is_file()
