import asyncio
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from dao_core import create_proposal, handle_dao_deliberate, kinds
from dao_core.errors import FieldError, UsageError
from dao_core.record.locks import claimed
from dao_core.workspace import Workspace
from dao_tmux.views.control import machines
from dao_tmux.views.control.control_room import ControlRoom
from dao_tmux.views.control.feed import RoomFeed
from dao_tmux.views.control.layout import Layout
from dao_tmux.views.control.survey import Survey
from dao_tmux.views.control.terminals.target import TurnTarget
from tests.support.control import swarm_room  # noqa: F401
from tests.support.project import ballot, wait_until
from tests.support.scripted_host import ScriptedHost
from tests.support.toy_kind import COUNTS, record_count

LAYOUT = {
    "windows": {"a": {"x": -5, "y": 0, "width": 640, "height": 400}},
    "view": {"x": 1, "y": 2, "scale": 0.5},
}


@pytest.fixture
def new_control_room(project, monkeypatch):
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    monkeypatch.setattr(machines, "inventory", lambda *_, **__: [])
    return lambda: ControlRoom(Workspace(project.root))


def decide(project, title, script=lambda *turn: ballot("for")):
    project.configure("true", seats={"architect": {}, "critic": {}})
    proposal = create_proposal(title, work_dir=project.root)
    handle_dao_deliberate(proposal.id, adapter=ScriptedHost(script), work_dir=project.root)


def windows_once(control_room, *titles):
    """The windows by title, once they are just these."""

    def look():
        windows = {window["title"]: window for window in control_room.room(hurry=True)["windows"]}
        return windows.keys() == set(titles) and windows

    return wait_until(look)


def test_a_swarm_and_another_workspace_through_the_server(swarm_room, make_project):  # noqa: F811
    served, team = swarm_room, swarm_room.team
    lead = served.window("lead", lambda window: "A scripted agent" in str(window["preview"]))
    assert (lead["kind"], lead["terminal"]) == ("agent", {"takesKeys": True})
    team.script("lead", '<swarm-send to="dev">Build it</swarm-send>')
    team.send("lead", "Plan it")
    room = served.room(lambda room: len(room["messages"]) >= 2)
    swarm, _, dev = room["windows"]
    assert (swarm["kind"], swarm["id"]) == ("run", dev["group"])
    assert [(m["from"], m["to"], m["text"]) for m in room["messages"][:2]] == [
        (None, lead["id"], "Plan it"),
        (lead["id"], dev["id"], "Build it"),
    ]
    with served.socket(f"/control/terminal?window={lead['id']}") as terminal:
        assert b"A scripted agent" in next(frame for frame in terminal if isinstance(frame, bytes))

    other = make_project("other")
    decide(other, "Cache the build")
    (problem,) = served.act(None, "workspace.add", {"path": "nowhere"}, status=400)["problems"]
    assert problem["field"] == "path"
    served.act(None, "workspace.add", {"path": str(other.root)})
    run = served.window("Cache the build")
    base = f"/w/{run['workspace']}"
    assert run["page"] == f"{base}/proposal/1"
    page = served.request("GET", run["page"])[1]
    assert f'data-events="{base}/proposal/1/events"' in page and f'href="{base}/"' in page
    assert 'href="proposal/1"' in served.request("GET", f"{base}/")[1]
    assert "Plan it" in served.request("GET", swarm["page"])[1]
    assert served.request("GET", "/w/none/proposal/1")[0] == 404

    assert served.request("PUT", "/control/layout", LAYOUT)[0] == 200
    served.room(lambda room: room["layout"] == LAYOUT)
    for body in ("[", "[]", '{"view": {"x": 0, "y": 0, "scale": NaN}}', b"\xff"):
        for method, path in (("PUT", "/control/layout"), ("POST", "/control/act")):
            status, text = served.request(method, path, body)
            assert (status, len(json.loads(text)["problems"])) == (400, 1)


