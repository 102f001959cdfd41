"""A lane's workers and checks, as recorded turns."""

import os
import re
from dataclasses import replace
from pathlib import Path

from dao_core.lanes.acceptance import check_faults
from dao_core.lanes.events import Judgement, Role, TurnStarted
from dao_core.lanes.excerpts import excerpt
from dao_core.lanes.journals import LanesJournal
from dao_core.lanes.runtime import Runtime
from dao_core.lanes.state import Lane, LaneTurn
from dao_core.record.events import Payload
from dao_core.text import decode, plain
from dao_core.turns.checks import check_launch
from dao_core.turns.host import Host, Outcome, turn_key
from dao_core.turns.launch import Launch
from dao_core.turns.outcome import Ending, TurnError
from dao_core.turns.recorder import RecordedTurn, end_in_flight


def key_of(run_id: str, turn: LaneTurn) -> str:
    return turn_key(run_id, turn.name, turn.start.files["prompt.md"])


def label_of(run_id: str, lane: str) -> str:
    return f"lane-{run_id.rpartition('-')[2]}-{lane}"


def live_folder(journal: LanesJournal, lane: str) -> Path:
    return journal.workspace.turns_dir / f"lanes-{journal.state.run_id}" / lane


class StepTurn(RecordedTurn):
    """The worker or check of a step that is in flight, or else its next one.

    `worktree` is where it runs: `lanes/<id>` or `benches/<n>` in the run's folder of worktrees.
    """

    def __init__(
        self,
        journal: LanesJournal,
        lane: Lane,
        step: str,
        role: Role,
        launch: Launch,
        worktree: Path,
        prompt: str = "",
    ) -> None:
        run_id, lane_id = journal.state.run_id, lane.target.id
        self._target, self._step = lane.target, step
        self._role, self._worktree = role, worktree
        earlier = lane.turns_of(step, self._role)
        start = earlier[-1].start if earlier and not earlier[-1].end else None
        super().__init__(
            journal=journal,
            name=f"{lane_id}/{step}/{self._role}-{len(earlier) + (not start)}",
            seed=run_id,
            launch=replace(launch, timeout_ms=start.timeout_ms) if start else launch,
            label=label_of(run_id, lane_id),
            live_folder=live_folder(journal, lane_id),
            prompt_hash=start.files["prompt.md"] if start else None,
            prompt=prompt,
            cwd="." if launch.proof else str(worktree),
        )

    def start_event(self, files: dict[str, str]) -> TurnStarted:
        return TurnStarted(
            lane=self._target.id,
            step=self._step,
            role=self._role,
            format=self.launch.transcript_format,
            timeout_ms=self.launch.timeout_ms,
            files=files,
        )

    def end_event(self, outcome: Outcome, ending: Ending, files: dict[str, str]) -> Payload:
        """A check's output is shown once, in its own lines, so its error does not quote it."""
        if self._role != "worker" and ending.error and ending.error.kind == "exit":
            error = TurnError(kind="exit", message=f"exited with status {outcome.exit_status}")
            ending = replace(ending, error=error)
        return super().end_event(outcome, ending, files)

    def redact(self, text: str) -> str:
        """Hides keys and the worktrees' place, but never the line by which a check is judged."""
        hide_keys = super().redact
        worktree = re.escape(str(self._worktree.parents[1])) + r"/(?:benches|lanes)/[\w-]+"
        if checkout := self.launch.checkout:  # It may have been mounted at the user's own path.
            top = os.path.normpath(self.journal.workspace.root / checkout.repository)
            worktree += rf"|{re.escape(top)}(?![\w.-])"
        check = self._target.kill_check
        expected = re.escape(check.expected_output) if check and check.expected_output else "(?!)"
        parts = re.split(rf"^({expected}\r?)$", text, flags=re.MULTILINE)
        parts[::2] = [hide_keys(re.sub(worktree, ".", part)) for part in parts[::2]]
        return "".join(parts)


def output_of(journal: LanesJournal, turn: str) -> bytes:
    path = journal.path(f"{turn}/output.md")
    return path.read_bytes() if path.is_file() else b""


def failed_output(journal: LanesJournal, judged: Judgement) -> str:
    """The errors and the end of each stream that the last check of a red commit wrote."""
    run = journal.state
    turn = run.turns.get((judged.turns or [""])[-1])
    return _output_if_failed(journal, turn) if turn and not judged.green else ""


def failed_check_output(journal: LanesJournal, step: str) -> str:
    """The same, for the first check that failed in a step that lanes take together."""
    turns = (turn for turn in journal.state.turns.values() if turn.start.step == step)
    return next(filter(None, (_output_if_failed(journal, turn) for turn in turns)), "")


def has_failed(journal: LanesJournal, turn: LaneTurn) -> bool:
    """Whether a check has ended, and not as it must."""
    if not turn.end:
        return False
    check = journal.state.lanes[turn.start.lane].target.kill_check
    is_unmet = check and check_faults(check, turn.end, output_of(journal, turn.name))
    return bool(turn.end.error or is_unmet)


def _output_if_failed(journal: LanesJournal, turn: LaneTurn) -> str:
    if not has_failed(journal, turn):
        return ""
    paths = (journal.path(f"{turn.name}/{name}") for name in ("output.md", "stderr.log"))
    streams = (plain(decode(path.read_bytes())) for path in paths if path.is_file())
    return "\n".join(map(excerpt, streams)).strip("\n")


def end_turns(
    journal: LanesJournal, host: Host, worktrees: Path, runtime: Runtime, *, workers: bool
) -> None:
    """Ends the turns that a killed coordinator left, and keeps what they had written.

    The keys among the variables of `runtime` are hidden there.
    """
    turns = []
    for turn in journal.state.turns.values():
        if not turn.end and ((start := turn.start).role != "worker" or workers):
            env = runtime.of_lane(start.lane).env
            launch = Launch(timeout_ms=start.timeout_ms, format=start.format, env=env)
            if start.role != "worker":
                launch = check_launch((), start.timeout_ms, {}, stdout_alone=True)
            lane, worktree = journal.state.lanes[start.lane], worktrees / "lanes" / start.lane
            turns.append(StepTurn(journal, lane, start.step, start.role, launch, worktree))
    for traceless in end_in_flight(turns, host):
        traceless.finish(Outcome("", exit_status=None, failure="cancelled"))
