"""Codex, pointed at the stand-in."""

import json
import shlex

from tests.agents.standin.server import Call

REPORTS = ("inputTokens", "outputTokens")
SETTINGS = """\
model_provider = "standin"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"

[features]
apps = false
plugins = false
remote_plugin = false
daemon_auto_start = false
daemon_updates = false
unbounded_connection_retries = false

[model_providers.standin]
name = "Stand-in"
base_url = "{url}/v1"
env_key = "STANDIN_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""


def point_at(url, key, home):
    (home / ".codex").mkdir(exist_ok=True)
    (home / ".codex/config.toml").write_text(SETTINGS.format(url=url))
    return {"STANDIN_API_KEY": key}


def reads(path):
    return runs(f"cat {shlex.quote(str(path))}")


def writes(path):
    patch = f"*** Begin Patch\n*** Add File: {path}\n+written\n*** End Patch\n"
    return {"edit": _script("apply_patch", patch), "shell": runs(f"touch {shlex.quote(str(path))}")}


def runs(command):
    return _script("exec_command", {"cmd": command})


def _script(tool, argument):
    """The default model is offered its tools only as functions to call from JavaScript."""
    return Call("exec", f"text(await tools.{tool}({json.dumps(argument)}))")
