"""Every kind of run, and one that the source does not know, behaves alike, also when damaged."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

import dao_core as dao
from dao_core import kinds
from dao_core.model import sha256
from tests.support import toy_kind
from tests.support.project import REPOSITORY

SAMPLES = {
    "proposal": ("format-1-council", "1"),
    "lanes": ("format-1-lanes", "20261225-175001-13ec"),
    "swarm": ("format-1-swarm", "team"),
    "eval": ("format-1-eval", "eval-2-fba1"),
    "count": (None, "poem"),
}


@dataclass
class Recorded:
    root: Path
    kind: str
    id: str

    @property
    def folder(self):
        return self.root / ".dao/record" / self.kind / self.id

    def events(self):
        return list(map(json.loads, (self.folder / "events.jsonl").read_text().splitlines()))

    def rewrite(self, events):
        """With a sound chain and no seal, so that only what was changed can show."""
        lines, head = [], None
        for seq, event in enumerate(events, 1):
            lines.append(json.dumps(event | {"seq": seq, "prev": head}))
            head = sha256(lines[-1].encode())
        (self.folder / "events.jsonl").write_text("".join(f"{line}\n" for line in lines))
        (self.folder / "seal").unlink(missing_ok=True)

    def problems(self):
        [found] = dao.verify(self.id, work_dir=self.root)
        assert found.ok == (not found.problems)
        return [(Path(problem.file).name, problem.message) for problem in found.problems]


def record(project, kind):
    sample, id = SAMPLES[kind]
    if sample:
        frozen = REPOSITORY / "tests/frozen" / sample
        shutil.copytree(frozen, project.root / ".dao", dirs_exist_ok=True)
    else:
        toy_kind.record_count(project.root)
    return Recorded(project.root, kind, id)


@pytest.fixture(autouse=True)
def with_the_toy(monkeypatch):
    monkeypatch.setattr(kinds, "_KINDS", dict(kinds._KINDS))
    kinds.register(toy_kind.COUNTS)


@pytest.fixture(params=SAMPLES)
def run(request, project):
    return record(project, request.param)


@pytest.fixture
def command(project):
    def call(*arguments, status=0):
        code = f"import runpy; runpy.run_path({toy_kind.__file__!r}, run_name='__main__')"
        ran = project.python(code, *arguments)
        assert (ran.returncode, "Traceback" in ran.stderr) == (status, False), ran.stderr
        return ran

    return call


def test_the_library_takes_its_id(run):
    assert run.problems() == []
    events = dao.get_events(run.id, work_dir=run.root)
    assert [event.type for event in events] == [event["type"] for event in run.events()]
    assert {(event.kind, event.id) for event in events} == {(run.kind, run.id)}
    assert str(events[0]) != events[0].type
    assert [str(dao.Event(**line)) for line in run.events()] == list(map(str, events))


def test_every_line_matches_the_schema(run):
    validator = Draft202012Validator(dao.get_schema("event"))
    assert [event["seq"] for event in run.events() if not validator.is_valid(event)] == []
    assert not validator.is_valid(run.events()[0] | {"data": {}})


@pytest.mark.parametrize("kept", [0, 1, 3])
def test_a_cut_log_fails(run, kept):
    run.rewrite(run.events()[:kept])
    [(file, message)] = run.problems()
    assert file == "events.jsonl"
    assert message.startswith("has lost its end" if kept else "was removed")


def test_a_run_whose_log_is_gone_is_named_by_its_kind(run, command):
    (run.folder / "events.jsonl").unlink()
    for name in ("status", "logs"):
        said = command(name, run.id, status=2).stderr
        assert f" {run.id}: its log is empty. `dao verify {run.id}` says" in said


def test_a_log_without_its_first_line_fails_and_is_named_by_status(run):
    run.rewrite(run.events()[1:])
    assert "event 1 " in run.problems()[0][1]
    faults = []
    dao.get_status(work_dir=run.root, on_fault=faults.append)
    assert [run.id in str(fault) for fault in faults] == [True]


@pytest.mark.parametrize("time", ["yesterday", "2026-13-01T00:00:00Z", "2026-12-01T00:00:00", ""])
def test_a_bad_time_names_its_line(run, time):
    events = run.events()
    events[2]["time"] = time
    run.rewrite(events)
    [(file, message)] = run.problems()
    assert (file, message.split(".")[0]) == ("events.jsonl", "line 3 has no valid time")


@pytest.mark.parametrize("type", ["later.thing", "agent.dreamt", "run.dozed", "turn.paused"])
def test_an_unknown_type_is_skipped(run, type):
    events = run.events()
    events.insert(2, events[1] | {"type": type, "data": {"files": {"x": 1}}})
    run.rewrite(events)
    assert run.problems() == []
    assert str(dao.get_events(run.id, work_dir=run.root)[2]) == type


def test_an_unknown_field_is_skipped(run):
    events = run.events()
    for event in events:
        event["later"] = event["data"]["later"] = 1
        for part in {"request", "rules", "tally"} & event["data"].keys():
            event["data"][part]["later"] = 1
    run.rewrite(events)
    assert run.problems() == []


@pytest.mark.parametrize(("harm", "said"), [("edit", "was edited"), ("remove", "was removed")])
def test_a_harmed_reply_is_named(run, harm, said):
    reply = min(run.folder.rglob("output.md"))
    reply.write_text("Something else") if harm == "edit" else reply.unlink()
    file, message = run.problems()[0]
    assert (file, message.startswith(said)) == ("output.md", True)


def test_the_commands_take_every_kind_and_go_on_past_a_damaged_log(project, command):
    runs = [record(project, kind) for kind in SAMPLES]
    verified = json.loads(command("verify", "--json").stdout)
    counts = {key: len(found) for key, found in verified.items() if key != "ok"}
    assert counts == {"proposals": 2, "lanes": 1, "swarms": 1, "evaluations": 1, "counts": 1}
    assert command("verify", "poem").stdout.startswith("word count poem: ok, 2 turns and 2 verd")
    assert command("verify", "13ec").stdout.startswith("lane run 20261225-175001-13ec: ok")
    assert "poem  line-2 has 5 words" in command("audit").stdout
    assert {e["kind"] for e in json.loads(command("audit", "--json").stdout)} == {"proposal"}
    assert command("status", "poem").stdout == "word count poem  counted  A short poem  8 words\n"
    assert (
        "no lane run or swarm or evaluation or word count" in command("audit", "9", status=2).stderr
    )

    with (runs[1].folder / "events.jsonl").open("a") as log:
        log.write("not an event\n")
    ran = command("status", "--json", status=4)
    assert [run["id"] for run in json.loads(ran.stdout)["runs"]] == ["team", "eval-2-fba1", "poem"]
    assert "13ec/events.jsonl: line 44 is not an event" in ran.stderr
    assert command("verify", status=1).stdout.count("FAILED") == 1
