"""Gemini CLI's `--output-format stream-json`. It counts tokens, and knows no prices."""

import re
from typing import Any

from dao_core.turns.transcripts.transcript import Fault, Signs, Transcript

_DUMP = "Error when talking to Gemini API"
_FAULTS: dict[str, Fault] = {
    "RetryableQuotaError": "busy",
    "TerminalQuotaError": "quota",
    "ModelNotFoundError": "model",
}


def read(events: list[dict[str, Any]]) -> Transcript | None:
    if not any(event.get("type") in ("init", "result") for event in events):
        return None
    pieces: list[str] = []
    complaint = result = None
    for event in events:
        kind = event.get("type")
        if kind == "message" and event["role"] == "assistant":
            pieces.append(event["content"])
            complaint = None
        elif kind == "tool_use":
            pieces.clear()  # What is said before using a tool is not the answer.
        elif kind == "error" and event.get("severity") == "error":
            complaint = str(event["message"])
        elif kind == "result":
            result = event
    text = "".join(pieces)
    if result is None:
        return Transcript(text, complaint or "Gemini's output ended before its result")
    if result["status"] != "success":
        reported = (result.get("error") or {}).get("message")
        complaint = str(reported or complaint or "Gemini reported an error")
    stats = result.get("stats") or {}
    sent = stats.get("input_tokens", 0)
    # Thinking is billed as output, but appears only in the total.
    written = max(stats.get("output_tokens", 0), stats.get("total_tokens", 0) - sent)
    models = stats.get("models") or {}
    busiest = max(models, key=lambda name: models[name].get("total_tokens", 0), default=None)
    return Transcript(
        text,
        complaint,
        sent or None,
        written or None,
        cache_read_tokens=stats.get("cached") or None,
        model=busiest,
    )


def signs(stderr: str) -> Signs:
    """Its events have only the message. The error's class and fields are dumped on stderr."""
    _, found, dump = stderr.rpartition(_DUMP)
    if not found:
        return Signs()
    name = re.search(r" (\w+): ", dump.partition(".json")[2])
    fields = dict(re.findall(r"^  (status|retryDelayMs): (\d{1,9})\b", dump, re.MULTILINE))
    return Signs(
        _FAULTS.get(name[1]) if name else None,
        int(fields.get("status", 0)) or None,
        int(fields.get("retryDelayMs", 0)) / 1000 or None,
    )


def progress(event: dict[str, Any]) -> str:
    match event.get("type"):
        case "message" if event["role"] == "assistant":
            return str(event["content"])
        case "tool_use":
            return f"\n[{event['tool_name']}]\n"
        case "error":
            return f"\n{event['message']}\n"
        case "result":
            return f"\n{event['error']['message']}\n" if event.get("error") else "\n"
    return ""
