from tests.cli.conftest import terminal  # noqa: F401
from tests.swarm.conftest import team  # noqa: F401
