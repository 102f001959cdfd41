import pytest

from tests.rules.table import Table


@pytest.fixture
def table(project):
    return Table(project)
