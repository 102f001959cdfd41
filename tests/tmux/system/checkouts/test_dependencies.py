"""`setup`, `copy` and `share`, and code that is installed as editable."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from dao_core.errors import Interrupted, UsageError
from dao_tmux.system.checkouts.lock_files import absent_installers, suggested_workspace

FINDER = """\
import os, sys
from importlib.util import spec_from_file_location
class Finder:
    def find_spec(name, path=None, target=None):
        file = {{"pkg": "{0}/pkg/__init__.py", "pkg.part": "{0}/pkg/part.py"}}.get(name)
        return spec_from_file_location(name, file) if file and os.path.exists(file) else None
sys.meta_path.append(Finder)
"""


def activate(site, monkeypatch, where, style):
    """Installs `src/pkg` as editable, in one of the two ways that build back ends have."""
    site.commit({"src/pkg/__init__.py": "", "src/pkg/part.py": "VALUE = 'base'"})
    venv = (site.root / where).resolve()
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "__editable___pkg_finder.py").write_text(FINDER.format(site.root / "src"))
    pointer = {"pth": site.root / "src", "hook": "import __editable___pkg_finder"}[style]
    (packages / "__editable__.pkg.pth").write_text(f"{pointer}\n")
    (venv / "bin/show").write_text(
        f"#!{venv}/bin/python\nfrom pkg.part import VALUE\nprint(VALUE)\n"
    )
    (venv / "bin/show").chmod(0o755)
    monkeypatch.setenv("VIRTUAL_ENV", str(venv))
    monkeypatch.setenv("PATH", f"{venv}/bin:{os.environ['PATH']}")


@pytest.mark.parametrize("style", ["pth", "hook"])
@pytest.mark.parametrize("where", [".venv", "../outside"])
def test_an_editable_install_imports_the_change(site, monkeypatch, where, style):
    activate(site, monkeypatch, where, style)
    site.stage({"src/pkg/part.py": "VALUE = 'change'"})
    site.write({"src/pkg/part.py": "VALUE = 'mine'"})
    both = "show; python -c 'import pkg.part; print(pkg.part.VALUE)'"
    assert site.said(both) == site.said(both, share=()) == "change\nchange\n"
    site.git("rm", "-qf", "--cached", "src/pkg/part.py")
    assert b"No module named 'pkg.part'" in site.outcome(site.spec(("show",))).stderr


def test_a_linked_worktree_is_not_judged_by_the_main_ones_code(site, monkeypatch):
    activate(site, monkeypatch, ".venv", "pth")
    site.git("worktree", "add", "-q", ".worktrees/feat")
    site.write({".worktrees/feat/src/pkg/part.py": "VALUE = 'change'"})
    site.git("commit", "-qam", "Change", cwd=".worktrees/feat")
    asked = {"tree": site.git("rev-parse", "feat"), "repository": ".worktrees/feat"}
    assert site.said("show; git log -1 --format=%s", **asked) == "change\nChange\n"


@pytest.mark.parametrize("command", ["python -I -c", "PYTHONPATH=. python -c"])
def test_a_check_that_drops_pythonpath_is_right_or_refused(site, monkeypatch, command):
    activate(site, monkeypatch, "../outside", "pth")
    site.stage({"src/pkg/part.py": "print('change')"})
    site.write({"src/pkg/part.py": "print('mine')"})
    if site.mount:
        assert site.said(f"{command} 'import pkg.part'") == "change\n"
    else:
        with pytest.raises(UsageError, match=r'"workspace": \{"setup"'):
            site.said(f"{command} 'import pkg.part'")


def test_an_npm_workspace_link_leads_to_the_change(site):
    site.stage({"packages/lib/cli": "#!/bin/sh\necho change", "packages/lib/main.js": "change\n"})
    site.write(
        {
            "packages/lib/cli": "#!/bin/sh\necho mine",
            "packages/lib/main.js": "mine\n",
            "packages/lib/node_modules/own/main.js": "nested\n",
            "node_modules/@team/lib": "-> ../../packages/lib",
            "node_modules/.bin/lib": "-> ../@team/lib/cli",
        }
    )
    read = "cd node_modules; .bin/lib; cat @team/lib/main.js @team/lib/node_modules/own/main.js"
    assert site.said(read) == "change\nchange\nnested\n"


def test_a_write_to_a_shared_folder_is_discarded_or_warned_of(site):
    site.write({"node_modules/x/main.js": "mine\n", ".env.test": "A=1\n"})
    spec = site.spec(
        "echo new >node_modules/x/main.js; cat .env.test; git status --short", copy=(".env.test",)
    )
    is_warned = "node_modules are not discarded" in "".join(site.prepare(spec))
    assert site.outcome(spec).output == b"A=1\n"
    assert (site.root / "node_modules/x/main.js").read_text() == (
        "new\n" if is_warned else "mine\n"
    )
    assert is_warned or site.mount


def test_setup_runs_once_without_keys_and_is_no_change(site, monkeypatch, tmp_path):
    monkeypatch.setenv("ODDLY_NAMED", "hidden")
    monkeypatch.setenv("NPM_CONFIG__AUTHTOKEN", "hidden")
    monkeypatch.setenv("PIP_INDEX_URL", "https://me:hidden@index.invalid/")
    site.write({".env.test": "hidden", "node_modules/x": "shared\n"})
    script = (
        f"(env; cat .env.test; echo ran) >>{tmp_path}/log; cp node_modules/x built; "
        "rm node_modules/x; echo installed >node_modules/y; echo edited >a.txt"
    )
    asked = {"setup": ("sh", "-c", script), "copy": (".env.test",), "share": ("node_modules",)}
    read = "cat built node_modules/* a.txt; git status --short; echo dirt >built"
    specs = [site.spec(read, name=name, **asked) for name in "ab"]
    site.prepare(*specs)
    assert [site.outcome(spec).output for spec in specs] == [b"shared\ninstalled\nold\n"] * 2
    log = (tmp_path / "log").read_text()
    assert log.split().count("ran") == 1
    assert "hidden" not in log
    assert "https://index.invalid/" in log
    assert os.listdir(site.root / "node_modules") == ["x"]


def test_an_install_is_reused_only_for_the_same_manifests(site, monkeypatch, tmp_path):
    site.write({"../bin/npm": f"#!/bin/sh\necho >>{tmp_path}/log; mkdir node_modules; "})
    with (tmp_path / "bin/npm").open("a") as npm:
        npm.write("cp package-lock.json node_modules/from")
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    own_script = '{"scripts": {"prepare": "tsc"}}'
    for change, lock, runs in [
        ({"package.json": "{}", "package-lock.json": "1"}, "1", 1),
        ({"a.txt": "other"}, "1", 1),
        ({"package-lock.json": "2"}, "2", 2),
        ({"package.json": own_script}, "2", 3),
        ({"a.txt": "third"}, "2", 4),
    ]:
        site.stage(change)
        assert site.said("cat node_modules/from", setup=("npm", "ci"), share=()) == lock
        assert len((tmp_path / "log").read_text()) == runs


def test_a_failed_setup_is_refused_with_its_output_and_can_be_stopped(site):
    with pytest.raises(UsageError, match=r"(?s)workspace\.setup .* status 3 .*\nno such package"):
        site.prepare(site.spec("true", setup=("sh", "-c", "echo no such package; exit 3")))
    with pytest.raises(Interrupted):
        site.host.prepare_checkouts([site.spec("true", setup=("sleep", "600"))], lambda: True)


def test_a_key_is_hidden_though_a_failed_setups_output_is_cut_inside_it(site):
    script = "printf 'sk-%040d %01980d' 7 0 | tr 0 z; exit 3"
    with pytest.raises(UsageError, match=r"It ended with:\n\[hidden\] z"):
        site.prepare(site.spec("true", setup=("sh", "-c", script)))


def test_init_shares_what_is_installed_and_installs_what_is_not(project, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    subprocess.run(["git", "init", "-q"], cwd=project.root, check=True)
    assert suggested_workspace(project.root) == {}
    for name in ("package-lock.json", "uv.lock"):
        (project.root / name).touch()
    (project.root / ".venv").mkdir()
    shutil.rmtree(project.root / ".dao", ignore_errors=True)
    project.dao("init", "--offline")
    config = json.loads((project.root / ".dao/config.json").read_text())
    assert config["workspace"] == {"setup": ["npm", "ci"], "share": [".venv"]}


def test_init_writes_no_setup_whose_program_is_not_installed(project, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "poetry" else name)
    for name in ("package-lock.json", "poetry.lock"):
        (project.root / name).touch()
    assert suggested_workspace(project.root) == {"setup": ["npm", "ci"]}
    assert absent_installers(project.root) == ["poetry"]
