import shutil

import pytest

from dao_core.review.paths import is_test
from dao_tmux.system.checkouts.own_check import suggested_check

MOCHA = '\ufeff{"scripts": {"lint": "x {a,b}",\r\n "test": "mocha"}}'
PLACEHOLDER = r'{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}'


@pytest.mark.parametrize(
    ("files", "check"),
    [
        ({}, None),
        ({"package.json": MOCHA}, "npm test"),
        ({"package.json": MOCHA, "pnpm-lock.yaml": ""}, "pnpm test"),
        ({"package.json": MOCHA, "bun.lock": ""}, "bun run test"),
        ({"package.json": PLACEHOLDER, "Makefile": "all:\ntest: all\n"}, "make test"),
        ({"package.json": '{"scripts": {}, "directories": {"test": "t"}}'}, None),
        ({"Makefile": "test := 1\n", "go.mod": ""}, "go test ./..."),
        ({"tests/unit/test_a.py": ""}, "pytest"),
        ({"pyproject.toml": "[tool.pytest.ini_options]", "venv/pyvenv.cfg": ""}, "venv/bin/pytest"),
        ({"pom.xml": ""}, None),
    ],
)
def test_the_check_is_the_projects_own_command_if_that_can_run(tmp_path, monkeypatch, files, check):
    monkeypatch.setattr(shutil, "which", lambda name: name != "mvn")
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert suggested_check(tmp_path, installs_python=False) == check


def test_snapshots_and_mocks_are_tests_and_a_name_that_ends_alike_is_not():
    assert all(map(is_test, ["a/__snapshots__/b.js.snap", "__mocks__/fs.js", "src/a.spec.ts"]))
    assert not any(map(is_test, ["latest.js", "src/contest/a.py", "inspect.js", "Latest.java"]))
