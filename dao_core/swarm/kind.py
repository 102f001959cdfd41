"""Swarms as a kind of run."""

from contextlib import suppress

from dao_core.record.events import Event
from dao_core.record.kind import Kind, RunSummary
from dao_core.record.verify import Verification, Verifier
from dao_core.swarm.actions import with_actions
from dao_core.swarm.events import EVENTS, KIND, MessageDelivered, MessageRequeued
from dao_core.swarm.journals import SwarmJournal, slug
from dao_core.swarm.state import SwarmState
from dao_core.swarm.view import swarm_view
from dao_core.text import counted
from dao_core.view.model import View, ViewRequest
from dao_core.workspace import Workspace


class SwarmVerification(Verification):
    name: str
    turns: int
    messages: int

    def what_agrees(self) -> str:
        return f"{counted(self.turns, 'turn')} and {counted(self.messages, 'message')} intact"


class Swarms(Kind[SwarmState]):
    name, noun, json_key = KIND, "swarm", "swarms"
    events = EVENTS

    def new_state(self, name: str) -> SwarmState:
        return SwarmState()

    def view(self, journal: SwarmJournal, request: ViewRequest) -> View:
        return with_actions(swarm_view(journal, request), journal)

    def newest_first(self, workspace: Workspace) -> list[str]:
        def last_written(name: str) -> float:
            with suppress(OSError):
                return self.journal(workspace, name).log.path.stat().st_mtime
            return 0

        return sorted(self.names(workspace), key=last_written, reverse=True)

    def is_short_for(self, id: str, name: str) -> bool:
        return slug(id) == name

    def recompute(self, verifier: Verifier[SwarmState], event: Event) -> None:
        """A swarm decides nothing, but it promises to deliver each message once.

        A message whose turn was cut off is queued again, and is then owed one more delivery.
        """
        if isinstance(event.payload, MessageRequeued):
            verifier.counts[event.payload.id] = 0
        elif isinstance(delivery := event.payload, MessageDelivered):
            verifier.counts[delivery.id] += 1
            if verifier.counts[delivery.id] > 1:
                verifier.fault_in_log(f"event {event.seq} delivers {delivery.id} a second time")

    def describe(self, found: Verification, state: SwarmState) -> Verification:
        return SwarmVerification(
            **dict(found) | {"replies": len(state.sources)},
            name=found.id,
            turns=len(state.sources),
            messages=len(state.messages),
        )

    def summary(self, journal: SwarmJournal) -> RunSummary:
        state = journal.state
        running, queued = len(state.running()), sum(len(a.queue) for a in state.agents.values())
        # Only its router records that an agent has gone, and `dao swarm status` starts one.
        unattended = running and not journal.is_claimed()
        return RunSummary(
            kind=self.name,
            id=journal.name,
            title=state.settings.name,
            state="no router" if unattended else "up" if running else "down",
            detail=f"{running} of {counted(len(state.agents), 'agent')} up, {queued} queued",
            next="dao swarm status" if unattended else None,
        )


SWARMS = Swarms()
