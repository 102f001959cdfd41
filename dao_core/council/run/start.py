"""Checks that a council can sit, and picks its run: recorded, resumed or new."""

import secrets
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Literal, NamedTuple

from dao_core.council.rules.judging import preload_reader
from dao_core.council.rules.lifecycle import how_to_resume, require
from dao_core.council.rules.rounds import votes_of
from dao_core.council.rules.seats import Rules, Seat
from dao_core.council.run.attempts import SeatTurn
from dao_core.council.run.budget import budget_refusal
from dao_core.council.run.continuing import (
    pushes_before,
    review_terms,
    why_review_anew,
)
from dao_core.council.run.deliberation import Deliberation, publish_result
from dao_core.council.run.placement import (
    checkouts_owner,
    keep_trees,
    placed,
    placement_warnings,
    tree_review,
)
from dao_core.council.run.precedents import precedents_of
from dao_core.council.run.prompt_size import size_problems
from dao_core.council.run.proving import end_proofs, why_no_proofs
from dao_core.council.run.review import FindingsReview
from dao_core.council.seating import as_for, rules_of, seats_of
from dao_core.council.state.events import RunResumed, RunStarted, RunStopped
from dao_core.council.state.history import History
from dao_core.council.state.journals import ProposalJournal, ref_of, require_whole
from dao_core.council.state.pushes import Pushes
from dao_core.council.state.result import Result, result_of
from dao_core.council.state.run import Attempt, Run
from dao_core.errors import DaoError, Interrupted, UsageError
from dao_core.settings.loading import config_name, sound_config
from dao_core.settings.schema import Config
from dao_core.settings.seats import launches_of
from dao_core.turns.checkouts import in_checkouts, prepared
from dao_core.turns.host import Checkout, CheckoutHost, CommandHost, Host
from dao_core.turns.launch import Launch
from dao_core.turns.pool import Pool
from dao_core.turns.recorder import end_in_flight
from dao_core.version import __version__
from dao_core.workspace import Workspace

Action = Literal["start", "resume", "replay"]
_PAST_THE_GATES = ("controlled", "executed", "failed")


def launches_on(host: Host, config: Config) -> dict[str, Launch]:
    return launches_of(config, host.command if isinstance(host, CommandHost) else None)


def launch_problems(
    workspace: Workspace, config: Config, host: Host, *, on_tree: bool = False
) -> list[str]:
    """Turns that run `on_tree`, as a review's do, find the project's files in their checkouts."""
    file = config_name(workspace, config)
    if not isinstance(host, CommandHost):
        if config.deliberation.sandbox == "required":
            return [f'{file}: deliberation.sandbox is "required", and this host has no sandbox.']
        return []
    launches = launches_on(host, config)
    if on_tree and isinstance(host, CheckoutHost):
        launches = in_checkouts(launches, config.checkout_of("HEAD", owner=""))
    return host.problems({f"{file}: {each.setting}": each.spec() for each in launches.values()})


def deliberate(
    journal: ProposalJournal, config: Config, host: Host, *, fresh: bool, stop: threading.Event
) -> Result:
    pool = Pool(host, config.deliberation.max_concurrent)
    with deliberating(pool, journal, config, fresh=fresh, stopped=stop.is_set) as run:
        pool.run(stop, meanwhile=preload_reader)
    if not run.finished:
        raise Interrupted(
            "Interrupted. Finished turns are kept and the others were ended. "
            f"To go on, {how_to_resume(ref_of(journal))}."
        )
    return result_of(journal, run)


class HeadStart(NamedTuple):
    """For a run that repeats some turns of another, and need not pay for them."""

    seed: str
    """The other run's, so that the prompts and their stamps are the same."""
    copy_turns: Callable[[Run], None]


@contextmanager
def deliberating(
    pool: Pool,
    journal: ProposalJournal,
    config: Config,
    *,
    fresh: bool = False,
    then: Callable[[], None] = lambda: None,
    stopped: Callable[[], bool] = lambda: False,
    head_start: HeadStart | None = None,
) -> Iterator[Run]:
    """Holds the proposal and submits its turns, to a pool that other runs may share.

    `then` is called when a verdict is recorded, unless the run had one already on entry.
    """
    host, busy = pool.host, f"Proposal {journal.state.proposal_id} is already being deliberated"
    with journal.claim(busy), ExitStack() as checkouts:
        journal.refresh()
        require_whole(journal)
        config = as_for(journal.state.proposal, config)
        launches = placed(journal, config, host, launches_on(host, config))

        def prepare() -> list[str]:
            warnings = checkouts.enter_context(prepared(host, launches.values(), stopped))
            keep_trees(journal, host, keep=True)
            return warnings + placement_warnings(journal, host, launches)

        seed = head_start.seed if head_start else None
        run = _choose_run(journal, config, host, launches, prepare, fresh=fresh, seed=seed)
        try:
            if not run.finished:
                if head_start:
                    head_start.copy_turns(run)
                procedure = FindingsReview if run.terms.review else Deliberation
                procedure(journal, run, launches, pool, config, then, stopped).begin()
            yield run
        finally:
            with suppress(DaoError):  # If this fails too, the next run sees a crash.
                abandon(journal, run, host, "interrupted", launches)
                if _needs_no_more_turns(run):
                    keep_trees(journal, host, keep=False)


