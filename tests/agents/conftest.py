import pytest

from tests.agents.standin.server import StandIn


@pytest.fixture
def standin():
    with StandIn() as server:
        yield server
