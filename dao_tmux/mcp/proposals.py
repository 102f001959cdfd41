"""The tools for proposals and reviews. Their docstrings are what the calling model reads."""

import threading
from pathlib import Path
from typing import Annotated

import anyio.to_thread
from pydantic import Field, StrictInt

import dao_core
from dao_core.council.reports.evidence import stands
from dao_core.council.reports.open_findings import review_called, review_findings
from dao_core.council.reports.verdict_words import (
    failed_checks,
    notes_of,
    proceedings_of,
    summary_of,
)
from dao_core.council.rules.lifecycle import Status
from dao_core.council.rules.names import UID
from dao_core.council.rules.proposal import DEFAULT_TYPE, THRESHOLDS
from dao_core.council.state.result import Result
from dao_core.errors import HostError, RecordError, UsageError
from dao_core.limits import MAX_ROUNDS
from dao_core.turns.nesting import refuse_inside_turn
from dao_core.workspace import Workspace
from dao_tmux.council.detached import (
    DeliberationState,
    cancel_deliberation,
    start_deliberation,
    wait_for_deliberation,
)
from dao_tmux.hosts.factory import HOSTS, local_host_name, opened_council_host
from dao_tmux.mcp.arguments import Json
from dao_tmux.mcp.waiting import WaitSeconds, wait_while
from dao_tmux.review.api import propose_review
from dao_tmux.review.current import current_change
from dao_tmux.review.settings import base_config

Name = Annotated[str, Field(pattern=f"^[0-9]+-{UID}$")]
Id = Annotated[StrictInt | Name, Field(description="The proposal's id, or its name.")]
Rounds = Annotated[int | None, Field(ge=1, le=MAX_ROUNDS, description="At most this many rounds.")]
Fresh = Annotated[bool, Field(description="Ask every seat anew, even if a run is recorded.")]
Type = Annotated[str, Field(description=f"Sets quorum and threshold: {', '.join(THRESHOLDS)}.")]

_ABOUT_VOTES = (
    *("rounds", "tally", "blind_tally", "blind_verdict", "moved", "people", "weights"),
    *("winner", "blind_winner", "pairwise", "score"),
)


def dao_propose(
    title: str,
    description: Annotated[str, Field(description="All that the council should know.")] = "",
    type: Type = DEFAULT_TYPE,
    options: Annotated[tuple[str, ...], Field(description="Choices for the seats to rank.")] = (),
    criteria: Annotated[tuple[str, ...], Field(description="Acceptance criteria.")] = (),
    depends_on: Annotated[
        tuple[int | Name, ...], Field(description="Proposals to execute first.")
    ] = (),
    by: Annotated[str | None, Field(description="Who proposes it.")] = None,
) -> Json:
    """Record a proposal and return its id, for dao_deliberate. Runs no agent.

    The same title, text and type name the same proposal.
    """
    proposal = dao_core.create_proposal(
        title,
        description,
        type=type,
        by=by,
        options=options,
        criteria=criteria,
        depends_on=depends_on,
    )
    return _summary(wait_for_deliberation(proposal.name))


def dao_deliberate(
    id: Annotated[StrictInt | Name | None, Field(description="A recorded proposal.")] = None,
    title: Annotated[str | None, Field(description="In place of id: propose this first.")] = None,
    description: Annotated[str | None, Field(description="The text that goes with title.")] = None,
    rounds: Rounds = None,
    fresh: Fresh = False,
) -> Json:
    """Start the council on a proposal, and return at once. dao_status waits for the verdict.

    Safe to call again: an unfinished run resumes, and a decided one returns its recorded result.
    """
    refuse_inside_turn("convene a council")
    if id is None and title is not None:
        id = dao_core.create_proposal(title, description or "").name
    elif id is None or title is not None or description is not None:
        raise UsageError("Give either id, or title and description.")
    return _summary(start_deliberation(id, rounds=rounds, fresh=fresh))


def dao_review(
    staged: Annotated[bool, Field(description="Only what is staged.")] = False,
    base: Annotated[str | None, Field(description="The commits since this git ref.")] = None,
    diff: Annotated[str | None, Field(description="The text of a unified diff.")] = None,
    title: str | None = None,
    rounds: Rounds = None,
    fresh: Fresh = False,
    commit: Annotated[str | None, Field(description="What this one commit changed.")] = None,
    paths: Annotated[list[str] | None, Field(description="Only these git pathspecs.")] = None,
    description: Annotated[str, Field(description="What the change is for.")] = "",
    fail_on: Annotated[
        str | None, Field(description="Findings decide: critical, high, medium, low or info.")
    ] = None,
    prove: Annotated[bool, Field(description="Run the seats' proofs, in a sandbox.")] = False,
    change: Annotated[str | None, Field(description="Continues the review of this name.")] = None,
    config: Annotated[str | None, Field(description="A config file in .dao/ to use.")] = None,
) -> Json:
    """Start the council on a change, and return its id at once. dao_status waits for the findings.

    Without staged, base, commit or diff, the change is the uncommitted work, new files too.
    A finding with `blocks` must be fixed, or dismissed by a person, before the change is approved.
    """
    # A config runs commands, so a client may choose only among those that the project has.
    if config is not None and Path(config).resolve().parent != Workspace.find().dao_dir.resolve():
        raise UsageError("config: give a file that is in .dao/, such as .dao/config.json.")
    review = propose_review(
        staged=staged,
        base=base,
        commit=commit,
        diff=diff,
        paths=paths or (),
        title=title,
        description=description,
        fail_on=fail_on,
        prove=prove,
        change=change,
        config_file=config,
    )
    if not review:
        return {"id": None, "note": "The diff is empty: there is nothing to review."}
    return _summary(start_deliberation(review.proposal.name, rounds=rounds, fresh=fresh))


