"""A hub and its machines, each in a network namespace."""

import json
import os
import socket
import ssl
import stat
import sysconfig
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from dao_tmux.machines.hub.roster import HubFolder, Member
from tests.support.project import votes, wait_until

# It counts its starts, and votes once its machine's home has a file named `go`.
HELD = f"echo paid >>~/starts; until [ -e ~/go ]; do sleep 0.05; done; {votes('for')}; touch ~/done"


def begin_a_turn(project, machine, proposal="A proposal"):
    project.configure(seats={"a": HELD}, host="cluster")
    run = project.spawn("deliberate", proposal, "--json")
    wait_until((machine.home / "starts").exists, 90)
    return run


def assert_paid_once(run, machine, name):
    printed, complaints = run.communicate()
    assert run.returncode == 0, complaints
    (turn,) = json.loads(printed)["rounds"][0]["turns"]
    assert turn["worker"] == name and (machine.home / "starts").read_text() == "paid\n"


def folder_of(machine):
    (folder,) = (machine.home / ".local/state/dao/joined").iterdir()
    return folder


def listening(process):
    family = [process, *process.children(recursive=True)]
    sockets = []
    for member in family:
        with suppress(psutil.NoSuchProcess):  # An agent that waits starts many short ones.
            sockets += member.net_connections("tcp")
    return sorted(each.laddr.ip for each in sockets if each.status == "LISTEN")


def hub_process(fleet):
    children = psutil.Process(fleet.room.server.pid).children()
    return next((c for c in children if "hub.scheduler" in " ".join(c.cmdline())), None)


def connect_as(machine, address):
    """Returns the connection and what Dask says first, which is nothing to a stranger."""
    context, folder = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), folder_of(machine)
    context.check_hostname = False
    context.load_verify_locations(folder / "hub.pem")
    context.load_cert_chain(folder / "machine.pem", folder / "machine.key")
    connection = context.wrap_socket(socket.create_connection(address, timeout=60))
    return connection, read_from(connection)


def read_from(connection):
    try:
        return connection.recv(65536)
    except (ssl.SSLError, ConnectionError):
        return b""


def test_two_machines_join_and_one_works_through_a_cut_and_the_others_removal(project, fleet):
    far = fleet.joined("far", "--slots", "2")
    assert fleet.machines()["far"]["slots"] == 2 and far.listening() == [far.address]
    hub, files = fleet.network.address, HubFolder(project.root)
    assert listening(psutil.Process(fleet.room.server.pid)) == [*["127.0.0.1"] * 3, hub, hub]
    for folder in (files.folder, folder_of(far)):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert {stat.S_IMODE(key.stat().st_mode) for key in folder.glob("*.key")} == {0o600}

    run = begin_a_turn(project, far)
    other, scheduler = fleet.joined("other"), (hub, files.roster().scheduler_port)
    other.cut()  # So it keeps its key, as one would that does not want to go.
    connection, greeting = connect_as(other, scheduler)
    project.dao("machines", "remove", "other", status=0)
    with connection:
        assert greeting
        wait_until(lambda: read_from(connection) == b"")
    connection, greeting = connect_as(other, scheduler)
    with connection:
        assert greeting == b""
    assert list(fleet.machines()) == ["far"]

    far.cut()
    (far.home / "go").touch()
    wait_until((far.home / "done").exists)
    assert run.poll() is None
    far.mend()
    assert_paid_once(run, far, "far")

    # Removal ends a machine's agents, and spares the user's own pane in the tmux that they began.
    (far.home / "go").unlink()
    (far.home / "starts").unlink()
    begin_a_turn(project, far, "Another proposal")
    far.tmux("new-session", "-d", "-s", "mine", "sleep 600")
    project.dao("machines", "remove", "far", status=0)
    wait_until(lambda: far.running_names() <= {"tmux: server", "sleep"})
    assert far.sessions() == ["mine"] and not list(folder_of(far).glob("*.key"))
    assert not files.address.exists()
    assert "not reached" not in project.dao("clean", status=0).stderr

    scheduler_process = hub_process(fleet)
    fleet.room.server.kill()
    fleet.room.server.communicate()
    wait_until(lambda: is_gone(scheduler_process))


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
def test_a_machine_comes_back_from_everything_with_its_turn(project, fleet):
    far = fleet.joined("far")
    run = begin_a_turn(project, far)

    def another_worker(than):
        wait_until(lambda: fleet.machines()["far"]["address"] not in (None, than), 90)
        return fleet.machines()["far"]["address"]

    address = fleet.machines()["far"]["address"]
    far.running_module("worker").kill()
    address = another_worker(address)

    far.running_module("service").kill()
    wait_until(lambda: not far.running_module("worker"))
    assert "Joined" in far.dao("join", status=0).stdout
    (far.home / "go").touch()
    assert_paid_once(run, far, "far")

    ports = project.json("machines", "list")["ports"]
    fleet.room.stop()
    listed = project.json("machines", "list")
    assert not listed["hubRunning"] and listed["machines"][0]["state"] == "away"
    assert "goes on trying" in far.dao("join", status=0).stderr
    fleet.open_room()
    address = another_worker(None)
    assert project.json("machines", "list")["ports"] == ports
    hub_process(fleet).kill()
    another_worker(address)

    far.dao("join", "--leave", status=0)
    assert fleet.machines() == {}
    wait_until(lambda: not far.running())


