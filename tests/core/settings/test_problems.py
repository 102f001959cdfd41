"""Every format names a misspelt key, and keeps a long list of problems short."""

import json
import sys
from typing import get_args, get_origin

import pytest

from dao_core import Config, UsageError, import_proposals, load_config
from dao_core.council.seating import rules_of
from dao_core.lanes.request import Request
from dao_core.settings.catalog import load_catalog
from dao_core.settings.profiles import Profile, Template
from dao_core.settings.schema import Settings
from dao_core.settings.seats import launches_of
from dao_core.swarm.config import Swarm, load_swarm, schema
from dao_tmux import validate_lanes
from tests.support.project import votes


def refusal(call, *arguments, **options):
    with pytest.raises(UsageError) as raised:
        call(*arguments, **options)
    return raised.value.problems


def config_problems(project, document):
    return refusal(load_config, project.write(".dao/config.json", json.dumps(document)).parent)


def catalog_problems(project, document):
    project.write(".dao/agents.toml", "\n".join(as_toml(each) for each in document.items()))
    return load_catalog(project.root / ".dao").problems


def as_toml(entry):
    key, value = entry
    if isinstance(value, dict):
        return f"{key} = {{{', '.join(map(as_toml, value.items()))}}}"
    return f"{key} = {json.dumps(value)}"


def request_problems(project, document):
    validation = validate_lanes(document, work_dir=project.root)
    return validation.problems + validation.warnings


def swarm_problems(project, document):
    return refusal(load_swarm, project.write("agents.yaml", json.dumps(document)))


def state_problems(project, document):
    project.write(".dao/state.json", json.dumps(document))
    return refusal(import_proposals, work_dir=project.root)


ROOTS = [
    (config_problems, Config, ()),
    (catalog_problems, dict[str, Profile], ()),
    (catalog_problems, dict[str, Template], ("template",)),
    (request_problems, Request, ()),
    (swarm_problems, schema.Sections, ()),
    (swarm_problems, schema.SwarmKeys, ("swarm",)),
    (swarm_problems, schema.DefaultKeys, ("defaults",)),
    (swarm_problems, schema.Templates, ("templates",)),
    (swarm_problems, dict[str, schema.TypeKeys], ("agent_types",)),
    (swarm_problems, list[schema.AgentKeys], ("agents",)),
]


def keys_of(kind, path):
    """Each key below `kind`, with its model and the path that leads to that."""
    if arguments := get_args(kind):
        step = {list: (0,), dict: ("x",)}.get(get_origin(kind), ())
        for argument in arguments:
            yield from keys_of(argument, path + step)
    elif isinstance(kind, type) and issubclass(kind, Settings):
        for field in kind.model_fields.values():
            yield kind, path, field.alias
            yield from keys_of(field.annotation, (*path, field.alias))


@pytest.mark.parametrize(("problems", "root", "start"), ROOTS)
def test_every_key_is_suggested_for_its_misspelling(project, problems, root, start):
    keys = list(keys_of(root, start))
    assert keys
    for _, path, key in keys:
        document = {key + key[-1]: 1}
        for step in reversed(path):
            document = [document] if step == 0 else {step: document}
        place = ".".join(map(str, (*path, key + key[-1]))).replace(".0", "[0]")
        [said] = [text for text in problems(project, document) if f"{place}: unknown key" in text]
        assert said.endswith(f'Did you mean "{key}"?')


def test_the_walk_reaches_every_model_of_a_file():
    def leaves(model):
        return {leaf for each in model.__subclasses__() for leaf in leaves(each)} or {model}

    walked = {model for _, root, start in ROOTS for model, _, _ in keys_of(root, start)}
    assert leaves(Settings) - walked == {Swarm}  # It is the result, and no file holds it.


def test_a_misspelt_key_of_a_seat_is_a_usage_error(project):
    project.write(".dao/config.json", '{"agents": [{"id": "a", "wieght": 2}]}')
    said = project.dao("deliberate", "A proposal", status=2).stderr
    assert 'agents[0].wieght: unknown key. Did you mean "weight"?' in said


STRANGERS = [f"s{number}" for number in range(1000)]
UNKNOWN = dict.fromkeys(STRANGERS, 1)


@pytest.mark.parametrize(
    ("problems", "document"),
    [
        (config_problems, UNKNOWN),
        (config_problems, {"agents": [{"id": "a", "canTalkTo": STRANGERS}]}),
        (catalog_problems, {"mine": UNKNOWN}),
        (catalog_problems, {"template": {name: {"agent": "none"} for name in STRANGERS}}),
        (request_problems, {"objective": "All", "targets": [{"scope": [1] * 998}]}),
        (swarm_problems, {"agents": [{"name": "a", **UNKNOWN}]}),
        (swarm_problems, {"agents": [{"name": "a"}], "defaults": {"can_talk_to": STRANGERS}}),
        (state_problems, {"proposals": [1] * 1000}),
    ],
)
def test_a_thousand_problems_are_twenty_and_a_count(project, problems, document):
    project.commit()
    found = problems(project, document)
    assert (len(found), found[-1]) == (21, "And 980 more. Correct these first.")
    assert str(UsageError(*found)).startswith("More than 20 problems:")


def test_a_faulty_name_that_stands_for_a_list_is_refused(project):
    [problem] = swarm_problems(project, {"agents": [{"name": "a", "can_talk_to": "b\0"}]})
    assert "Remove the NUL character" in problem


def test_a_config_built_by_hand_finds_the_profiles_and_its_schema(project, monkeypatch):
    monkeypatch.chdir(project.root)
    project.write("one.json", '{"title": "one"}')
    project.write(".dao/two.json", '{"title": "two"}')
    seats = [{"id": "a", "agent": "codex"}]
    config = Config(agents=seats, deliberation={"ballotSchema": "one.json"})
    other = config.overridden(deliberation=config.deliberation.overridden(ballot_schema="two.json"))
    assert launches_of(config)["a"].argv[0] == "codex"
    titles = [rules_of(each, "product-feature").ballot_schema["title"] for each in (config, other)]
    assert titles == ["one", "two"]


def test_a_loaded_config_keeps_the_files_as_they_were(project):
    project.write(".dao/agents.toml", '[mine]\ncommand = "first"\n')
    project.configure(seats={"a": {"agent": "mine"}})
    config = load_config(project.root / ".dao")
    project.write(".dao/agents.toml", "[")
    assert launches_of(config.overridden(host="process"))["a"].argv == ("first",)


def test_a_council_of_plain_commands_loads_no_other_format(project):
    project.configure(seats={"a": votes("for")})
    ran = project.run(sys.executable, "-X", "importtime", "-m", "dao_tmux", "deliberate", "A")
    loaded = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert ran.returncode == 0 and "dao_core.settings.loading" in loaded
    assert not loaded & {"dao_core.settings.profiles", "jsonschema", "tomli", "yaml"}
