"""Reads what Claude Code's hooks and Codex's `notify` program are told."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class HookTurn:
    text: str
    session_id: str | None


@dataclass(frozen=True)
class HookPrompt:
    """A turn has begun."""


@dataclass(frozen=True)
class HookFailure:
    cause: str


def read_hook(payload: bytes) -> HookTurn | HookPrompt | HookFailure | None:
    """Returns None unless the payload reports the beginning or the end of a turn."""
    try:
        data = json.loads(payload.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    if not isinstance(data, dict):
        return None
    event = data.get("hook_event_name", data.get("type"))
    if event == "UserPromptSubmit":
        return HookPrompt()
    if event == "StopFailure":
        said = (data.get(key) for key in ("last_assistant_message", "error_details", "error"))
        return HookFailure(str(next(filter(None, said), "it gave no reason")))
    if event not in (None, "Stop", "agent-turn-complete"):
        return None
    text = data.get("last_assistant_message", data.get("last-assistant-message"))
    session_id = data.get("session_id", data.get("thread-id"))
    return HookTurn(
        text if isinstance(text, str) else "", session_id if isinstance(session_id, str) else None
    )
