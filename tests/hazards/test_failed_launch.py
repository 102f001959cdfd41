"""Surroundings in which a turn might never start."""

import os
import shutil
import sys
from ast import literal_eval

import pytest

from dao_core.errors import HostError
from tests.support.hosting import FOREVER, SEAT, assert_nothing_left, decide, one_seat, run_turn
from tests.support.project import DAO, votes

FOR = votes("for")


def agents_environment(project):
    argv = (sys.executable, "-c", "import os; print(ascii(dict(os.environ)))")
    return literal_eval(run_turn(project, None, argv=argv).output.decode())


def test_a_running_servers_old_environment_does_not_reach_the_agent(project, monkeypatch):
    old = {"OLD_KEY": "old", "KEY": "old", "PATH": f"/old:{project.env['PATH']}"}
    project.run("tmux", "new-session", "-d", "-s", "earlier", FOREVER, env=old)
    monkeypatch.setenv("KEY", "new")
    seen = agents_environment(project)
    assert (seen["KEY"], seen["PATH"]) == ("new", os.environ["PATH"])
    added_by_shell_or_python = {"PWD", "SHLVL", "_", "LC_CTYPE", "__CF_USER_TEXT_ENCODING"}
    assert seen.keys() - os.environ.keys() - added_by_shell_or_python == {"DAO_TURN", "PROMPT_FILE"}


def test_the_agent_and_its_files_have_the_callers_umask_not_the_servers(project):
    project.run("sh", "-c", f"umask 000; tmux new-session -d -s earlier {FOREVER}")
    project.configure(seats={"critic": f"umask > mask; {FOR}"})
    project.run("sh", "-c", 'umask 027; "$0" deliberate "A proposal"', DAO)
    assert int(project.read("mask"), 8) == 0o027
    assert (project.root / SEAT / "output.md").stat().st_mode & 0o777 == 0o640


def test_a_large_and_awkward_environment_arrives_as_it_is(hosted, monkeypatch):
    values = {
        "LARGE": "x" * 100_000,
        "LINES_OF_TEXT": "one\n}\ntwo\n\n",
        "QUOTES": "'\"\\ $(touch ran) `touch ran` #{pane_id};",
        "NOT_UTF8": os.fsdecode(b"\xff\x81\x88"),
        "EMPTY": "",
    }
    for name, value in (values | {"BASH_FUNC_greet%%": "() {  echo hello\n}"}).items():
        monkeypatch.setenv(name, value)
    seen = agents_environment(hosted)
    assert {name: seen[name] for name in values} == values
    assert not (hosted.root / "ran").exists()


def test_from_inside_tmux(hosted):
    hosted.configure(seats={"critic": FOR})
    call = f"dao deliberate 'A proposal'; echo $? >status; tmux wait-for -S over; {FOREVER}"
    hosted.tmux("new-session", "-d", "-s", "mine", "sh", "-c", call, ";", "wait-for", "over")
    assert (hosted.read("status"), hosted.sessions()) == ("0\n", ["mine"])


def test_from_inside_claude_code(hosted, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    assert one_seat(hosted, f'[ -z "$CLAUDECODE" ] && {FOR}').vote == "for"


def test_from_a_git_hook(hosted):
    hosted.configure(seats={"critic": f"! env | grep ^GIT_INDEX_FILE && git status >&2 && {FOR}"})
    hosted.write("file", "one")
    hosted.commit()
    hosted.write(".git/hooks/pre-commit", "#!/bin/sh\ndao deliberate 'A proposal'\n").chmod(0o755)
    hosted.write("file", "two")
    hosted.git("commit", "-am", "Gated")
    assert hosted.events(type="run.finished")[0]["data"]["verdict"] == "approved"
    assert hosted.git("show", "HEAD:file") == "two"


@pytest.mark.parametrize("host", ["tmux", "process"])
def test_in_a_path_full_of_special_characters(make_project, host):
    project = make_project("a b 'c' \"d\" #{pane_id} #(true) %H $HOME \\ é日本;")
    project.host = host
    assert one_seat(project, f'pwd >where; [ -n "$PROMPT" ] && {FOR}').vote == "for"
    assert project.read("where") == f"{project.root}\n"
    assert_nothing_left(project)


@pytest.mark.parametrize(
    "setting",
    [
        "base-index 1\nset -g pane-base-index 1",
        "remain-on-exit on",
        "destroy-unattached on",
        "exit-empty on",
        f"default-shell {shutil.which('false')}",
    ],
    ids=lambda setting: setting.split()[0],
)
def test_under_a_users_tmux_conf_which_stays_as_it_is(project, setting):
    (project.home / ".tmux.conf").write_text(f"set -g exit-empty off\nset -g {setting}\n")
    options = ["start-server", ";", "show", "-g", ";", "show", "-gw", ";", "show", "-s"]
    before = project.tmux(*options)
    assert setting.splitlines()[0] in before
    project.configure(seats={"a": FOR, "b": votes("against")})
    rounds = decide(project).rounds
    assert [[turn.vote for turn in round.turns] for round in rounds] == [["for", "against"]] * 2
    assert project.sessions() == []
    assert project.tmux(*options) == before


def tmux_that_fails(project, monkeypatch, condition):
    script = f"""#!/bin/sh
        if {condition}; then echo 'server exited unexpectedly' >&2; exit 1; fi
        exec {shutil.which("tmux")} "$@"
    """
    project.write("bin/tmux", script).chmod(0o755)
    monkeypatch.setenv("PATH", str(project.root / "bin"), prepend=os.pathsep)


def test_a_server_that_is_shutting_down_is_tried_again(project, monkeypatch):
    twice = f"cd {project.root}; [ $1 = new ] && {{ mkdir first || mkdir second; }} 2>/dev/null"
    tmux_that_fails(project, monkeypatch, twice)
    turn = one_seat(project, FOR)
    assert (turn.vote, turn.attempts) == ("for", 1)
    assert (project.root / "second").exists()


def test_a_server_that_never_comes_up_is_one_clear_error(project, monkeypatch):
    tmux_that_fails(project, monkeypatch, "true")
    monkeypatch.setattr("dao_tmux.hosts.tmux._PAUSES_S", (0, 0))
    with pytest.raises(HostError, match=r"server exited unexpectedly.*--host process"):
        one_seat(project, FOR)
    assert not list(project.root.rglob("launch"))


def test_a_command_that_is_not_installed_is_one_error(hosted):
    hosted.configure('no-such-agent -p "$PROMPT"')
    assert hosted.dao("deliberate", "A proposal", status=2).stderr.count("no-such-agent") == 1
    assert not hosted.events(type="turn.started")
