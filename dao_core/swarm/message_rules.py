"""Who may send a message to whom, how large, how often, and when."""

from dataclasses import dataclass
from itertools import takewhile

from dao_core.errors import FieldError, UsageError, suggest
from dao_core.messages.whitelist import may_write
from dao_core.swarm.agent_state import AgentState
from dao_core.swarm.events import Message, Via
from dao_core.swarm.state import SwarmState
from dao_core.text import plain, shorten


class Busy(UsageError):
    """The recipient cannot take a message now, and nothing was sent."""


@dataclass(frozen=True)
class SendOptions:
    sender: str
    via: Via
    reply_to: str | None = None
    queue: bool = False
    ignore_busy: bool = False
    force: bool = False


def whitelist_refusal(state: SwarmState, sender: AgentState, to: str) -> str | None:
    peers = state.peers(sender)
    if to not in state.agents:
        return f'There is no agent "{shorten(to, 64)}". {suggest(to, peers)}'
    if not may_write(sender.name, peers, to):
        return (
            f"{sender.name} may not message {to}, who is not in its can_talk_to. "
            f"It may message: {', '.join(peers) or 'nobody'}."
        )
    return None


def rate_refusal(
    state: SwarmState, sender: AgentState, now: float, unrecorded: int = 0
) -> str | None:
    recent = takewhile(lambda mail: mail.accepted_at > now - 60, reversed(state.messages.values()))
    sent = unrecorded + sum(mail.message.sender == sender.name for mail in recent)
    if sent < state.settings.max_messages_per_minute:
        return None
    return (
        f"{sender.name} has sent {sent} messages in a minute, which is max_messages_per_minute. "
        "Wait a while."
    )


def is_free(state: SwarmState, agent: AgentState, now: float) -> bool:
    waiting = agent.member.busy_check and agent.queue and not agent.held
    return not (waiting or agent.away or state.is_busy(agent, now))


def check_message(state: SwarmState, message: Message, options: SendOptions, now: float) -> None:
    """Raises a `UsageError` that tells the sender why the message is refused."""
    recipient, limit = state.agent(message.to), state.settings.max_message_bytes
    if not plain(message.body).strip():
        raise FieldError("message", "The message is empty. Give some text.")
    if len(message.body.encode()) > limit:
        raise FieldError(
            "message",
            f"The message is over max_message_bytes ({limit}). "
            "Write it to a file, and send the file's path.",
        )
    if message.is_from_agent and not options.force:
        sender = state.agent(message.sender)
        reason = whitelist_refusal(state, sender, message.to) or rate_refusal(state, sender, now)
        if reason:
            raise UsageError(reason)
    if options.queue:
        return
    if not recipient.is_running:
        raise UsageError(
            f"{message.to} is not running ({recipient.life}), and nothing was sent. Start it with "
            f"`{recipient.start_command}`, or leave the message for it with --queue."
        )
    if not options.ignore_busy and not is_free(state, recipient, now):
        if recipient.away:
            raise Busy(
                f"{message.to} is away, and nothing was sent: {recipient.away}. "
                "Use --queue or --wait."
            )
        if blocked := recipient.blocked:
            raise Busy(
                f"{message.to} is waiting for a person ({blocked.text}), and nothing was sent. "
                f"Look with `dao swarm attach {message.to}`, or use --queue or --wait."
            )
        raise Busy(
            f"{message.to} is busy, and nothing was sent. Try later, or use --queue or --wait."
        )
