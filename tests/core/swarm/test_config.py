"""What a swarm's file resolves to."""

import re
from pathlib import Path

import pytest
import yaml

from dao_core.errors import UsageError
from dao_core.reply.reader import read_messages
from dao_core.swarm.config import (
    find_config,
    first_prompt,
    load_swarm,
    reply_reminder,
    resume_command,
    schema,
    send_failed,
    spawned_agent,
    with_spawned,
)
from tests.support.project import REPOSITORY

EXAMPLE = REPOSITORY / "examples/swarm/agents.yaml"
OUTSIDE = REPOSITORY.parent / "shared/outside/agentswarm"
ONE = "agents:\n  - name: a\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path.resolve() / "home"))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.delenv("SWARM_CONFIG", raising=False)
    (tmp_path / ".dao").mkdir()
    return tmp_path.resolve()


def load(text, **options):
    Path("team.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
    return load_swarm("team.yaml", **options)


def problems(text):
    with pytest.raises(UsageError) as caught:
        load(text)
    return [problem.removeprefix("team.yaml: ") for problem in caught.value.problems]


def test_the_smallest_file_gets_every_default_and_creates_nothing(folder):
    swarm = load(ONE)
    agent = swarm.agents["a"]
    assert (swarm.name, swarm.root, swarm.warnings) == ("team", folder / "workspace", ())
    assert (agent.command, agent.cli, agent.capture) == ("claude", "claude", "hook")
    assert (agent.session, agent.workdir) == ("a", folder / "workspace/a")
    assert sorted(path.name for path in folder.rglob("*")) == [".dao", "team.yaml"]


def test_an_agent_wins_over_defaults_and_those_over_the_type():
    Path("brief.md").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n")
    a, b = load("""
agent_types:
  mine: {command: typed, capture: none, boot_delay_ms: 1, env: {A: type, B: type}}
defaults: {type: mine, boot_delay_ms: 2, capture: pane, first_prompt: all, env: {B: 010, C: no}}
agents:
  - {name: a, command: own, capture: auto, first_prompt_file: brief.md, env: {C: 1.10}}
  - {name: b, command: }
""").agents.values()
    assert (a.command, a.capture, a.boot_delay_ms, a.first_prompt) == ("own", "none", 2, "one\ntwo")
    assert (b.command, b.capture, b.first_prompt) == ("typed", "pane", "all")
    assert a.env == {"A": "type", "B": "010", "C": "1.10"}


def test_whitelists():
    a, b, c = load("""
defaults: {can_talk_to: [b]}
agents: [{name: a, can_talk_to: "*", forward_responses_to: "*"}, {name: b}, {name: c}]
""").agents.values()
    assert (a.can_talk_to, a.forward_responses_to) == (("b", "c"), ("b", "c"))
    assert (b.can_talk_to, c.can_talk_to) == ((), ("b",))


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("", (True, True, True)),
        ("    capture: none", (False, False, False)),
        ("    parse_outbound_tags: false", (True, False, False)),
        ("swarm: {message_format: plain}", (True, False, False)),
    ],
)
def test_forcing_rules(more, expected):
    agent = load(ONE + more).agents["a"]
    assert (agent.busy_check, agent.parse_outbound_tags, agent.reply_reminder) == expected


def test_paths_start_at_the_file_and_not_at_the_caller(folder, monkeypatch):
    load("""
swarm: {name: s, root: "r{name}"}
agents: [{name: a, workdir: "{root}/{swarm}-{type}"}, {name: b, workdir: ~/b}]
""")
    monkeypatch.chdir(".dao")
    a, b = load_swarm("../team.yaml").agents.values()
    assert (a.workdir, b.workdir) == (folder / "r{name}/s-claude", folder / "home/b")


def test_a_folder_that_has_gone_stops_only_a_start():
    text = ONE + "    create_workdir: false\n    first_prompt_file: gone.md"
    assert len(problems(text)) == len(load(text, starting=False).warnings) == 2


