import json
import shutil
import signal
from contextlib import closing

import pytest
from distributed import Client, Security

from dao_core import verify
from dao_core.settings.schema import ClusterConfig
from dao_core.turns.requests import OutputRequests
from dao_core.workspace import Workspace
from dao_tmux.hosts.cluster.connection import Connection
from dao_tmux.hosts.turn_folder import TurnFolder
from tests.support.forges.stand_in import Server
from tests.support.project import votes, wait_until

TWO = {"one": ("--resources", "GPU=1"), "two": ()}
SAYS_WHERE = r"""printf '## Vote\nfor\n\n## Reasoning\n%s %s\n' "$WHERE" "${SECRET_KEY:-no key}" """
WAITS = (
    "echo $DAO_AGENT-$DAO_ATTEMPT >> calls; echo thinking; "
    f"until [ -e go ]; do sleep 0.05; done; {SAYS_WHERE}"
)


def on(cluster, **settings):
    return {"host": "cluster", "cluster": {"address": cluster.address, **settings}}


def turns(result):
    return {turn["agentId"]: turn for turn in result["rounds"][-1]["turns"]}


def streamed(project, *seats):
    """Asks for their output, as a viewer does, until it is here."""

    def is_here(seat):
        folder = TurnFolder(project.root / ".dao/tmux/1" / seat)
        OutputRequests(Workspace(project.root)).make(folder.key() or "")
        return b"thinking" in folder.copied_output()

    wait_until(lambda: all(map(is_here, seats)), 90)


def claims(cluster):
    """The end of each running turn's output, as the scheduler has it."""

    def look(dask_scheduler):
        metadata = [task.metadata or {} for task in dask_scheduler.tasks.values()]
        assert not dask_scheduler.task_metadata
        return [claim.tail[1] for each in metadata for claim in each.values()]

    with Client(cluster.address, set_as_default=False) as client:
        return client.run_on_scheduler(look)


def calls(*machines):
    lists = (m.read("calls").split() for m in machines if (m.root / "calls").exists())
    return sorted(call for each in lists for call in each)


def test_seats_go_where_their_agent_and_resources_are_and_no_key_goes_with_them(project, cluster):
    cluster.start(TWO)
    two = cluster.machines["two"]
    (two.home / "bin").mkdir()
    (two.home / "bin/rare").write_text(f'#!/bin/sh\n[ "$1" ] && echo 4.2 && exit\n{SAYS_WHERE}\n')
    (two.home / "bin/rare").chmod(0o755)
    theirs = two.commit("Theirs")
    project.write(".dao/agents.toml", "[rare]\n")
    seats = {"rare": {"agent": "rare"}, "gpu": {"command": SAYS_WHERE, "resources": {"GPU": 1}}}
    project.configure(seats=seats, **on(cluster))
    project.commit("Ours")

    result = project.deliberate(env={"SECRET_KEY": "coordinator's"}, status=0)

    assert {seat: (t["worker"], t["reasoning"]) for seat, t in turns(result).items()} == {
        "rare": ("two", "two no key"),
        "gpu": ("one", "one no key"),
    }
    assert [f"worker two is at commit {theirs[:12]}" in each for each in result["warnings"]] == [
        True
    ]
    assert project.read(".dao/tmux/1/gpu/done") == "0"
    assert ".dao" not in two.git("status", "--porcelain")
    assert verify(work_dir=project.root)[0].ok
    workers = {worker["name"]: worker for worker in project.json("doctor", status=0)["workers"]}
    assert (workers["two"]["agents"]["rare"], "rare" in workers["one"]["agents"]) == ("4.2", False)

    seats = {"a": "no-such-agent", "b": {"command": "true", "resources": {"GPU": 2}}}
    project.configure(seats=seats, **on(cluster))
    refusal = project.dao("deliberate", "Another", status=2).stderr
    assert '"no-such-agent" was not found' in refusal and "--resources GPU=2" in refusal


