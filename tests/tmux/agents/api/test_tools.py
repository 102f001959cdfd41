import os
import signal

import pytest

from dao_tmux.agents.api import tools
from dao_tmux.agents.api.tools import FileTools, Refused

SECRET = "s3cret\n"


@pytest.fixture
def files(project):
    project.write("src/app.py", "\ufeffone\r\ntwo\x0cstill two\r\n")
    project.write(".env.example", "KEY=\n")
    project.write(".gitignore", "ignored/\n")
    for name in ("ignored/key", ".env", "web/.env.local", "web/.dao/record/reply", "../outside"):
        project.write(name, SECRET)
    links = {"out": "../outside", "up": "..", "in": "ignored/key", "loop": "loop", "same": "src"}
    for name, target in links.items():
        (project.root / name).symlink_to(target)
    project.commit(SECRET)
    os.mkfifo(project.root / "pipe")
    project.write("new.txt", "two\n")
    return FileTools(project.root)


def test_it_reads_lists_and_searches(files, project):
    assert files.read("src/app.py") == "1\tone\n2\ttwo\x0cstill two"
    assert files.read(str(project.root / "same/app.py"), 2) == "2\ttwo\x0cstill two"
    assert files.grep("^tw") == "new.txt:1:two\nsrc/app.py:2:two\x0cstill two"
    assert files.grep("(?i)ONE", "src", "*.py") == "src/app.py:1:one"
    assert files.list_folder("src/") == "app.py"
    assert {"src/", ".env.example"} <= set(files.list_folder().split())


def test_nothing_private_or_outside_is_seen(files, project):
    hidden = "../outside out up/outside in loop pipe ignored/key .env web/.env.local a\0b"
    private = [".git/COMMIT_EDITMSG", "web/.dao/record/reply", str(project.root.parent / "outside")]
    for path in [*hidden.split(), *private]:
        with pytest.raises(Refused, match="not among the repository's files"):
            files.read(path)
    for folder in ("..", "up", ".git", "ignored", "web"):
        with pytest.raises(Refused):
            files.list_folder(folder)
    assert files.grep("s3cret") == "No line matches."


def test_outside_git_dot_files_and_inner_repositories_are_hidden(project):
    for name in ("notes.md", ".netrc", ".dao/config.json", "inner/.git/HEAD", "inner/key"):
        project.write(name, SECRET)

    assert FileTools(project.root).grep(".") == "notes.md:1:s3cret"


def test_output_is_bounded(project):
    project.write("long.txt", ("x" * 5000 + "\n") * 100)
    project.write("image.png", b"x\0")
    files = FileTools(project.root)

    for result in (files.read("long.txt"), files.grep("x")):
        assert len(result) < tools.MAX_RESULT_CHARS + 100
        assert result.splitlines()[-1].startswith("[There is more.")
    with pytest.raises(Refused, match="not text"):
        files.read("image.png")


@pytest.mark.parametrize(("pattern", "told"), [("(a+)+b", "too long"), ("(", "no regular")])
def test_a_search_cannot_hang_or_crash(project, monkeypatch, pattern, told):
    monkeypatch.setattr(tools, "GREP_CPU_S", 0.1)
    project.write("a.txt", "a" * 100)

    with pytest.raises(Refused, match=told):
        FileTools(project.root).grep(pattern)


def test_a_search_whose_time_ends_while_a_file_is_looked_up_gives_no_false_answer(
    files, monkeypatch
):
    stat = os.stat

    def stat_as_time_ends(path, **options):
        if str(path).endswith("new.txt"):
            signal.raise_signal(signal.SIGPROF)
        return stat(path, **options)

    with monkeypatch.context() as patched, pytest.raises(Refused, match="too long"):
        patched.setattr(os, "stat", stat_as_time_ends)
        files.grep("^two$")
