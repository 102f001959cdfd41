"""Turns the configuration into seats, and the rules that they deliberate under."""

from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal

from dao_core.config import WAYS_TO_RUN, AgentConfig, Config
from dao_core.errors import UsageError, suggest
from dao_core.host import Sandbox
from dao_core.model import Model, Number, as_number
from dao_core.proposal import THRESHOLDS
from dao_core.roles import DEFAULT_SEATS
from dao_core.whitelist import EVERYONE, may_write

if TYPE_CHECKING:
    from dao_core.profiles import Template

_GENERAL_ROLE = "Judge whether this is worth doing, and whether it is safe to do as written."


class Seat(Model):
    """A seat as the record holds it: all that bears on the verdict, and no command."""

    id: str
    weight: Number
    role: str = _GENERAL_ROLE
    focus: str = ""
    instruction: str = ""
    """From its template."""
    veto: bool = False
    check: bool = False
    can_talk_to: tuple[str, ...] = (EVERYONE,)
    forward_responses_to: tuple[str, ...] = (EVERYONE,)

    def may_write_to(self, peer: str) -> bool:
        return may_write(self.id, self.can_talk_to, peer)

    def forwards_to(self, peer: str) -> bool:
        return may_write(self.id, self.forward_responses_to, peer)


class Rules(Model):
    rounds: int = 2
    repairs: int = 1
    max_peers: int = 8
    anonymous: bool = False
    quorum_percent: Number = 60
    approval_threshold: Number = 55
    absent_seats: Literal["block", "ignore"] = "block"
    sandbox: Sandbox = "auto"
    budget_usd: float | None = None
    ballot_schema: dict[str, Any] | None = None


def seats_of(config: Config) -> tuple[Seat, ...]:
    return tuple(_seat(config, agent) for agent in enabled_agents(config))


def rules_of(config: Config, proposal_type: str) -> Rules:
    settings = config.deliberation
    quorum, approval = THRESHOLDS[proposal_type]
    return Rules(
        rounds=settings.rounds,
        repairs=settings.repairs,
        max_peers=settings.max_peers,
        anonymous=settings.anonymous,
        quorum_percent=_number_or(settings.quorum_percent, quorum),
        approval_threshold=_number_or(settings.approval_threshold, approval),
        absent_seats=settings.absent_seats,
        sandbox=settings.sandbox,
        budget_usd=settings.budget_usd,
        ballot_schema=config.ballot_schema,
    )


def council_problems(config: Config) -> list[str]:
    declared = _declared(config)
    ids = dict.fromkeys(agent.id for agent in declared)
    # Each seat has a folder, and some file systems ignore letter case.
    uses = Counter(agent.id.lower() for agent in declared)
    problems = [
        f'agents: duplicate id "{name}" (letter case aside). Give each seat its own id.'
        for name, count in uses.items()
        if count > 1
    ]
    problems += [
        f'agentOverrides.{name}: unknown seat "{name}". {suggest(name, ids)}'
        for name in config.agent_overrides
        if name not in ids
    ]
    sections = [(f"agents[{agent.id}]", agent) for agent in config.agents or ()]
    for where, settings in (
        *sections,
        *((f"agentOverrides.{name}", s) for name, s in config.agent_overrides.items()),
    ):
        lists = {
            "canTalkTo": settings.can_talk_to,
            "forwardResponsesTo": settings.forward_responses_to or [],
        }
        problems += [
            f'{where}.{key}: unknown seat "{peer}". {suggest(peer, ids)}'
            for key, peers in lists.items()
            for peer in peers
            if peer != EVERYONE and peer not in ids
        ]
    if not any(seat.weight for seat in seats_of(config)):
        problems.append("agents: no seat can vote. Enable a seat whose weight is above 0.")
    return problems


def _declared(config: Config) -> list[AgentConfig]:
    if config.agents is None:
        return [AgentConfig(id=name, weight=seat.weight) for name, seat in DEFAULT_SEATS.items()]
    return config.agents


def enabled_agents(config: Config) -> list[AgentConfig]:
    agents = []
    for agent in _declared(config):
        if override := config.agent_overrides.get(agent.id):
            changes = {name: getattr(override, name) for name in override.model_fields_set}
            if override.ways_to_run():  # It replaces the seat's own, model and all.
                changes = dict.fromkeys((*WAYS_TO_RUN, "model", "effort")) | changes
            agent = agent.model_copy(update=changes | {"env": agent.env | override.env})
        if agent.enabled:
            agents.append(agent)
    return agents


def template_of(config: Config, agent: AgentConfig) -> "Template | None":
    if agent.template:
        return config.catalog.template(agent.template)
    if not agent.agent:
        return None
    from dao_core.profiles import Template

    return Template(agent=agent.agent)


def _seat(config: Config, agent: AgentConfig) -> Seat:
    template = None
    with suppress(UsageError):  # `seat_problems` reports it.
        template = template_of(config, agent)
    default = DEFAULT_SEATS.get(agent.id)
    own_role = agent.system_prompt or agent.role
    forwards = agent.forward_responses_to
    # A role that the user wrote is for that seat alone: peers see only its id.
    role, focus = (default.role, default.focus) if default else (_GENERAL_ROLE, "")
    if own_role:
        role, focus = own_role, ""
    return Seat(
        id=agent.id,
        weight=_number_or(agent.weight, 1),
        role=role,
        focus=focus,
        instruction=(template.prompt if template else None) or "",
        veto=agent.veto,
        check=bool(agent.check),
        can_talk_to=tuple(agent.can_talk_to),
        forward_responses_to=tuple(agent.can_talk_to if forwards is None else forwards),
    )


def _number_or(configured: float | None, default: int) -> Number:
    return default if configured is None else as_number(configured)
