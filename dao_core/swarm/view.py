"""A swarm, as the views draw it."""

import shlex
import time
from bisect import bisect_left
from collections import Counter
from datetime import datetime
from itertools import islice

from dao_core.swarm.agent_state import AgentState
from dao_core.swarm.events import USER
from dao_core.swarm.events import Message as SwarmMessage
from dao_core.swarm.journals import SwarmJournal
from dao_core.swarm.state import MessageState, Reply
from dao_core.swarm.status import AgentStatus, statuses
from dao_core.text import counted, shorten
from dao_core.turns.redaction import hide_keys
from dao_core.view.blocks import (
    Answer,
    Card,
    Cards,
    Column,
    Message,
    Messages,
    Table,
    Turns,
    TurnView,
)
from dao_core.view.model import OUTPUT, Seat, Section, View, ViewRequest
from dao_core.view.text import Mark, Span, Text, Tone, code

_TONES: dict[str, Tone] = {
    "starting": "waiting",
    "idle": "good",
    "busy": "running",
    "waiting": "person",
    "stalled": "warning",
    "away": "warning",
    "failed": "bad",
    "exited": "bad",
}
_REASONS = {"queued": "it has yet to be typed in", "dropped": "it was taken out of the queue"}
_QUEUED_SHOWN = 5
_COLUMNS = (
    *(Column("Agent"), Column("State"), Column("Queued", numeric=True)),
    *(Column("Talks to", minor=True), Column("Note")),
)


def swarm_view(journal: SwarmJournal, request: ViewRequest) -> View:
    swarm, settings = journal.state, journal.state.settings
    config = journal.workspace.root / settings.config
    # With no router, nothing records that an agent has gone.
    running = {agent.name for agent in swarm.running_here()}
    alive = running.intersection(request.live_panes(config, journal.folder) if running else ())
    alive |= {agent.name for agent in swarm.afar()}
    agents = [a.as_gone() if a.name in running - alive else a for a in statuses(swarm, time.time())]
    needs: list[Text] = [
        [Span("strong", f"{a.name} needs you"), hide_keys(f" ({a.state}): {a.cause}")]
        for a in agents
        if a.needs_you
    ]
    # A brief is no message: its text is not in the record.
    letters = [mail for mail in swarm.messages.values() if mail.message.via != "brief"]
    turns = [_turn(reply) for reply in swarm.replies]
    answers = _answers(letters, swarm.replies, turns)
    latest = {turn.seat: [turn] for turn in turns}
    seats = [_seat(agent, latest.get(agent.name, [])) for agent in agents]
    queues = [_queue(agent) for agent in swarm.agents.values() if agent.queue]
    counts = [_counts(agents), counted(len(letters), "message")]
    option = "" if settings.config == "agents.yaml" else f" -c {shlex.quote(settings.config)}"
    resume: Text = [code(f"dao swarm up --resume{option}"), " brings it back."]
    start_router = code(f"dao swarm status{option}")
    unrouted: Text = ["No router is running, so no mail moves. ", start_router, " starts one."]
    return View(
        name=f"Swarm {settings.name}",
        title=settings.name,
        state=Mark("running", "running") if alive else Mark("absent", "down"),
        finished=not alive,
        summary=[f"{counts[0]}. ", "" if alive else resume],
        about=["Swarm", settings.config],
        notices=[*needs, unrouted] if alive and not request.claimed else needs,
        progress=counts,
        member="agent",
        seats=seats,
        turns=turns,
        sections=[
            *(Section("agents", "Agents", [Table(_COLUMNS, list(map(_row, agents)))]), OUTPUT),
            Section("queues", "Queues", [Cards(queues)] if queues else []),
            Section(
                "messages", "Messages", [_messages(letters, answers, seats)] if letters else []
            ),
            Section("replies", "Replies", [Turns(turns)] if turns else []),
        ],
        panes_of=config,
        row_notes=counts,
        search_texts=[*swarm.agents, *(hide_keys(mail.message.body) for mail in letters)],
    )


def _counts(agents: list[AgentStatus]) -> str:
    states = ", ".join(f"{n} {state}" for state, n in Counter(a.state for a in agents).items())
    queued = sum(agent.queued for agent in agents)
    return f"{states}; {counted(queued, 'message')} queued" if queued else states


def _mark(agent: AgentStatus) -> Mark:
    return Mark(_TONES.get(agent.state, "absent"), agent.state)


