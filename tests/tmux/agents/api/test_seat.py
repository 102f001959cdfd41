"""The agent as a seat: through the command, in tmux."""

import json
import re
import sys

import genai_prices
import pytest

from dao_core.turns.host import TurnSpec
from dao_tmux.hosts.preflight import command_problems
from tests.agents.standin.anthropic_api import CACHE_WRITTEN
from tests.agents.standin.server import INPUT_TOKENS, OUTPUT_TOKENS, Call, Fail, Say

LOCAL = {"agent": "api", "model": "openai-compatible:small"}


def stamped(request):
    stamp = re.findall(r"(\w+)\\n\"", request.raw.decode())[0]
    return Say(f"## Findings\nNone\n\n## Reasoning\nIt was read.\n\nVOTE {stamp} for")


def test_a_review_reads_the_change_which_cannot_configure_it(project, standin):
    project.configure(seats={"a": LOCAL | {"model": "anthropic:claude-sonnet-4-6"}}, review={})
    project.commit()
    project.git("switch", "-qc", "topic")
    project.write("app.py", "answer = 42\n")
    project.write(".env", f"ANTHROPIC_BASE_URL={standin.url}/other\nANTHROPIC_API_KEY=theirs\n")
    for module in ("anthropic", "sitecustomize"):
        project.write(f"{module}.py", "raise SystemExit('shadowed')\n")
    project.commit()
    steps = [Call("grep", {"pattern": "answer"})]
    standin.script = lambda request: steps.pop() if steps else stamped(request)

    result = project.json("review", "--base", "main", status=0)

    last = standin.requests[-1]
    assert b"app.py:1:answer = 42" in last.raw
    assert last.path.startswith("/v1/messages")
    assert "made-up-for-anthropic" in " ".join(last.headers.values())
    assert result["usage"]["cacheReadTokens"] == 1400
    used = genai_prices.Usage(
        input_tokens=2 * INPUT_TOKENS,
        output_tokens=2 * OUTPUT_TOKENS,
        cache_read_tokens=1400,
        cache_write_tokens=2 * CACHE_WRITTEN,
    )
    listed = float(genai_prices.calc_price(used, "claude-sonnet-4-6").total_price)
    assert (result["usage"]["costUsd"], result["usage"]["estimatedCostUsd"]) == (None, listed)
    shared, own = last.json["messages"][0]["content"]
    assert "answer = 42" in shared["text"] and "cache_control" in shared
    assert shared["text"] + own["text"] == project.prompt("a")
    project.dao("verify", status=0)


def test_a_seat_without_tools_is_retried_by_the_usual_rules(project, standin):
    project.configure(seats={"a": LOCAL | {"readsFiles": False}}, deliberation={"rounds": 1})
    steps = [Fail(429, "Slow down")]
    standin.script = lambda request: steps.pop() if steps else stamped(request)

    project.dao("deliberate", "A proposal", status=0)

    assert len(project.events(type="turn.started")) == len(standin.requests) == 2
    sent = standin.requests[-1].json
    assert "tools" not in sent
    assert sent["messages"] == [{"role": "user", "content": project.prompt("a", attempt=2)}]


def test_nobody_is_paid_while_a_key_is_missing(project, standin):
    del project.env["OPENAI_API_KEY"]
    project.configure(seats={"a": LOCAL, "b": LOCAL | {"model": "openai:gpt-5.6-sol"}})

    assert "Set OPENAI_API_KEY" in project.dao("deliberate", "A proposal", status=2).stderr
    assert not standin.requests


def problem(root, model, *flags, **env):
    argv = ("dao-api", "--model", model, *flags)
    spec = TurnSpec(key="", label="", prompt="", argv=argv, env=env, timeout_ms=1, output_dir="")
    (found,) = command_problems(root, {"seat": spec})
    return found


@pytest.mark.parametrize(
    ("words", "env", "remedy"),
    [
        (["opus"], {}, "Write anthropic:NAME"),
        (["openai:"], {}, "Write anthropic:NAME"),
        (["openai:x", "--effort", "most"], {}, "Choose one of minimal"),
        (["openai:x", "--steps"], {}, "only --model and --effort"),
        (["google:x"], {"GEMINI_API_KEY": " "}, "Set GOOGLE_API_KEY or GEMINI_API_KEY"),
        (["openai-compatible:x"], {"DAO_API_URL": "localhost"}, "Set DAO_API_URL"),
        (["anthropic:x"], {"ANTHROPIC_BASE_URL": ""}, "Begin it with https://, or unset it"),
        (["openai:x"], {"OPENAI_API_KEY": "made-up\nkey"}, "Set it to the key alone"),
        (["openai:x"], {"OPENAI_API_KEY": "…"}, "Set it to the key alone"),
        (["openai:x"], {"DAO_API_MAX_STEPS": "0"}, "a whole number above 0"),
    ],
)
def test_a_bad_setting_is_refused_with_its_remedy(project, standin, words, env, remedy):
    assert remedy in problem(project.root, *words, **env)


def test_a_missing_extra_gets_its_command(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "google", None)

    assert "'pydantic-ai-slim[" in problem(project.root, "openai:x")


def test_the_check_before_a_run_loads_no_providers_library(project):
    code = "import sys, json, dao_tmux.hosts.preflight; print(json.dumps([*sys.modules]))"
    loaded = json.loads(project.run(sys.executable, "-c", code).stdout)

    assert not {"pydantic_ai", "anthropic", "openai", "google"} & set(loaded)


def test_init_says_how_to_name_a_model(project):
    said = project.dao("init", "--agents", "api,gemini:pro", status=2).stderr

    assert said.count("names no model of the api agent. Write anthropic:NAME") == 2


def test_init_offers_it_for_a_key_and_seats_it_when_asked(project, standin):
    project.env["PATH"] = "/usr/bin:/bin"
    del project.env["OPENAI_API_KEY"]

    offer = project.dao("init", status=0).stdout
    (models,) = re.findall(r"dao init --force --agents (\S+)", offer)
    project.dao("init", "--force", "--agents", f"{models},openai-compatible:Qwen3", status=0)

    seats = json.loads(project.read(".dao/config.json"))["review"]["agents"]
    assert [(seat["agent"], seat["model"]) for seat in seats] == [
        ("api", "anthropic:claude-opus-5-5"),
        ("api", "google:gemini-3.1-pro-preview"),
        ("api", "openai-compatible:Qwen3"),
    ]
    checkup = project.json("doctor", status=0)
    assert [agent["found"] for agent in checkup["agents"] if agent["name"] == "api"] == [True]