def test_a_council_has_seats_while_it_is_live_or_opened(project, new_control_room):
    control_room, seen = new_control_room(), []

    def script(*turn):
        seen.append(windows_once(control_room, "Live", "architect", "critic"))
        return ballot("for", "<b>Sound</b>\x1b[2J")

    decide(project, "Live", script)
    assert seen[0]["Live"]["state"]["tone"] == "running"
    ended = windows_once(control_room, "Live", "architect", "critic")
    assert ended["Live"]["state"]["label"] == "approved"
    assert (ended["critic"]["kind"], ended["critic"]["terminal"]) == ("seat", {"takesKeys": False})
    assert ended["critic"]["preview"][-1] == "<b>Sound</b>"
    assert isinstance(control_room.terminal_of(ended["critic"]["id"]), TurnTarget)
    assert control_room.terminal_of(ended["Live"]["id"]) is None

    control_room = new_control_room()
    for titles in (("Live", "architect", "critic"), ("Live",)):
        toggle = control_room.room(hurry=True)["windows"][0]["actions"][-1]
        control_room.act(control_room.home.id, toggle["name"], toggle["arguments"])
        windows_once(control_room, *titles)


def test_any_kind_is_shown_and_damage_stays_where_it_is(
    project, make_project, new_control_room, monkeypatch
):
    monkeypatch.setitem(kinds._KINDS, COUNTS.name, COUNTS)
    record_count(project.root)
    project.write(".dao/record/proposal/1/events.jsonl", "not an event\n")
    control_room, gone = new_control_room(), make_project("gone")
    control_room.act(None, "workspace.add", {"path": str(gone.root)})
    shutil.rmtree(gone.root)
    windows = windows_once(control_room, "Proposal 1", "A short poem")
    assert windows["A short poem"]["state"]["label"] == "counted"
    assert "is not an event" in windows["Proposal 1"]["state"]["cause"]
    home, other = control_room.room()["workspaces"]
    assert home["problem"] is None and "has gone" in other["problem"]
    gone.root.mkdir()


def test_workspaces_and_the_layout_outlast_the_server(project, make_project, new_control_room):
    other = make_project("other")
    other.write(".dao/deep/file", "")
    control_room = new_control_room()
    control_room.act(None, "workspace.add", {"path": "../other/.dao/deep"})
    control_room.keep_layout(Layout.model_validate(LAYOUT))
    for path in (str(other.root), "", "a\0b", "x" * 5000, "~nobody-here"):
        with pytest.raises(FieldError):
            control_room.act(None, "workspace.add", {"path": path})

    control_room = new_control_room()
    room = control_room.room()
    assert [w["path"] for w in room["workspaces"]] == [str(project.root), str(other.root)]
    assert room["layout"] == LAYOUT
    remove = room["workspaces"][1]["actions"][-1]
    control_room.act(None, remove["name"], remove["arguments"])
    with pytest.raises(UsageError, match="started in this workspace"):
        control_room.act(None, remove["name"], {"workspace": control_room.home.id})
    assert len(new_control_room().room()["workspaces"]) == 1

    for kept in project.home.glob(".local/state/dao/control/*.json"):
        kept.write_text("{")
    assert new_control_room().room()["layout"] == {"windows": {}, "view": None}


def test_a_survey_finds_the_live_runs_and_the_latest_three(project):
    workspace = Workspace(project.root)
    for age, name in enumerate("fbdcae"):
        log = project.write(f".dao/record/count/{name}/events.jsonl", "never read")
        os.utime(log, (1000 - age, 1000 - age))
    survey = Survey(workspace, COUNTS)
    with claimed(COUNTS.journal(workspace, "e").run_lock, "Counted"):
        assert survey.names() == list("bdef")
    wait_until(lambda: survey.names(hurry=True) == list("bdf"))


def test_pages_share_one_computation_and_get_only_changes():
    state, hurried = {"n": 0}, []

    def room(hurry):
        copy = dict(state)
        hurried.append(hurry)
        return copy

    async def watch():
        feed = RoomFeed(room, tick_s=3600)
        pages = [feed.texts() for _ in range(5)]
        assert {await anext(page) for page in pages} == {'{"type": "room", "n": 0}'}
        waiting = asyncio.gather(*map(anext, pages))
        feed.hurry()
        while len(hurried) < 2:
            await asyncio.sleep(0.01)
        state["n"] = 1
        feed.hurry()
        return set(await waiting)

    with ThreadPoolExecutor() as pool:  # Playwright may hold this thread's event loop.
        assert pool.submit(asyncio.run, watch()).result() == {'{"type": "room", "n": 1}'}
    assert hurried == [False, True, True]
