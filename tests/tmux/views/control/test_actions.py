"""Each action is taken as a view offers it, with its fields filled in as a person would."""

import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from dao_core import create_proposal, get_events, verify
from dao_core.errors import DaoError, FieldError, UsageError
from dao_core.kinds import open_run
from dao_core.swarm.events import TemplateProposed
from dao_core.view.actions import Action, Field
from dao_core.view.model import ViewRequest
from dao_core.workspace import Workspace
from dao_tmux import get_lanes, start_deliberation
from dao_tmux.hosts.cluster.connection import Connection
from dao_tmux.machines.hub.roster import HubFolder
from dao_tmux.swarm.instance import open_instance
from dao_tmux.swarm.templates import propose
from dao_tmux.views.control.actions import perform, problems_of
from dao_tmux.views.control.offers import proposed_entries, template_entries, workspace_actions
from tests.support.evaluating import Evaluating, case, write_cases
from tests.support.lanes_repo import BUILD, Repo, by_lane, request
from tests.support.project import votes, wait_until
from tests.support.reviewing import answers, reports
from tests.tmux.swarm.conftest import team  # noqa: F401


def offered(project, run, seat=None):
    kind, journal = open_run(Workspace(project.root), run)
    view = kind.view(journal, ViewRequest(journal.is_claimed(), lambda *_: [seat]))
    owner = next(each for each in view.seats if each.name == seat) if seat else view
    return {action.name: action for action in owner.actions}


def take(project, action, **typed):
    """In a thread and from another folder, as the server does."""
    assert typed.keys() <= {field.name for field in action.fields}
    values = {field.name: field.value for field in action.fields} | typed | dict(action.arguments)
    with ThreadPoolExecutor() as pool:
        return pool.submit(perform, Workspace(project.root), action.name, values).result()


def refused_field(project, action, **typed):
    with pytest.raises(UsageError) as refusal:
        take(project, action, **typed)
    (problem,) = problems_of(refusal.value)
    return problem["field"]


def by_a_person(project, run):
    assert [each.problems for each in verify(work_dir=project.root) if not each.ok] == []
    return [e.type for e in get_events(run, work_dir=project.root) if e.asked_from]


@pytest.fixture(autouse=True)
def elsewhere(project, monkeypatch):
    project.host = "process"
    monkeypatch.chdir(project.home)


def test_a_vote_and_a_question_are_recorded_as_a_persons(project):
    seat = f"if [ $DAO_ROUND = 0 ]; then echo '<b>Because</b>'; else {votes('for')}; fi"
    project.configure(seats={"critic": seat}, people=[{"id": "Ann", "weight": 5}])
    project.deliberate()
    (vote,) = offered(project, 1).values()
    assert refused_field(project, vote, position="against", reasoning=" ") == "reasoning"
    assert refused_field(project, vote, position="against", reasoning="No", by="Bob") == "by"
    done = take(project, vote, position="against", reasoning="Too costly")
    assert done.message == "Recorded. Proposal 1 is rejected."
    ask = offered(project, 1, "critic")["ask"]
    assert ask.command == "dao ask 1 critic QUESTION"
    assert take(project, ask, question="Why?").text == "<b>Because</b>"
    assert by_a_person(project, 1) == ["vote.cast", "question.asked", "question.ended"]
    lines = project.dao("audit", 1, status=0).stdout.splitlines()
    marked = [line.endswith("[by a person, from the control room]") for line in lines]
    assert marked == [False] * (len(lines) - 3) + [True] * 3
    assert "askedFrom" not in project.events()[0]


def test_a_question_closes_its_connection_to_a_cluster_even_if_it_fails(project, monkeypatch):
    project.configure(seats={"critic": votes("for")}, host="cluster")
    create_proposal("Not deliberated", work_dir=project.root)
    closed = []
    monkeypatch.setattr(Connection, "close", lambda connection: closed.append(connection))
    with pytest.raises(UsageError):
        perform(Workspace(project.root), "ask", {"proposal": "1", "seat": "x", "question": "Why?"})
    assert len(closed) == 1


def test_only_a_standing_finding_is_offered_for_dismissal(project, reviewing):
    reviewing.seat("ab")
    script = {
        "a": [reports("[high] app.py:2 It runs a name")],
        "b": [reports(), answers("confirmed")],
    }
    (finding,) = reviewing.push(script, change="Ann's $work").findings
    (dismiss,) = offered(project, 1).values()
    assert dismiss.fields[0].labels == {finding.id: f"{finding.id} [high] It runs a name"}
    assert shlex.split(dismiss.command)[-2:] == ["--change", "Ann's $work"]
    done = take(project, dismiss, finding=finding.id, reason="It is ours", by="Ann")
    assert done.message == "Recorded. Proposal 1 is approved."
    assert (offered(project, 1), by_a_person(project, 1)) == ({}, ["finding.dismissed"])


def test_a_council_is_cancelled(project):
    project.configure(seats={"slow": "sleep 100"})
    create_proposal("A proposal", work_dir=project.root)
    assert "cancel-council" not in offered(project, 1)
    start_deliberation(1, work_dir=project.root)
    wait_until(project.processes)
    assert offered(project, 1, "slow") == {}
    cancel = offered(project, 1)["cancel-council"]
    assert take(project, cancel).message.startswith("Cancelled")
    with pytest.raises(UsageError, match="is open"):
        take(project, cancel)
    assert (project.processes(), by_a_person(project, 1)) == ([], ["run.cancelled"])


