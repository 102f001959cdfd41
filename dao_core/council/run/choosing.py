"""Decides whether the last run is replayed or resumed, or a new one starts, and says why."""

import secrets
from collections.abc import Callable, Mapping
from functools import partial
from typing import Literal, NamedTuple

from dao_core.council.rules.lifecycle import require
from dao_core.council.rules.seats import Rules, Seat
from dao_core.council.run.continuing import (
    pushes_before,
    review_terms,
    why_review_anew,
)
from dao_core.council.run.placement import (
    tree_review,
)
from dao_core.council.run.precedents import precedents_of
from dao_core.council.run.proving import why_no_proofs
from dao_core.council.seating import rules_of, seats_of
from dao_core.council.state.events import RunStarted
from dao_core.council.state.history import History
from dao_core.council.state.journals import ProposalJournal
from dao_core.council.state.pushes import Pushes
from dao_core.council.state.run import Attempt, Run
from dao_core.settings.schema import Config
from dao_core.turns.host import Checkout, CommandHost, Host
from dao_core.turns.launch import Launch
from dao_core.version import __version__

Action = Literal["start", "resume", "replay"]
_PAST_THE_GATES = ("controlled", "executed", "failed")


class RunChoice(NamedTuple):
    action: Action
    terms: Callable[[], RunStarted]
    """The terms of a new run include what earlier runs have brought by the time of the call."""
    kept: Run | None = None
    """The run to replay or resume."""
    pushes: Pushes = Pushes(())


def choose_run(
    journal: ProposalJournal,
    config: Config,
    host: Host,
    launches: Mapping[str, Launch],
    *,
    fresh: bool,
    seed: str | None = None,
) -> RunChoice:
    """It changes nothing in the record, so a dry run can ask too."""
    history = journal.state
    if history.status in _PAST_THE_GATES:
        if fresh or not history.current_run:
            require("deliberate", history.status, history.proposal_id)
        assert history.current_run
        return _keeping("replay", history.current_run)
    council, rules = seats_of(config), rules_of(config, history.proposal.type)
    last, why = history.last_run, None
    checkout = _checkout(journal, host, council, last if not fresh else None)
    pushes, cautions = pushes_before(journal) if config.review else (Pushes(()), [])
    by_findings = partial(review_terms, journal, pushes, config, council, launches, fresh=fresh)
    if last:
        why = _why_set_aside(last, history, config, fresh=fresh) or _what_changed(
            last, council, rules, launches, checkout
        )
        why = why or why_review_anew(last, by_findings(), history.status)
        if not why and last.finished and last.why_unproven and not why_no_proofs(journal, host):
            why = "its proofs can be run here"
        is_decided = history.status in ("approved", "rejected")
        if not why and (is_decided or (last.terms.review and last.finished)):
            return _keeping("replay", last)
        if not why:
            return _keeping("resume", last)

    def new_terms() -> RunStarted:
        proposal = history.proposal
        return RunStarted(
            council=council,
            rules=rules,
            seed=seed or secrets.token_hex(16),
            key_salt=secrets.token_hex(16) if seed else "",
            options=proposal.options,
            precedents=precedents_of(journal.workspace, proposal, config),
            unseen=proposal.review.unseen if proposal.review else (),
            checkout=checkout,
            why=why,
            warnings=tuple(cautions),
            version=__version__,
            review=by_findings(),
        )

    return RunChoice("start", new_terms, pushes=pushes)


def _keeping(action: Action, run: Run) -> RunChoice:
    return RunChoice(action, lambda: run.terms, run)


def _checkout(
    journal: ProposalJournal, host: Host, council: tuple[Seat, ...], last: Run | None
) -> Checkout | None:
    """The state of the user's folder, if that is where the turns run."""
    if tree_review(journal, host) or not isinstance(host, CommandHost):
        return None
    # What a user saves beside the code must not cost a run, unless a check could trip on it.
    has_check = any(seat.check for seat in council)
    return host.checkout(last.terms.checkout if last else None, untracked=has_check)


def _why_set_aside(last: Run, history: History, config: Config, *, fresh: bool) -> str | None:
    if last is not history.current_run:
        return f"the proposal was amended (revision {history.proposal.revision})"
    if fresh:
        return "--fresh was given"
    if last.terms.precedents and not config.deliberation.precedents:
        return "precedents were turned off"
    return None


def _what_changed(
    run: Run,
    council: tuple[Seat, ...],
    rules: Rules,
    launches: Mapping[str, Launch],
    checkout: Checkout | None,
) -> str | None:
    """Another host or timeout is no change, nor is a new command for a seat that failed."""
    terms = run.terms
    changes = []
    if _comparable(council) != _comparable(terms.council):
        changes.append("the council changed")
    elif seats := _seats_with_new_command(run, launches):
        changes.append(f"the command changed for {', '.join(seats)}")
    before = terms.rules.to_dict()
    if keys := [key for key, value in rules.to_dict().items() if value != before[key]]:
        changes.append(f"the rules changed ({', '.join(keys)})")
    if review := run.proposal.review:
        was_in_tree = terms.checkout is None
        if review.tree and not was_in_tree and any(each.checkout for each in launches.values()):
            changes.append("this host runs the seats on the reviewed tree")
    if checkout and terms.checkout and checkout != terms.checkout:
        changes.append(f"the checkout changed ({_difference(terms.checkout, checkout)})")
    return " and ".join(changes) or None


def _difference(old: Checkout, new: Checkout) -> str:
    if old.commit != new.commit:
        return "another commit"
    return "edited files" if old.changes != new.changes else "untracked files"


def _comparable(council: tuple[Seat, ...]) -> list[object]:
    """A built-in role that a later release words better is still the same seat."""
    return [
        seat.model_copy(update={"role": "", "focus": ""}) if seat.focus else seat
        for seat in council
    ]


def _seats_with_new_command(run: Run, launches: Mapping[str, Launch]) -> list[str]:
    latest: dict[str, Attempt] = {}
    for attempt in run.attempts():
        error = attempt.end and attempt.end.error
        if not (error and error.kind == "cancelled"):
            latest[attempt.start.agent_id] = attempt
    return [
        seat
        for seat, attempt in latest.items()
        if not (attempt.end and attempt.end.error)
        and attempt.start.launch != launches[seat].fingerprint(run.terms.seed)
    ]