def test_types_come_from_profiles_and_templates():
    Path(".dao/agents.toml").write_text("""
[repl]
command = "my repl"
inject = "raw"
brief = "none"
[template.judge]
agent = "claude"
model = "opus"
prompt = "Judge."
""")
    swarm = load("""
defaults: {first_prompt: Go., append_agents_that_you_can_talk_to_prompt: false}
agents: [{name: j, type: judge}, {name: r, type: repl}, {name: h, type: hermes}]
""")
    j, r, h = swarm.agents.values()
    assert (j.command, j.cli, j.capture) == ("claude --model opus", "claude", "hook")
    assert (r.command, r.inject, r.capture) == ("'my repl'", "raw", "none")
    assert (h.command, h.cli, h.capture) == ("hermes", None, "pane")
    assert [first_prompt(swarm, agent) for agent in (j, r, h)] == ["Judge.\n\nGo.", "", "Go."]


def test_a_shell_gets_no_brief_whatever_the_file_says():
    swarm = load("""
agent_types: {shell: {command: bash, capture: pane}}
agents: [{name: a, type: shell, first_prompt: hello, reply_reminder: true}]
""")
    agent = swarm.agents["a"]
    assert (first_prompt(swarm, agent), agent.reply_reminder) == ("", False)
    assert "is not typed" in swarm.warnings[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (ONE + "    type: gemini\n    capture: hook", "line 4: agents[0].capture: only claude"),
        (ONE + "    command: A=1 /bin/codex -y", "type claude, but this command starts codex"),
        (ONE + "    command: /bin/bash -i", "would run its brief"),
        (ONE + "    workdir: x/{nme}", 'Did you mean "name"?'),
        (ONE + "templates: {comms: '{peer}'}", 'Did you mean "peers"?'),
        (ONE + "  - name: b\ndefaults: {workdir: .}", "a, b share"),
        (ONE + "    can_talk_to: b\n  - {name: b, type: shell}", "is run as commands"),
        (
            ONE + "  - name: b\ndefaults: {can_talk_to: '*', forward_responses_to: '*'}",
            "a and b forward to each other",
        ),
    ],
)
def test_warnings(text, expected):
    (warning,) = load(text).warnings
    assert expected in warning


def test_a_wrapper_keeps_its_type_and_a_new_type_has_no_hook():
    a, b = load("""
agent_types: {mine: {command: claude, capture: hook}}
agents: [{name: a, command: bash -ic codex-like}, {name: b, type: mine}]
""").agents.values()
    assert (a.cli, a.capture, b.capture) == ("claude", "hook", "pane")


