"""Keeps what we ask several times a second out of Dask's logs, which name every call."""

import logging
from collections.abc import Callable
from typing import TypeVar

F = TypeVar("F", bound=Callable[..., object])


def unlogged(function: F) -> F:
    logger = logging.getLogger("distributed.worker")  # The scheduler uses it for this too.
    logger.addFilter(lambda record: record.args != (function.__name__,))
    return function
