"""What the control room says of this machine's agent CLIs."""

from contextlib import closing

from dao_core.workspace import Workspace
from dao_tmux.views.control.cluster_link import ClusterLink
from dao_tmux.views.control.machines import Machines
from dao_tmux.views.control.offers import workspace_actions
from tests.support.project import wait_until


def test_each_cli_on_offer_is_looked_for_even_with_no_profile(project, monkeypatch):
    workspace = Workspace(project.root)
    monkeypatch.setenv("PATH", str(project.root / "bin"))

    def installed():
        with closing(Machines(workspace, ClusterLink(workspace))) as machines:
            wait_until(lambda: not machines.entries()[0]["checking"])
            return {agent["name"]: agent["installed"] for agent in machines.entries()[0]["agents"]}

    (types,) = (f.choices for f in workspace_actions(workspace)[0].fields if f.name == "type")
    found = installed()
    assert set(types) - found.keys() == {"shell"} and not found["hermes"]
    project.write("bin/hermes", "#!/bin/sh\n").chmod(0o755)
    assert installed()["hermes"]
