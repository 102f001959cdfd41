"""What becomes of an agent's conversation, and of a turn that was cut off, at its next start."""

from collections.abc import Iterator

from dao_core.swarm.agent_state import AgentState
from dao_core.swarm.events import SWARM, MessageRequeued
from dao_core.text import plain, shorten
from dao_tmux.swarm.delivery import last_submitted_file
from dao_tmux.swarm.instance import SwarmInstance
from dao_tmux.swarm.sending import new_message

_GO_ON = "Your last turn was cut off. Check what is done already, and go on from there."


def continue_cut_off_turn(
    instance: SwarmInstance, agent: AgentState, *, keeps_conversation: bool
) -> None:
    """Queues the turn's mail again, since a CLI that is ended may not have saved it."""
    with instance.writing():
        if not agent.has_unfinished_turn:
            return
        # The receipt would prove at once that the last message has been delivered.
        last_submitted_file(instance, agent.name).unlink(missing_ok=True)
        mail = [message for message in agent.unanswered if not message.is_instruction]
        for message in reversed(mail):
            instance.emit(MessageRequeued(id=message.id, to=agent.name))
        if keeps_conversation and not mail:
            instance.emit(new_message(SWARM, agent.name, "reminder", _GO_ON))


def losses_of_fresh_start(agent: AgentState, resume_line: str | None) -> Iterator[str]:
    if resume_line:
        yield plain(
            f"warning: {agent.name} starts afresh and leaves its conversation "
            f"{agent.conversation}, which --resume would have kept. "
            "`dao swarm sessions` shows how to open it."
        )
    if ids := [message.id for message in agent.unanswered if not message.is_instruction]:
        yield (
            f"warning: {agent.name} did not finish its turn on {shorten(', '.join(ids), 200)}, "
            "and is not given that again without --resume. Its inbox has a copy."
        )
