"""The tools that build with no request file. Their docstrings are what the calling model reads."""

from typing import Annotated, Any

from pydantic import Field, StrictInt

from dao_core.errors import UsageError
from dao_tmux.lanes.building import build
from dao_tmux.lanes.planning import build_plan, draft_plan
from dao_tmux.mcp.arguments import Attempts, Check, Json, Review, Root, Scope

Agent = Annotated[
    str | None, Field(description="An agent or a template. By default, an installed one.")
]
Command = Annotated[
    list[str] | None, Field(description="In place of an agent: an argv, with {prompt_file}.")
]
Allow = Annotated[
    list[str] | None, Field(description="Files of the check, or existing tests, that may change.")
]


def dao_plan(
    proposal: StrictInt | str,
    check: Check = None,
    scope: Scope = None,
    allow: Allow = None,
    agent: Agent = None,
    model: str | None = None,
    command: Command = None,
    fresh: Annotated[bool, Field(description="Pay for a new draft.")] = False,
    root: Root = ".",
) -> Json:
    """Run an approved proposal's gates, have an agent divide it into targets, and return the plan.

    It waits for a model's turn, and builds nothing. The same call returns the kept draft again.
    Show the plan to the user. Then give dao_build the proposal, the targets and the same options.
    """
    options = {"check": check, "agent": agent, "model": model, "command": command}
    paths = {"scope": scope or (), "allow": allow or ()}
    return draft_plan(proposal, fresh=fresh, work_dir=root, **options, **paths).to_dict()


def dao_build(
    task: Annotated[str | None, Field(description="What to build, in words.")] = None,
    proposal: Annotated[StrictInt | str | None, Field(description="In place of a task.")] = None,
    targets: Annotated[list[Json] | None, Field(description="Those of dao_plan.")] = None,
    check: Check = None,
    scope: Scope = None,
    allow: Allow = None,
    agent: Agent = None,
    model: str | None = None,
    command: Command = None,
    attempts: Attempts = None,
    review: Review = False,
    root: Root = ".",
) -> Json:
    """Start agents on a task, or on a proposal's plan, and return the runId at once.

    With a task, agent "claude,codex" holds a contest: each tries, and the council picks a winner.
    dao_lanes_status waits for the end. Every call starts a new run, which costs model calls.
    """
    warnings: list[str] = []
    options: dict[str, Any] = {
        "check": check,
        "scope": scope or (),
        "allow": allow or (),
        "agent": agent,
        "model": model,
        "command": command,
        "attempts": attempts,
        "review": review,
        "detach": True,
        "work_dir": root,
        "on_warning": warnings.append,
    }
    if task is not None and proposal is None and targets is None:
        started = build(task, **options)
    elif task is None and proposal is not None and targets is not None:
        started = build_plan(proposal, targets, **options)
    else:
        raise UsageError("Give a task, or else a proposal with the targets that dao_plan returned.")
    return started.to_dict() | {"warnings": warnings}


ACTING = (dao_plan, dao_build)
