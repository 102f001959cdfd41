from tests.support.control import control  # noqa: F401
from tests.support.network import fleet, network  # noqa: F401
