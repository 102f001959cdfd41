"""Records a resident agent's finished turn, with what it sends, forwards and is reminded of."""

import os
import time
from collections.abc import Iterable

from dao_core.limits import MAX_OUTPUT_BYTES
from dao_core.reply.reader import read_messages, without_messages
from dao_core.reply.reading import Outgoing
from dao_core.swarm.agent_state import AgentState
from dao_core.swarm.config import Agent, Swarm, reply_reminder, send_failed
from dao_core.swarm.events import SWARM, Message, Refusal, TurnEnded
from dao_core.swarm.message_rules import rate_refusal, whitelist_refusal
from dao_core.swarm.state import SwarmState
from dao_core.text import plain, shorten
from dao_core.turns.host import Outcome
from dao_core.turns.recorder import store_outcome
from dao_core.workspace import write_whole
from dao_tmux.swarm.instance import SwarmInstance
from dao_tmux.swarm.sending import new_message

ECHOED = "echoed.md"


def end_turn(
    instance: SwarmInstance,
    swarm: Swarm,
    name: str,
    text: str,
    source: str,
    *,
    conversation: str | None = None,
    echoed: str = "",
    relayed: int = 0,
) -> None:
    """Does nothing for a `source` seen before. Blocks that `echoed` holds are not its own.

    An outpost only keeps the turn. What it sends is worked out at home, where it is `relayed`.
    An agent that has left the swarm meanwhile sends nothing.
    """
    output = text.encode(errors="replace")[:MAX_OUTPUT_BYTES]
    text = output.decode(errors="ignore")
    agent = None if instance.is_outpost else swarm.agents.get(name)
    letters = read_messages(text, echoed) if agent and agent.parse_outbound_tags else ()
    with instance.writing() as state:
        if source in state.sources:
            return
        resident = state.agents[name]
        outbox = agent and _Outbox(state, swarm, agent, resident)
        folder = f"{name}/turn-{resident.turns + 1}"
        if instance.is_outpost:
            instance.journal.save(f"{folder}/{ECHOED}", echoed.encode(), sync=True)
        if outbox:
            outbox.fill(letters, text)
        _, files = store_outcome(instance.journal, folder, Outcome(source, output), str)
        live = instance.live / name
        (live / "done").unlink(missing_ok=True)
        write_whole(live / "output.md", output)
        write_whole(live / "done", b"0\n")
        turn = TurnEnded(
            agent=name,
            source=source,
            conversation=conversation and shorten(plain(conversation), 256),
            messages=tuple(outbox.messages if outbox else ()),
            refused=tuple(outbox.refused if outbox else ()),
            files={f"{folder}/{file}": digest for file, digest in files.items()},
            relayed=relayed,
        )
        instance.emit(turn)


class _Outbox:
    def __init__(self, state: SwarmState, swarm: Swarm, agent: Agent, resident: AgentState) -> None:
        self._state, self._swarm, self._agent, self._resident = state, swarm, agent, resident
        self.messages: list[Message] = []
        self.refused: list[Refusal] = []

    def fill(self, letters: Iterable[Outgoing], text: str) -> None:
        for letter in letters:
            self.send(letter)
        faults = list(self.refused)
        self.forward(text)
        if text.strip() or self._agent.capture == "hook":  # A blank pane may still be thinking.
            self.remind(faults)

    def send(self, letter: Outgoing) -> None:
        targets = self._state.peers(self._resident) if letter.broadcast else [letter.to or ""]
        fault = letter.fault or (None if targets else "there is nobody to broadcast to")
        if len(letter.body.encode()) > self._swarm.max_message_bytes:
            fault = f"its body is over {self._swarm.max_message_bytes} bytes"
        if fault:
            self.refused.append(Refusal(to=letter.to, reason=fault))
            return
        for to in targets:
            self._post(
                new_message(self._agent.name, to, "tag", letter.body, reply_to=letter.reply_to)
            )

    def forward(self, text: str) -> None:
        agent, swarm = self._agent, self._swarm
        if not agent.forward_responses_to:
            return
        body = (without_messages(text) if agent.parse_outbound_tags else text).strip()
        if len(body.encode()) > swarm.max_message_bytes:
            body = body.encode()[: swarm.max_message_bytes].decode(errors="ignore")
            body += "\n[cut short at max_message_bytes]"
        hop = self._resident.hop + 1
        for to in agent.forward_responses_to if body else ():
            if hop > swarm.max_forward_hops:
                reason = f"forwarding stops at max_forward_hops ({swarm.max_forward_hops})"
                self.refused.append(Refusal(to=to, reason=reason))
            else:
                self._post(new_message(agent.name, to, "forward", body, hop=hop))

    def _post(self, message: Message) -> None:
        state, sender = self._state, self._resident
        reason = whitelist_refusal(state, sender, message.to) or rate_refusal(
            state, sender, time.time(), len(self.messages)
        )
        if reason:
            self.refused.append(Refusal(to=message.to, reason=reason))
        else:
            self.messages.append(message)

    def remind(self, faults: list[Refusal]) -> None:
        agent, swarm, owed = self._agent, self._swarm, self._resident.owes
        if not agent.reply_reminder or self._resident.reminders >= swarm.max_reply_reminders:
            return
        if faults:
            problems = [f"To {f.to}: {f.reason}" if f.to else f.reason for f in faults]
            text = send_failed(swarm, agent, problems)
        elif owed and not self.messages:
            text = reply_reminder(swarm, agent, owed.sender, owed.id)
        else:
            return
        # A template may name folders, and no absolute path goes into the record.
        here = swarm.root if agent.host else agent.workdir
        for folder in (here, swarm.root):
            text = text.replace(str(folder), os.path.relpath(folder, here))
        if text:
            self.messages.append(new_message(SWARM, agent.name, "reminder", text))
