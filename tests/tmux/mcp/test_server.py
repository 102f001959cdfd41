"""The real `dao mcp`, through the SDK's own client."""

import shlex
import shutil
import sys

import pytest

from dao_tmux import wait_for_deliberation
from tests.support.hosting import FOREVER, assert_nothing_left, one_seat, pids_in, until
from tests.support.project import DAO, REPOSITORY, ballot, votes
from tests.tmux.mcp.client import serving

SETTINGS = {"rounds": 1, "sandbox": "off"}


@pytest.fixture
def call(project):
    with serving(project) as caller:
        yield caller


def test_a_proposal_goes_through_its_gates_while_a_wait_blocks_nothing(project, call):
    project.write("reply", ballot("for", extra="## Risk Score (1-10)\n2\n"))
    gate = {"id": "noisy", "check": ["echo", "not the protocol"]}
    project.configure(seats={"a": f"{until('go')}; cat reply"}, gates=[gate])
    tools = call.portal.call(call.client.list_tools).tools
    names = "ask build cancel check deliberate findings fix list plan propose review show status"
    offered = sorted(tool.name for tool in tools if "lanes" not in tool.name)
    assert offered == [f"dao_{name}" for name in names.split()]

    assert call("dao_propose", title="--fresh", description="[1]", criteria=["Fast"])["id"] == 1
    assert call("dao_deliberate", id=1)["status"] == "deliberating"
    waits = [call.begin("dao_status", id=1, wait_seconds=150) for _ in range(3)]
    assert call("dao_status", id=1, wait_seconds=0.1)["status"] == "deliberating"
    assert call("dao_list", status="deliberating")["proposals"][0]["title"] == "--fresh"
    assert call("dao_list", status="approved")["total"] == 0
    assert not any(wait.done() for wait in waits)
    project.write("go", "")

    for wait in waits:
        result = wait.result().structured_content["result"]
        assert (result["verdict"], result["ballots"][0]["agentId"]) == ("approved", "a")
    assert call("dao_show", id=1)["description"] == "[1]"
    assert "## Risk Score" in call("dao_ask", id=1, seat="a", question="Why?")["answer"]
    assert "No seat" in call.refusal("dao_ask", id=1, seat="z", question="Why?")
    checked = call("dao_check", id=1)
    assert (checked["status"], checked["gates"][-1]["id"]) == ("controlled", "noisy")


def test_errors_are_tool_errors_with_the_remedy(project, call):
    assert "Run `dao init` first" in call.refusal("dao_list")
    project.configure(seats={"a": "no-such-agent"})
    assert call.refusal("dao_show", id=7) == "There is no proposal 7. `dao list` shows the ids."
    assert 'mean "description"' in call.refusal("dao_propose", title="T", descripton="Lost")
    assert call.refusal("dao_show") == 'Argument "id": It is required.'
    assert call.refusal("dao_propose", title=1) == 'Argument "title": It should be a valid string.'
    assert "Give either id" in call.refusal("dao_deliberate")
    assert "600" in call.refusal("dao_status", id=1, wait_seconds=601)
    assert "no-such-agent" in call.refusal("dao_deliberate", title="T")
    assert "is open, so `dao cancel` is refused" in call.refusal("dao_cancel", id=1)


def test_a_run_outlives_its_server_and_another_can_be_cancelled(project):
    seat = f"[ $DAO_PROPOSAL = 1 ] || {{ echo $$ > pids; {FOREVER}; }}; {until('go')}; "
    project.configure(seats={"a": seat + votes("for")}, deliberation=SETTINGS)
    with serving(project) as call:
        call("dao_deliberate", title="Goes on")
        call("dao_deliberate", title="Is cancelled")
        pids = pids_in(project, "pids")
        assert call("dao_cancel", id=2)["status"] == "open"
        call.begin("dao_status", id=1, wait_seconds=600).cancel()
    project.write("go", "")

    assert wait_for_deliberation(1, timeout_s=100, work_dir=project.root).status == "approved"
    assert_nothing_left(project, pids)


def test_a_seat_cannot_convene_though_its_client_filters_the_environment(project):
    project.write(
        "seat.py",
        f"""
import asyncio
from mcp import Client, StdioServerParameters

async def main():
    async with Client(StdioServerParameters(command={DAO!r}, args=["mcp"])) as client:
        answer = await client.call_tool("dao_deliberate", {{"title": "A council of my own"}})
        print("## Vote\\nfor\\n\\n## Reasoning\\n" + answer.content[0].text)

asyncio.run(main())
""",
    )

    turn = one_seat(project, f"{shlex.quote(sys.executable)} seat.py")

    assert turn.reasoning.startswith("An agent cannot convene a council from inside its turn.")
    assert project.events(2) == []


def test_help_does_not_import_the_sdk(project):
    imports = project.dao("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}, status=0).stderr
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in modules and "mcp" not in modules


def test_a_proposal_whose_number_another_has_is_reached_by_name(project, call):
    shutil.copytree(REPOSITORY / "tests/frozen/format-2-team", project.root / ".dao")
    twin = call("dao_list")["proposals"][0]
    assert twin["name"] in call.refusal("dao_show", id=2)
    assert call("dao_status", id=twin["name"])["title"] == twin["title"]


@pytest.mark.slow
def test_a_seat_is_asked_on_the_cluster_where_it_sat(project, call):
    pytest.importorskip("distributed")
    seat = {"command": votes("for")}
    project.configure(seats={"a": seat}, host="cluster", deliberation=SETTINGS)
    call("dao_deliberate", title="Cache the index")
    assert call("dao_status", id=1, wait_seconds=150)["status"] == "approved"
    assert call("dao_ask", id=1, seat="a", question="Why?")["answer"]

    needy = seat | {"resources": {"GPU": 1}}
    project.configure(seats={"a": needy}, host="cluster", deliberation=SETTINGS)
    assert "GPU" in call.refusal("dao_ask", id=1, seat="a", question="And why?")