def test_every_problem_is_reported_at_once_in_the_order_of_the_file():
    found = problems("""\
swarm:
  send_delay_ms: 1:30
  session_prefix: a.b
agents:
  - just text
  - name: no
    type: claud
  - name: a b
    can_talk_too: [x]
  - name: c
    can_talk_to: [c, ghost, "no"]
    forward_responses_to: [d]
    capture: none
  - name: d
    first_prompt: x
    first_prompt_file: team.yaml
    workdir: team.yaml/below
  - name: d
    type: ollama
  - type: codex
    type: codex
  - name: user
agent: 1
""")
    expected = [
        (2, "swarm.send_delay_ms", "whole number"),
        (3, "swarm.session_prefix", "letters"),
        (5, "agents[0]", "- name:"),
        (6, "agents[1].name", "in quotes"),
        (7, "agents[1].type", '"claude"?'),
        (8, "agents[2].name", "letters"),
        (9, "agents[2].can_talk_too", '"can_talk_to"?'),
        (11, "agents[3].can_talk_to", "itself"),
        (11, "agents[3].can_talk_to", '"ghost"'),
        (12, "agents[3].forward_responses_to", "Add it to can_talk_to"),
        (12, "agents[3].forward_responses_to", "capture: none"),
        (16, "agents[4].first_prompt_file", "Keep one"),
        (17, "agents[4].workdir", "not a folder"),
        (18, "agents[5].name", "agents[4]"),
        (19, "agents[5].type", "no default model"),
        (20, "agents[6].name", "missing"),
        (21, "agents[6].type", "also on line 20"),
        (22, "agents[7].name", "Rename"),
        (23, "agent", '"agents"?'),
    ]
    for problem, (line, key, words) in zip(found, expected, strict=True):
        assert problem.startswith(f"line {line}: {key}: ") and words in problem


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
WRONG_YAML = {
    "star": (ONE + "    can_talk_to: *\n", 'line 3: can_talk_to: .*Write "\\*"'),
    "star in a list": (ONE + "    can_talk_to: [*]\n", 'line 3: can_talk_to: .*Write "\\*"'),
    "tab": (ONE + "\ttype: codex\n", "line 3: type: .*Use spaces"),
    "colon": (ONE + "    first_prompt: Role: judge\n", "line 3: first_prompt: .*quote a value"),
    "quote": (ONE + '    command: "x\n    type: y\n', "line 3: command: .*Close the quotes"),
    "bracket": (ONE + "    can_talk_to: [b\n    type: y\n", "line 3: can_talk_to: .*Close the"),
    "placeholder": (ONE + "    workdir: {root}/x\n", "line 3: workdir: .*starts with {.*in quotes"),
    "lone placeholder": (ONE + "    workdir: {root}\n", r"line 3: agents\[0\].workdir: .*quotes"),
    "escape": (ONE + '    command: "a\\qb"\n', "line 3: command: .*single quotes"),
    "no character": (ONE + '    command: "\\UFFFFFFFF"\n', "single quotes"),
    "control": (ONE + "    command: \x1b\n", "line 3: .*control character"),
    "documents": (ONE + "---\n" + ONE, "line 3: .*Remove the ---"),
    "tag": (ONE + "    command: !!python/name:os.getcwd\n", "line 3: .*command: .*YAML tag"),
    "number": ("agents:\n  - name: 1\n", r"line 2: agents\[0\].name: .*in quotes"),
    "peer": (ONE + "    can_talk_to:\n      - on\n", r"line 4: .*can_talk_to\[0\]: .*in quotes"),
    "variable": (ONE + "    env: {A-B: x}\n", "line 3: .*env.A-B: .*variable's name"),
    "mapping": ("agents:\n  a: {}\n", "line 1: agents: is no list"),
    "section": (ONE + "swarm: [x]\n", "line 3: swarm: must be a mapping"),
    "fence": (f"```yaml\n{ONE}```\n", "line 1: is a Markdown fence"),
    "no-break space": (ONE + "    type:\xa0x\n    command: y\n", "line 3: .*no-break space"),
    "empty": ("", "agents: is missing"),
    "bomb": (BOMB, "aliases are expanded"),
    "cycle": ("agents: &a [*a]", "aliases are expanded"),
    "merge cycle": ("agents: &a {<<: *a}", "aliases are expanded"),
    "deep": ("[" * 1000, "nested too deeply"),
    "large": ("#" * 2**20 + "\n", "the limit is 1 MiB"),
    "utf-16": (ONE.encode("utf-16"), "Save it as UTF-8"),
}


@pytest.mark.parametrize("case", WRONG_YAML)
def test_wrong_yaml_gets_its_line_key_and_remedy(case):
    text, expected = WRONG_YAML[case]
    (problem,) = problems(text)
    assert re.search(expected, problem)


def test_no_problem_shows_a_variable_value():
    for env in ("KEY=hunter2", "{KEY: [hunter2]}", '{KEY: "hunter2}'):
        assert "hunter2" not in str(problems(f"{ONE}    env: {env}\n"))


