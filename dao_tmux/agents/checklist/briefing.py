"""Takes a deliberation prompt apart."""

import re
from typing import NamedTuple

# An unclosed envelope runs to the end, so that no text is scanned twice.
_ENVELOPE = re.compile(
    r"^<swarm-(proposal|ballot|message|excerpt|refused)\b([^>\n]*)>(.*?)(?:</swarm-\1>|\Z)",
    re.M | re.S,
)
_ATTRIBUTE = re.compile(r' ([a-z-]+)="([^"]*)"')
_OWED = re.compile(r"^You owe `[\w-]+` an answer to ([\w-]+)", re.M)
_PEER = re.compile(r"^- `([\w-]+)`:?(.*)", re.M)


class Note(NamedTuple):
    """A ballot or a message that the prompt shows."""

    sender: str
    body: str
    vote: str = ""
    id: str = ""
    reply_to: str = ""


class Briefing(NamedTuple):
    role: str
    title: str
    description: str
    proposal_type: str
    is_diff: bool
    last_ballot: Note | None
    ballots: list[Note]
    messages: list[Note]
    peers: dict[str, str]
    owed: frozenset[str]
    """The ids of messages to answer. In the last round no peers are listed."""


def read_briefing(prompt: str) -> Briefing | None:
    """Return None if the prompt holds no proposal."""
    prompt = prompt.replace("\r\n", "\n").replace("\r", "\n")
    proposal: tuple[dict[str, str], str] | None = None
    last_ballot = None
    notes: dict[str, list[Note]] = {"ballot": [], "message": []}
    position = 0
    for envelope in _ENVELOPE.finditer(prompt):
        attributes = dict(_ATTRIBUTE.findall(envelope[2]))
        if envelope[1] == "proposal":
            proposal = proposal or (attributes, envelope[3])
        elif "\n## Your last ballot" in prompt[position : envelope.start()]:
            last_ballot = _note(attributes, envelope[3])
        elif envelope[1] in notes:
            notes[envelope[1]].append(_note(attributes, envelope[3]))
        position = envelope.end()
    if proposal is None:
        return None

    attributes, body = proposal
    title, description = _split_title(body)
    instructions = _ENVELOPE.sub("", prompt)
    peers = _PEER.findall(_section(instructions, "Writing to other seats"))
    return Briefing(
        role=_section(instructions, "Your role"),
        title=title,
        description=description,
        proposal_type=attributes.get("type", ""),
        is_diff=attributes.get("kind") == "diff",
        last_ballot=last_ballot,
        ballots=notes["ballot"],
        messages=notes["message"],
        peers={peer: focus.strip() for peer, focus in peers},
        owed=frozenset(_OWED.findall(instructions)),
    )


def _note(attributes: dict[str, str], body: str) -> Note:
    sender, vote, note_id, reply_to = (
        attributes.get(name, "") for name in ("from", "vote", "id", "reply-to")
    )
    return Note(sender, body.strip(), vote, note_id, reply_to)


def _split_title(body: str) -> tuple[str, str]:
    first_line, _, rest = body.lstrip().partition("\n")
    if first_line.startswith("Title:"):
        return first_line.removeprefix("Title:").strip(), rest
    return "", body


def _section(instructions: str, heading: str) -> str:
    return instructions.partition(f"\n## {heading}")[2].partition("\n## ")[0].strip()
