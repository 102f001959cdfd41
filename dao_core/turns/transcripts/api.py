"""What the built-in `api` agent prints: text, usage and tool calls, then an end or an error."""

from typing import Any

from dao_core.turns.transcripts.transcript import Fault, Signs, Transcript, http_status

# The providers' codes, and the classes of their libraries' errors. The first fault that fits wins.
_CODES: dict[Fault, tuple[str, ...]] = {
    "login": ("authentication_error", "invalid_api_key", "API_KEY_INVALID"),
    "quota": ("billing_error", "insufficient_quota"),
    "too-long": (
        "context_length_exceeded",
        "exceed_context_size_error",
        "request_too_large",
        "ModelContextWindowExceededError",
    ),
    "model": ("model_not_found",),
    "refusal": ("ContentFilterError",),
    "busy": ("overloaded_error", "rate_limit_error", "rate_limit_exceeded", "TransportError"),
}
# Anthropic and Google say it only in words, which the library for Python 3.10 does not read.
_TOO_LONG = ("prompt is too long", "the input token count")
# With no status, these mean that the connection or the stream failed.
_BROKEN = {"api_error", "server_error", "ModelAPIError"}
_UNFINISHED: dict[str | None, tuple[Fault | None, str]] = {
    "length": (
        "cut-off",
        "the reply was cut at the token limit. Raise DAO_API_MAX_REPLY_TOKENS, "
        "or choose a larger context if the model's was full",
    ),
    "content_filter": ("refusal", "the model, or its provider's filter, refused to answer"),
    "tool_call": (None, "the model called a tool when it had none left, and gave no answer"),
    "error": ("busy", "the provider ended the reply with an error"),
    None: ("busy", "the reply broke off before its end"),
}


def read(events: list[dict[str, Any]]) -> Transcript | None:
    if not (events := [event for event in events if "api" in event]):
        return None
    last, signs = events[-1], Signs()
    error: str | None = "the agent's output ends before its turn does"
    if last["api"] == "error":
        error = _message(last)
        signs = Signs(fault_of(last), http_status(last["status"]), last["wait_s"])
    elif last["api"] == "end" and last["finish"] == "stop":
        error = None
    elif last["api"] == "end":
        fault, error = _UNFINISHED.get(last["finish"], _UNFINISHED[None])
        signs = Signs(fault)

    def total(tokens: str) -> int | None:
        return sum(event[tokens] for event in events if event["api"] == "usage") or None

    return Transcript(
        text=last["text"] if last["api"] == "end" else "",
        error=error,
        input_tokens=total("input"),
        output_tokens=total("output"),
        signs=signs,
        cache_read_tokens=total("cache_read"),
        cache_write_tokens=total("cache_write"),
    )


def progress(event: dict[str, Any]) -> str:
    match event["api"]:
        case "start":
            return f"model: {event['model']}\n"
        case "text":
            return str(event["text"])
        case "usage":
            return f"\n[{event['input']} tokens in, {event['cache_read']} of them cached]\n"
        case "tool":
            return f"> {event['name']} {event['arguments']}\n"
        case "limit":
            return f"[out of {event['of']}: asking for the answer]\n"
        case "error":
            return f"error: {_message(event)}\n"
    return ""


def fault_of(error: dict[str, Any]) -> Fault | None:
    """What the fields of an `error` event point to, apart from its status."""
    codes = set(error["codes"])
    if any("PerDay" in code for code in codes):  # The id of one of Google's daily quotas.
        return "quota"
    if error["status"] == 400 and any(words in error["message"].lower() for words in _TOO_LONG):
        return "too-long"
    broken: Fault | None = "busy" if codes & _BROKEN and not error["status"] else None
    return next((fault for fault, known in _CODES.items() if codes.intersection(known)), broken)


def _message(error: dict[str, Any]) -> str:
    return f"HTTP {error['status']}: {error['message']}" if error["status"] else error["message"]