@pytest.mark.slow
def test_a_cut_that_both_sides_give_up_on_loses_no_reply(project, fleet):
    far = fleet.joined("far")
    run = begin_a_turn(project, far)
    far.cut()
    (far.home / "go").touch()
    fleet.wait_for("far", "away")
    wait_until(lambda: not far.running_module("worker"), 90)
    far.mend()
    assert_paid_once(run, far, "far")


@pytest.mark.slow
def test_the_first_machine_back_does_not_repeat_the_turn_of_the_second(project, fleet):
    far = fleet.joined("far")
    project.configure(seats={"a": HELD}, host="cluster", cluster={"comebackMs": 30_000})
    run = project.spawn("deliberate", "A proposal", "--json")
    wait_until((far.home / "starts").exists, 90)
    other = fleet.joined("other")
    for machine in (far, other):
        machine.cut()
        (machine.home / "go").touch()
    time.sleep(35)  # The outage outlasts comebackMs.
    other.mend()
    fleet.wait_for("other", "connected")
    time.sleep(3)  # The coordinator looks at the workers once a second.
    far.mend()
    assert_paid_once(run, far, "far")
    assert not (other.home / "starts").exists()


@pytest.mark.slow
def test_commands_find_the_machines_with_nothing_in_the_config(project, fleet):
    far = fleet.joined("far")
    project.configure(seats={"a": HELD})
    project.commit()
    assert [worker["name"] for worker in project.json("doctor", status=0)["workers"]] == ["far"]
    run = project.spawn("deliberate", "A proposal", "--host", "cluster")
    wait_until((far.home / "starts").exists, 90)
    assert "on its workers" in project.dao("attach", 1, status=2).stderr
    run.kill()
    run.wait()
    for flags in ((), ("--detach",)):
        assert "Add --host cluster" in project.dao("deliberate", 1, *flags, status=2).stderr
    project.dao("cancel", 1, status=0)
    wait_until(lambda: not far.sessions())

    far.cut()
    fleet.wait_for("far", "away")
    for command in (("deliberate", "Another"), ("build", "A file", "--check", "test -f new")):
        refusal = project.dao(*command, "--host", "cluster", status=2).stderr
        assert "None of this project's machines is connected" in refusal


def test_a_hub_that_is_down_does_not_make_turns_run_here(project):
    project.configure(seats={"a": f"touch ~/ran; {votes('for')}"})
    project.commit()
    with HubFolder(project.root).changing() as roster:
        roster.members["far"] = Member(certificate="", token_hash="", joined_at=0)
    build = ("build", "A file", "--check", "test -f new", "--command-json", '["touch", "new"]')
    for command in (("deliberate", "A proposal"), build):
        refused = project.dao(*command, "--host", "cluster")
        assert refused.returncode in (2, 4) and "is not running" in refused.stderr
    assert not (project.home / "ran").exists() and project.git("branch") == "* main"


