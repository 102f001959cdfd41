"""Says what an event of a lane run means."""

from collections.abc import Callable

from dao_core.events import Event
from dao_core.narration import Data, counted


def narrate_lanes(event: Event) -> str:
    wording = _WORDINGS.get(event.type)
    return wording(event.data | {"turn": event.turn or ""}) if wording else event.type


def _run_started(data: Data) -> str:
    lanes = counted(len(data["request"]["targets"]), "lane")
    return f"run started: {lanes} on {data['runtime']}, at most {data['cap']} at once"


def _turn(data: Data) -> str:
    lane, step, role = data["turn"].split("/")
    return f"{lane}: {step}: {role.partition('-')[0]}"


def _turn_ended(data: Data) -> str:
    if error := data["error"]:
        return f"{_turn(data)} failed ({error['kind']}): {error['message']}"
    return f"{_turn(data)} ended in {data['durationMs'] / 1000:.1f} s"


def _judged(data: Data) -> str:
    said = "passed" if data["green"] else f"did not pass: {data['reason']}"
    return f"{data['lane']}: {data['step']} {said}"


_WORDINGS: dict[str, Callable[[Data], str]] = {
    "run.started": _run_started,
    "run.resumed": lambda data: "run taken up by a new process",
    "run.stopped": lambda data: f"run stopped: {data['reason']}",
    "run.finished": lambda data: (
        "run finished" + (f": {data['integration']['reason']}" if data["integration"] else "")
    ),
    "wave.started": lambda data: f"wave of {len(data['lanes'])}: {', '.join(data['lanes'])}",
    "turn.started": lambda data: f"{_turn(data)} started",
    "turn.ended": _turn_ended,
    "lane.judged": _judged,
    "review.started": lambda data: f"{data['lane']}: under review as proposal {data['proposalId']}",
    "lane.reviewed": lambda data: f"{data['lane']}: the council's review is {data['verdict']}",
    "lane.ended": lambda data: f"{data['lane']} is {data['status']}: {data['reason']}",
}
