"""What a hub refuses, on loopback. No worker is started."""

import shlex
import socket
import time
from contextlib import ExitStack

import pytest

from dao_core.errors import HostError, UsageError
from dao_core.limits import MAX_JOIN_CONNECTIONS, MAX_SERVICE_LOG_BYTES
from dao_tmux.machines import protocol
from dao_tmux.machines.hub.managing import invite, listing
from dao_tmux.machines.hub.roster import HubFolder, Invite
from dao_tmux.machines.link import Link, read_link
from dao_tmux.machines.member import at_boot
from dao_tmux.machines.member.client import call_hub
from dao_tmux.machines.member.joining import enrol, leave
from dao_tmux.machines.member.service import trim_log
from tests.support.project import MAIN, wait_until


@pytest.mark.parametrize("host", ["10.0.0.1", "fd00::1", "hub.example"])
def test_a_link_needs_no_quotes_and_shows_any_change(host):
    text = str(link := Link(host, 20000, "a" * 32, "b" * 64))
    assert shlex.quote(text) == text and read_link(f" {text}\n") == link
    for at, character in enumerate(text):
        for altered in (text[:at], text[:at] + "01"[character == "0"] + text[at + 1 :]):
            with pytest.raises(UsageError, match="altered"):
                read_link(altered)


def test_each_refusal_says_why_and_only_a_join_uses_a_link_up(project, control, monkeypatch):
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    assert "dao view --control" in project.dao("machines", "invite", status=2).stderr
    control()
    files = HubFolder(project.root)
    assert listing(project.root).listening == ()
    invited = project.dao("machines", "invite", status=0)
    link = read_link(invited.stdout)
    assert "--listen ADDRESS" in invited.stderr and link.host == "127.0.0.1"
    assert link.secret not in files.roster_file.read_text() and not files.address.exists()

    def refused(link, why, name="one"):
        with pytest.raises(UsageError, match=why):
            enrol(link, name, None)

    refused(link._replace(secret="0" * 32), "no such link")
    refused(link._replace(fingerprint="0" * 64), "nothing was sent")
    refused(link, "cannot name a machine", name="../one")
    with monkeypatch.context() as patch:
        patch.setattr(protocol, "__version__", "0.0.1")
        refused(link, "has dao 0.0.1, and the hub has version")
    server = (link.host, link.port, link.fingerprint, "/join")
    with pytest.raises(UsageError, match="cannot read the request"):
        call_hub(*server, protocol.Refusal(refusal="Something else"))
    with pytest.raises(HostError):
        call_hub(*server, protocol.Refusal(refusal="Too long " * 5000))

    def is_answered():
        try:
            call_hub(*server, protocol.Refusal(refusal="Something else"))
        except (HostError, UsageError) as error:
            return isinstance(error, UsageError)

    def is_shut_out():
        """The hub drops idle connections, so on a slow machine it takes more than one crowd."""
        with ExitStack() as crowd:
            for _ in range(MAX_JOIN_CONNECTIONS):
                crowd.enter_context(socket.create_connection((link.host, link.port)))
            return not is_answered()

    wait_until(is_shut_out)
    wait_until(is_answered)

    membership = enrol(link, "one", None)
    assert files.address.exists()
    assert {key.stat().st_mode & 0o777 for key in (files.key, membership.key)} == {0o600}
    refused(link, "already used", name="two")
    second = read_link(invite(project.root).link)
    refused(second, "is taken")
    with files.changing() as roster:
        roster.invites = dict.fromkeys(roster.invites, Invite(expires_at=time.time()))
    refused(second, "has expired", name="two")
    with pytest.raises(UsageError, match="without a port"):
        invite(project.root, "198.51.100.1")

    # A stand-in for systemd's user manager, which a test must not change.
    systemctl = project.write("bin/systemctl", '#!/bin/sh\necho "$@" >>"$0.calls"\n')
    systemctl.chmod(0o755)
    monkeypatch.setenv("PATH", str(systemctl.parent))
    assert "when you log in" in at_boot.register(membership)
    (unit,) = project.home.rglob(f"*{membership.folder.name}.*")
    assert "join" in unit.read_text()
    assert leave(membership) and listing(project.root).machines == ()
    assert not unit.exists() and not files.address.exists()


def test_without_the_extra_the_room_runs_and_an_invitation_names_it(project):
    without = f"import sys; sys.modules.update(distributed=None, cryptography=None); {MAIN}"
    room = project.spawn("view", "--control", program=without)
    assert room.stdout.readline().startswith("http://127.0.0.1:")
    refused = project.python(without, "machines", "invite")
    assert refused.returncode == 2 and "[cluster]" in refused.stderr and room.poll() is None
    bare = without.replace("distributed=None", "distributed=None, starlette=None")
    refused = project.python(bare, "machines", "invite")
    assert "[cluster,web]" in refused.stderr and "starlette>=" in refused.stderr


def test_a_long_log_keeps_its_newest_lines_and_its_writer(tmp_path):
    log = tmp_path / "service.log"
    with log.open("ab", buffering=0) as writer:
        writer.write(b"Oldest\n")
        trim_log(log)
        assert log.read_text() == "Oldest\n"
        writer.write(b"Again\n" * (MAX_SERVICE_LOG_BYTES // 6) + b"Newest\n")
        trim_log(log)
        writer.write(b"Later\n")
    lines = log.read_text().splitlines()
    assert (lines[0], *lines[-2:]) == ("Again", "Newest", "Later")
    assert log.stat().st_size < MAX_SERVICE_LOG_BYTES * 0.6
