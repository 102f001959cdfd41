"""Accepts messages. The whitelist, the caps and the busy check apply under the log's lock."""

import secrets
import time
from dataclasses import replace

from dao_core.errors import HostError
from dao_core.swarm.events import AgentHeld, AgentIdle, Message, MessageDropped, Via
from dao_core.swarm.message_rules import Busy, SendOptions, check_message, is_free
from dao_core.swarm.state import SwarmState
from dao_core.text import plain, shorten
from dao_tmux.swarm.instance import SwarmInstance
from dao_tmux.swarm.router_control import wait_for, wake


def new_message(
    sender: str, to: str, via: Via, body: str, *, reply_to: str | None = None, hop: int = 0
) -> Message:
    return Message(
        id=f"m-{secrets.token_hex(5)}",
        sender=sender,
        to=to,
        via=via,
        body=body.encode(errors="replace").decode(),
        reply_to=reply_to and shorten(plain(reply_to), 64),
        hop=hop,
    )


def accept(instance: SwarmInstance, to: str, body: str, options: SendOptions) -> Message:
    """Once this returns, the message is delivered or stays queued."""
    message = new_message(options.sender, to, options.via, body, reply_to=options.reply_to)
    message = message.model_copy(update={"ignore_busy": options.ignore_busy})
    if instance.is_outpost:  # Only its home knows whether the recipient is free.
        options = replace(options, queue=True)
    try:
        instance.agent_state(to)  # First, so that a swarm that was never up is left no lock file.
        with instance.writing() as state:
            check_message(state, message, options, time.time())
            instance.emit(message)
    finally:
        wake(instance)
    return message


def accept_when_free(
    instance: SwarmInstance, to: str, body: str, options: SendOptions, timeout_s: float
) -> Message:
    def is_worth_retrying(state: SwarmState) -> bool:
        return is_free(state, state.agent(to), time.time()) or not state.agent(to).is_running

    give_up = time.monotonic() + timeout_s
    while True:
        try:
            return accept(instance, to, body, options)
        except Busy:
            if not wait_for(instance, is_worth_retrying, give_up - time.monotonic()):
                raise HostError(
                    f"{to} was still busy after {timeout_s:g} s, and nothing was sent. "
                    "Use --queue, or a longer --wait-timeout."
                ) from None


def await_delivery(
    instance: SwarmInstance, message: Message, timeout_s: float | None = None
) -> str:
    """Returns the message's status. With no timeout, it does not wait for a busy recipient."""

    def is_wait_over(state: SwarmState) -> bool:
        recipient = state.agents[message.to]
        if state.messages[message.id].status != "queued":
            return True
        in_line = (
            recipient.is_running
            and not recipient.stalled
            and state.next_for(recipient, time.time())
        )
        return timeout_s is None and not in_line

    usual_s = instance.state.settings.ready_timeout_ms / 1000 + 30
    wait_for(instance, is_wait_over, usual_s if timeout_s is None else timeout_s)
    return instance.state.messages[message.id].status


def clear_queue(instance: SwarmInstance, name: str) -> int:
    """A message that is being typed stays, since part of it may be in the input box."""
    with instance.writing():
        agent = instance.agent_state(name)
        dropped = [m for m in agent.queue if m is not agent.taken or not agent.is_running]
        for message in dropped:
            instance.emit(MessageDropped(id=message.id, to=name))
    wake(instance)
    return len(dropped)


def mark_idle(instance: SwarmInstance, name: str, *, drain: bool) -> None:
    with instance.writing():
        instance.emit((AgentIdle if drain else AgentHeld)(agent=instance.agent_state(name).name))
    wake(instance)
