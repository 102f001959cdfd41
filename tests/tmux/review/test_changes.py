import sys

import pytest

from dao_core import UsageError
from dao_core.limits import MAX_PROPOSAL_BYTES
from dao_core.review.diff import changed_files
from dao_tmux import propose_review
from tests.support.project import ballot

PATCH = "--- a/app.py\n+++ b/app.py\n@@ -1 +1 @@\n-one\n+uno\n"

# tracemalloc will not do: its lock can be held when `sh` forks, and the child then hangs.
PEAK_OF_A_REFUSAL = """
import resource, sys
from dao_core import UsageError
from dao_tmux import propose_review

def peak_bytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit

before = peak_bytes()
try:
    propose_review()
except UsageError as refusal:
    print(refusal)
print(peak_bytes() - before)
"""


def review_of(repo, **options):
    return propose_review(work_dir=repo.root, **options).proposal.review


def names(review):
    return sorted(file.name for file in changed_files(review.diff))


def test_uncommitted_work_has_new_files_and_leaves_the_index_alone(repo):
    repo.write("staged.py", "a\n")
    repo.write(".gitignore", "*.log\n")
    repo.git("add", ".")
    repo.write("app.py", "uno\n")
    repo.write("new/[f]ile.py", "b\n")
    repo.write("empty", "")
    repo.write("ignored.log", "c\n")
    index = (repo.root / ".git/index").read_bytes()
    everything = [".gitignore", "app.py", "empty", "new/[f]ile.py", "staged.py"]
    assert names(review_of(repo)) == everything
    assert names(review_of(repo, staged=True)) == [".gitignore", "staged.py"]
    assert (repo.root / ".git/index").read_bytes() == index


def test_a_repository_with_no_commit_and_dao_below_its_top(repo, make_project):
    fresh = make_project("fresh")
    fresh.git("init", "-q")
    fresh.write("sub/.dao/config.json", "{}")
    fresh.write("top.py", "a\n")
    first = propose_review(work_dir=fresh.root / "sub").proposal
    assert names(first.review) == ["sub/.dao/config.json", "top.py"]
    assert propose_review(work_dir=fresh.root / "sub").proposal.id == first.id
    assert propose_review(work_dir=fresh.root / "sub", staged=True) is None
    fresh.git("add", "top.py")
    staged = propose_review(work_dir=fresh.root / "sub", staged=True)
    assert names(staged.proposal.review) == ["top.py"]


def test_renames_binary_files_and_odd_names(repo):
    odd = [
        "a b/c d.py",
        'say "hi".py',
        "tab\there",
        "new\nline",
        "café.py",
        "-x",
        ":y",
        "a b/x b/y",
    ]
    for name in odd:
        repo.write(name, name)
    repo.git("mv", "app.py", "moved é.py")
    repo.write("big logo.png", b"\x89PNG\n\0" + b"x" * 2 * MAX_PROPOSAL_BYTES)
    repo.write("latin.txt", b"caf\xe9\n")
    review = review_of(repo)
    assert names(review) == sorted([*odd, "moved é.py", "big logo.png", "latin.txt"])
    assert "rename from app.py" in review.diff and "+caf\\xe9\n" in review.diff
    assert "Binary files /dev/null and b/big logo.png differ\n" in review.diff
    assert review.warnings == (
        "The diff does not show what these binary files hold: big logo.png.",
    )


def test_no_setting_or_attribute_alters_the_diff(repo, monkeypatch):
    repo.write("app.py", "one\n\nhidden()\n")
    repo.write("b.py", "also_hidden()\n")
    repo.write(".gitattributes", "app.py binary\nb.py diff=mine\n")
    before = review_of(repo).diff
    repo.write(
        ".git/config",
        repo.read(".git/config") + "[color]\nui=always\n[core]\nabbrev=20\n[diff]\nnoprefix=true\n"
        'external=true\ncontext=0\nrenames=false\n[diff "mine"]\ntextconv=true\nbinary=true\n',
    )
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u0")
    assert review_of(repo).diff == before
    assert "+hidden()" in before and "+also_hidden()" in before


def test_a_huge_diff_is_refused_without_being_held(repo):
    repo.write("huge.txt", b"x" * 5 * MAX_PROPOSAL_BYTES)
    # A program inherits its parent's peak, so a small shell stands between it and this process.
    ran = repo.run("sh", "-c", '"$@"; exit', "sh", sys.executable, "-c", PEAK_OF_A_REFUSAL)
    refusal, grown_bytes = ran.stdout.splitlines()
    assert "too large" in refusal and 0 < int(grown_bytes) < 3 * MAX_PROPOSAL_BYTES
    assert repo.events() == []


def test_a_saved_diff_is_the_same_however_it_was_saved(repo):
    coloured = "".join(f"\x1b[1m{line}\x1b[m\n" for line in PATCH.splitlines())
    for saved in ("\ufeff" + PATCH, PATCH.replace("\n", "\r\n"), coloured):
        assert review_of(repo, diff=saved).diff == PATCH


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"diff": "some prose"}, "not a unified diff"),
        ({"diff": PATCH + "\0"}, "NUL"),
        ({"diff": PATCH, "staged": True}, "only one of"),
        ({"base": "--output=x"}, "knows no commit"),
    ],
)
def test_bad_input_is_refused(repo, options, message):
    with pytest.raises(UsageError, match=message):
        review_of(repo, **options)


def test_the_same_diff_replays_even_where_git_sees_the_record(repo):
    repo.write("reply.md", ballot("against", extra="## Findings\n- [high] b/app.py:1 wrong\n"))
    repo.configure(seats={"critic": "cat reply.md"}, record={"commit": True})
    repo.commit()
    repo.write("app.py", "uno\n")
    assert repo.json("review", "--dry-run", status=0)["seats"][0]["prompt"].count("+uno") == 1
    first = repo.json("review", status=1)
    place = {"file": "app.py", "line": 1, "inDiff": True}
    expected = {**place, "severity": "high", "text": "wrong", "agents": ["critic"], "status": None}
    assert [{key: each[key] for key in expected} for each in first["findings"]] == [expected]
    events = repo.events()
    assert repo.json("review", status=1) == first
    assert repo.events() == events
    repo.dao("verify", status=0)


def test_a_hook_reviews_its_own_index_and_agents_do_not_get_it(repo):
    reply = r'printf "## Vote\nagainst\n\n## Reasoning\nIndex: ${GIT_INDEX_FILE-none}.\n"'
    repo.configure(seats={"critic": reply})
    repo.commit()
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\nexec dao review --staged --json\n").chmod(0o755)
    repo.write("app.py", "uno\n")
    ran = repo.run("git", "commit", "-am", "Translate")
    assert ran.returncode == 1 and "Index: none." in ran.stderr
    assert "+uno" in repo.prompt("critic")


def test_a_nested_repository_with_no_commit_is_named(repo):
    repo.git("init", "-q", "inner")
    assert propose_review(work_dir=repo.root) is None
    repo.write("new.py", "added\n")
    review = propose_review(work_dir=repo.root).proposal.review
    assert "+added" in review.diff
    assert review.warnings == ("inner/ is a git repository with no commit, and is left out.",)