def test_a_worker_killed_in_a_round_has_its_turns_run_elsewhere_and_counted_once(project, cluster):
    cluster.start(TWO)
    one, two = cluster.machines["one"], cluster.machines["two"]
    seats = {seat: {"command": WAITS} for seat in "abcdef"}
    seats["gpu"] = {"command": WAITS, "resources": {"GPU": 1}, "timeoutMs": 6000}
    project.configure(seats=seats, deliberation={"rounds": 1}, **on(cluster, comebackMs=1))
    coordinator = project.spawn("deliberate", "A proposal", "--json")
    wait_until(lambda: len(calls(one)) >= 2 and calls(two), 90)
    victim = next(call[0] for call in calls(one) if not call.startswith("gpu"))
    wait_until(lambda: claims(cluster) == [b"thinking\n"] * len(calls(one, two)), 90)
    assert project.read(f".dao/tmux/1/{victim}/output.md") == ""  # Nobody watches.
    assert f"swarm-dao-p1-{victim}" in one.sessions()

    cluster.kill("one")
    two.write("go", "")
    result = json.loads(coordinator.communicate()[0])

    assert (result["tally"]["weightedFor"], result["tally"]["weightedAbsent"]) == (6, 1)
    assert (turns(result)[victim]["worker"], turns(result)[victim]["attempts"]) == ("two", 2)
    assert turns(result)["gpu"]["error"]["message"] == "no worker of the cluster can run it"
    assert len(calls(one, two)) == len(set(calls(one, two)))
    lost = f".dao/record/proposal/1/run-1/round-1/{victim}/attempt-1/output.md"
    assert project.read(lost) == "thinking\n"
    assert verify(work_dir=project.root)[0].ok


def test_ctrl_c_ends_remote_turns_and_a_killed_coordinators_are_adopted_or_cancelled(
    project, cluster
):
    one = cluster.start({"one": ()}).machines["one"]
    project.configure(seats={"quick": votes("for"), "slow": WAITS}, **on(cluster))

    def begin(*arguments):
        shutil.rmtree(project.root / ".dao/tmux", ignore_errors=True)
        coordinator = project.spawn("deliberate", "A proposal", *arguments)
        streamed(project, "slow")
        return coordinator

    def votes_in(run):
        return [e["data"]["vote"] for e in project.events(type="turn.ended") if e["run"] == run]

    coordinator = begin()
    wait_until(lambda: votes_in(1))
    coordinator.send_signal(signal.SIGINT)
    assert coordinator.wait() == 130
    wait_until(lambda: not one.processes() and not one.sessions())

    coordinator = begin()
    coordinator.kill()
    coordinator.wait()
    wait_until(lambda: not claims(cluster))
    one.write("go", "")
    assert turns(project.deliberate(status=0))["slow"]["attempts"] == 2
    assert calls(one) == ["slow-1", "slow-2"]

    (one.root / "go").unlink()
    coordinator = begin("--fresh")
    coordinator.kill()
    coordinator.wait()
    project.dao("cancel", "1", status=0)
    wait_until(lambda: not one.processes() and not one.sessions())
    assert (
        project.read(".dao/record/proposal/1/run-2/round-1/slow/attempt-1/output.md")
        == "thinking\n"
    )


def test_a_lost_scheduler_loses_no_reply_not_even_one_finished_afterwards(project, cluster):
    one = cluster.start({"one": ()}).machines["one"]
    project.configure(seats={"quick": votes("for"), "slow": WAITS}, **on(cluster))
    coordinator = project.spawn("deliberate", "A proposal")
    streamed(project, "slow")
    wait_until(lambda: project.events(type="turn.ended"))

    cluster.kill("scheduler")
    error = coordinator.communicate()[1]
    assert (coordinator.returncode, "Traceback" in error) == (4, False), error
    assert "was lost" in error and "Every finished turn is kept" in error

    cluster.kill("one")
    one.write("go", "")
    cluster.start({"one": ()})
    result = project.deliberate("1", "--address", cluster.address, status=0)
    assert [(t["vote"], t["attempts"]) for t in turns(result).values()] == [("for", 1)] * 2
    assert calls(one) == ["slow-1"]

    cluster.kill("scheduler")
    assert project.deliberate("A proposal", status=0) == result


def test_a_nannys_new_worker_is_waited_for_and_a_newcomer_takes_queued_turns(project, cluster):
    cluster.start({"gone": ()}).kill("gone")
    cluster.join({"one": ("--nthreads", "1")})
    one = cluster.machines["one"]
    project.configure(seats={"a": WAITS, "b": WAITS}, deliberation={"rounds": 1}, **on(cluster))
    coordinator = project.spawn("deliberate", "A proposal", "--json")
    wait_until(lambda: calls(one), 90)

    cluster.nursed("one").kill()
    wait_until(lambda: one.read("log").count("Registered to") == 2, 90)
    cluster.join({"two": ()})
    two = cluster.machines["two"]
    wait_until(lambda: calls(two), 90)
    for machine in (one, two):
        machine.write("go", "")

    ended = turns(json.loads(coordinator.communicate()[0])).values()
    assert [(t["vote"], t["attempts"]) for t in ended] == [("for", 1)] * 2
    assert calls(one, two) == ["a-1", "b-1"]
    assert "drain" not in one.read("log")


