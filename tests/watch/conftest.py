from tests.cli.conftest import terminal  # noqa: F401
