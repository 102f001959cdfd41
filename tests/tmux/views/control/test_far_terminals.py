"""A terminal whose pane is on a real Dask worker, which has a tmux server of its own."""

import asyncio
import re
import signal
from contextlib import closing as closed_after

from dao_core.workspace import Workspace
from dao_tmux.hosts.tmux_server import TmuxServer
from dao_tmux.views.control.cluster_link import ClusterLink
from dao_tmux.views.control.terminals import remote_source
from dao_tmux.views.control.terminals.target import RemoteTarget
from tests.support.project import wait_until
from tests.tmux.hosts.cluster.conftest import cluster  # noqa: F401
from tests.tmux.views.control.test_terminals import RECORDER, closing, terminals  # noqa: F401


def place(name, root, session):
    class Session:  # A local class is pickled whole, so the worker need not import this file.
        machine = name

        def pane(self):
            server = TmuxServer(root, None)
            return next(((server, p) for p in server.panes() if p.session == session), None)

    return Session()


def test_a_far_pane_is_typed_into_once_across_a_dropped_link(
    project,
    cluster,  # noqa: F811
    terminals,  # noqa: F811
    monkeypatch,
):
    far = cluster.start({"far": ()}).machines["far"]
    project.configure(seats={"a": "true"}, cluster={"address": cluster.address})
    link, typed = ClusterLink(Workspace(project.root)), far.root / "typed"

    def start(session, script):
        far.run("tmux", "new", "-d", "-s", session, "-x", 80, "-y", 24, "sh", "-c", script)
        terminals.targets[session] = RemoteTarget(link, place("far", far.root, session))

    def is_unwatched():
        return far.run("tmux", "list-clients").stdout == ""

    with closed_after(link):
        start("agent", rf"seq -f '<%g>' 500; printf '\033[?2004h'; {RECORDER}")
        first = terminals.open(typist="page").until(b"ready")
        assert re.findall(rb"<(\d+)>", first.output) == [b"%d" % n for n in range(1, 501)]
        first.enter("é,")
        first.enter("pasted", "paste")
        first.send("resize", columns=60, rows=20)
        first.until(lambda: first.typed == 2 and first.screen["columns"] == 60)

        # The worker gets this key only after the room has given it up, and then gets it again.
        cluster.processes["far"].send_signal(signal.SIGSTOP)
        first.enter("in doubt,")
        code, reason = closing(first)
        assert code == 4503 and "The link to far is down" in reason
        cluster.processes["far"].send_signal(signal.SIGCONT)
        wait_until(lambda: typed.read_text().endswith("in doubt,") and link.connected()[1])
        second = terminals.open(typist="page").until(b"ready")
        second.count = 2
        second.enter("in doubt,")
        second.enter("end")
        wait_until(lambda: typed.read_text().endswith("end"))
        assert typed.read_text() == "é,\x1b[200~pasted\x1b[201~in doubt,end"
        far.run("tmux", "kill-session", "-t", "agent")
        assert (
            closing(second) == closing(terminals.open()) == (4404, "This terminal is not running.")
        )

        start("flood", "read a; seq 400000; echo done; touch over; cat")
        flooded = terminals.open("flood").until(b"\x1b[")
        flooded.enter("\r")
        wait_until((far.root / "over").exists)
        flooded.until(lambda: b"399001" in flooded.output and b"done" in flooded.output)
        assert flooded.screens > 1
        flooded.socket.close()
        wait_until(is_unwatched)

        # This room never reads, and never says that it has left.
        monkeypatch.setattr(remote_source, "MAX_UNREAD_TERMINAL_S", 0.1)
        monkeypatch.setattr(remote_source.RemoteSource, "read", lambda self: asyncio.Event().wait())
        monkeypatch.setattr(remote_source.RemoteSource, "close", lambda self: asyncio.sleep(0))
        far.run("tmux", "set-hook", "-g", "client-attached", "set -g @came yes")
        terminals.open("flood")
        wait_until(lambda: "yes" in far.run("tmux", "show", "-gq", "@came").stdout)
        wait_until(is_unwatched)

        terminals.targets["lost"] = RemoteTarget(link, place("nowhere", far.root, "flood"))
        assert closing(terminals.open("lost"))[0] == 4503
    assert "pasted" not in far.read("log")
