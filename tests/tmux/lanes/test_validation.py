import json

import pytest

from dao_core import UsageError
from dao_tmux import run_lanes, validate_lanes
from tests.support.lanes_repo import request, target
from tests.support.project import REPOSITORY

REFUSED_SCOPES = {
    "../x": "leaves the repository",
    "a/../../x": "leaves the repository",
    "/etc": "leaves the repository",
    ".": 'depends on "checks/lane"',
    ".git/hooks": "in .git or .dao",
    "x/.DAO": "in .git or .dao",
    "**/check.py": "overlaps",
    "src\\x.py": "has a backslash",
    "linked/new": 'behind the link "linked"',
    "b": "overlaps",
    "./B/": "overlaps",
    "b/inner/file": "overlaps",
    "checks": 'depends on "checks/lane"',
}
REFUSED_CHECKS = {
    "sh checks/lane": "a shell or a wrapper",
    "/bin/BASH checks/lane": "a shell or a wrapper",
    "/usr/bin/env checks/lane": "a shell or a wrapper",
    "timeout 5 checks/lane": "a shell or a wrapper",
    "git run sh -c x": "a shell or a wrapper",
    "python3 -c print(1)": "inline code",
    "python3 -X dev -Bcprint(1)": "inline code",
    "perl -le print": "inline code",
    "python3": "names no script",
    "python3 staged.py": "not committed in HEAD",
    "python3 ../outside.py": "not committed in HEAD",
    "python3 away.py": "leads out of the repository",
    "echo LANE_OK": "names no file that is committed",
    "./README": "not executable",
    "no-such-program checks/lane": "not on PATH",
    "python3 a/check.py": 'target "a" may change',
    "python3 ./b/check.py": 'target "b" may change',
    "python3 into_b.py": 'depends on "b/check.py"',
    "python3 a/link.py": 'depends on "a/link.py"',
    "python3 linked/check.py": 'depends on "b/check.py"',
    "python3 -m b.check": 'target "b" may change',
    "python3 -m a checks/lane": 'depends on "a/__init__.py"',
    "python3 -m pytest b": 'depends on "b"',
}
SOUND_CHECKS = [
    "./checks/lane a",
    "python3 -B checks/ok.py a/check.py -c",
    "python3 -m checks.ok",
    "python3 -m unittest checks.ok",
    "python3 -m pytest -q checks/ok.py::test_a",
]


@pytest.fixture
def problems(repo):
    repo.commit({"a/check.py": "", "b/check.py": "", "checks/ok.py": ""})
    links = {"linked": "b", "into_b.py": "b/check.py", "a/link.py": "../checks/ok.py"}
    for name, place in (links | {"away.py": "../outside.py"}).items():
        (repo.root / name).symlink_to(place)
    repo.commit({})
    repo.git("add", repo.project.write("staged.py", ""))
    return lambda wanted: "\n".join(validate_lanes(wanted, work_dir=repo.root).problems)


def checked_by(line):
    return request(target("a", kill_check={"argv": line.split(), "expected_output": "OK"}), "b")


def test_scopes_that_overlap_or_leave_the_repository_are_refused(problems):
    for entry, why in REFUSED_SCOPES.items():
        assert why in problems(request(target("a", scope=[entry]), "b")), entry
    assert problems(request(target("a", scope=["bb", "a/", "a/x", "app/[id].js"]), "b")) == ""


def test_a_check_is_committed_code_that_no_lane_can_change(problems):
    for line, why in REFUSED_CHECKS.items():
        assert why in problems(checked_by(line)), line
    for line in SOUND_CHECKS:
        assert problems(checked_by(line)) == "", line


def test_every_problem_comes_at_once_and_nothing_starts(repo):
    shell = {"argv": ["sh", "-c", "true"], "expected_output": "OK\n"}
    wanted = request(
        target("a", kill_check=shell), "A", "no..branch", deadline_seconds=100, attempt=3
    )
    repo.git("branch", "dao")

    said = repo.project.dao(*repo.arguments(wanted), "--review", "--proposal", 9, status=2).stderr

    for problem in (
        "a shell or a wrapper",
        "more than one line",
        'duplicate id "a"',
        "overlaps",
        '"no..branch" is not allowed',
        "do not fit in deadline_seconds. Raise that to 305",
        'Did you mean "attempts"?',
        'The branch "dao"',
        "--review needs a council",
        "There is no proposal 9",
    ):
        assert problem in said
    assert repo.git("status", "--porcelain", "--ignored") == ""
    assert not (repo.project.home / ".local").exists()


def test_a_foreign_key_is_a_warning_in_a_file_as_windows_saves_it(repo):
    text = json.dumps(request(target("a", priority=1), schema_version=2), indent=2)
    path = repo.project.write("request.json", "\ufeff" + text.replace("\n", "\r\n"))
    validation = validate_lanes(path, work_dir=repo.root)
    assert (validation.ok, validation.lanes) == (True, ("a",))
    assert [warning.split(":")[0] for warning in validation.warnings] == [
        "schema_version",
        "targets[0].priority",
    ]


@pytest.mark.parametrize(
    "wanted",
    [{}, {"targets": 1}, request(None, []), request(target("a", kill_check=1, scope="a"))],
)
def test_a_misshapen_request_has_problems(repo, wanted):
    assert validate_lanes(wanted, work_dir=repo.root).problems


def test_a_folder_without_a_commit_is_refused(project):
    [problem] = validate_lanes(request("a"), work_dir=project.root).problems
    assert "in no git repository" in problem
    project.git("init", "-q")
    [problem] = validate_lanes(request("a"), work_dir=project.root).problems
    assert "Make a commit first" in problem


def test_a_missing_runtime_is_refused_and_the_installed_ones_are_named(repo):
    profiles = '[grok]\ncommand = "no-such-grok"\n[mine]\ncommand = "cat"\nargs = []\n'
    repo.project.write(".dao/agents.toml", profiles)
    with pytest.raises(
        UsageError, match=r"worker .grok.*not found.*Installed here(?!.*builtin).*mine"
    ):
        run_lanes(request("a"), runtime="grok", work_dir=repo.root)


def test_the_request_on_powerswarms_page_is_sound(repo):
    page = REPOSITORY.parent / "shared/outside/specs/powerswarm.txt"
    if not page.exists():
        pytest.skip("PowerSwarm's page is not beside this repository")
    repo.commit({"checks/lane.py": ""})
    wanted = json.loads(page.read_text().split("```json")[1].split("```")[0])
    validation = validate_lanes(wanted, work_dir=repo.root)
    assert (validation.problems, validation.warnings) == ((), ())