def test_an_evaluation_is_cancelled(project):
    Evaluating(project).seat({"slow": "sleep 100"})
    write_cases(project, case("one", "x = 1"))
    running = project.spawn("eval", "run")
    wait_until(project.processes)
    (name,) = (folder.name for folder in project.root.glob(".dao/record/eval/*/"))
    take(project, offered(project, name)["cancel-evaluation"])
    assert (running.wait(), project.processes(), offered(project, name)) == (130, [], {})
    assert by_a_person(project, name) == ["run.cancelled"]


def test_a_lane_is_read_retried_cancelled_and_merged(project):
    repo, hold = Repo(project), project.home / "hold"
    repo.sign_in()
    worker = by_lane(b=f"[ ! -e {hold} ] || sleep 100")
    run = repo.run(request("a", "b"), worker).run_id
    assert list(offered(project, run, "b")) == ["retry"]
    diff = take(project, offered(project, run, "a")["diff"])
    assert (diff.format, diff.text.splitlines()[-1]) == ("diff", "+good")

    project.write("a/out", "mine\n")
    project.commit()
    with pytest.raises(DaoError, match="Not merged into main"):
        take(project, offered(project, run)["merge"])
    repo.git("reset", "-q", "--hard", repo.base)
    done = take(project, offered(project, run)["merge"])
    assert done.message == "Merged 1 lane into main. Nothing was pushed."
    assert (project.read("a/out"), list(offered(project, run))) == ("good\n", ["diff"])

    hold.touch()
    take(project, offered(project, run, "b")["retry"], note=BUILD)
    assert get_lanes(run, work_dir=project.root).status == "running"
    assert offered(project, run, "b") == {}
    take(project, offered(project, run)["cancel-lanes"])
    assert get_lanes(run, work_dir=project.root).status == "cancelled"
    assert by_a_person(project, run)[-3:] == ["merge.finished", "lane.reopened", "run.cancelled"]


def test_an_agent_is_messaged_stopped_and_started_again(project, team):  # noqa: F811
    team.config = project.root / "my team.yaml"
    team.up({"dev": {"type": "claude"}})
    actions = offered(project, "team", "dev")
    assert list(actions) == ["send", "stop-agent"]
    assert refused_field(project, actions["send"], message="x" * 10**6) == "message"
    take(project, actions["send"], message="Hello")
    assert "Hello" in team.prompts("dev", 1)[0]
    team.await_quiet()
    assert take(project, actions["stop-agent"]).message == "Ended dev."
    take(project, offered(project, "team", "dev")["start-agent"])
    assert "--resume" in team.notes("dev", "starts")[-1]["argv"]
    assert {"message.accepted", "agent.started"} <= set(by_a_person(project, "team"))
    assert "turn.ended" not in by_a_person(project, "team")
    stop = project.dao(*shlex.split(actions["stop-agent"].command)[1:], status=0)
    assert stop.stdout == "Ended dev.\n"


def actions_in(entry):
    """Those of a template, as the page gets them."""
    return {
        action["name"]: Action(
            *(action[key] for key in ("name", "label", "command", "arguments")),
            [Field(field["name"], "", value=field["value"]) for field in action["fields"]],
        )
        for action in entry["actions"]
    }


def test_templates_and_agents_are_made_with_no_file(project, team):  # noqa: F811
    workspace = Workspace(project.root)
    add, make = workspace_actions(workspace)
    assert {"claude", "shell"} <= set(add.fields[2].choices)
    take(project, make, name="tester", agent="claude", model="opus", prompt="Test it")
    assert refused_field(project, make, name="tester", agent="codex") == "name"
    take(project, actions_in(*template_entries(workspace))["edit-template"], model="")
    (stored,) = template_entries(workspace)
    assert (stored["agent"], stored["model"], stored["prompt"]) == ("claude", None, "Test it")

    assert refused_field(project, add, name="one", type="claude", workdir="nowhere") == "workdir"
    take(project, actions_in(stored)["add-agent"], name="one")
    take(project, actions_in(stored)["remove-template"])
    assert template_entries(workspace) == []
    take(project, offered(project, "agents", "one")["stop-agent"])
    take(project, offered(project, "agents", "one")["start-agent"], resume=False)

    instance = open_instance(team.config)
    for name in ("good", "bad"):
        propose(instance, TemplateProposed(name=name, by="one", agent="claude", prompt="Plan"))
    good, bad = map(actions_in, proposed_entries(workspace))
    take(project, good["accept-template"], model="opus")
    take(project, bad["decline-template"])
    (stored,) = template_entries(workspace)
    assert (stored["name"], stored["model"], stored["prompt"]) == ("good", "opus", "Plan")
    assert proposed_entries(workspace) == []
    removed = take(project, offered(project, "agents", "one")["remove-agent"])
    assert removed.message.startswith("Removed one.")
    assert {"agent.spawned", "template.decided", "agent.removed"} <= set(
        by_a_person(project, "agents")
    )


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        ({}, "run"),
        ({"run": 1}, "run"),
        ({"run": "1", "work_dir": "/"}, "work_dir"),
        ({"run": "1", "branch": "a\0b"}, "branch"),
        ({"run": "1", "branch": "\ud800"}, "branch"),
    ],
)
def test_bad_arguments_are_refused_by_field(project, arguments, field):
    with pytest.raises(FieldError) as refusal:
        perform(Workspace(project.root), "merge", arguments)
    assert refusal.value.field == field


def test_an_unknown_action_is_refused(project):
    with pytest.raises(UsageError, match='Did you mean "merge"'):
        perform(Workspace(project.root), "merg", {})


def test_a_file_in_the_way_is_a_refusal(project):
    files = HubFolder(project.root)
    files.roster_file.mkdir(parents=True)
    with pytest.raises(DaoError, match="roster"):
        perform(Workspace(project.root), "remove-machine", {"name": "big"})
