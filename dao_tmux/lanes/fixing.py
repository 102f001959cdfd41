"""Makes a run of one lane from a review's confirmed findings."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from dao_core.council.reports.open_findings import review_called
from dao_core.council.rules.lifecycle import how_to_resume
from dao_core.council.rules.names import ProposalRef
from dao_core.council.rules.proposal import Review
from dao_core.council.run.continuing import require_verified
from dao_core.council.run.proving import host_problem
from dao_core.council.run.start import launch_problems
from dao_core.council.seating import as_for
from dao_core.council.state.journals import ProposalJournal, ref_of
from dao_core.council.state.review import ANSWER, ReviewState
from dao_core.errors import UsageError
from dao_core.lanes.fix_terms import FixTerms
from dao_core.lanes.request import MAX_SECONDS
from dao_core.lanes.status import RunProgress
from dao_core.record.journal import OnEvent
from dao_core.settings.schema import Config
from dao_core.text import counted
from dao_core.workspace import StrPath, Workspace
from dao_tmux.lanes.building import own_check, request_for
from dao_tmux.lanes.commits import with_files_of
from dao_tmux.lanes.hosting import LaneHost
from dao_tmux.lanes.lane_git import git
from dao_tmux.lanes.locations import config_of, top_of, workspace_of
from dao_tmux.lanes.preparation import RunOptions
from dao_tmux.lanes.starting import start_run
from dao_tmux.lanes.validation import Tree
from dao_tmux.review.current import current_change
from dao_tmux.review.repository import Repository
from dao_tmux.review.trees import without_record

LANE = "fix"
_COMMITS_SEARCHED = 1000


def fix(
    review_id: ProposalRef | None = None,
    *,
    check: str | Sequence[str] | None = None,
    scope: Sequence[str] = (),
    allow: Sequence[str] = (),
    agent: str | None = None,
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
    """Mend a review's confirmed findings in a lane, as `dao fix` does.

    Without `review_id`, it is the latest review of the current change, or else the latest of all.
    """
    workspace, top = workspace_of(work_dir), top_of(work_dir)
    journal = review_called(workspace, review_id, current_change(Path(work_dir).resolve()))
    proposal, terms = journal.state.proposal, _terms_of(journal)
    assert proposal.review
    base = _reviewed_commit(workspace, top, proposal.id, proposal.review)
    config = config_of(workspace, terms)
    options = RunOptions(
        runtime=agent,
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
    council = as_for(proposal, config)
    with options.place(workspace, config).opened(workspace, config) as there:
        terms = _as_far_as_provable(terms, there, on_warning)
        found = terms.for_examiners and launch_problems(workspace, council, there, on_tree=True)
    if found:
        raise UsageError(*(f"The examiners cannot sit: {problem}" for problem in found))
    options = replace(options, needs_worker=not terms.with_verified_fix)
    aim = f"Fix {counted(len(terms.findings), 'finding')} of review {proposal.id}"
    check = config.workspace.check if check is None else check
    target = {
        "id": LANE,
        "aim": aim,
        "scope": list(scope) or ["."],
        "allow": list(allow),
        "kill_check": None if check is None else own_check(check, check_seconds, work_dir),
    }
    request = request_for(f"{aim}: {proposal.title}", [target], attempts, attempt_seconds)
    more_s = (request["attempts"] + 1) * _settling_seconds(terms, council)
    request["deadline_seconds"] = min(request["deadline_seconds"] + more_s, MAX_SECONDS)
    return start_run(request, options, work_dir, base=base, fix=terms)


def _as_far_as_provable(
    terms: FixTerms, host: LaneHost, warn: Callable[[str], object] | None
) -> FixTerms:
    if not (terms.proofs and (problem := host_problem(host))):
        return terms
    if warn:
        warn(f"{problem} So every finding goes to the examiners, and no proof is run.")
    return terms.model_copy(update={"runs_proofs": False})


def _terms_of(journal: ProposalJournal) -> FixTerms:
    proposal, run, ref = journal.state.proposal, journal.state.current_run, ref_of(journal)
    if not proposal.review:
        raise UsageError(f"Proposal {proposal.id} is no review. `dao build {ref}` delivers it.")
    if not (run and run.finished):
        raise UsageError(f"Review {proposal.id} has not ended. To go on, {how_to_resume(ref)}.")
    if not run.terms.review:
        raise UsageError(
            f"Votes decided review {proposal.id}, so nobody has confirmed its findings. "
            'Review again with --fail-on LEVEL, or add a "review" section to the config.'
        )
    require_verified(journal)
    state = ReviewState(run)
    findings = state.findings(state.ledger())
    confirmed = tuple(found for found in findings if found.status == "confirmed")
    unsettled = tuple(found.id or "" for found in findings if found.status == "unsettled")
    if not confirmed:
        others = f" `dao findings {ref}` lists those that are unsettled." if unsettled else ""
        raise UsageError(
            f"Review {proposal.id} has no confirmed finding, so there is nothing to fix.{others}"
        )
    return FixTerms(
        review_id=proposal.id,
        review_name=proposal.name,
        review_mark=run.mark,
        findings=confirmed,
        unsettled=unsettled,
        runs_proofs=True,
    )


def _reviewed_commit(workspace: Workspace, top: Path, number: int, change: Review) -> str:
    """HEAD or an ancestor with the reviewed tree, or else a new commit on top of HEAD."""
    repository, head = Repository.around(top), Tree.of_head(top).commit
    if not change.tree:
        raise UsageError(
            f"The diff of review {number} does not apply to this repository, so there is no code "
            "to fix. Apply it, and run `dao review` again."
        )
    whole = git(top, "rev-parse", f"{head}^{{tree}}")
    judged = without_record(repository, whole, workspace.dao_dir)
    if change.tree in (whole, judged):
        return head
    if not repository.tree_of(change.tree):
        raise UsageError(
            f"git no longer has the files that review {number} judged (tree {change.tree[:12]}). "
            "Fetch them, or run `dao review` again."
        )
    history = git(top, "rev-list", f"-{_COMMITS_SEARCHED}", "--format=%T %H", head, "--")
    for tree, commit in map(str.split, history.split("\n")):
        if tree == change.tree:
            return commit
    made = git(top, "commit-tree", change.tree, "-p", head, "-m", f"The change of review {number}")
    if record := list(repository.modes_changed(judged, whole)):  # Or it would seem to be deleted.
        whole = f"{with_files_of(top, head, made, record)}^{{tree}}"
        made = git(top, "commit-tree", whole, "-p", head, "-m", f"The change of review {number}")
    return made


def _settling_seconds(terms: FixTerms, council: Config) -> float:
    """The most that the proofs and the examiners should take over one commit."""
    proving_ms = len(terms.proofs) * council.review.proof_timeout_ms if council.review else 0
    examining_ms = ANSWER * council.tmux.timeout_ms if terms.for_examiners else 0
    return (proving_ms + examining_ms) / 1000
