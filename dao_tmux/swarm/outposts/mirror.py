"""Records at home what happened at an outpost. A machine speaks only for its own agent."""

import time

from dao_core.errors import UsageError
from dao_core.model import digest
from dao_core.swarm.agent_state import AgentState
from dao_core.swarm.config import Swarm
from dao_core.swarm.events import (
    SWARM,
    AgentBlocked,
    AgentExited,
    AgentFailed,
    AgentInterrupted,
    AgentReady,
    AgentSettled,
    AgentStalled,
    AgentUnblocked,
    AgentWorking,
    Message,
    MessageDelivered,
    Relayable,
    StatusSet,
    TurnEnded,
)
from dao_core.swarm.message_rules import SendOptions, check_message
from dao_tmux.swarm.causes import fit_for_record
from dao_tmux.swarm.instance import SwarmInstance
from dao_tmux.swarm.outposts.orders import News
from dao_tmux.swarm.sending import new_message
from dao_tmux.swarm.turns import end_turn

_OF_A_RUNNING_AGENT = (
    AgentReady,
    AgentStalled,
    AgentWorking,
    AgentBlocked,
    AgentUnblocked,
    AgentFailed,
    AgentInterrupted,
    AgentSettled,
    StatusSet,
    AgentExited,
)


def mirror(instance: SwarmInstance, swarm: Swarm, agent: AgentState, news: News) -> None:
    """Writes at most one event, which holds the cursor. The caller is inside `writing`."""
    state, told = instance.state, news.payload
    event: Relayable | None = None
    if isinstance(told, TurnEnded):
        _end_turn(instance, swarm, agent, news, told)
    elif isinstance(told, MessageDelivered):
        mail = state.messages.get(told.id)
        if mail and mail.message.to == told.to == agent.name and mail.status != "delivered":
            event = told
    elif isinstance(told, Message):
        if told.sender == agent.name != told.to and told.id not in state.messages:
            event = _sent_or_refused(instance, told)
    elif isinstance(told, _OF_A_RUNNING_AGENT) and agent.is_running and told.agent == agent.name:
        event = told.model_copy(update={"text": fit_text(instance, swarm, agent.name, told.text)})
    if event:
        instance.emit(event.model_copy(update={"relayed": news.seq}))


def fit_text(instance: SwarmInstance, swarm: Swarm, name: str, text: str) -> str:
    """An outpost does not know the keys of its home, and is not trusted to be brief."""
    agent = swarm.agents.get(name)
    return fit_for_record(instance, text, agent.env if agent else {})


def _end_turn(
    instance: SwarmInstance, swarm: Swarm, agent: AgentState, news: News, turn: TurnEnded
) -> None:
    end_turn(
        instance,
        swarm,
        agent.name,
        news.reply,
        digest(agent.name, agent.starts, turn.source)[:16],
        conversation=turn.conversation,
        echoed=news.echoed,
        relayed=news.seq,
    )


def _sent_or_refused(instance: SwarmInstance, told: Message) -> Message | None:
    message = told.model_copy(update={"via": "tool" if told.via == "tool" else "send", "hop": 0})
    try:
        options = SendOptions(message.sender, message.via, queue=True)
        check_message(instance.state, message, options, time.time())
    except UsageError as error:
        if instance.state.agents[message.sender].life == "stopped":
            return None  # A notice would wait for ever, and keep the agent's name taken.
        text = f"Your message {message.id} to {message.to} was not delivered. {error}"
        return new_message(SWARM, message.sender, "notice", text)
    return message
