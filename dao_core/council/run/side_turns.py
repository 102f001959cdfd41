"""A proposal's turns that belong to no run: a question to a seat, and the draft of a plan."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace

from dao_core.council.state.journals import ProposalJournal
from dao_core.council.state.plans import Drafting
from dao_core.council.state.questions import Exchange
from dao_core.record.events import Payload
from dao_core.turns.checkouts import prepared
from dao_core.turns.host import Host, Outcome
from dao_core.turns.launch import Launch
from dao_core.turns.outcome import Ending
from dao_core.turns.pool import Pool, Retries
from dao_core.turns.recorder import RecordedTurn, end_in_flight, recorded_job


class SideTurn(RecordedTurn):
    """If the start of `asked` has its files already, the turn is under way, and is adopted."""

    def __init__(
        self,
        journal: ProposalJournal,
        launch: Launch,
        asked: Exchange | Drafting,
        prompt: str,
        *,
        label: str,
        live_name: str,
        env: dict[str, str],
    ) -> None:
        self._start = start = asked.start
        env = launch.env | {"DAO_PROPOSAL": str(journal.state.proposal_id)} | env
        super().__init__(
            journal=journal,
            name=asked.folder,
            seed=journal.state.proposal.name,
            launch=replace(launch, env=env, format=start.format, timeout_ms=start.timeout_ms),
            label=f"p{journal.name}-{label}",
            live_folder=journal.workspace.turns_dir / journal.name / live_name,
            cwd=launch.cwd,
            prompt=prompt,
            prompt_hash=start.files.get("prompt.md"),
        )

    def start_event(self, files: dict[str, str]) -> Payload:
        return self._start.model_copy(update={"files": files})

    def finish(self, outcome: Outcome) -> tuple[Outcome, Ending]:
        """Its end may stay the log's last line, so it is sealed."""
        with self.journal.log.writing():
            ended = super().finish(outcome)
            self.journal.seal()
        return ended


def run_side_turn(
    host: Host,
    launch: Launch,
    new_attempt: Callable[[], SideTurn],
    retries: int,
    stop: threading.Event,
) -> str:
    """Returns the folder of the last attempt, which is empty if `stop` came before the first."""
    folder = ""

    def next_attempt() -> SideTurn:
        nonlocal folder
        turn = new_attempt()
        folder = turn.name
        return turn

    with prepared(host, [launch], stop.is_set):
        pool = Pool(host, 1)
        pool.submit(recorded_job(next_attempt, lambda _: None, Retries(retries)))
        pool.run(stop)
    return folder


def end_side_turns(turns: Sequence[SideTurn], host: Host) -> None:
    """Each gets an end, since no run will come back to one that left nothing."""
    for turn in end_in_flight(turns, host):
        turn.finish(Outcome("", exit_status=None, failure="lost"))
