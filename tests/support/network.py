"""Hosts in network namespaces, on a switch of their own, and machines that join a hub from them.

Import the fixtures `network` and `fleet` into a test's module or its conftest.py:

    def test_something(project, fleet):
        far = fleet.joined("far")   # A `Host`: a `Project` with its own HOME, tmux and address.
        far.cut(); far.mend()

`project` and its control room, `fleet.room`, stay outside the namespaces, at `network.address`.
The addresses are from the range that is set aside for tests, and lead nowhere else.
"""

import getpass
import secrets
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support.control import ControlRoom
from tests.support.project import DAO, MAIN, Project, wait_until

SSHD = shutil.which("sshd") or shutil.which("sshd", path="/usr/sbin")


def ip(*arguments):
    ran = subprocess.run(["ip", *map(str, arguments)], capture_output=True, text=True)
    assert ran.returncode == 0, (arguments, ran.stderr)
    return ran.stdout


class Host(Project):
    """Whatever it runs, runs in its namespace."""

    def __init__(self, folder, namespace, address):
        (home := folder / "home").mkdir(parents=True)
        super().__init__(folder / "work", home, tempfile.mkdtemp(prefix="dao-", dir="/tmp"))
        self.namespace, self.address = namespace, address
        self.env |= {"WHERE": folder.name, "PATH": f"{home}/bin:{self.env['PATH']}"}
        # Unlike `ip netns exec`, this mounts nothing.
        self._enter = ["nsenter", f"--net=/run/netns/{namespace}"]

    def run(self, *argv, **options):
        return super().run(*self._enter, *argv, **options)

    def _start(self, program, arguments, **options):
        if isinstance(program, str):
            python = str(Path(DAO).with_name("python"))
            program = [DAO] if program == MAIN else [python, "-c", program]
        return super()._start([*self._enter, *program], arguments, **options)

    def cut(self):
        """Packets are lost in silence: neither side sees its own link go down."""
        ip("link", "set", self.namespace, "nomaster")

    def mend(self):
        ip("link", "set", self.namespace, "master", self.namespace.partition("h")[0])
        ip("-n", self.namespace, "neigh", "flush", "all")

    def running(self):
        """Every live process in the namespace."""
        found = []
        for pid in ip("netns", "pids", self.namespace).split():
            with suppress(psutil.Error):
                if (process := psutil.Process(int(pid))).status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def running_names(self):
        """A process may end between being listed and being asked its name."""
        names = set()
        for process in self.running():
            with suppress(psutil.Error):
                names.add(process.name())
        return names

    def running_module(self, name):
        """The machine's `service` or its `worker`, if that runs."""
        for process in self.running():
            with suppress(psutil.Error):
                if f"dao_tmux.machines.member.{name} " in " ".join(process.cmdline()):
                    return process
        return None

    def listening(self):
        """The address of each listening TCP socket."""
        rows = self.run("ss", "-Hltn").stdout.splitlines()
        return [row.split()[3].rpartition(":")[0] for row in rows]

    def start_sshd(self, client, port=2222, env=None):
        """A real sshd that lets `client` in as this user. Returns what to give to ssh."""
        if not (SSHD and shutil.which("ssh")):
            pytest.skip("needs OpenSSH's server and client")
        Path("/run/sshd").mkdir(exist_ok=True)  # It does not start without it.
        host_key, key = self.home / "host_key", client.home / f"key-{self.namespace}"
        for file in (host_key, key):
            self.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", file)
        variables = " ".join(f'"{k}={v}"' for k, v in (self.env | (env or {})).items())
        (config := self.home / "sshd_config").write_text(
            f"ListenAddress {self.address}:{port}\nHostKey {host_key}\nPidFile none\n"
            f"AuthorizedKeysFile {key}.pub\nStrictModes no\nUsePAM no\nPermitUserRC no\n"
            f"PasswordAuthentication no\nSetEnv {variables}\n"
        )
        self.spawn("-D", "-e", "-f", config, program=[SSHD])
        wait_until(lambda: self.address in self.listening())
        (known := client.home / f"known-{self.namespace}").write_text(
            f"[{self.address}]:{port} {Path(f'{host_key}.pub').read_text()}"
        )
        # ssh finds ~ in the password file, not in HOME, so a wrapper names the scratch config.
        with (client.home / "ssh_config").open("a") as file:
            file.write(
                f"Host {self.address}\n IdentityFile {key}\n IdentitiesOnly yes\n"
                f" UserKnownHostsFile {known}\n BatchMode yes\n"
            )
        (wrapper := client.home / "bin/ssh").parent.mkdir(exist_ok=True)
        wrapper.write_text(
            f'#!/bin/sh\nexec {shutil.which("ssh")} -F {client.home}/ssh_config "$@"\n'
        )
        wrapper.chmod(0o755)
        client.env["PATH"] = f"{wrapper.parent}:{client.env['PATH']}"
        return f"{getpass.getuser()}@{self.address}"

    def close(self):
        def all_ended():
            for process in (left := self.running()):
                with suppress(psutil.Error):
                    process.kill()
            return not left

        wait_until(all_ended)
        super().close()
        shutil.rmtree(self.env["TMUX_TMPDIR"])
        ip("link", "del", self.namespace)
        ip("netns", "del", self.namespace)


