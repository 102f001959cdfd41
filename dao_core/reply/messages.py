"""Turns the tagged spans of a reply into outgoing messages."""

import re
from collections.abc import Iterable

from dao_core.limits import MAX_MESSAGE_BYTES, MAX_MESSAGES
from dao_core.reply.echo import Prompt
from dao_core.reply.layout import Layout, TaggedSpan, lay_out
from dao_core.reply.reading import Outgoing
from dao_core.text import shorten

_ATTRIBUTE = re.compile(
    r"""\s(to|reply[-_]?to)\s*=\s*(?:\\?["'“”]([^"'“”\\]*)|([\w*.,@-]+))""", re.IGNORECASE
)
_MAX_ID_CHARACTERS = 100
# Each comparison searches the whole prompt.
_MAX_COMPARED = 256


def own_messages(layouts: Iterable[Layout], prompt: Prompt) -> tuple[Outgoing, ...]:
    messages: list[Outgoing] = []
    seen = dropped = 0
    complete = True
    for layout in layouts:
        complete &= layout.complete
        for span in layout.tagged:
            seen += 1
            if seen <= _MAX_COMPARED and _is_echoed(layout.reply, span, prompt):
                continue
            if len(messages) < MAX_MESSAGES and seen <= _MAX_COMPARED:
                messages.append(_message(layout.reply, span))
            else:
                dropped += 1
    if dropped:
        count = dropped if complete else f"at least {dropped}"
        fault = f"over the limit of {MAX_MESSAGES} messages: {count} dropped"
        messages.append(Outgoing(None, False, None, "", fault))
    return tuple(messages)


def strip_messages(text: str) -> str:
    layout = lay_out(text, Prompt(""))
    reply, kept, position = layout.reply, [], 0
    for span in layout.tagged:
        kept.append(reply[position : span.start])
        position = reply.find(">", span.body_end) + 1 if span.closed else span.body_end
        position = max(position, span.body_end)
    return "".join([*kept, reply[position:]]).strip()


def _is_echoed(reply: str, span: TaggedSpan, prompt: Prompt) -> bool:
    written = reply[span.start : span.body_end]
    body = reply[span.body_start : span.body_end].strip()
    is_example = 'to="SEAT"' in written[:100] or (body == "text" and "=" not in written)
    return is_example or (
        bool(body) and prompt.holds(f"{written}</swarm-" if span.closed else written)
    )


def _message(reply: str, span: TaggedSpan) -> Outgoing:
    tag = reply[span.start : span.body_start]
    given = {
        re.sub("[-_]", "", name.lower()): shorten((quoted or unquoted).strip(), _MAX_ID_CHARACTERS)
        for name, quoted, unquoted in _ATTRIBUTE.findall(tag)
    }
    broadcast = tag.lower().startswith("<swarm-broadcast")
    to = None if broadcast else given.get("to") or None
    encoded = reply[span.body_start : span.body_end].strip().encode()
    faults = {
        "the tag is not closed": not span.closed,
        "it has no `to`": not broadcast and not to,
        "its body is empty": not encoded,
        f"its body is over {MAX_MESSAGE_BYTES // 1024} KiB": len(encoded) > MAX_MESSAGE_BYTES,
    }
    fault = next((fault for fault, holds in faults.items() if holds), None)
    body = encoded[:MAX_MESSAGE_BYTES].decode(errors="ignore")
    return Outgoing(to, broadcast, given.get("replyto") or None, body, fault)