@pytest.mark.slow
def test_the_same_command_collects_a_turn_after_the_hub_restarts(project, fleet):
    far = fleet.joined("far")
    run = begin_a_turn(project, far)
    fleet.room.stop()
    assert run.wait() == 4 and "dao view --control" in run.communicate()[1]
    (far.home / "go").touch()
    # None of these may give the turn up, or run one here.
    assert "is not running" in project.dao("deliberate", "A proposal").stderr
    assert "is not running" in project.dao("cancel", 1, status=2).stderr
    assert "Left alone: Proposal 1" in project.dao("clean", status=0).stderr
    service = far.running_module("service")
    service.suspend()
    fleet.open_room()
    early = project.dao("deliberate", "A proposal")
    assert early.returncode == 2 and "dao machines list" in early.stderr
    service.resume()
    fleet.wait_for("far", "connected")
    assert_paid_once(project.spawn("deliberate", "A proposal", "--json"), far, "far")


@pytest.mark.slow
def test_removal_ends_a_swarms_agent_there_with_its_router(project, fleet):
    far = fleet.joined("far")
    agent = {"name": "helper", "type": "shell", "command": "sh", "host": "far"}
    project.write("agents.yaml", json.dumps({"agents": [agent]}))
    try:
        project.dao("swarm", "up", status=0)
        wait_until(far.sessions, 90)
        project.dao("machines", "remove", "far", status=0)
        wait_until(lambda: not far.running(), 90)
    finally:
        project.dao("swarm", "down")


@pytest.mark.slow
def test_a_supervisor_can_run_the_service_of_a_room_that_listens(project, fleet):
    fleet.open_room("--listen", fleet.network.address, "--allow-unencrypted-shell")
    far, link = fleet.network.host("far"), project.json("machines", "invite")["link"]
    service = far.spawn("join", link, "--name", "far", "--foreground")
    wait_until(fleet.machines, 90)
    fleet.wait_for("far", "connected")
    project.dao("machines", "remove", "far", status=0)
    assert "removed" in service.communicate()[1] and service.returncode == 0
    wait_until(lambda: not far.running())


@pytest.mark.slow
def test_a_machine_that_the_hub_cannot_call_back_is_told_so(project, fleet):
    far = fleet.network.host("far")
    ports = fleet.invite() and project.json("machines", "list")["ports"]
    for port in ports:  # A firewall that lets it talk only to the hub's two ports.
        far.run("ip", "rule", "add", "pref", "10", "dport", port, "lookup", "main")
    far.run(
        "ip", "rule", "add", "pref", "20", "ipproto", "tcp", "dport", "32768-65000", "blackhole"
    )
    assert "call this machine back" in far.dao("join", fleet.invite(), status=4).stderr
    assert fleet.machines() == {}
    wait_until(lambda: not far.running())


@pytest.mark.slow
def test_add_installs_this_very_dao_over_ssh_and_joins(project, fleet):
    far = fleet.network.host("far")
    # The namespace reaches no index, so it is lent the libraries that are installed here.
    libraries = {sysconfig.get_path("purelib"), str(Path(psutil.__file__).parents[1])}
    lent = {"PYTHONPATH": os.pathsep.join(libraries), "PIP_NO_INDEX": "1"}
    destination = far.start_sshd(project, env=lent)
    fleet.open_room()
    assert "ssh failed" in project.dao("machines", "add", destination, "-p", 1, status=4).stderr
    added = project.dao("machines", "add", destination, "-p", 2222, "--name", "far", status=0)
    assert f"at {fleet.network.address} as far" in added.stdout
    assert far.running_module("worker").cmdline()[0].startswith(f"{far.home}/.local/share/dao/")
    (far.home / "go").touch()
    assert_paid_once(begin_a_turn(project, far), far, "far")


def test_the_cluster_without_machines_listens_only_on_loopback(project):
    project.configure(seats={"a": HELD}, host="cluster")
    run = begin_a_turn(project, project)
    assert set(listening(psutil.Process(run.pid))) == {"127.0.0.1"}
    (project.home / "go").touch()
    assert run.wait() == 0 and "the turns run on this machine" in run.communicate()[1]
