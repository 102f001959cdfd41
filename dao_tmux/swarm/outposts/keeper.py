"""The machine's side: it makes each outpost stand as ordered, and reports what happened there."""

import os
import time
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from posixpath import dirname

from pydantic import TypeAdapter

from dao_core.errors import DaoError, HostError, file_errors_as
from dao_core.record.events import Event
from dao_core.record.journal import REPLY
from dao_core.record.locks import locked
from dao_core.swarm.config import Swarm, first_prompt, resume_command
from dao_core.swarm.events import (
    AgentIdle,
    Member,
    MessageDelivered,
    MessageDropped,
    MessageRequeued,
    Relayable,
    TurnEnded,
)
from dao_core.swarm.status import AgentStatus
from dao_core.workspace import write_whole
from dao_tmux.swarm.causes import fit_for_record
from dao_tmux.swarm.instance import SwarmInstance
from dao_tmux.swarm.lifecycle import down, register, require_tmux
from dao_tmux.swarm.outposts.orders import News, Order, Provisions, Report
from dao_tmux.swarm.outposts.outpost import Outpost
from dao_tmux.swarm.router_control import wake
from dao_tmux.swarm.sessions import AgentLaunch, end_agents, start_agents
from dao_tmux.swarm.turns import ECHOED
from dao_tmux.system.checkouts.locations import remove_tree
from dao_tmux.system.programs import inherited_environment

_NEWS_AT_ONCE = 100
_PATIENCE_S = 120
_MARK_KEPT_S = 7 * 86_400
"""No order is held up on the way for as long as this."""
_GONE = "its outpost on that machine is gone"
_keepers: dict[Outpost, "_Keeper"] = {}
"""They only save reading each log from its start."""


async def carry_out(orders: list[Order]) -> list[Report]:
    import asyncio  # A worker has it loaded, and a router with no outposts never needs it.

    return await asyncio.gather(*(asyncio.to_thread(_carry_out, order) for order in orders))


def _carry_out(order: Order) -> Report:
    outpost = order.outpost
    # It outlasts the folder, so that a late order cannot start an agent that has ended.
    mark = outpost.folder.with_suffix(".closed")
    try:
        with file_errors_as(HostError, "keep the agent's files"), _lock(outpost):
            if not mark.exists():
                keeper = _keepers.get(outpost)
                if not (keeper and outpost.folder.exists()):
                    keeper = _keepers[outpost] = _Keeper(outpost)
                if not (report := keeper.follow(order)).is_closed:
                    return report
                mark.touch()
                _remove_old_marks(mark.parent)
            _keepers.pop(outpost, None)
            remove_tree(outpost.folder)
            outpost.folder.with_suffix(".lock").unlink(missing_ok=True)
            return Report(ended=_GONE, is_closed=True)
    except DaoError as error:
        _keepers.pop(outpost, None)
        return Report(problem=str(error))


def _remove_old_marks(outposts: Path) -> None:
    for mark in outposts.glob("*.closed"):
        with suppress(OSError):  # Another outpost may be closing too.
            if time.time() - mark.stat().st_mtime > _MARK_KEPT_S:
                mark.unlink()


def _lock(outpost: Outpost) -> AbstractContextManager[None]:
    return locked(outpost.folder.with_suffix(".lock"), _PATIENCE_S)


