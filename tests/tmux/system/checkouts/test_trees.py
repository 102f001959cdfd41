"""What a checkout holds, and what it leaves behind."""

from pathlib import Path

import pytest

from dao_core.errors import UsageError
from dao_core.workspace import Workspace
from dao_tmux.hosts.cleanup import clean
from dao_tmux.hosts.process import ProcessHost
from dao_tmux.review.team_rules import INSTRUCTION_FILES
from dao_tmux.system.checkouts.locations import checkouts_folder


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_holds_the_tree_and_git_works_in_it_without_a_trace(site):
    site.git("tag", "v1")
    site.stage({"a.txt": "staged\n"})
    site.write({"a.txt": "unstaged\n", "loose.txt": "x"})
    spec = site.spec(
        "cat a.txt; ls; git log --format=%s; git diff v1 --name-only; git status --short; "
        "git branch new; git tag -d v1 >/dev/null; echo mine >a.txt; git add a.txt"
    )
    before = files_of(site.root / ".git")
    outcome = site.outcome(spec)
    assert (outcome.output, outcome.stderr) == (b"staged\na.txt\nA commit\na.txt\nM  a.txt\n", b"")
    assert files_of(site.root / ".git") == before
    assert (site.root / "a.txt").read_text() == "unstaged\n"
    site.host.remove_checkouts("p1")
    assert not checkouts_folder(site.root).exists()


def test_the_base_may_be_a_tree_that_no_commit_has(site):
    site.stage({"b.txt": "b"})
    base = site.git("write-tree")
    site.stage({"c.txt": "c"})
    assert site.said("git status --short", base=base) == "A  c.txt\n"


def test_it_is_at_the_users_path_only_under_bubblewrap(site):
    site.stage({"web/b.txt": "b"})
    assert (site.said("pwd -P", folder="web") == f"{site.root}/web\n") == site.mount


def test_a_new_process_adopts_a_turn_and_clean_removes_its_checkout(site):
    spec = site.spec("echo once >>ran; cat ran")
    site.outcome(spec)
    site.host = ProcessHost(site.root)
    assert site.outcome(spec).found_ended
    assert site.said("cat ran") == "once\n"
    clean(Workspace(site.root))
    assert not checkouts_folder(site.root).exists()


@pytest.mark.parametrize("purpose", ["agent", "command"])
def test_a_reviewer_gets_the_files_of_agents_as_the_base_has_them(site, purpose, sandbox):
    base = {"CLAUDE.md": "-> docs/rules.md", "docs/rules.md": "base", "AGENTS.md": "base"}
    site.commit(base | {"x/.mcp.json": "base", ".codex": "-> conf", "conf/config.toml": "base"})
    added = [".env", "x/.ENV.local", "x/y/.Gemini/settings.json", "opencode.json", "conf/new"]
    added += [".ignore", "x/.rgignore", "x/.clinerules/style.md", ".aider.conf.yml"]
    added += [name for name in INSTRUCTION_FILES if name not in base and ".claude" not in name]
    site.stage(
        dict.fromkeys([*added, "docs/rules.md", "conf/config.toml", "a.txt"], "change")
        | {"AGENTS.md": "-> a.txt", "x/.mcp.json": None, ".claude": "-> x", "out": "-> /"}
    )
    found = site.said(
        "grep -rs --exclude-dir=.git -e ^base -e ^change . | LC_ALL=C sort; ls -d .cl* 2>&-; "
        "cat out; echo; git diff --name-only; git diff HEAD --name-only -- .env",
        purpose=purpose,
        sandbox=sandbox,
    )
    assert found.split() == [
        *("./AGENTS.md:base", "./a.txt:change", "./conf/config.toml:base"),
        *("./docs/rules.md:base", "./x/.mcp.json:base", "/", ".env"),
    ]
    assert site.said("cat .env") == "change"


def test_an_agent_gets_nothing_ignored_and_its_prompt(site, sandbox):
    site.write({"node_modules/x/index.js": "x", ".env.test": "KEY=1"})
    asked = {"purpose": "agent", "copy": (".env.test",), "setup": ("false",), "sandbox": sandbox}
    listing = 'find . -name .git -prune -o -name .dao -prune -o -type f -print; cat "$PROMPT_FILE"'
    assert sorted(site.said(listing, **asked).split("\n")) == [
        *("./.gitignore", "./a.txt", "the prompt")
    ]


def test_a_sandboxed_reviewer_cannot_write_what_others_read(site, bubblewrap):
    spec = site.spec("echo x >a.txt", purpose="agent", sandbox="required")
    assert b"Read-only" in site.outcome(spec).stderr


def test_a_sparse_checkout_is_whole_and_filters_run(site):
    site.git("config", "filter.rot.clean", "tr a-z n-za-m")
    site.git("config", "filter.rot.smudge", "tr a-z n-za-m")
    site.commit({".gitattributes": "*.secret filter=rot\n", "far/b.secret": "clear\n"})
    site.git("sparse-checkout", "set", "--sparse-index", "near")
    assert site.said("cat far/b.secret; touch far/*; git status --short") == "clear\n"


def test_a_submodule_is_at_its_recorded_commit_or_is_warned_of(site):
    site.git("clone", "-q", ".", "../library")
    site.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library", "lib")
    site.write({"lib/a.txt": "edited\n"})
    assert site.said("cat lib/a.txt; git -C lib log --format=%s") == "old\nA commit\n"
    site.git("submodule", "deinit", "-f", "lib")
    (warning,) = site.prepare(site.spec("true", name="later"))
    assert "The submodule lib is empty" in warning


def test_a_tree_that_git_lacks_is_refused(site):
    with pytest.raises(UsageError, match="git does not have 1111"):
        site.prepare(site.spec("true", tree="1" * 40))


def test_a_seats_untracked_script_comes_along_and_a_missing_one_does_not_start(site):
    site.stage({"a.txt": "staged"})
    site.write({".dao/check.sh": "#!/bin/sh\ncat a.txt", "a.txt": "unstaged"})
    assert site.said((".dao/check.sh",)) == "staged"
    assert site.said((str(site.root / ".dao/check.sh"),), name="by its whole path") == "staged"
    assert site.outcome(site.spec(("./absent",))).failure == "launch"


def test_a_link_in_the_change_leads_no_write_outside(site, tmp_path):
    site.stage({"conf": f"-> {tmp_path}"})
    site.write({"conf": None})
    site.write({"conf/local": "mine"})
    with pytest.raises(UsageError, match="conf is a link"):
        site.prepare(site.spec("true", copy=("conf/local",)))
    assert not Path(tmp_path, "local").exists()
