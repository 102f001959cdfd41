"""Drives a project's real host in this process, which is much cheaper than the command."""

from contextlib import suppress

import psutil

from dao_core import TurnSpec, create_proposal, handle_dao_deliberate
from dao_tmux import create_process_host_adapter, create_tmux_host_adapter
from tests.support.project import wait_until

FOREVER = "sleep 600"
SEAT = ".dao/tmux/1/critic"


def until(name):
    """A shell command that waits for the test to create a file."""
    return f"until [ -e {name} ]; do sleep 0.02; done"


def host_of(project):
    if not (project.root / ".dao/config.json").exists():
        project.configure("true")
    tmux = project.host == "tmux"
    return (create_tmux_host_adapter if tmux else create_process_host_adapter)(project.root)


def spec(shell, seat="critic", **fields):
    usual = {"key": seat, "prompt": "The prompt.\n", "timeout_ms": 120_000}
    return TurnSpec(
        shell=shell, label=f"p1-{seat}", output_dir=f".dao/tmux/1/{seat}", **usual | fields
    )


def outcome_of(host, key="critic"):
    (outcome,) = host.wait_any({key}, 60)
    return outcome


def run_turn(project, shell, **fields):
    host, turn = host_of(project), spec(shell, **fields)
    host.start([turn])
    return outcome_of(host, turn.key)


def decide(project, description="", **options):
    """The result of proposal 1 under the project's config."""
    proposal = create_proposal("A proposal", description, work_dir=project.root)
    adapter = host_of(project)
    return handle_dao_deliberate(proposal.id, adapter=adapter, work_dir=project.root, **options)


def one_seat(project, command, description="", **settings):
    """The only turn of a council of one, which is asked once."""
    project.configure(
        seats={"critic": {"command": command, **settings}},
        deliberation={"rounds": 1, "repairs": 0},
    )
    return decide(project, description).rounds[0].turns[0]


def wait_for_file(project, name):
    wait_until((project.root / name).exists)


def pids_in(project, name, count=1):
    """The pids that an agent notes in a file, a line each."""
    wait_for_file(project, name)
    wait_until(lambda: project.read(name).count("\n") >= count)
    return [int(line) for line in project.read(name).split()]


def run_down_the_clock(project):
    """Cuts the watchdog's sleeps short, so that the deadline comes when the test is ready."""
    runner = psutil.Process(int(project.read(f"{SEAT}/pid")))
    stopped = project.root / SEAT / "stopped"

    def hurried():
        with suppress(psutil.Error, OSError):
            for child in runner.children(recursive=True):
                if child.name() == "sleep" and child.cwd() == str(stopped.parent):
                    child.kill()
        return stopped.exists()

    wait_until(hurried)


def is_gone(pid):
    """A zombie counts: in a container, nobody may be there to collect it."""
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def assert_nothing_left(project, pids=()):
    wait_until(lambda: all(map(is_gone, pids)) and not project.processes())
    wait_until(lambda: not project.sessions())