class _Keeper:
    def __init__(self, outpost: Outpost) -> None:
        outpost.folder.mkdir(mode=0o700, exist_ok=True)
        (outpost.folder / ".dao").mkdir(exist_ok=True)
        self._outpost, self._name = outpost, outpost.agent
        self._instance = SwarmInstance(outpost.config, outpost.swarm, outpost.folder)
        self._events: list[Event] = []
        self._instance.journal.on_event = self._events.append
        self._roster: list[AgentStatus] | None = None

    def follow(self, order: Order) -> Report:
        instance, given = self._instance, order.provisions
        with instance.reading() as state:
            has_started, seq = bool(state.started and state.agents[self._name].starts), state.seq
        if not given:
            down(instance)
            news = self._news(order.cursor)
            return Report(news, is_closed=not news)
        if not has_started:
            if order.cursor or not given.swarm:
                return Report(ended=_GONE)
            try:
                self._start(given.swarm, given)
            except DaoError as error:
                return Report(ended=fit_for_record(instance, str(error), {}))
        self._take_in(given)
        if state.seq != seq or not instance.journal.is_claimed():
            wake(instance)
        if news := self._news(order.cursor):
            return Report(news)
        agent = state.agents[self._name]
        sent = (m.id for peer in state.agents.values() if peer is not agent for m in peer.queue)
        ended = "" if agent.is_running else agent.condition.cause or "it was ended on its machine"
        return Report(unsettled=tuple(sent), ended=ended)

    def _start(self, part: Swarm, given: Provisions) -> None:
        instance, outpost, agent = self._instance, self._outpost, part.agents[self._name]
        require_tmux()
        workdir = Path(os.path.expanduser(agent.workdir))
        agent = replace(
            agent,
            host=None,
            workdir=(outpost.swarm_folder / workdir).resolve(),
            create_workdir=agent.create_workdir or not workdir.is_absolute(),
        )
        swarm = part.overridden(
            path=outpost.config, root=outpost.folder, agents={agent.name: agent}
        )
        register(instance, swarm)
        end_agents(instance, [agent.name])  # A start may have been cut off before its event.
        self._take_in(replace(given, mail=None))  # The agent may send as soon as it runs.
        command = resume_command(agent, given.conversation or "") if given.resumed else None
        launch = AgentLaunch(agent, command or agent.command, "", given.resumed, given.conversation)
        start_agents(instance, swarm, [launch], inherited_environment())
        instance.save_snapshot(swarm, instance.server_socket())

    def _take_in(self, given: Provisions) -> None:
        instance, name = self._instance, self._name
        if given.roster != self._roster:
            write_whole(instance.roster, TypeAdapter(list[AgentStatus]).dump_json(given.roster))
            self._roster = given.roster
        with instance.writing() as state:
            if (members := self._members(given)) != state.settings.members:
                instance.emit(state.settings.model_copy(update={"members": members}))
            if given.idled > state.agents[name].relayed:
                instance.emit(AgentIdle(agent=name, relayed=given.idled))
            for id, fate in given.fates.items():
                if fate != "queued" and (sent := state.messages[id]).status == "queued":
                    step = MessageDelivered if fate == "delivered" else MessageDropped
                    instance.emit(step(id=id, to=sent.message.to), sync=False)
            if (mail := given.mail) and mail.id not in state.messages:
                if mail.via == "brief":  # It names this machine's paths, so it is worded here.
                    swarm = instance.configured()
                    text = first_prompt(swarm, swarm.agents[name])
                    write_whole(instance.live / name / "brief.md", text.encode())
                instance.emit(mail)
                if given.is_repeat:
                    instance.emit(MessageRequeued(id=mail.id, to=name))

    def _members(self, given: Provisions) -> tuple[Member, ...]:
        """The other agents are only addresses. None is dropped, since old mail names them."""
        agents = self._instance.state.agents
        own = agents[self._name].member.model_copy(
            update={"can_talk_to": given.peers, "reply_reminder": False}
        )
        names = {*agents, *(status.name for status in given.roster), *given.peers}
        if given.mail and given.mail.is_from_agent:
            names.add(given.mail.sender)
        address = own.model_copy(update={"can_talk_to": (), "capture": "none"})
        return own, *(address.model_copy(update={"name": n}) for n in sorted(names - {own.name}))

    def _news(self, cursor: int) -> list[News]:
        with self._instance.reading():
            fresh = self._events[cursor:]
        told = (self._told(e, e.payload) for e in fresh if isinstance(e.payload, Relayable))
        news = list(islice(told, _NEWS_AT_ONCE))
        if news:
            # A number that the home record holds must not be given out again after a power cut.
            with self._instance.journal.log.path.open("rb") as log:
                os.fsync(log.fileno())
        return news

    def _told(self, event: Event, payload: Relayable) -> News:
        if not isinstance(payload, TurnEnded):
            return News(event.seq, payload)
        folder, load = dirname(next(iter(payload.files))), self._instance.journal.load
        reply, echoed = (load(f"{folder}/{n}").decode(errors="ignore") for n in (REPLY, ECHOED))
        return News(event.seq, payload, reply, echoed)
