import json

import pytest

from dao_core.lanes.guards import Guard
from dao_core.lanes.request import Target, covers

PACKAGE = {
    "scripts": {"pretest": "./tools/lint", "test": "npm run unit", "unit": "CI=1 node run.js"},
    "dependencies": {},
}
BASE = {
    "Makefile": "serve:\n\tpython app.py\ntest: build\n\t@sh ci.sh\nbuild:\n\t./gen\n",
    "package.json": json.dumps(PACKAGE),
    "pyproject.toml": '[project]\nname = "a"\n[tool.pytest.ini_options]\naddopts = "-q"\n',
    "setup.cfg": "[metadata]\nname = a\n[tool:pytest]\naddopts = -q\n",
    **dict.fromkeys(("app.py", "ci.sh", "gen", "run.js", "tools/lint", "tests/test_a.py"), ""),
}


def guard(check, base=BASE, **more):
    target = Target.model_validate(
        {"id": "a", "aim": "A", "scope": ["."], "kill_check": check} | more
    )
    return Guard(target, base.keys(), base.get)


@pytest.mark.parametrize(
    ("check", "guarded"),
    [
        ("make test", "ci.sh gen"),
        ("npm test", "run.js tools/lint"),
        ("python -m pytest && sh ci.sh", "ci.sh pytest.py"),
        ("./gen", "gen"),
        ("node --check run.js", ""),
        ("grep -q good app.py", ""),
        ("python tests/test_a.py", ""),
    ],
)
def test_the_scripts_that_a_check_leads_to_are_guarded(check, guarded):
    paths = sorted({*BASE, "pytest.py"} - {"Makefile"})
    assert [path for path in paths if guard(check).forbids(path)] == guarded.split()


@pytest.mark.parametrize(
    ("path", "text", "is_tampered"),
    [
        ("Makefile", "test:\n", True),
        ("src/conftest.py", "", True),
        ("Pytest.INI", "", True),
        ("src/sitecustomize.py", "", True),
        (".mocharc.json", "{}", True),
        ("package.json", json.dumps(PACKAGE | {"scripts": {"test": "true"}}), True),
        ("package.json", json.dumps(PACKAGE | {"mocha": {"grep": "none"}}), True),
        ("package.json", None, True),
        ("package.json", "{", True),
        ("package.json", json.dumps(PACKAGE | {"dependencies": {"ms": "2"}}, indent=2), False),
        ("packages/new/package.json", '{"name": "new"}', False),
        ("pyproject.toml", BASE["pyproject.toml"].replace("-q", "--co"), True),
        ("pyproject.toml", BASE["pyproject.toml"].replace('"a"', '"b"'), False),
        ("setup.cfg", BASE["setup.cfg"].replace("-q", "--co"), True),
        ("setup.cfg", BASE["setup.cfg"].replace("= a", "= b").replace("\n", "\r\n"), False),
    ],
)
def test_only_the_part_of_a_file_that_defines_the_check_is_guarded(path, text, is_tampered):
    assert guard("make test").tampered([path], lambda _: text) == [path] * is_tampered
    assert guard("make test", allow=[path]).tampered([path], lambda _: text) == []


def test_a_check_of_the_first_release_guards_only_the_runner_that_it_names():
    def written(*argv):
        return guard({"argv": list(argv), "expected_output": "OK"})

    assert written("make", "test").forbids("Makefile")
    assert not written("make", "test").forbids("conftest.py")
    assert not written("python3", "ci.py").forbids("Makefile")
    assert written("pytest").tests_to_restore(["tests/test_a.py"]) == []


def test_which_tests_are_put_back():
    changed = ["app.py", "tests/test_a.py", "tests/test_new.py"]
    assert guard("pytest tests").tests_to_restore(changed) == changed[1:]
    assert guard("pytest tests/test_new.py::one").tests_to_restore(changed) == ["tests/test_a.py"]
    assert guard("pytest", allow=["tests/*_a.py"]).tests_to_restore(changed) == changed[2:]
    named = ["api/spec.py", "db/fixtures.py", "spec/a.py", "app/tests.py", "a.spec.js"]
    assert guard("pytest").tests_to_restore(named) == named[2:]
    assert guard("pytest", {"app.py": ""}).tests_to_restore(changed) == []


@pytest.mark.parametrize(
    ("entry", "inside", "outside"),
    [
        ("src", "src/a/b.py", "src2/a.py"),
        ("a.py", "a.py", "src/a.py"),
        ("src/*.py", "src/a.py", "src/sub/a.py"),
        ("./src/**/*.py", "src/sub/a.py", "lib/a.py"),
        ("*.md", "docs/a.md", "a.mdx"),
        ("app/[id]/*.js", "app/[id]/page.js", "app/i/page.js"),
    ],
)
def test_what_an_entry_of_a_scope_covers(entry, inside, outside):
    assert (covers([entry], inside), covers([entry], outside)) == (True, False)
