"""The worker's side of a turn whose changes go back with its outcome."""

import json
import math
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from dao_core.record.locks import locked
from dao_core.turns.host import CHECKOUT, Changes, CheckoutSpec, Outcome, TurnSpec
from dao_core.workspace import write_whole
from dao_tmux.hosts.local import LocalHost
from dao_tmux.system.checkouts.prepared import Prepared
from dao_tmux.system.checkouts.returns import changes_in

_NOTE = "checkout.json"


def note_checkout(host: LocalHost, spec: TurnSpec) -> TurnSpec:
    """Writes down where the turn runs, since whoever collects it may know only its key."""
    if not (spec.checkout and spec.checkout.sends_back):
        return spec
    checkout, folder = host.checkouts.of(spec), host.root / spec.output_dir
    folder.mkdir(parents=True, exist_ok=True)
    note = {"key": spec.key, "notes": checkout.notes, "wanted": asdict(spec.checkout)}
    write_whole(folder / _NOTE, json.dumps(note).encode())
    argv = tuple(word.replace(CHECKOUT, checkout.path) for word in spec.argv or ())
    return replace(spec, argv=argv or None)


def with_changes(root: Path, spec: TurnSpec, outcome: Outcome) -> Outcome:
    """The checkout stays until the coordinator has the work, so this can be asked again."""
    note = {}
    with suppress(FileNotFoundError):
        note = json.loads((root / spec.output_dir / _NOTE).read_bytes())
    if note.get("key") != spec.key:
        return outcome
    wanted, notes = CheckoutSpec(**note["wanted"]), Path(note["notes"])
    if not (checkout := Prepared.load(notes)):
        is_work = wanted.sends_back == "work"
        gone = Changes(base=wanted.tree, is_work=is_work, problem="its checkout is gone")
        return replace(outcome, changes=gone)
    with locked(notes / "returning.lock", math.inf):  # A killed coordinator's task is here too.
        outcome = replace(outcome, changes=changes_in(checkout, wanted))
    if wanted.purpose != "check":
        return outcome
    # The next worker is shown what the check printed, and works in another folder.
    place = bytes(checkout.seen_at)
    output, stderr = (said.replace(place, b".") for said in (outcome.output, outcome.stderr))
    return replace(outcome, output=output, stderr=stderr)
