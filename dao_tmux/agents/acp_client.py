"""Gives one prompt to an agent that speaks the Agent Client Protocol.

The arguments are `read` or `edit`, and then the agent's command. The prompt is on stdin. What the
agent sends is printed as lines of JSON, for `dao_core/turns/transcripts/acp.py` to read.
"""

import asyncio
import json
import os
import sys
from asyncio.subprocess import Process
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from acp import PROTOCOL_VERSION, Client, RequestError, spawn_agent_process
from acp.client.connection import ClientSideConnection
from acp.connection import StreamEvent
from acp.schema import (
    AllowedOutcome,
    DeniedOutcome,
    NewSessionResponse,
    PermissionOption,
    RequestPermissionResponse,
    TextContentBlock,
    ToolCallUpdate,
)
from pydantic import BaseModel

from dao_core.limits import MAX_ACP_GREETING_S, MAX_OUTPUT_BYTES
from dao_core.turns.host import ACP_VARIABLES

_CATEGORIES = {"model": "model", "effort": "thought_level"}
_LAST_WORDS_S = 1


class UnusableAgent(Exception):
    """The agent cannot take this turn, for the reason given."""


@dataclass
class TurnClient:
    """It offers no files and no terminal, so an agent works with its own tools."""

    may_write: bool
    usage: dict[str, int] = field(default_factory=dict)

    def note_usage(self, event: StreamEvent) -> None:
        """Agents count tokens in a draft part of the protocol, which the library's models drop."""
        with suppress(AttributeError, LookupError, TypeError):
            counts = event.message["result"]["usage"].items()
            self.usage = {name: count for name, count in counts if isinstance(count, int)}

    async def request_permission(
        self, session_id: str, tool_call: ToolCallUpdate, options: list[PermissionOption], **_: Any
    ) -> RequestPermissionResponse:
        # An "always" could be saved in the user's settings. A rejection lets the agent go on to
        # its answer, where a cancellation may end the turn.
        kind = "allow_once" if self.may_write or _reads_checkout(tool_call) else "reject_once"
        for option in options:
            if option.kind == kind:
                chosen = AllowedOutcome(outcome="selected", option_id=option.option_id)
                return RequestPermissionResponse(outcome=chosen)
        return RequestPermissionResponse(outcome=DeniedOutcome(outcome="cancelled"))

    async def session_update(self, session_id: str, update: BaseModel, **_: Any) -> None:
        _print("update", **_as_sent(update))

    async def write_text_file(self, **_: Any) -> None:
        """Without this, the library would tell the agent that the file was written."""
        raise RequestError.method_not_found("fs/write_text_file")

    async def create_terminal(self, **_: Any) -> None:
        raise RequestError.method_not_found("terminal/create")


def _reads_checkout(call: ToolCallUpdate) -> bool:
    checkout = Path(os.environ.get("DAO_CHECKOUT", ".")).resolve()
    paths = [Path(os.path.realpath(place.path)) for place in call.locations or ()]
    is_inside = bool(paths) and all(path.is_relative_to(checkout) for path in paths)
    return call.kind in ("read", "search") and is_inside


async def _take_turn(client: TurnClient, argv: list[str], prompt: str) -> None:
    wanted = {name: os.environ.pop(variable, "") for name, variable in ACP_VARIABLES.items()}
    async with spawn_agent_process(
        cast(Client, client),
        *argv,
        env=os.environ,
        observers=[client.note_usage],
        transport_kwargs={"stderr": None, "limit": MAX_OUTPUT_BYTES},
    ) as (agent, process):
        asking = asyncio.create_task(_ask(agent, client, wanted, prompt))
        exiting = asyncio.create_task(_exit_of(process))
        await asyncio.wait([asking, exiting], return_when=asyncio.FIRST_COMPLETED)
        # Either may be seen first: the agent's exit, or the end of what it wrote.
        if not asking.done() or isinstance(asking.exception(), ConnectionError):
            await asyncio.wait([asking, exiting], timeout=_LAST_WORDS_S)
        if not asking.done() or isinstance(asking.exception(), ConnectionError):
            asking.cancel()
            status = process.returncode
            how = "closed its output" if status is None else f"exited with status {status}"
            raise UnusableAgent(f"it {how} before its turn ended")
        asking.result()


async def _exit_of(process: Process) -> None:
    """`wait` would also wait for any child that has kept the agent's output open."""
    while process.returncode is None:
        await asyncio.sleep(0.1)


async def _ask(
    agent: ClientSideConnection, client: TurnClient, wanted: dict[str, str], prompt: str
) -> None:
    try:
        greeting = await asyncio.wait_for(agent.initialize(PROTOCOL_VERSION), MAX_ACP_GREETING_S)
    except asyncio.TimeoutError:
        raise UnusableAgent(
            f"no greeting came in {MAX_ACP_GREETING_S} s. Check that its args start it as an "
            "ACP agent"
        ) from None
    if (version := greeting.protocol_version) != PROTOCOL_VERSION:
        raise UnusableAgent(f"it speaks version {version}, and dao version {PROTOCOL_VERSION}")
    session = await agent.new_session(os.getcwd())
    await _choose(agent, session, wanted)
    text = TextContentBlock(type="text", text=prompt)
    end = await agent.prompt(session_id=session.session_id, prompt=[text])
    _print("end", **_as_sent(end) | {"usage": client.usage})


async def _choose(
    agent: ClientSideConnection, session: NewSessionResponse, wanted: dict[str, str]
) -> None:
    """The model comes first, since the efforts on offer depend on it."""
    options = {option.category: option for option in session.config_options or ()}
    for name, value in wanted.items():
        if not value:
            continue
        if not (option := options.get(_CATEGORIES[name])):
            raise UnusableAgent(
                f"it offers no choice of {name}. Remove the {name}, or give the profile {name}_args"
            )
        changed = await agent.set_config_option(
            config_id=option.id, session_id=session.session_id, value=value
        )
        options = {option.category: option for option in changed.config_options}
    if model := options.get("model"):
        _print("session", model=model.current_value)


def _as_sent(message: BaseModel) -> dict[str, Any]:
    return message.model_dump(mode="json", by_alias=True, exclude_none=True)


def _print(event: str, /, **fields: Any) -> None:
    print(json.dumps({"acp": event, **fields}), flush=True)


def main() -> int:
    use, *argv = sys.argv[1:]
    client = TurnClient(may_write=use == "edit")
    try:
        asyncio.run(_take_turn(client, argv, sys.stdin.buffer.read().decode()))
    except RequestError as error:
        message = str(error)
        if error.code == RequestError.auth_required().code:
            message = f"{argv[0]} wants a login. Run it once yourself, and log in: {message}"
        _print("error", message=message, code=error.code, data=error.data)
    except (UnusableAgent, OSError, ValueError) as error:
        _print("error", message=f"{argv[0]} did not answer over ACP: {error}")
    else:
        return 0
    return 1
