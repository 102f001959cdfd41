"""Checks that a council can sit, begins or takes up its run, and ends what a run leaves."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from dao_core.council.rules.judging import preload_reader
from dao_core.council.rules.lifecycle import how_to_resume
from dao_core.council.rules.rounds import votes_of
from dao_core.council.run.attempts import SeatTurn
from dao_core.council.run.budget import budget_refusal
from dao_core.council.run.choosing import choose_run
from dao_core.council.run.deliberation import Deliberation, publish_result
from dao_core.council.run.placement import (
    checkouts_owner,
    keep_trees,
    placed,
    placement_warnings,
    tree_review,
)
from dao_core.council.run.prompt_size import size_problems
from dao_core.council.run.proving import end_proofs
from dao_core.council.run.review import FindingsReview
from dao_core.council.seating import as_for
from dao_core.council.state.events import RunResumed, RunStopped
from dao_core.council.state.journals import ProposalJournal, ref_of, require_whole
from dao_core.council.state.pushes import Pushes
from dao_core.council.state.result import Result, result_of
from dao_core.council.state.run import Run
from dao_core.errors import DaoError, Interrupted, UsageError
from dao_core.settings.loading import config_name, sound_config
from dao_core.settings.schema import Config
from dao_core.settings.seats import launches_of
from dao_core.turns.checkouts import in_checkouts, prepared
from dao_core.turns.host import CheckoutHost, CommandHost, Host
from dao_core.turns.launch import Launch
from dao_core.turns.pool import Pool
from dao_core.turns.recorder import end_in_flight
from dao_core.workspace import Workspace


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
        run = _open_run(journal, config, host, launches, prepare, fresh=fresh, seed=seed)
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


def _open_run(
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
    choice = choose_run(journal, config, host, launches, fresh=fresh, seed=seed)
    if choice.kept and choice.action == "replay":
        return choice.kept  # A replay needs no agent, so none has to be installed.
    on_tree = bool(tree_review(journal, host))
    if problems := launch_problems(journal.workspace, config, host, on_tree=on_tree):
        raise UsageError(*problems)
    if last and choice.action == "resume":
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
    to_be = Run(number, choice.terms(), history.proposal, history.people, history.objections())
    if refusal := budget_refusal(to_be, launches):
        raise UsageError(refusal)
    if last:
        abandon(journal, last, host, "a new run replaces it", launches)
        if isinstance(host, CheckoutHost):  # A killed run leaves them, with what its checks wrote.
            host.remove_checkouts(checkouts_owner(journal))
    _take_over(choice.pushes, journal, host, launches)
    terms = choice.terms()  # With the replies that were just taken over.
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