class Network:
    def __init__(self, folder):
        self.folder, self.hosts = folder, {}
        self.switch = f"dao{secrets.token_hex(4)}"
        if not all(map(shutil.which, ("ip", "ss", "nsenter"))):
            pytest.skip("needs ip and ss, from iproute2, and nsenter")
        try:
            ip("netns", "add", self.switch)
            ip("netns", "del", self.switch)
            ip("link", "add", self.switch, "type", "bridge")
        except AssertionError as refusal:
            pytest.skip(f"may not make network namespaces here: {refusal}")
        taken = ip("-4", "route")
        subnets = [f"198.{18 + n // 256}.{n % 256}" for n in range(512)]
        self.subnet = secrets.choice([net for net in subnets if f"{net}." not in taken])
        self.address = f"{self.subnet}.1"
        # Without an address of its own, a bridge takes a port's, and a cut would change it.
        ip("link", "set", self.switch, "address", "02:00:00:00:00:01", "up")
        ip("addr", "add", f"{self.address}/24", "dev", self.switch)

    def host(self, name):
        number = len(self.hosts) + 2
        space, address = f"{self.switch}h{number}", f"{self.subnet}.{number}"
        ip("netns", "add", space)
        ip("link", "add", space, "type", "veth", "peer", "name", "eth0", "netns", space)
        host = self.hosts[name] = Host(self.folder / name, space, address)
        ip("link", "set", space, "master", self.switch, "up")
        ip("-n", space, "addr", "add", f"{address}/24", "dev", "eth0")
        for device in ("lo", "eth0"):
            ip("-n", space, "link", "set", device, "up")
        return host

    def close(self):
        for host in self.hosts.values():
            host.close()
        ip("link", "del", self.switch)


class Fleet:
    """A project's control room, and the machines of its hub."""

    def __init__(self, project, network):
        self.project, self.network = project, network
        self.room = None

    def open_room(self, *arguments):
        self.room = ControlRoom(self.project, *arguments)

    def invite(self):
        if not self.room:
            self.open_room()
        return self.project.json("machines", "invite", "--listen", self.network.address)["link"]

    def joined(self, name, *arguments, env=None):
        """A host that the hub lists as connected. `env` is added to that of its agents."""
        host = self.network.hosts.get(name) or self.network.host(name)
        host.env |= env or {}
        host.dao("join", self.invite(), "--name", name, *arguments, status=0)
        return host

    def machines(self):
        return {m["name"]: m for m in self.project.json("machines", "list")["machines"]}

    def wait_for(self, name, state, timeout=90):
        wait_until(lambda: self.machines()[name]["state"] == state, timeout)


@pytest.fixture
def network(tmp_path):
    made = Network(tmp_path.resolve() / "hosts")
    yield made
    made.close()


@pytest.fixture
def fleet(project, network):
    made = Fleet(project, network)
    yield made
    if made.room:
        made.room.stop()
