import gc
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.support")

from dao_tmux.hosts.process import ProcessHost  # noqa: E402
from dao_tmux.hosts.sandbox import Bubblewrap  # noqa: E402
from tests.support.project import Project  # noqa: E402
from tests.support.reviewing import Reviewing  # noqa: E402
from tests.support.table import Table  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# `sh` forks the whole worker for each call to git. On Linux, huge pages make that much cheaper.
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", "PYTHONMALLOC": "malloc"}


def pytest_addoption(parser):
    parser.addoption("--agents", action="store_true", help="also test the real agent CLIs")
    parser.addoption("--slow", action="store_true", help="also run the longest tests")


def pytest_configure(config):
    # Under `nohup` or `&` these are ignored, and the programs that tests signal would inherit that.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    config.addinivalue_line("markers", "agents: runs a real agent CLI; needs --agents")
    config.addinivalue_line("markers", "slow: a long sweep, or a repeat on the second host")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    os.environ.update(HUGE_PAGES)


def pytest_collection_finish():
    for name in HUGE_PAGES:  # They would only slow the small programs that tests start.
        os.environ.pop(name, None)
    gc.freeze()  # What is loaded by now stays, so the collector need not go through it again.


def pytest_runtest_setup(item):
    if item.get_closest_marker("agents") and not item.config.getoption("--agents"):
        pytest.skip("needs the real agent CLIs: run `bash tests/run.sh --agents`")
    if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
        pytest.skip("left out to keep the suite short: run `bash tests/run.sh --slow`")


@pytest.fixture
def make_project(tmp_path, monkeypatch):
    """Makes projects that share one scratch HOME and one private tmux server."""
    tmux_dir = Path(tempfile.mkdtemp(prefix="dao-", dir="/tmp"))  # A socket's path must be short.
    home = tmp_path / "home"
    home.mkdir()
    # The library, called in this process, must be as isolated as the command.
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("TMUX_TMPDIR", str(tmux_dir))
    for name in ("TMUX", "XDG_CONFIG_HOME", "DAO_TURN"):
        monkeypatch.delenv(name, raising=False)
    made = []

    def make(name="project"):
        made.append(Project(tmp_path.resolve() / name, home, tmux_dir))
        return made[-1]

    yield make
    for project in made:
        project.close()
    shutil.rmtree(tmux_dir)


@pytest.fixture
def project(make_project):
    return make_project()


@pytest.fixture(params=["tmux", pytest.param("process", marks=pytest.mark.slow)])
def hosted(request, project):
    """The project, once on each host."""
    project.host = request.param
    return project


@pytest.fixture
def table(project):
    return Table(project)


@pytest.fixture
def bubblewrap(project):
    if problem := Bubblewrap(project.root).problem:
        pytest.skip(problem)


@pytest.fixture
def proof_sandbox(project):
    if problem := ProcessHost(project.root).proof_problem():
        pytest.skip(problem)


@pytest.fixture(params=["off", "required"])
def sandbox(request):
    if request.param == "required":
        request.getfixturevalue("bubblewrap")
    return request.param


@pytest.fixture
def reviewing(project):
    return Reviewing(project)
