"""The tool that mends a review's findings. Its docstring is what the calling model reads."""

from typing import Annotated

from pydantic import Field, StrictInt

from dao_tmux.lanes.fixing import fix
from dao_tmux.mcp.arguments import Attempts, Check, Json, Root, Scope


def dao_fix(
    proposal: Annotated[
        StrictInt | str | None,
        Field(description="The review. By default, the latest of the current change."),
    ] = None,
    check: Check = None,
    agent: Annotated[str | None, Field(description="By default, one that is installed.")] = None,
    model: str | None = None,
    command: Annotated[
        list[str] | None,
        Field(description="A worker of your own: an argv, with {worktree} and {prompt_file}."),
    ] = None,
    scope: Scope = None,
    allow: Annotated[
        list[str] | None,
        Field(description="Files that define the check, or existing tests, that may change too."),
    ] = None,
    attempts: Attempts = None,
    root: Root = ".",
) -> Json:
    """Start a lane that mends a review's confirmed findings, and return the runId at once.

    dao_lanes_status waits for the end, and says what settled each finding. Every call starts a
    new run, which may cost model calls. Nothing is merged until dao_lanes_merge.
    """
    warnings: list[str] = []
    started = fix(
        proposal,
        check=check,
        agent=agent,
        model=model,
        command=command,
        scope=scope or (),
        allow=allow or (),
        attempts=attempts,
        detach=True,
        work_dir=root,
        on_warning=warnings.append,
    )
    return started.to_dict() | {"warnings": warnings}
