import pytest

from dao_tmux.hosts.sandbox import Bubblewrap


@pytest.fixture
def bubblewrap(project):
    if problem := Bubblewrap(project.root).problem:
        pytest.skip(problem)


@pytest.fixture(params=["off", "required"])
def sandbox(request):
    if request.param == "required":
        request.getfixturevalue("bubblewrap")
    return request.param
