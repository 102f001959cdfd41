"""A small repository and a request on it, for the front ends of lanes."""

import json

CHECK = """\
import pathlib, sys
text = pathlib.Path(sys.argv[1] + ".txt").read_text()
print("LANE_OK" if text == "written\\n" else f"found {text}")
"""
WRITE = "echo written > $DAO_LANE.txt"


def request_on(project, *lanes, **keys):
    """A lane is green once LANE.txt says `written`. The request is also in ../request.json."""
    project.write("check.py", CHECK)
    project.commit()
    targets = [
        {
            "id": lane,
            "aim": f"Write {lane}.txt.",
            "scope": [f"{lane}.txt"],
            "kill_check": {"argv": ["python3", "check.py", lane], "expected_output": "LANE_OK"},
        }
        for lane in lanes
    ]
    request = {"objective": "Write the files", "bug_sweep": False, "targets": targets, **keys}
    project.write("../request.json", json.dumps(request))
    return request


def start(project, script):
    """A detached run whose workers are this shell script. Returns its id."""
    worker = ("--runtime", "command", "--command-json", json.dumps(["sh", "-c", script]))
    options = ("--max-lanes", 3, "--host", project.host, "--detach")
    return project.json("lanes", "run", "../request.json", *worker, *options, status=0)["runId"]


def gate(project):
    """A shell command that waits until the test writes ../go, or has ended."""
    return f"until [ -e {project.root}/../go ] || [ ! -e $TMUX_TMPDIR ]; do sleep 0.05; done"
