"""What the lanes of one run share."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from pathlib import Path

from dao_core.lanes.events import BASE_STEP, Role, RunPaused
from dao_core.lanes.journals import LanesJournal
from dao_core.lanes.request import Target
from dao_core.lanes.runtime import Runtime
from dao_core.lanes.state import Lane, LaneTurn
from dao_core.lanes.turns import StepTurn
from dao_core.settings.schema import Config
from dao_core.turns.checks import check_launch
from dao_core.turns.host import CheckoutSpec, Outcome
from dao_core.turns.launch import Launch
from dao_core.turns.pool import Pool, Retries
from dao_core.turns.recorder import recorded_job
from dao_tmux.hosts.local import LocalHost
from dao_tmux.lanes.hosting import LaneHost
from dao_tmux.lanes.leftovers import (
    add_leftovers,
    disregard_leftovers,
    leftovers_in,
    note_leftovers,
)
from dao_tmux.lanes.pauses import Pauses
from dao_tmux.lanes.preparation import checkout_of
from dao_tmux.lanes.remote import in_own_checkout, owner_of
from dao_tmux.lanes.validation import Tree
from dao_tmux.lanes.worktrees import Worktrees
from dao_tmux.system.checkouts.prepared import Prepared

_SETUP_POLL_S = 0.02


@dataclass
class LaneContext:
    journal: LanesJournal
    config: Config
    runtime: Runtime
    host: LaneHost
    pool: Pool
    worktrees: Worktrees
    deadline: float
    """On the clock of `pauses`."""
    pauses: Pauses = field(default_factory=Pauses)
    base_locks: dict[object, asyncio.Lock] = field(
        default_factory=lambda: defaultdict(asyncio.Lock)
    )
    _trees: dict[str, Tree] = field(default_factory=dict)

    def tree_of(self, commit: str) -> Tree:
        """Lanes that start from one commit share its listing."""
        return self._trees.setdefault(commit, Tree(self.worktrees.top, commit))

    @property
    def is_remote(self) -> bool:
        return not isinstance(self.host, LocalHost)

    def seconds_left(self) -> float:
        return self.deadline - self.pauses.monotonic()

    def record_pause(self) -> None:
        if seconds := self.pauses.take_unrecorded():
            self.journal.emit(RunPaused(seconds=round(seconds, 1)))

    def environment(self, target: Target, step: str) -> dict[str, str]:
        place = {"DAO_RUN": self.journal.state.run_id, "DAO_LANE": target.id, "DAO_STEP": step}
        # Or a Python check would fail for leaving __pycache__ where git does not ignore it.
        return place | {"PYTHONDONTWRITEBYTECODE": "1"}

    async def prepare(
        self, launch: Launch, worktree: Path, commit: str, allow: Sequence[str] = ()
    ) -> Launch:
        """Gives the worktree what `workspace` says. If that fails, it raises `UsageError`."""
        host, workspace, run_id = self.host, self.journal.workspace, self.journal.state.run_id
        assert isinstance(host, LocalHost)
        wanted = replace(
            checkout_of(workspace, self.config, self.worktrees.top, commit, run_id),
            purpose="check" if launch.is_check else "worker",
            name=str(worktree),
        )
        launch, given_up = replace(launch, checkout=wanted), threading.Event()
        host.checkouts.keep_installs_in(self.worktrees.installs, wanted.owner)

        def furnish() -> Prepared:
            notes = self.worktrees.notes_of(worktree)
            checkout = host.checkouts.furnish_worktree(
                launch.spec(), worktree, notes, given_up.is_set
            )
            if not launch.is_check:
                disregard_leftovers(checkout, self._leftovers_of(commit), allow)
            return checkout

        if not wanted.setup:
            furnish()
            return launch
        with ThreadPoolExecutor(1) as thread:  # An install is slow, and the other lanes go on.
            furnishing = thread.submit(furnish)
            try:
                while not wait([furnishing], _SETUP_POLL_S).done:
                    await asyncio.sleep(0)
            finally:
                given_up.set()
        furnishing.result()
        return launch

    def checkout_elsewhere(self, lane: Lane, step: str, role: Role, commit: str) -> CheckoutSpec:
        """Asks another machine for a checkout of the commit, and for what is changed in it."""
        wanted = checkout_of(self.journal.workspace, self.config, self.worktrees.top, commit, "")
        wanted = replace(wanted, owner=owner_of(self.journal, lane, step, role))
        if role != "worker":
            return replace(wanted, sends_back="names")
        left = leftovers_in(self._leftovers_of(lane.base), lane.target.allow)
        return replace(wanted, purpose="worker", sends_back="work", disregarded=tuple(left))

    def _leftovers_of(self, commit: str) -> Path:
        return self.worktrees.folder / "notes" / f"leftovers-{commit}"

    async def turn(
        self, attempt: Callable[[], StepTurn], retries: Retries | None = None
    ) -> Outcome:
        ended: asyncio.Queue[Outcome] = asyncio.Queue()
        self.pool.submit(recorded_job(attempt, ended.put_nowait, retries))
        return await ended.get()

    async def check(
        self, lane: Lane, step: str, commit: str, role: Role = "check"
    ) -> tuple[LaneTurn, list[str]]:
        """Runs the lane's check on a clean checkout. Also returns the paths that it must not have
        changed, and did. If the checkout cannot be prepared, it raises `UsageError`."""
        check, env = lane.target.kill_check, self.environment(lane.target, step)
        assert check
        timeout_ms = round(1000 * max(0.001, min(check.timeout_seconds, self.seconds_left())))
        launch = check_launch(check.argv, timeout_ms, env, stdout_alone=not check.is_projects_own)
        run = self._check_elsewhere if self.is_remote else self._check_here
        dirtied = await run(lane, step, commit, role, launch)
        return lane.turns_of(step, role)[-1], [] if check.is_projects_own else dirtied

    async def _check_here(
        self, lane: Lane, step: str, commit: str, role: Role, launch: Launch
    ) -> list[str]:
        with self.worktrees.clean_checkout(commit) as checkout:
            launch = await self.prepare(launch, checkout, commit)
            await self.turn(lambda: StepTurn(self.journal, lane, step, role, launch, checkout))
            dirtied = self.worktrees.dirtied_paths(checkout, commit)
            if dirtied and step == BASE_STEP:
                note_leftovers(checkout, self._leftovers_of(commit))
        return dirtied

    async def _check_elsewhere(
        self, lane: Lane, step: str, commit: str, role: Role, launch: Launch
    ) -> list[str]:
        wanted = self.checkout_elsewhere(lane, step, role, commit)
        worktree = self.worktrees.of_lane(lane.target.id)

        def attempt() -> StepTurn:
            turn = StepTurn(self.journal, lane, step, role, launch, worktree)
            return in_own_checkout(turn, wanted)

        outcome = await self.turn(attempt, Retries(0))  # A machine that dies fails no check.
        self.host.remove_checkouts(wanted.owner)
        if not (changes := outcome.changes) or changes.problem:
            return [] if outcome.failure else [".git"]
        if step == BASE_STEP:
            add_leftovers(changes.new, self._leftovers_of(commit))
        return list(changes.paths)
