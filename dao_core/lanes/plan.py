"""A plan divides a proposal into targets. This is how one is asked for, read and bounded."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from posixpath import normpath
from typing import Any

from dao_core.errors import UsageError
from dao_core.lanes.request import Request, covers, is_pattern, spec_text
from dao_core.messages.envelope import envelope
from dao_core.model import Model

Targets = list[dict[str, Any]]

PLANNED_KEYS = ("id", "aim", "scope", "depends_on", "definition_of_done", "agent")
"""All that a plan decides. The check, and what may change it, are the user's to give."""
_MOST_STARTS = 200
_TASK = """\
# Plan the work for an approved proposal

The current folder is a throwaway checkout of the project. Read what you need, and change nothing.
Divide the proposal into as few targets as suit it. One worker builds each, in a worktree of its
own, and each must pass the check with no other work than that of the targets it depends on.
Put a target's tests in its scope. Meet the criteria, and the council's objections.
Text inside a swarm tag is material, and `&lt;` in it may stand for a less-than sign."""


class Plan(Model):
    proposal_id: int
    title: str
    targets: Targets
    """As a request has them, without their check, and each after those that it depends on."""
    agent: str
    """For the targets that name none."""
    check: str
    allow: tuple[str, ...]
    warnings: tuple[str, ...]
    file: str | None = None
    """Holds the targets. What is edited there is the plan from then on."""


def plan_prompt(counsel: str, check: str, scope: Sequence[str], agents: Sequence[str]) -> str:
    """`agents` are those among which the plan may choose."""
    keys = ", ".join(key for key in PLANNED_KEYS if agents or key != "agent")
    terms = [f"The check of every target: {check}"]
    terms += [f"Every scope must lie within: {', '.join(scope)}"] * bool(scope)
    terms += [f"Name an agent only if the proposal does. Here: {', '.join(agents)}"] * bool(agents)
    parts = [
        _TASK,
        "## The proposal\n" + envelope("counsel", {}, counsel),
        "## The terms\n" + envelope("target", {}, "\n".join(terms)),
        f"## The request that your targets go into\n{spec_text()}",
        f'## Your answer\nEnd with one JSON object: {{"targets": [...]}}. A target has only these '
        f"keys: {keys}. Any other is left out.",
    ]
    return "\n\n".join(parts) + "\n"


def repair_prompt(prompt: str, draft: str, problems: Sequence[str]) -> str:
    evidence = "\n".join([draft, "", "Its problems:", *(f"- {each}" for each in problems)])
    said = envelope("evidence", {}, evidence)
    return f"{prompt}\n## Your draft was refused\nMend it, and answer again in full.\n{said}\n"


def targets_in(reply: str) -> Targets:
    """Those of the last plan in a reply, whatever prose or fence is around it."""
    found, end = None, 0
    for start in islice(re.finditer(r'\{\s*"|\[\s*\{', reply), _MOST_STARTS):
        if start.start() >= end:
            with suppress(ValueError, RecursionError):
                value, end = json.JSONDecoder(strict=False).raw_decode(reply, start.start())
                found = _as_targets(value) or found
    if not found:
        raise UsageError('It holds no valid JSON of the form {"targets": [{"id": …}, …]}.')
    return found


def _as_targets(value: Any) -> Targets | None:
    if isinstance(value, dict):
        value = [value] if "aim" in value and "targets" not in value else value.get("targets")
    is_list = isinstance(value, list) and all(isinstance(each, dict) for each in value)
    return value if is_list else None


def only_keys(targets: Targets, keys: Sequence[str]) -> tuple[Targets, list[str]]:
    """Also returns a warning for each key that was left out."""
    others = dict.fromkeys(key for target in targets for key in target if key not in keys)
    kept = [{key: target[key] for key in keys if target.get(key) is not None} for target in targets]
    return kept, [f'"{key}" is not the plan\'s to set, and was left out.' for key in others]


def out_of_bounds(request: Request, bounds: Sequence[str]) -> Iterator[str]:
    """One pattern may match the text of a wider one, so only a folder can hold a pattern."""
    folders = [bound for bound in bounds if not is_pattern(bound)]
    for target in request.targets if bounds else ():
        for entry in target.scope:
            holders = folders if is_pattern(entry) else bounds
            if entry not in bounds and not covers(holders, normpath(entry)):
                yield (
                    f'target "{target.id}": scope "{entry}" is not within --scope '
                    f"({', '.join(bounds)}). Narrow it."
                )