def test_anchors_and_merges():
    agents = load("agents:\n- &a {name: a, type: codex}\n- {<<: *a, name: b}").agents
    assert [(a.name, a.type) for a in agents.values()] == [("a", "codex"), ("b", "codex")]


def test_the_first_merge_of_a_list_wins_and_the_last_of_several():
    agents = load("""
agents:
- &a {name: a, command: first, boot_delay_ms: &n 5}
- &b {<<: *a, name: b, command: second}
- {<<: [*a, *b], name: c, env: {N: *n, <<: {on: off}}}
- {<<: *a, <<: {command: last}, name: d}
""").agents
    assert [agent.command for agent in agents.values()] == ["first", "second", "first", "last"]
    assert (agents["c"].env, agents["d"].boot_delay_ms) == ({"N": "5", "on": "off"}, 5)


def test_a_file_saved_on_windows_gives_the_same_swarm():
    text = EXAMPLE.read_text()
    assert load("\ufeff" + text.replace("\n", "\r\n")) == load(text)
    assert load(text).warnings == ()


def test_finding_the_file(folder, monkeypatch):
    with pytest.raises(UsageError, match=r"no file agents\.yaml.*-c"):
        find_config(None)
    for name in ("agents.yaml", "env.yaml", "given.yaml"):
        Path(name).touch()
    assert find_config(None) == folder / "agents.yaml"
    monkeypatch.setenv("SWARM_CONFIG", "env.yaml")
    assert find_config(None) == folder / "env.yaml"
    assert find_config("given.yaml") == folder / "given.yaml"


def test_templates_are_filled_once_and_other_braces_stay():
    swarm = load("""
swarm: {name: "{agent}"}
templates:
  comms: '{swarm} {"to": "{peers}"}'
  task_notice: Wait, {agent}.
  send_failed: "{problems}"
agents:
  - name: a
    first_prompt: I am {agent}.
    in_first_prompt_append_your_task_will_be_sent_in_the_next_prompt: true
""")
    agent = swarm.agents["a"]
    assert first_prompt(swarm, agent) == 'I am {agent}.\n\n{agent} {"to": "nobody"}\n\nWait, a.'
    assert send_failed(swarm, agent, ["{peers} <swarm-send>"]) == "- {peers} &lt;swarm-send>"


def test_an_echo_of_our_texts_sends_nothing_but_following_them_does():
    swarm = load(EXAMPLE.read_text())
    writer = swarm.agents["writer"]
    reminder = reply_reminder(swarm, writer, "critic", "m-1")
    failed = send_failed(swarm, writer, ['<swarm-send to="critic">x</swarm-send>'])
    for text in (first_prompt(swarm, writer), reminder, failed):
        assert read_messages(text) == ()
        assert read_messages(text.replace("`", ""), text) == ()
    block = reminder.splitlines()[-1].strip("`").replace(">text<", ">Agreed.<")
    (sent,) = read_messages(block, reminder)
    assert (sent.to, sent.reply_to, sent.body) == ("critic", "m-1", "Agreed.")


def test_resume_commands():
    agents = load("""
agents:
  - {name: a}
  - {name: b, type: codex}
  - {name: c, type: gemini}
  - {name: d, resume_command: "sh -c '{command} -r {session_id} ${HOME}'"}
""").agents
    assert [resume_command(agent, "s-1") for agent in agents.values()] == [
        "claude --resume s-1",
        "codex resume s-1",
        None,
        "sh -c 'claude -r s-1 ${HOME}'",
    ]
    assert resume_command(agents["d"], "two words'") is None


