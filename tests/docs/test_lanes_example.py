from dao_tmux.lanes.api import get_lanes
from tests.support.project import REPOSITORY


def test_the_lanes_example_ends_green_with_no_account(project):
    script = REPOSITORY / "examples/lanes/run.sh"
    ran = project.run("bash", script, env={"TMPDIR": str(project.root)})

    assert ran.returncode == 0, ran.stdout + ran.stderr
    (copy,) = project.root.glob("dao-lanes.*")
    run = get_lanes(work_dir=copy)
    assert {lane.id: lane.attempts for lane in run.lanes} == {"scale": 1, "oven": 2, "timer": 1}
    assert run.green and run.integration.checks_pass