async def dao_status(id: Id, wait_seconds: WaitSeconds = 0) -> Json:
    """A proposal's status, and once its run has ended the result or the failure.

    While the status is deliberating, call again.
    """
    return await wait_while(
        "deliberating", lambda: _summary(wait_for_deliberation(id)), wait_seconds
    )


def dao_show(id: Id) -> Json:
    """A proposal in full: its text, gates, and every round's ballots and messages."""
    return dao_core.get_proposal(id).to_dict()


def dao_findings(
    id: Annotated[StrictInt | Name | None, Field(description="A review's id or name.")] = None,
    all: Annotated[bool, Field(description="Also the refuted, fixed and dismissed.")] = False,
) -> Json:
    """A review's standing findings, with evidence and fixes. Only a person can dismiss one.

    Without id, it is the latest review of the current branch's change, or else the latest of all.
    """
    journal = review_called(Workspace.find(), id, current_change(Path()))
    return review_findings(journal, ended_too=all).to_dict()


def dao_list(
    status: Status | None = None,
    limit: Annotated[int, Field(ge=1, description="How many of the newest to return.")] = 50,
) -> Json:
    """The proposals, newest first. `total` counts all that match; `faults` names damaged logs."""
    faults: list[RecordError] = []
    found = dao_core.list_proposals(status=status, on_fault=faults.append)
    return {
        "proposals": [summary.to_dict() for summary in found[::-1][:limit]],
        "total": len(found),
        "faults": list(map(str, faults)),
    }


def dao_check(id: Id) -> Json:
    """Run the gates of an approved proposal. If all pass it is controlled, and may be shipped."""
    workspace = Workspace.find()
    config = base_config(id) or dao_core.load_config(workspace.dao_dir)
    host = HOSTS[local_host_name(config)](workspace.root, config)
    view = dao_core.check_proposal(id, adapter=host, config=config)
    return view.model_dump(mode="json", include={"id", "title", "status", "gates"})


async def dao_ask(
    id: Id,
    seat: Annotated[str, Field(description="The id of a seat that sat on it.")],
    question: str,
) -> Json:
    """Ask one seat about a verdict or a finding, and wait for its answer.

    It costs one model turn, which is recorded, casts no vote and changes nothing.
    """
    stop = threading.Event()

    def ask() -> Json:
        workspace = Workspace.find()
        config = base_config(id) or dao_core.load_config(workspace.dao_dir)
        with opened_council_host(workspace.root, config) as host:
            asked = dao_core.ask_seat(id, seat, question, adapter=host, config=config, stop=stop)
        if error := asked.error:
            raise HostError(f"{asked.agent_id} gave no answer ({error.kind}): {error.message}")
        return asked.to_dict()

    try:
        return await anyio.to_thread.run_sync(ask, abandon_on_cancel=True)
    finally:
        stop.set()  # A call that the client gives up ends its turn.


def dao_cancel(id: Id) -> Json:
    """Stop a running deliberation and its agents. Ballots already cast are kept for a later run."""
    return _summary(cancel_deliberation(id))


def _summary(state: DeliberationState) -> Json:
    """Only what decided stays, since the rest would crowd the caller's context."""
    summary = state.model_dump(mode="json", exclude={"result": {"rounds"}})
    if (result := state.result) and result.fail_on:
        summary["result"] = _review(result)
    elif result:
        said = {"agent_id", "vote", "ranking", "reasoning", "error"}
        summary["result"]["ballots"] = [
            turn.model_dump(mode="json", include=said) for turn in result.ballots
        ]
    return summary


def _review(result: Result) -> Json:
    """No vote is given, and no finding that has ended is told in full, lest it be acted on."""
    ended = {"id", "file", "line", "severity", "text", "status", "dismissal"}
    checks = [f"{check.caption}:\n{check.text}" for check in failed_checks(result)]
    return {
        "summary": [summary_of(result), *notes_of(result), *checks, *proceedings_of(result)],
        "findings": [
            finding.model_dump(mode="json", include=None if stands(finding) else ended)
            for finding in result.findings
        ],
        **result.model_dump(mode="json", exclude={"findings", *_ABOUT_VOTES}),
    }


ACTING = (dao_propose, dao_deliberate, dao_review, dao_ask, dao_check, dao_cancel)
READING = (dao_status, dao_show, dao_findings, dao_list)
