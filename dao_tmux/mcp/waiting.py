"""The bounded wait of the status tools."""

import time
from collections.abc import Callable
from typing import Annotated

import anyio
import anyio.to_thread
from pydantic import Field

from dao_tmux.mcp.arguments import Json

_MAX_WAIT_S = 600
_POLL_S = 0.25

WaitSeconds = Annotated[
    float, Field(ge=0, le=_MAX_WAIT_S, description="Wait this long for the run to end. Try 50.")
]


async def wait_while(status: str, look: Callable[[], Json], seconds: float) -> Json:
    give_up = time.monotonic() + seconds
    while True:  # It sleeps here and not in a thread, to hold none and to be cancellable.
        seen = await anyio.to_thread.run_sync(look)
        if seen["status"] != status or time.monotonic() >= give_up:
            return seen
        await anyio.sleep(_POLL_S)