def _needs_no_more_turns(run: Run) -> bool:
    """A person may yet give an undecided review of findings another round, or a second reading."""
    everyone_voted = all(answer.vote for answer in run.rounds[-1].answers().values())
    is_final = everyone_voted and not run.terms.review
    return bool(run.finished and (is_final or run.finished.verdict != "undecided"))


class Plan(NamedTuple):
    action: Action
    terms: Callable[[], RunStarted]
    """A new run's take in what earlier runs have brought by the time of the call."""
    kept: Run | None = None
    """The run to replay or resume."""
    pushes: Pushes = Pushes(())


def plan_run(
    journal: ProposalJournal,
    config: Config,
    host: Host,
    launches: Mapping[str, Launch],
    *,
    fresh: bool,
    seed: str | None = None,
) -> Plan:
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

    return Plan("start", new_terms, pushes=pushes)


def _keeping(action: Action, run: Run) -> Plan:
    return Plan(action, lambda: run.terms, run)


def _choose_run(
    journal: ProposalJournal,
    config: Config,
    host: Host,
    launches: Mapping[str, Launch],
    prepare: Callable[[], list[str]],
    *,
    fresh: bool,
    seed: str | None,
) -> Run:
    """`prepare` makes the checkouts, and is called only if some turn may have to run."""
    history = journal.state
    if last := history.last_run:
        publish_result(journal, last)
    plan = plan_run(journal, config, host, launches, fresh=fresh, seed=seed)
    if plan.kept and plan.action == "replay":
        return plan.kept  # A replay needs no agent, so none has to be installed.
    on_tree = bool(tree_review(journal, host))
    if problems := launch_problems(journal.workspace, config, host, on_tree=on_tree):
        raise UsageError(*problems)
    if last and plan.action == "resume":
        prepare()
        round = last.rounds[-1]
        resumed = RunResumed(
            stage=last.stage(),
            round=round.number,
            kept=votes_of(round.answers()),
            in_flight=tuple(filter(round.in_flight, round.attempts)),
        )
        journal.emit(resumed, run=last.number)
        return last
    if problems := size_problems(journal.workspace, config, history.proposal.name):
        raise UsageError(*problems)
    number = last.number + 1 if last else 1
    to_be = Run(number, plan.terms(), history.proposal, history.people, history.objections())
    if refusal := budget_refusal(to_be, launches):
        raise UsageError(refusal)
    if last:
        abandon(journal, last, host, "a new run replaces it", launches)
        if isinstance(host, CheckoutHost):  # A killed run leaves them, with what its checks wrote.
            host.remove_checkouts(checkouts_owner(journal))
    _take_over(plan.pushes, journal, host, launches)
    terms = plan.terms()  # With the replies that were just taken over.
    started = terms.model_copy(update={"warnings": (*prepare(), *terms.warnings)})
    journal.emit(started, run=number, sync=False)
    return history.runs[number]


def _take_over(
    pushes: Pushes, own: ProposalJournal, host: Host, launches: Mapping[str, Launch]
) -> None:
    """Keeps the replies that a killed review left behind. One that still runs is left alone."""
    for journal, run in (head for head in pushes.heads if head.journal is not own):
        with suppress(UsageError), journal.claim("It is being reviewed"):
            journal.refresh()
            abandon(journal, run, host, "a later push continues it", launches)
            keep_trees(journal, host, keep=False)
            if isinstance(host, CheckoutHost) and not run.finished:
                host.remove_checkouts(checkouts_owner(journal))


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


def abandon(
    journal: ProposalJournal,
    run: Run,
    host: Host,
    reason: str,
    launches: Mapping[str, Launch] | None = None,
) -> None:
    """End what a run still has in flight, and keep what those turns had written.

    The `env` of `launches`, by default the work tree's, says which values to hide.
    """
    if run.finished or run.stopped:
        return
    if launches is None:
        launches = launches_of(sound_config(journal.workspace.dao_dir))
    round, unknown = run.rounds[-1], Launch(timeout_ms=0)
    seats = filter(round.in_flight, round.attempts)
    end_in_flight([SeatTurn(journal, run, s, launches.get(s, unknown)) for s in seats], host)
    end_proofs(journal, run, host)
    journal.emit(RunStopped(reason=reason), run=run.number)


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
