"""Lays messages out: as threads, and as a graph of who wrote to whom."""

from cmath import exp, pi
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dao_core.model import digest
from dao_core.view.blocks import Message

_RADIUS = 110
_MAX_LABELLED = 24
_MAX_EDGES = 400
_CROWD = 20


Post = list[Message]
"""What a seat wrote once. A broadcast has a message for each recipient."""


def threads(messages: Iterable[Message]) -> list[list[Post]]:
    found: list[list[Post]] = []
    thread_of: dict[str | None, list[Post]] = {}
    broadcasts: dict[object, tuple[Post, list[Post]]] = {}
    for message in messages:
        same = (message.when, message.sender, message.body) if message.broadcast else message.id
        if same not in broadcasts:
            thread = thread_of.get(message.reply_to) or []
            if not thread:
                found.append(thread)
            thread.append([])
            broadcasts[same] = thread[-1], thread
        post, thread_of[message.id] = broadcasts[same]
        post.append(message)
    return found


class Node(NamedTuple):
    seat: str
    at: complex
    label_at: complex


class Edge(NamedTuple):
    sender: str
    to: str
    messages: int
    delivered: bool
    path: str
    width: float


class Graph(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]
    labelled: bool
    left_out: int


def graph(seats: Sequence[str], messages: Iterable[Message]) -> Graph:
    """Seats on a circle around the origin. A point is a complex number."""
    step = 2 * pi / max(1, len(seats))
    at = {seat: _RADIUS * exp(1j * (n * step - pi / 2)) for n, seat in enumerate(seats)}
    pairs = Counter(
        (message.sender, message.to, message.status == "delivered")
        for message in messages
        if message.to and message.sender != message.to and {message.sender, message.to} <= at.keys()
    )
    labelled = len(seats) <= _MAX_LABELLED
    gap = 15 if labelled else 4
    # Ties go by hash, or the first few seats would seem to do all the talking.
    heaviest = sorted(pairs.items(), key=lambda item: (-item[1], digest(*item[0])))
    # By the heaviest arrow, and thinner in a crowd, or a long talk would become a blot.
    unit = min(1.2, 4 / max(pairs.values(), default=1)) * min(1, _CROWD / max(1, len(pairs)))
    edges = []
    for (sender, to, delivered), count in heaviest[:_MAX_EDGES]:
        path = _arc(at[sender], at[to], gap, delivered)
        edges.append(Edge(sender, to, count, delivered, path, width=max(0.4, count * unit)))
    nodes = [Node(seat, point, point * 1.19) for seat, point in at.items()]
    return Graph(nodes, edges, labelled, len(pairs) - len(edges))


def _arc(start: complex, end: complex, gap: int, delivered: bool) -> str:
    """Bent to one side, so that a message, its answer and one that is held up do not overlap."""
    bend = (start + end) * 0.35 + (end - start) * (0.09j if delivered else 0.28j)
    first, last = (point + gap * (bend - point) / abs(bend - point) for point in (start, end))
    return "M{} Q{} {}".format(*(f"{p.real:.1f},{p.imag:.1f}" for p in (first, bend, last)))