def _remark(agent: AgentStatus) -> str:
    said = agent.cause or agent.status or ("owes a reply" if agent.owes else agent.remark)
    return hide_keys(said)


def _seat(agent: AgentStatus, turns: list[TurnView]) -> Seat:
    queued = f"{agent.queued} queued" if agent.queued else ""
    note = " · ".join(filter(None, (agent.type, agent.host and f"on {agent.host}", queued)))
    status = ", ".join(filter(None, (agent.state, queued, _remark(agent))))
    seat = Seat(agent.name, _mark(agent), turns, note, status)
    cause = hide_keys(agent.cause or "")
    return seat._replace(
        since=agent.since, cause=cause, needs_you=agent.needs_you, machine=agent.host or ""
    )


def _row(agent: AgentStatus) -> list[Text]:
    peers = shorten(", ".join(agent.can_talk_to), 120) or "nobody"
    parent = Span("aside", f" spawned by {agent.parent}") if agent.parent else ""
    since = Span("aside", f" since {_clock(agent.since)}") if agent.since else ""
    return [agent.name, [_mark(agent), since], str(agent.queued), peers, [_remark(agent), parent]]


def _queue(agent: AgentState) -> Card:
    items: list[Text] = [
        [Span("aside", f"{m.sender}: "), shorten(hide_keys(m.body), 160) or "its first prompt"]
        for m in islice(agent.queue, _QUEUED_SHOWN)
    ]
    rest: Text = [code(f"dao swarm queue {agent.name}"), " has them all."]
    note = f"{counted(len(agent.queue), 'message')} waiting"
    return Card(agent.name, note, items, rest if len(agent.queue) > len(items) else "")


def _answers(
    letters: list[MessageState], replies: list[Reply], turns: list[TurnView]
) -> list[Answer]:
    """An agent answers the person at once, or later with a reply that passes nothing on."""
    times = [mail.accepted_at for mail in letters]
    passed_on = {(mail.message.sender, mail.accepted_at) for mail in letters}
    answers, asked = [], set[str]()
    for reply, turn in zip(replies, turns, strict=True):
        if is_direct := any(m.sender == USER and not m.is_instruction for m in reply.given):
            asked.add(reply.agent)
        if is_direct or (reply.agent in asked and (reply.agent, reply.time) not in passed_on):
            # Times are rounded, and an answer never stands above what it answers.
            given = {message.id for message in reply.given}
            after = bisect_left(times, reply.time)
            while after < len(letters) and letters[after].message.id in given:
                after += 1
            answers.append(Answer(after, USER, _clock(reply.time), turn, bool(reply.refused)))
    return answers


def _messages(letters: list[MessageState], answers: list[Answer], seats: list[Seat]) -> Messages:
    messages, tones = [], dict[str, Tone]()
    if any(mail.message.sender == USER for mail in letters):
        tones[USER] = "person"
    tones |= {seat.name: seat.mark.tone for seat in seats}
    for mail in letters:
        m, fate = mail.message, (mail.status, _REASONS.get(mail.status, ""))
        when = _clock(mail.accepted_at)
        sent = Message(m.id, m.sender, m.to, hide_keys(m.body), when, m.reply_to, *fate)
        messages.append(sent._replace(time=mail.accepted_at))
        for name in (m.to, m.sender) if m.is_from_agent else (m.to,):
            tones.setdefault(name, "absent")  # An agent that has left stays in the graph.
    return Messages(messages, tones, open_ended=True, answers=answers)


def _turn(reply: Reply) -> TurnView:
    refused = [f"Refused, to {shorten(r.to or 'nobody', 64)}: {r.reason}" for r in reply.refused]
    return TurnView(
        seat=reply.agent,
        folder=reply.folder,
        heading=f"turn {reply.number}",
        mark=Mark("warning", f"{len(refused)} refused") if refused else Mark("good", "replied"),
        ending="replied",
        round=reply.number,
        note=f"turn {reply.number} · {_clock(reply.time)}",
        asked="\n".join(map(_as_given, reply.given)),
        remarks=refused,
    )


def _as_given(message: SwarmMessage) -> str:
    brief = message.via == "brief"
    return "[its first prompt]" if brief else f"[from {message.sender}]\n{hide_keys(message.body)}"


def _clock(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).strftime("%d %b, %H:%M:%S")
