"""What a seat asks its peers, what it answers, and which of their arguments it accepts."""

from collections.abc import Sequence

from dao_tmux.agents.checklist.briefing import Briefing
from dao_tmux.agents.checklist.checks import CHECKS, Check, checks_named_in
from dao_tmux.agents.checklist.proposal import Proposal

_MOST_MESSAGES = 16
_MOST_TOPICS_IN_AN_ANSWER = 3


def ask(gaps: Sequence[Check], peers: dict[str, str]) -> list[str]:
    """Ask about the first gap only: more would flood the council over a thin proposal."""
    if not gaps or not peers:
        return []
    gap = gaps[0]
    return [
        f'<swarm-send to="{_best_peer(gap, peers)}">I found no {gap.name}. '
        "Does anything in the proposal serve that purpose?</swarm-send>"
    ]


def answer(briefing: Briefing, proposal: Proposal | None) -> list[str]:
    """Answers get no answer, so that an exchange ends. A diff comes with no `proposal`."""
    questions = [
        message
        for message in briefing.messages
        if not message.reply_to
        and (message.id in briefing.owed or message.sender in briefing.peers)
    ]
    return [
        f'<swarm-send to="{question.sender}" reply-to="{question.id}">'
        f"{_look_up(question.body, proposal)}</swarm-send>"
        for question in questions[:_MOST_MESSAGES]
    ]


def source_of_argument(check: Check, passage: str, briefing: Briefing) -> str | None:
    """Name the message or ballot that offers this passage of the proposal for this check."""
    sources = [
        *((f"{note.sender}'s message {note.id}", note) for note in briefing.messages),
        *((f"{note.sender}'s ballot", note) for note in briefing.ballots),
        ("an earlier round", briefing.last_ballot),
    ]
    for name, note in sources:
        lines = note.body.splitlines() if note else []
        if any(check.name in line.lower() and passage in line for line in lines):
            return name
    return None


def _best_peer(gap: Check, peers: dict[str, str]) -> str:
    if gap.field_of in peers:
        return gap.field_of
    suited = (peer for peer, focus in peers.items() if gap in checks_named_in(focus))
    return next(suited, next(iter(peers)))


def _look_up(question: str, proposal: Proposal | None) -> str:
    topics = [check for check in CHECKS if check.name in question] or checks_named_in(question)
    if proposal is None or not topics:
        return "I am a checklist, not a model, and none of my checks answers that."
    lines = []
    for check in topics[:_MOST_TOPICS_IN_AN_ANSWER]:
        if passage := proposal.find(check) or proposal.find_substitute(check):
            lines.append(f"This serves as the {check.name}: {passage}")
        else:
            lines.append(f"I find no {check.name} either. The author should {check.remedy}.")
    return "\n".join(lines)
