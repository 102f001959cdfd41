"""What green means. No word of the worker's enters into it."""

from collections.abc import Callable, Sequence

from dao_core.lanes.events import Judgement, TurnEnded
from dao_core.lanes.fix_rules import examination_faults, proof_faults
from dao_core.lanes.request import KillCheck
from dao_core.lanes.state import LaneRun
from dao_core.text import decode, shorten

GREEN = "the check passed, and every change is in scope"
NO_CHANGE = "it changed nothing"

ReadOutput = Callable[[str], bytes]
"""Gives what a turn printed, by the turn's name."""


def faults_of(run: LaneRun, judged: Judgement, output_of: ReadOutput) -> list[str]:
    """Why the commit is not green. A run and `verify` both ask here, with the recorded turns."""
    faults = faults_in_checks(run, judged, output_of)
    if not run.terms.fix or not judged.changed:
        return faults
    faults += proof_faults(run, judged.proofs)
    return faults or list(examination_faults(run.terms.fix, judged.examined))


def faults_in_checks(run: LaneRun, judged: Judgement, output_of: ReadOutput) -> list[str]:
    """Those in its scope and its check, which every kind of lane has."""
    check = run.lanes[judged.lane].target.kill_check
    faults = scope_faults(judged)
    if run.terms.needs_change and not judged.changed:
        return [NO_CHANGE]

    def faults_in(name: str | None, dirtied: Sequence[str] = ()) -> list[str]:
        turn = run.turns.get(name or "")
        if not (check and turn and turn.end and turn.start.role in ("check", "base-tests")):
            return ["the check was not run"]
        return check_faults(check, turn.end, output_of(turn.name), dirtied)

    if check:
        faults += faults_in(judged.check, judged.dirtied)
    if judged.tests and not faults:
        as_found = f"with the tests as the base has them ({_named(judged.tests)})"
        faults += (f"{as_found}, {fault}" for fault in faults_in(judged.base_tests))
    return faults


def scope_faults(judged: Judgement) -> list[str]:
    found = {
        "changed outside its scope": judged.outside,
        "a link leads out of the repository": judged.escaping,
        "changed what defines the check": judged.guarded,
    }
    return [f"{what}: {_named(paths)}" for what, paths in found.items() if paths]


def check_faults(
    check: KillCheck, end: TurnEnded, stdout: bytes, dirtied: Sequence[str] = ()
) -> list[str]:
    faults = []
    if end.error or end.exit_status != 0:
        faults.append(f"the check failed: {end.error.message if end.error else 'it did not exit'}")
    elif check.expected_output not in (None, *decode(stdout).replace("\r\n", "\n").split("\n")):
        faults.append(f'the check did not print the line "{check.expected_output}"')
    if dirtied:
        faults.append(f"the check changed the worktree: {_named(dirtied)}")
    return faults


def _named(paths: Sequence[str]) -> str:
    return shorten(", ".join(paths[:10]), 600) + (", …" if len(paths) > 10 else "")
