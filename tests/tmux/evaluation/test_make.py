"""`dao eval make`, on real histories."""

import pytest

from dao_core import UsageError
from dao_core.evaluation.cases import parse_cases
from dao_tmux import make_cases

FILE = ".dao/eval/cases.jsonl"
TOTAL = "def total(prices):\n    return sum(prices[1:])\n"
MEAN = "\n\ndef mean(prices):\n    return total(prices) / (len(prices) + 1)\n"


def commit(project, message, files):
    for name, text in files.items():
        project.write(name, text)
    return project.commit(message)


def edit(project, message, name, old, new, others=None):
    text = (project.root / name).read_bytes().decode()
    assert old in text
    return commit(project, message, {name: text.replace(old, new), **(others or {})})


@pytest.fixture
def shop(project):
    commit(project, "Start", {"shop.py": TOTAL, ".dao/.gitignore": "eval/\n"})
    return project


def made(project, **options):
    return make_cases(work_dir=project.root, force=True, **options).cases


def assert_leads_to_its_commit(project, case):
    index = {"GIT_INDEX_FILE": str(project.home / "index")}
    project.git("read-tree", case.base, env=index)
    project.git("apply", "--cached", project.write("../case.diff", case.diff), env=index)
    assert project.git("write-tree", env=index) == project.git("rev-parse", f"{case.leads_to}:")


def test_a_history_becomes_cases_that_give_nothing_away(shop, make_project):
    cause = commit(shop, "Add the mean", {"shop.py": TOTAL + MEAN, "tests/test_mean.py": "a = 1\n"})
    tax = commit(shop, "Add tax", {"tax.py": "RATE = 20\n", "docs/tax.md": "Tax\n"})
    commit(shop, "Add a fee", {"fee.py": "FEE = 3\n"})
    edit(shop, "Charge less\n\nThe fee was wrong.", "fee.py", "3", "2")
    shop.git("mv", "shop.py", "store.py")
    shop.commit("Rename the shop")
    edit(shop, "Fix the mean", "store.py", "(len(prices) + 1)", "len(prices)")
    edit(shop, "Fix typo", "store.py", "def mean", "def average")
    parent = commit(shop, "Add a name", {"name.py": "NAME = 'shop'\n"})
    telling = {"tests/test_total.py": "SECRET = 1\n", "CHANGES.md": "SECRET\n"}
    old, new = "    return sum(prices[1:])", '    """SECRET"""\n    return sum(prices)  # SECRET'
    edit(shop, "Fix off-by-one in total", "store.py", old, new, telling)
    shop.write("store.py", "unsaved work")
    state = [shop.git("for-each-ref"), shop.git("status", "--porcelain")]

    said = shop.dao("eval", "make", status=0).stdout
    assert f"Wrote 4 cases to {FILE}, from 10 commits" in said and "Next: dao eval run\n" in said
    assert [shop.git("for-each-ref"), shop.git("status", "--porcelain")] == state
    cases = parse_cases(shop.read(FILE), FILE)
    assert {(c.origin, c.leads_to, *((d.file, d.line) for d in c.defects)) for c in cases} == {
        ("blamed", cause, ("shop.py", 6)),
        ("reverted", parent, ("store.py", 2)),
        ("clean", tax),
        ("clean", parent),
    }
    assert sum(bool(case.defects) for case in cases[:2]) == 1
    for case in cases:
        assert_leads_to_its_commit(shop, case)
        assert shop.git("rev-list", "--count", case.base) == "1"
        assert shop.run("git", "grep", "SECRET", case.base, case.leads_to).returncode == 1
        assert case.diff.count("diff --git") == 1

    clone = make_project("clone")
    clone.git("clone", "-q", shop.root, ".")
    for setting in ("diff.noprefix", "diff.mnemonicPrefix", "color.ui", "log.showSignature"):
        clone.git("config", setting, "true")
    clone.git("config", "i18n.logOutputEncoding", "UTF-16")
    clone.git("config", "core.attributesFile", clone.write("../attributes", "*.py -diff\n"))
    assert clone.json("eval", "make", "-o", "my.jsonl") == {
        "file": str(clone.root / "my.jsonl"),
        "commits": 10,
        "cases": 4,
        "blamed": 1,
        "reverted": 1,
        "clean": 2,
    }
    assert clone.read("my.jsonl") == shop.read(FILE)
    assert {case.origin for case in made(shop, count=1)} == {"blamed", "clean"}
    assert {case.origin for case in made(shop, since=cause)} == {"reverted", "clean"}


@pytest.mark.parametrize("line", ["sum( prices[1:] )", "round(sum(prices[1:]))"])
def test_a_commit_that_left_the_fault_as_it_was_is_neither_its_cause_nor_clean(shop, line):
    edit(shop, "Tidy up", "shop.py", "sum(prices[1:])", line)
    edit(shop, "Fix the total", "shop.py", "[1:]", "[0:]")
    assert [case.origin for case in made(shop)] == ["reverted"]


def test_odd_files_survive_and_generated_ones_are_passed_over(shop):
    name = 'caf\u00e9 "1".c'
    files = {name: "\ufeffint a;\r\nint b = 1;\r\nint c;", "made.py": "a = 1\n"}
    commit(shop, "Start again", files | {".gitattributes": "made.py linguist-generated\n"})
    commit(shop, "Add a name", {"old.py": b"name = '\xe9'\n"})
    commit(shop, "Fix the name", {"old.py": b"name = '\xe8'\n"})
    edit(shop, "Fix the table", "made.py", "1", "2")
    edit(shop, "Fix a crash", name, "int c;", "int d;\r\nint c;")
    [case] = made(shop)
    assert [case] == parse_cases("\r\n" + shop.read(FILE).replace("\n", "\r\n\r\n"), FILE)
    assert (case.defects[0].file, case.defects[0].line) == (name, 3)
    assert "\n-int d;\r\n" in case.diff
    assert_leads_to_its_commit(shop, case)


def test_an_edited_file_is_replaced_only_by_force(shop):
    edit(shop, "Fix the total", "shop.py", "[1:]", "")
    first = make_cases(work_dir=shop.root)
    assert make_cases(work_dir=shop.root) == first
    shop.write(FILE, "mine")
    with pytest.raises(UsageError, match="--force"):
        make_cases(work_dir=shop.root)
    assert shop.read(FILE) == "mine"
    assert made(shop) == parse_cases(shop.read(FILE), FILE) == first.cases


def test_each_refusal_names_its_cause(shop, make_project):
    def refuses(project, cause, **options):
        with pytest.raises(UsageError, match=cause):
            made(project, **options)
        assert not (project.root / FILE).exists()

    edit(shop, "Fix the total", "shop.py", "[1:]", "")
    refuses(shop, "no bug fixes .* in 0 commits since HEAD", since="HEAD")
    refuses(shop, 'knows no commit "--all"', since="--all")
    refuses(shop, "from 1 to 1,000", count=0)
    refuses(shop, "not a regular file", output=".dao")
    shallow = make_project("shallow")
    shallow.git("clone", "-q", "--depth=1", shop.root.as_uri(), ".")
    refuses(shallow, "shallow clone")
    new = make_project("new")
    refuses(new, "dao init")
    new.write(".dao/config.json", "{}")
    refuses(new, "no git repository")
    new.git("init", "-q")
    refuses(new, "no commits")
    new.commit()
    refuses(new, "no bug fixes .* in 1 commit\\.")
