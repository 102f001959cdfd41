"""What counts as a fix, a source file and a comment, and what a case's base holds."""

import pytest

from dao_core.evaluation.code_edits import CodeChange, Source
from dao_core.evaluation.commit_messages import is_bug_fix, may_be_a_fix
from dao_core.evaluation.languages import role_of

FIXES = """Fix off-by-one in total | fix(parser): handle an empty file | Fixed a crash on exit
| Bugfix: wrong sign | Don't leak the buffer | Avoid a KeyError for no name | Fix TypeError in sum
| Add missing check, fixes #3 | Fix merging of intervals | Fix the total, with a test"""
NO_FIXES = """Fix typo | docs: fix link | Fix mypy findings | fix flaky test | Fix CI | Fix eslint
| Revert "Fix the total" | Merge branch 'fix' | Bump x to fix a crash | fix(deps): update y
| Add a prefix | Added tuples. This fixes #239 | Fix bad merge | Speed up the total"""


def test_only_a_bugs_fix_is_one():
    subjects = [subject.strip() for subject in f"{FIXES}|{NO_FIXES}".split("|")]
    assert list(filter(is_bug_fix, subjects)) == [each.strip() for each in FIXES.split("|")]


def test_a_hint_of_a_fix_is_enough_to_doubt_the_lines_that_it_touches():
    assert may_be_a_fix("Round down\n\nThe total was wrong.") and may_be_a_fix("Closes #4")
    assert not may_be_a_fix("Add a prefix")


@pytest.mark.parametrize(
    ("role", "paths"),
    {
        "source": "a.py src/latest.go contest.c a.h web/App.tsx a.rs A.java a.rb a.php a.sh a.pl",
        "test": "test_a.py a_test.go a.spec.ts tests/a.json src/__tests__/a.js ATest.java test.js",
        "prose": "README.md CHANGES.rst NEWS docs/conf.py examples/a.py tmux.1",
        "other": "package.json uv.lock a.toml a.png .dao/seat.py .github/a.js vendor/a.go a.min.js",
    }.items(),
)
def test_files_have_roles(role, paths):
    assert [path for path in paths.split() if role_of(path) != role] == []


@pytest.mark.parametrize(
    ("path", "text", "code"),
    [
        ("a.py", 'def f():\n    r"""Why.\n    """\n    g("#")  # so\n', 'def f():\n    g("#")'),
        ("a.py", 'x = """\n# text\n"""\ny = a // b\n', 'x = """\n# text\n"""\ny = a // b'),
        ("a.c", "#include <a>\n/*\n * Why.\n */\n*p = '\"'; // so\n", "#include <a>\n*p = '\"';"),
        ("a.go", "x := `\n// text\n`\n// Why.\n", "x := `\n// text\n`"),
        ("a.js", "i --; // it's so\nf('http://a')\n", "i --;\nf('http://a')"),
        ("a.sh", "# Why.\necho $# ${#a} # so\n", "echo $# ${#a}"),
        ("a.lua", "--[[\nWhy.\n]]\nx = #a -- so\n", "x = #a"),
        ("a.php", "<?php\n# Why.\n$a = 1; // so\n", "<?php\n$a = 1;"),
    ],
)
def test_comments_are_told_from_code(path, text, code):
    assert "\n".join(Source(path, text).code) == code


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("fixed", "faulty", "base", "line"),
    [
        ("a|# The bug.|c  # not b|", "a|b|", "a|c|", 2),
        ("# Kept.|c  # kept|", "# Kept.|b  # kept|", "# Kept.|c  # kept|", 2),
        ('"""New."""|c|', '"""Old."""|b|', '"""Old."""|c|', 2),
        ("a|# The bug.|c||# Kept.|d|", "a|# Kept.|d|", "a|c|# Kept.|d|", 2),
        ("# Kept.|c|# The bug.|e|d|", "# Kept.|d|", "# Kept.|c|e|d|", 2),
        ("a|# Kept.|d|", "a|# Of b.|b|# Kept.|d|", "a|# Kept.|d|", 3),
        ("a|c|", "a|", "a|c|", 1),
    ],
)
def test_a_base_has_the_fixs_code_and_none_of_its_comments(fixed, faulty, base, line, end):
    change = CodeChange("a.py", fixed.replace("|", end), faulty.replace("|", end))
    assert change.base_text() == base.replace("|", end)
    assert [change.lines_of(edit.added) for edit in change.edits] == [(line, line)]


def test_a_line_that_opens_a_long_comment_cannot_be_changed_alone():
    assert not CodeChange("a.c", "a; /* x\n y */\n", "b; /* x\n y */\n").is_separable()
    assert CodeChange("a.c", "/* x\n y */\na;\n", "/* x\n y */\nb;\n").is_separable()
