"""Takes every open proposal through one shared pool of slots."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from dao_core.council.reports.listing import list_proposals
from dao_core.council.rules.judging import preload_reader
from dao_core.council.run.api import require_ready_council
from dao_core.council.run.start import deliberating, launch_problems
from dao_core.council.seating import refuse_base_review
from dao_core.council.state.journals import ProposalJournal, open_proposal
from dao_core.council.state.pushes import ReviewIndex
from dao_core.council.state.result import Result, result_of
from dao_core.council.state.run import Run
from dao_core.errors import DamagedLog, Interrupted, UsageError
from dao_core.record.events import Event
from dao_core.settings.loading import load_config
from dao_core.settings.schema import Config
from dao_core.turns.host import Host
from dao_core.turns.pool import Pool
from dao_core.workspace import StrPath, Workspace

T = TypeVar("T")

_MOST_OPEN = 128
"""Each holds a lock, and so a file descriptor."""


@dataclass(frozen=True)
class Batch:
    results: list[Result] = field(default_factory=list)
    """In the order in which they were reached."""
    skipped: list[str] = field(default_factory=list)
    """Why a proposal was left out, such as that another process is deliberating it."""


def deliberate_all(
    *,
    adapter: Host,
    work_dir: StrPath = ".",
    on_event: Callable[[int, Event], object] | None = None,
    on_result: Callable[[Result], object] | None = None,
    config: Config | None = None,
    fresh: bool = False,
    stop: threading.Event | None = None,
) -> Batch:
    """As `handle_dao_deliberate`, for every open proposal. `on_event` is told the id too."""
    workspace = Workspace.find(work_dir)
    config = config or load_config(workspace.dao_dir)
    require_ready_council(workspace, config)
    batch = Batch()
    waiting = list_proposals(
        status="open", work_dir=workspace.root, on_fault=lambda e: batch.skipped.append(str(e))
    )
    continued = ReviewIndex(workspace).done({each.name: each.status for each in waiting})
    waiting = [each for each in waiting if each.name not in continued]
    if waiting and (problems := launch_problems(workspace, config, adapter)):
        raise UsageError(*problems)

    pool, stop = Pool(adapter, config.deliberation.max_concurrent), stop or threading.Event()
    queue = deque(waiting)

    def begin(claim: ExitStack, open_runs: int) -> tuple[ProposalJournal, Run] | None:
        while queue:
            proposal = queue.popleft()
            try:
                journal = open_proposal(workspace, proposal.name)
                refuse_base_review(journal.state.proposal)
                journal.on_event = partial(on_event, proposal.id) if on_event else None
                held = deliberating(pool, journal, config, fresh=fresh, stopped=stop.is_set)
                return journal, claim.enter_context(held)
            except (UsageError, DamagedLog) as refusal:
                batch.skipped.append(f"#{proposal.ref}: {refusal}")
        return None

    def report(journal: ProposalJournal, run: Run) -> None:
        batch.results.append(result_of(journal, run))
        if on_result:
            on_result(batch.results[-1])

    room = config.deliberation.max_concurrent
    if side_by_side(pool, stop, begin, report, room=room) or queue:
        raise Interrupted(
            "Interrupted. Finished turns are kept and the others were ended. "
            "To go on, run `dao deliberate --all` with the same options (but no --fresh)."
        )
    return batch


def side_by_side(
    pool: Pool,
    stop: threading.Event,
    begin: Callable[[ExitStack, int], tuple[T, Run] | None],
    finished: Callable[[T, Run], None],
    *,
    room: int,
) -> int:
    """Keeps up to `room` runs open, and returns how many of them `stop` has cut short.

    `begin` is given a stack for what the run holds, and the number of open runs. It returns None
    if no run is to begin now.
    """
    in_progress: dict[ExitStack, tuple[T, Run]] = {}

    def report_the_finished() -> None:
        for claim, (subject, run) in list(in_progress.items()):
            if run.finished:
                del in_progress[claim]
                claim.close()
                finished(subject, run)

    with ExitStack() as claims:
        with pool:
            while not stop.is_set():
                with ExitStack() as claim:
                    has_room = len(in_progress) < min(room, _MOST_OPEN)
                    if begun := has_room and begin(claim, len(in_progress)):
                        in_progress[claims.enter_context(claim.pop_all())] = begun
                if not in_progress:
                    break
                if not begun:
                    pool.step(meanwhile=preload_reader)
                report_the_finished()
        report_the_finished()  # A last turn may have ended by itself while the others were stopped.
    return len(in_progress)
