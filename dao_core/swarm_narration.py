"""Words the events of a swarm."""

from collections.abc import Callable

from dao_core.events import Event
from dao_core.narration import Data, counted


def narrate_swarm(event: Event) -> str:
    wording = _WORDINGS.get(event.type)
    return wording(event.data) if wording else event.type


def _replied(data: Data) -> str:
    sent = [
        f"{'reminded' if m['via'] == 'reminder' else 'to ' + m['to']} ({m['id']})"
        for m in data["messages"]
    ]
    refused = [f"not sent to {r['to'] or 'anyone'}: {r['reason']}" for r in data["refused"]]
    return "; ".join([f"{data['agent']} ended a turn", *sent, *refused])


_WORDINGS: dict[str, Callable[[Data], str]] = {
    "swarm.started": lambda d: f"swarm {d['name']} is up: {counted(len(d['members']), 'agent')}",
    "agent.spawned": lambda d: f"{d['parent']} spawned {d['member']['name']} ({d['kind']})",
    "agent.started": lambda d: f"{d['agent']} {'resumed' if d['resumed'] else 'started'}",
    "agent.ready": lambda d: f"{d['agent']} is ready",
    "agent.stalled": lambda d: f"{d['agent']} is stalled: {d['text']}",
    "agent.idle": lambda d: f"{d['agent']} was marked idle",
    "agent.held": lambda d: f"{d['agent']} was marked idle, and its queue held",
    "agent.status": lambda d: f"{d['agent']} says: {d['text']}",
    "agent.replied": _replied,
    "agent.exited": lambda d: f"{d['agent']} exited",
    "agent.down": lambda d: f"{d['agent']} was taken down",
    "agent.stopped": lambda d: f"{d['agent']} was stopped",
    "message.accepted": lambda d: f"{d['from']} -> {d['to']} ({d['id']}): {d['body'][:600]}",
    "message.taken": lambda d: f"typing {d['id']} into {d['to']}",
    "message.delivered": lambda d: f"delivered {d['id']} to {d['to']}",
    "message.dropped": lambda d: f"dropped {d['id']} from the queue of {d['to']}",
    "template.proposed": lambda d: f"{d['by']} proposed the template {d['name']}",
    "template.decided": lambda d: (
        f"the template {d['name']} was {'accepted' if d['accepted'] else 'declined'}"
    ),
}
