"""Says what an event means, in one plain line."""

from collections.abc import Callable
from typing import Any

from dao_core.events import Event
from dao_core.text import plain, shorten

Data = dict[str, Any]


def narrate(event: Event) -> str:
    wording = _WORDINGS.get(event.type)
    if event.run is None and event.type.startswith(("run.", "turn.", "wave.", "lane.", "review.")):
        from dao_core.lane_narration import narrate_lanes  # A proposal's runs have a number.

        line = narrate_lanes(event)
    elif event.type.startswith(("swarm.", "agent.", "message.", "template.")):
        from dao_core.swarm_narration import narrate_swarm

        line = narrate_swarm(event)
    else:
        line = wording(event.data) if wording else event.type
    return shorten(" ".join(plain(line).split()), 600)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def how_to_resume(proposal_id: int) -> str:
    """Other rules, or --fresh, would start a new run and pay for every seat again."""
    return f"run `dao deliberate {proposal_id}` with the same options (but no --fresh)"


def _run_started(data: Data) -> str:
    terms = f"{counted(len(data['council']), 'seat')}, up to "
    terms += counted(data["rules"]["rounds"], "round")
    return f"new run, because {data['why']}: {terms}" if data["why"] else f"run started: {terms}"


def _run_resumed(data: Data) -> str:
    kept, adopted = counted(len(data["kept"]), "ballot"), counted(len(data["inFlight"]), "turn")
    return f"run resumed in round {data['round']}: {kept} kept, {adopted} adopted"


def _turn(data: Data) -> str:
    return f"round {data['round']}: {data['agentId']}"


def _turn_started(data: Data) -> str:
    again = "" if data["cause"] == "first" else f" ({data['cause']}, attempt {data['attempt']})"
    return f"{_turn(data)} started{again}"


def _turn_ended(data: Data) -> str:
    if error := data["error"]:
        return f"{_turn(data)} gave no ballot ({error['kind']}): {error['message']}"
    said = (
        f"ranked {' > '.join(data['ranking'])}" if data.get("ranking") else f"voted {data['vote']}"
    )
    return f"{_turn(data)} {said} in {data['durationMs'] / 1000:.1f} s"


def _gates_checked(data: Data) -> str:
    blocking = ", ".join(gate["id"] for gate in data["gates"] if not gate["passed"])
    return f"gates checked: blocked by {blocking}" if blocking else "gates checked: all passed"


def _round_closed(data: Data) -> str:
    weights = ", ".join(
        f"{data['tally']['weighted' + side.title()]} {side}"
        for side in ("for", "against", "abstain", "absent")
    )
    routes = ", ".join(
        f"{m['from']} -> {m['to']}" + ("" if m["status"] == "delivered" else f" ({m['status']})")
        for m in data["messages"][:50]
    )
    mail = f"; {counted(len(data['messages']), 'message')}: {routes}" if routes else ""
    return f"round {data['round']} closed, by weight: {weights}{mail}"


_WORDINGS: dict[str, Callable[[Data], str]] = {
    "proposal.created": lambda data: f"proposed: {data['title']}",
    "proposal.amended": lambda data: f"amended: {data['title']}",
    "proposal.imported": lambda data: f"imported from {data['source']} as {data['status']}",
    "proposal.shipped": lambda data: f"{'failed' if data['failed'] else 'executed'} {data['note']}",
    "vote.cast": lambda data: f"{data['by']} voted {data['position']}: {data['reasoning']}",
    "lanes.started": lambda data: f"lane run {data['runId']} started",
    "gates.checked": _gates_checked,
    "run.started": _run_started,
    "run.resumed": _run_resumed,
    "run.stopped": lambda data: f"run stopped: {data['reason']}",
    "run.finished": lambda data: (
        f"verdict: {data['verdict']} ({data['stopReason']})"
        + (", with a checklist and not a model" if data["checklist"] else "")
    ),
    "turn.started": _turn_started,
    "turn.ended": _turn_ended,
    "round.closed": _round_closed,
}
