"""The router's thread for one machine. It holds nothing that a successor needs."""

from __future__ import annotations

import threading
import time
import traceback
from typing import TYPE_CHECKING

from dao_core.errors import DaoError, HostError
from dao_core.settings.schema import ClusterConfig
from dao_core.swarm.agent_state import AgentState
from dao_core.swarm.config import Swarm
from dao_core.swarm.events import AgentAway, AgentBack, AgentExited, MessageTaken, OutpostClosed
from dao_core.swarm.status import AgentStatus, statuses
from dao_tmux.swarm.causes import fit_for_record
from dao_tmux.swarm.instance import SwarmInstance
from dao_tmux.swarm.machines import NO_HUB, cluster_for, connect
from dao_tmux.swarm.outposts.keeper import carry_out
from dao_tmux.swarm.outposts.mirror import fit_text, mirror
from dao_tmux.swarm.outposts.orders import Order, Report, provisions_for
from dao_tmux.swarm.outposts.outpost import Outpost, outpost_of
from dao_tmux.swarm.router_control import notify_router

if TYPE_CHECKING:
    from dao_tmux.hosts.cluster.connection import Connection

_SOON_S, _IDLE_S, _RETRY_S = 0.1, 0.5, 1
_LIVELY_S = 2
"""For this long after a change, more is likely to follow."""
_PATIENCE_S = 20


class Relay(threading.Thread):
    def __init__(self, instance: SwarmInstance, machine: str) -> None:
        super().__init__(daemon=True)
        self._instance, self._machine = instance, machine
        self._bell = threading.Event()
        self._seq, self._changed_at = 0, 0.0
        self._link: tuple[ClusterConfig, Connection] | None = None
        self._configured: tuple[int, Swarm] | None = None
        self._passed: dict[Outpost, int] = {}
        """Goes beyond the record's cursor by the events that its home has no use for."""
        self._unsettled: dict[Outpost, tuple[str, ...]] = {}
        self._last_fault = ""

    def prompt(self, seq: int) -> None:
        if seq != self._seq:
            self._seq, self._changed_at = seq, time.monotonic()
            self._bell.set()

    def run(self) -> None:
        while True:
            self._bell.clear()
            try:
                self._bell.wait(self._visit())
            except Exception as error:  # The machine's other agents, and later orders, need it.
                if repr(error) != self._last_fault and self._instance.run.exists():
                    self._last_fault = repr(error)
                    traceback.print_exception(error)
                time.sleep(_RETRY_S)

    def _visit(self) -> float | None:
        """Returns how long to pause."""
        if not (orders := self._orders()):
            self._hang_up()
            return None
        try:
            reports = self._send(orders)
        except DaoError as error:
            reports = [Report(problem=str(error))] * len(orders)
        for order, report in zip(orders, reports, strict=True):
            self._record(order.outpost, report)
        if self._instance.state.seq != self._seq:
            notify_router(self._instance)
        if any(report.news for report in reports):
            return 0
        if all(report.problem for report in reports):
            return _RETRY_S
        return _SOON_S if time.monotonic() - self._changed_at < _LIVELY_S else _IDLE_S

    def _orders(self) -> list[Order]:
        with self._instance.writing() as state:
            agents = [agent for agent in state.afar() if agent.machine == self._machine]
            places = ((agent, outpost_of(self._instance, agent.name)) for agent in agents)
            roster = statuses(state, time.time()) if agents else []
            return [self._order(agent, outpost, roster) for agent, outpost in places if outpost]

    def _order(self, agent: AgentState, outpost: Outpost, roster: list[AgentStatus]) -> Order:
        state, cursor = self._instance.state, max(agent.relayed, self._passed.get(outpost, 0))
        if not agent.is_running:
            return Order(outpost, cursor, None)
        if agent.life == "ready" and not agent.taken and (m := state.next_for(agent, time.time())):
            self._instance.emit(MessageTaken(id=m.id, to=m.to))
        unsettled = self._unsettled.get(outpost, ())
        return Order(
            outpost, cursor, provisions_for(state, self._swarm(), agent, roster, unsettled)
        )

    def _swarm(self) -> Swarm:
        if not self._configured or self._configured[0] != self._instance.state.starts:
            self._configured = self._instance.state.starts, self._instance.swarm()
        return self._configured[1]

    def _send(self, orders: list[Order]) -> list[Report]:
        """A hub that was started again may have another address."""
        cluster = cluster_for(self._instance)
        if self._link and (self._link[0] != cluster or self._link[1].is_lost):
            self._hang_up()
        if not cluster:
            raise HostError(f"{NO_HUB}. Start `dao view --control`")
        self._link = self._link or (cluster, connect(self._instance, cluster))
        connection = self._link[1]
        try:
            connection.machines()
        except HostError:
            self._hang_up()
            raise HostError(f"the hub at {cluster.address} does not answer") from None
        return list(connection.on_machine(self._machine, carry_out, orders, patience_s=_PATIENCE_S))

    def _hang_up(self) -> None:
        if self._link:
            self._link[1].close()
        self._link = None

    def _record(self, outpost: Outpost, report: Report) -> None:
        instance, name = self._instance, outpost.agent
        with instance.writing() as state:
            if outpost_of(instance, name) != outpost:
                return  # It was given up meanwhile.
            agent = state.agents[name]
            if report.problem:
                cause = fit_for_record(instance, report.problem, {}).rstrip(".")
                if cause != agent.away:
                    instance.emit(AgentAway(agent=name, text=cause))
                return
            for news in (news for news in report.news if news.seq > agent.relayed):
                mirror(instance, self._swarm(), agent, news)
                self._passed[outpost] = news.seq
            self._unsettled[outpost] = report.unsettled
            if report.ended and agent.is_running:
                cause = fit_text(instance, self._swarm(), name, report.ended)
                instance.emit(AgentExited(agent=name, text=cause, is_crash=True))
            if report.is_closed:
                instance.journal.emit_sealed(OutpostClosed(agent=name, text=self._machine))
            elif agent.away and not (agent.is_running and report.news):  # It has caught up.
                instance.emit(AgentBack(agent=name))
