"""Makes a run from one sentence, with no request file."""

import re
import threading
from collections.abc import Callable, Sequence
from itertools import chain, count
from typing import Any

from dao_core.council.rules.proposal import check_text
from dao_core.errors import UsageError
from dao_core.lanes.request import MAX_SECONDS, OWN_CHECK_S, Request
from dao_core.lanes.runtime import COMMAND
from dao_core.lanes.status import RunProgress
from dao_core.record.journal import OnEvent
from dao_core.workspace import StrPath
from dao_tmux.lanes.locations import config_of, workspace_of
from dao_tmux.lanes.preparation import RunOptions
from dao_tmux.lanes.starting import start_run

LANE = "build"
_CHECKS_IN_AN_ATTEMPT = 2


def build(
    task: str,
    *,
    check: str | Sequence[str] | None = None,
    scope: Sequence[str] = (),
    allow: Sequence[str] = (),
    agent: str | Sequence[str] | None = None,
    model: str | None = None,
    command: Sequence[str] | None = None,
    attempts: int | None = None,
    attempt_seconds: float | None = None,
    check_seconds: float | None = None,
    review: bool = False,
    host: str | None = None,
    address: str | None = None,
    keep_sessions: bool = False,
    detach: bool = False,
    work_dir: StrPath = ".",
    on_event: OnEvent | None = None,
    on_warning: Callable[[str], object] | None = None,
    stop: threading.Event | None = None,
) -> RunProgress:
    """Have an agent do `task` in a lane, until `check` passes, as `dao build` does.

    Several agents, in a list or with commas between them, hold a contest.
    """
    if problems := check_text("The task", task):
        raise UsageError(*problems)
    if not task.strip():
        raise UsageError("The task is empty. Say what to build.")
    agents = agents_in(agent)
    options = RunOptions(
        runtime=agents[0] if agents else None,
        model=model,
        command=tuple(command or ()),
        solo=True,
        review=review,
        host=host,
        address=address,
        keep_sessions=keep_sessions,
        detach=detach,
        on_event=on_event,
        on_warning=on_warning,
        stop=stop,
    )
    target = {
        "id": LANE,
        "aim": task.strip(),
        "scope": list(scope) or ["."],
        "allow": list(allow),
        "kill_check": own_check(check, check_seconds, work_dir),
    }
    targets = _rivals(target, agents, options) if agents[1:] else [target]
    request = request_for(task.strip().partition("\n")[0], targets, attempts, attempt_seconds)
    return start_run(request | {"contest": len(targets) > 1}, options, work_dir)


def agents_in(agent: str | Sequence[str] | None) -> list[str]:
    names = [name.strip() for name in (agent.split(",") if isinstance(agent, str) else agent or ())]
    if not all(names):
        raise UsageError("--agent has an empty name. Write it as claude, or as claude,codex.")
    return names


def _rivals(target: dict[str, Any], agents: list[str], options: RunOptions) -> list[dict[str, Any]]:
    """The target once for each agent, and named after it."""
    if options.model and len(set(agents)) > 1:
        raise UsageError("One --model does not fit several agents. Name a template for each.")
    if options.command and COMMAND not in agents:
        raise UsageError(f'To enter --command-json in a contest, add "{COMMAND}" to --agent.')
    rivals: dict[str, dict[str, Any]] = {}
    for agent in agents:
        name = re.sub(r"[^a-z0-9_-]", "-", agent.lower())[:60]
        lane = next(n for n in chain([name], (f"{name}-{i}" for i in count(2))) if n not in rivals)
        rivals[lane] = target | {"id": lane, "agent": agent, "model": options.model}
    return list(rivals.values())


def own_check(
    check: str | Sequence[str] | None, seconds: float | None, work_dir: StrPath
) -> dict[str, Any] | None:
    """As a request has it. Without `check`, the config's."""
    argv = config_of(workspace_of(work_dir)).workspace.check if check is None else check
    if argv is None:
        return None
    words = argv if isinstance(argv, str) else list(argv)
    return {"argv": words, "timeout_seconds": OWN_CHECK_S if seconds is None else seconds}


def request_for(
    objective: str,
    targets: Sequence[dict[str, Any]],
    attempts: int | None,
    attempt_seconds: float | None,
) -> dict[str, Any]:
    """Its deadline has room for the targets one after another, so only a turn's own limit binds."""
    usual = Request()
    attempts = usual.attempts if attempts is None else attempts
    attempt_seconds = usual.attempt_seconds if attempt_seconds is None else attempt_seconds
    check_s = max((each["kill_check"] or {}).get("timeout_seconds", 0) for each in targets)
    # One more attempt pays for the check of the base, a council's review and a rework.
    lane_s = (attempts + 2) * (attempt_seconds + _CHECKS_IN_AN_ATTEMPT * check_s)
    return {
        "objective": objective,
        "targets": list(targets),
        "attempts": attempts,
        "attempt_seconds": attempt_seconds,
        "deadline_seconds": min(max(len(targets) * lane_s, usual.deadline_seconds), MAX_SECONDS),
        "bug_sweep": False,
    }
