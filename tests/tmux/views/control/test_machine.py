"""What the control room says of this machine's agent CLIs."""

from contextlib import closing

from dao_core.workspace import Workspace
from dao_tmux.views.control.machine import Machine
from dao_tmux.views.control.offers import workspace_actions
from tests.support.project import wait_until


def test_each_cli_on_offer_is_looked_for_even_with_no_profile(project, monkeypatch):
    workspace = Workspace(project.root)
    monkeypatch.setenv("PATH", str(project.root / "bin"))

    def installed():
        with closing(Machine(workspace.dao_dir)) as machine:
            wait_until(lambda: not machine.to_dict()["checking"])
            return {agent["name"]: agent["installed"] for agent in machine.to_dict()["agents"]}

    (types,) = (f.choices for f in workspace_actions(workspace)[0].fields if f.name == "type")
    found = installed()
    assert set(types) - found.keys() == {"shell"} and not found["hermes"]
    project.write("bin/hermes", "#!/bin/sh\n").chmod(0o755)
    assert installed()["hermes"]