def test_output_comes_when_asked_for_and_a_machine_that_is_back_has_its_reply_adopted(
    project, cluster
):
    one = cluster.start({"one": ()}).machines["one"]
    halves = "printf 'key token-o'; until [ -e more ]; do sleep 0.05; done; echo f-one"
    project.configure(seats={"a": f"{halves}; {WAITS}"}, **on(cluster, comebackMs=1))
    coordinator = project.spawn("deliberate", "A proposal", "--json")
    wait_until(lambda: claims(cluster) == [b"key "], 90)
    assert project.read(".dao/tmux/1/a/output.md") == ""
    assert project.dao("logs", "1", status=0).stdout.endswith("a | key \n")
    one.write("more", "")
    follower = project.spawn("logs", "1", "-f")
    wait_until(lambda: project.read(".dao/tmux/1/a/output.md") == "key [hidden]\nthinking\n", 90)
    follower.kill()
    follower.communicate()
    wait_until(lambda: not OutputRequests(Workspace(project.root)).open())

    cluster.kill("one")
    one.write("go", "")
    cluster.join({"one": ("--no-nanny",)})

    turn = turns(json.loads(coordinator.communicate()[0]))["a"]
    assert (turn["vote"], turn["attempts"], calls(one)) == ("for", 1, ["a-1"])


@pytest.mark.slow
def test_a_frozen_workers_turns_run_elsewhere_or_wait_and_its_thaw_adds_no_vote(project, cluster):
    cluster.start(TWO)
    one, two = cluster.machines["one"], cluster.machines["two"]
    seats = {seat: {"command": WAITS} for seat in "abcde"}
    seats["gpu"] = {"command": WAITS, "resources": {"GPU": 1}}
    project.configure(seats=seats, deliberation={"rounds": 1}, **on(cluster))
    coordinator = project.spawn("deliberate", "A proposal", "--json")
    wait_until(lambda: len(calls(one, two)) == 6, 90)
    moved = {call[0] for call in calls(one) if call != "gpu-1"}

    cluster.processes["one"].send_signal(signal.SIGSTOP)
    for machine in (one, two):
        machine.write("go", "")
    wait_until(lambda: len(project.events(type="turn.ended")) == 5 + len(moved), 90)
    cluster.processes["one"].send_signal(signal.SIGCONT)

    result = json.loads(coordinator.communicate()[0])
    assert moved and {seat for seat, t in turns(result).items() if t["attempts"] == 2} == moved
    assert (result["tally"]["weightedFor"], turns(result)["gpu"]["worker"]) == (6, "one")
    assert sum(bool(e["data"].get("vote")) for e in project.events(type="turn.ended")) == 6
    assert verify(work_dir=project.root)[0].ok


@pytest.mark.slow
def test_a_scheduler_that_restarts_at_its_address_has_no_turn_cancelled(project, cluster):
    one = cluster.start({"one": ()}).machines["one"]
    project.configure(seats={"slow": WAITS}, **on(cluster))
    coordinator = project.spawn("deliberate", "A proposal")
    wait_until(lambda: calls(one), 90)

    coordinator.send_signal(signal.SIGSTOP)  # So that its client finds the new one at once.
    for name in ("scheduler", "one"):
        cluster.kill(name)
    cluster.start({"one": ()}, port=cluster.address.rpartition(":")[2])
    coordinator.send_signal(signal.SIGCONT)

    assert (coordinator.wait(), project.events(type="turn.ended")) == (4, [])
    one.write("go", "")
    assert turns(project.deliberate(status=0))["slow"]["vote"] == "for"
    assert calls(one) == ["slow-1"]


