"""What another machine says a turn changed is foreign input."""

import subprocess
from dataclasses import replace

import pytest

from dao_core.turns.host import Changes
from dao_tmux.system.checkouts import returns
from dao_tmux.system.checkouts.returns import Refused, take_in


def work_with(far, base, mode, name, content=b"new\n"):
    def git(*arguments, stdin=b""):
        command = ["git", *arguments]
        return subprocess.check_output(command, cwd=far.root, env=far.env, input=stdin)

    blob = git("hash-object", "-w", "--stdin", stdin=content).strip()
    entry = f"{mode} {name}\0".encode() + bytes.fromhex(blob.decode())
    tree = git("hash-object", "-w", "-t", "tree", "--literally", "--stdin", stdin=entry).strip()
    pack = git("pack-objects", "-q", "--stdout", stdin=tree + b"\n" + blob + b"\n")
    return Changes(base=base, is_work=True, tree=tree.decode(), pack=pack)


def test_only_sound_work_within_the_limit_enters_the_repository(project, make_project, monkeypatch):
    far = make_project("far")
    for each in (project, far):
        each.write("README", "Read me.\n")
        each.commit()
    base = project.git("rev-parse", "HEAD^{tree}").strip()
    good, before = work_with(far, base, "100644", "new"), project.git("count-objects")
    monkeypatch.setattr(returns, "MAX_RETURNED_BYTES", 10_000)
    bad = [work_with(far, base, "100644", name) for name in ("..", ".git", ".GIT", "../up", "/a")]
    bad += [
        work_with(far, base, "160000", "nested"),
        work_with(far, base, "100644", "packs-small", b"\0" * 20_000),
        replace(good, pack=good.pack[:-5]),
        replace(good, tree="1" * 40),
        replace(good, tree="--help"),
        replace(good, problem="its checkout is gone"),
    ]
    for work in bad:
        with pytest.raises(Refused):
            take_in(project.root, work)
    assert project.git("count-objects") == before

    take_in(project.root, good)
    assert project.git("show", f"{good.tree}:new").strip() == "new"