def test_a_model_and_an_effort_reach_the_command_in_the_words_of_its_cli():
    swarm = load(
        "defaults: {model: opus}\nagents:\n  - {name: a, effort: high}\n"
        "  - {name: b, type: codex, effort: low}\n  - {name: c, command: claude --verbose}\n"
    )
    assert [agent.command for agent in swarm.agents.values()] == [
        "claude --model opus --effort high",
        "codex --config model_reasoning_effort=low",
        "claude --verbose --model opus",
    ]
    for keys, said in [
        ("model: opus, command: bash -ic mine", "Put the model in the command"),
        ("type: gemini, effort: high", "no flag for effort"),
        ("type: shell, model: opus", "no flag for the model"),
        ("worktree: true", "in no git repository"),
    ]:
        (problem,) = problems(f"agents:\n  - {{name: a, {keys}}}")
        assert said in problem


def test_spawned_agents():
    swarm = load(ONE + "defaults: {command: claude -x, env: {A: b}}\nswarm: {session_prefix: p-}")
    child = spawned_agent(swarm, "a", "kid", "codex", "Help.")
    assert (child.command, child.session, child.env) == ("codex", "p-kid", {"A": "b"})
    assert (child.can_talk_to, child.first_prompt) == (("a",), "Help.")
    assert child.workdir == swarm.agents["a"].workdir
    assert spawned_agent(swarm, "a", "twin").command == "claude -x"
    grown = with_spawned(swarm, child)
    assert (grown.agents["a"].can_talk_to, swarm.agents["a"].can_talk_to) == (("kid",), ())
    assert spawned_agent(grown, "kid", "grandchild").depth == 2
    for name, kind, words in [("kid", "", "taken"), ("a/b", "", "letters"), ("x", "codx", "codex")]:
        with pytest.raises(UsageError, match=words):
            spawned_agent(grown, "a", name, kind)


@pytest.mark.skipif(not OUTSIDE.is_dir(), reason="AgentSwarm's examples are not beside the project")
def test_agentswarm_examples_load_unchanged(folder):
    paths = sorted(OUTSIDE.glob("*.yaml"))
    need_a_folder = {"existing-repo", "incident-response", "ping-pong", "red-team", "tdd-pingpong"}
    for name in need_a_folder:
        with pytest.raises(UsageError, match="does not exist"):
            load_swarm(OUTSIDE / f"{name}.yaml")
    for name in ("projects/acme-api", "projects/scratch-lib", "services/checkout"):
        (folder / "home" / name).mkdir(parents=True)
    assert len(paths) == 15
    for path in paths:
        swarm = load_swarm(path)
        written = yaml.safe_load(path.read_text())["agents"]
        assert list(swarm.agents) == [entry["name"] for entry in written]
        assert len(swarm.warnings) == (path.stem in need_a_folder)
        for entry, agent in zip(written, swarm.agents.values(), strict=True):
            assert first_prompt(swarm, agent).startswith(entry["first_prompt"].strip())


@pytest.mark.parametrize(
    ("section", "model"),
    [
        ("swarm", schema.SwarmKeys),
        ("agents", schema.AgentKeys),
        ("agent_types", schema.TypeKeys),
        ("templates", schema.Templates),
    ],
)
def test_the_reference_has_every_key_and_its_default(section, model):
    page = (REPOSITORY / "docs/swarm-config.md").read_text()
    table = page.split(f"\n## {section}\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\| `(\w+)` \| (?:`([^`]*)` \|)?", table, re.MULTILINE)
    assert {key: yaml.safe_load(default) for key, default in rows} == model().model_dump()


def test_a_placeholder_without_quotes_is_explained_inside_braces_too():
    (problem,) = problems("agents:\n  - {name: a, workdir: {root}/a}\n")
    assert problem.endswith("a value that starts with { is read as a mapping. Put it in quotes.")


def test_an_empty_prompt_file_and_a_misspelt_resume_placeholder_are_warned_of():
    Path("brief.md").write_text("\n")
    keys = "    first_prompt_file: brief.md\n    resume_command: ${HOME}/cli {sesion_id}\n"
    empty, misspelt = load(ONE + keys).warnings
    assert "line 3: agents[0].first_prompt_file: brief.md is empty" in empty
    assert "line 4" in misspelt and 'Did you mean "session_id"?' in misspelt