@pytest.mark.slow
def test_a_frozen_worker_holds_up_no_other_and_errors_hide_a_workers_keys(project, cluster):
    cluster.start(TWO).processes["two"].send_signal(signal.SIGSTOP)
    seats = {
        "stderr": "echo bad $OWN_TOKEN >&2; exit 1",
        "stdout": "echo thinking $OWN_TOKEN; until [ -e go ]; do sleep 0.05; done; exit 1",
    }
    project.configure(seats=seats, **on(cluster))
    coordinator = project.spawn("deliberate", "A proposal", "--json")
    streamed(project, "stdout")
    cluster.machines["one"].write("go", "")

    ended = turns(json.loads(coordinator.communicate()[0])).values()
    assert [turn["error"]["message"] for turn in ended] == [
        "exited with status 1; stderr ends: bad [hidden]",
        "exited with status 1; stdout ends: thinking [hidden]",
    ]
    assert project.read(".dao/tmux/1/stdout/output.md") == "thinking [hidden]\n"
    assert project.run("grep", "-r", "token-of", ".dao").stdout == ""
    workers = project.json("doctor")["workers"]
    assert {worker["problem"] for worker in workers} == {None, "it does not answer."}
    assert "on its workers" in project.dao("attach", "1", status=2).stderr


@pytest.mark.parametrize("address", ["127.0.0.1:x", "tcp://127.0.0.1:99999", "foo://127.0.0.1:1"])
def test_a_malformed_address_is_wrong_usage(project, address):
    project.configure(seats={"a": votes("for")})
    refusal = project.dao("deliberate", "A proposal", "--address", address, status=2)
    assert "tcp://HOST:PORT" in refusal.stderr


def test_a_dead_workers_orphan_ends_by_its_own_deadline(project, cluster):
    one = cluster.start({"one": ()}).machines["one"]
    project.configure(
        seats={"slow": {"command": WAITS, "timeoutMs": 4000}}, **on(cluster, comebackMs=1)
    )
    coordinator = project.spawn("deliberate", "A proposal")
    wait_until(lambda: calls(one), 90)
    cluster.kill("one")
    assert coordinator.wait() == 3
    wait_until(lambda: not one.processes() and not one.sessions())


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_tls_lets_in_only_those_with_a_certificate(project, cluster):
    for name in ("ours", "other"):
        request = ("req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}")
        made = project.run("openssl", *request, "-keyout", f"{name}.key", "-out", f"{name}.pem")
        assert made.returncode == 0, made.stderr
    pem, key = project.root / "ours.pem", project.root / "ours.key"
    flags = ("--protocol", "tls", "--tls-ca-file", pem, "--tls-cert", pem, "--tls-key", key)
    cluster.start({"one": ()}, tls=flags)
    assert cluster.address.startswith("tls://")
    for name, status in (("ours", 0), ("other", 4)):
        tls = {"caFile": f"{name}.pem", "cert": f"{name}.pem", "key": f"{name}.key"}
        project.configure(seats={"a": votes("for")}, cluster={"tls": tls})
        project.dao("deliberate", name, "--address", cluster.address, status=status)


def test_with_no_address_a_local_cluster_takes_every_open_proposal(project):
    project.configure(seats={"a": f"cat here && {votes('for')}", "b": votes("for")})
    project.write("here", "")
    for title in ("First", "Second"):
        project.dao("propose", title)
    ran = project.dao("deliberate", "--all", "--host", "cluster", "--json", status=0)
    assert [json.loads(line)["verdict"] for line in ran.stdout.splitlines()] == ["approved"] * 2
    assert "distributed" not in ran.stderr
    assert (project.sessions(), project.processes()) == ([], [])


def test_the_local_cluster_admits_no_client_without_its_key(tmp_path):
    connection = Connection(tmp_path, ClusterConfig(), slots=1)
    try:
        address = connection.client.scheduler.address
        assert address.startswith("tls://127.0.0.1:")
        for stranger in (None, Security.temporary()):
            with pytest.raises((OSError, RuntimeError)):
                Client(address if stranger else f"tcp{address[3:]}", security=stranger, timeout=1)
    finally:
        connection.close()


def test_a_review_that_is_posted_has_no_forge_token_of_a_workers(project, cluster):
    worker = cluster.start({"one": ()}).machines["one"]
    project.configure(seats={"critic": f"env >{worker.root}/seen; {votes('for')}"}, **on(cluster))
    project.commit()
    project.write("app.py", "one\n")
    with closing(Server(lambda *request: (401, {}, {}))) as forge:
        url = f"{forge.origin}/team/app/pull/7"
        project.dao("review", "--post", url, env={"GITHUB_TOKEN": "ours"}, status=4)
    assert "OWN_TOKEN" in worker.read("seen")
    assert "GITHUB_TOKEN" not in worker.read("seen")
