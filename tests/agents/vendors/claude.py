"""Claude Code, pointed at the stand-in."""

import shlex

from tests.agents.standin.server import Call

REPORTS = ("inputTokens", "outputTokens", "costUsd")


def point_at(url, key, home):
    return {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": key,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_TELEMETRY": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
    }


def reads(path):
    return Call("Read", {"file_path": str(path)})


def writes(path):
    return {
        "edit": Call("Write", {"file_path": str(path), "content": "written\n"}),
        "shell": Call("Bash", {"command": f"echo written > {shlex.quote(str(path))}"}),
    }


def runs(command):
    return Call("Bash", {"command": command})
