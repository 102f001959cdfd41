"""Runs the proofs that seats have offered, each run as a recorded turn."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from dao_core.council.rules.proposal import Review
from dao_core.council.run.placement import checkouts_owner, project_folder
from dao_core.council.state.events import ProofEnded, ProofsSkipped, ProofStarted
from dao_core.council.state.journals import ProposalJournal
from dao_core.council.state.review import ReviewState
from dao_core.council.state.run import Run
from dao_core.errors import UsageError
from dao_core.review.proofs import Subject, read_trial, subjects_due, trial_name, trials_of
from dao_core.review.tracked import Report
from dao_core.settings.schema import Config, ReviewConfig
from dao_core.turns.checks import check_launch, read_check
from dao_core.turns.host import CheckoutHost, Host, Outcome, ProofHost, ProofSpec, TurnSpec
from dao_core.turns.launch import Launch
from dao_core.turns.outcome import Ending
from dao_core.turns.pool import Job, Pool
from dao_core.turns.recorder import RecordedTurn, end_in_flight, recorded_job

_NO_SANDBOX = "This host has no sandbox for proofs. Review with --host tmux or --host process."
_NO_TREE = (
    "The diff does not apply to a repository here, so there is no code to run. "
    "Review it inside the repository that it was made for."
)


def host_problem(host: Host) -> str | None:
    """Why this host can run no proof, and what to do about it."""
    return host.proof_problem() if isinstance(host, ProofHost) else _NO_SANDBOX


def why_no_proofs(journal: ProposalJournal, host: Host) -> str | None:
    change = journal.state.proposal.review
    return host_problem(host) if change and change.tree and change.old_tree else _NO_TREE


def proof_launch(
    config: Config, change: Review, tree: str, *, owner: str, spec: ProofSpec | None = None
) -> Launch:
    """Runs its prompt in the sandbox, on a checkout that has none of `workspace.copy`."""
    wanted = config.checkout_of(
        tree, owner=owner, repository=change.repository, history=not change.hides_history
    )
    return replace(
        check_launch(["/bin/sh"], (config.review or ReviewConfig()).proof_timeout_ms, {}),
        checkout=replace(wanted, name="proofs", copy=(), mount=True),
        proof=spec or ProofSpec(),
    )


class ProofTurn(RecordedTurn):
    """The attempt at a trial that is in flight, or else its next one. Its prompt is the script."""

    def __init__(
        self, journal: ProposalJournal, run: Run, trial: str, launch: Launch, script: str = ""
    ) -> None:
        last = run.proof_starts.get(trial)
        start = last if trial in run.proofs_in_flight else None
        self._run, self._trial = run, trial
        self._attempt = (last.attempt if last else 0) + (not start)
        super().__init__(
            journal=journal,
            run=run.number,
            name=f"proofs/{trial}/attempt-{self._attempt}",
            seed=run.terms.key_seed,
            launch=replace(launch, timeout_ms=start.timeout_ms) if start else launch,
            label=f"p{journal.name}-proof-{trial}",
            live_folder=journal.workspace.turns_dir / journal.name / f"proof.{trial}",
            prompt=script,
            prompt_hash=start.files["prompt.md"] if start else None,
        )

    @property
    def folder(self) -> str:
        return f"{self._run.folder}/{self.name}"

    def start_event(self, files: dict[str, str]) -> ProofStarted:
        timeout_ms = self.launch.timeout_ms
        return ProofStarted(
            name=self._trial, attempt=self._attempt, timeout_ms=timeout_ms, files=files
        )

    def end_event(self, outcome: Outcome, ending: Ending, files: dict[str, str]) -> ProofEnded:
        ran = read_check(outcome, self.launch.timeout_ms)
        return ProofEnded(
            **dict(read_trial(ran)),
            name=self._trial,
            attempt=self._attempt,
            exit_status=ran.exit_status,
            error=ran.error,
            duration_ms=outcome.duration_ms or 0,
            files=files,
        )


def end_proofs(journal: ProposalJournal, run: Run, host: Host, spare: Collection[str] = ()) -> None:
    """Stops the proofs in flight, and keeps what they had printed."""
    trials, launch = run.proofs_in_flight.difference(spare), check_launch((), 0, {})
    end_in_flight([ProofTurn(journal, run, trial, launch) for trial in sorted(trials)], host)


class Prover:
    """Each step is taken from the recorded state, so a resumed run goes on where it was."""

    def __init__(
        self,
        journal: ProposalJournal,
        review: ReviewState,
        config: Config,
        pool: Pool,
        stopped: Callable[[], bool],
    ) -> None:
        self._journal, self._review, self._config = journal, review, config
        self._pool, self._stopped = pool, stopped
        self._submitted: set[str] = set()
        self._unprepared: dict[str, str] = {}
        """For each tree whose checkout could not be made, the reason."""

    def prove(self, then: Callable[[], None]) -> None:
        journal, run, host = self._journal, self._review.run, self._pool.host
        due = self._trials_due()
        if due and (reason := why_no_proofs(journal, host)):
            journal.emit(ProofsSkipped(reason=reason), run=run.number)
            due = {}
        end_proofs(journal, run, host, spare=due)
        if due:
            self._go_on(then)
        else:
            then()

    def _trials_due(self) -> dict[str, tuple[Report, Subject]]:
        results = self._review.trial_results()
        return {
            trial_name(report, subject): (report, subject)
            for report in self._review.proofs_due()
            for subject in subjects_due(trials_of(report, results), has_fix=bool(report.fix))
        }

    def _go_on(self, then: Callable[[], None]) -> None:
        due, in_flight = self._trials_due(), self._review.run.proofs_in_flight
        if not due:
            then()
        for trial in sorted(due, key=lambda trial: trial not in in_flight):
            if trial not in self._submitted:
                self._submitted.add(trial)
                self._submit(trial, *due[trial], then)

    def _submit(
        self, trial: str, report: Report, subject: Subject, then: Callable[[], None]
    ) -> None:
        def ended(_: Outcome) -> None:
            self._submitted.remove(trial)
            self._go_on(then)

        launch, run = self._launch(report, subject), self._review.run
        turn = partial(ProofTurn, self._journal, run, trial, launch, f"{report.proof}\n")
        job = recorded_job(turn, ended)
        self._pool.submit(Job(lambda: self._with_checkout(job.begin()), job.finish))

    def _launch(self, report: Report, subject: Subject) -> Launch:
        """A fix gets no checkout of its own, where `workspace.setup` would run a model's code."""
        change, journal = self._review.change, self._journal
        tree = change.old_tree if subject == "base" else change.tree
        assert tree
        spec = ProofSpec(
            fix=report.fix if subject == "fix" else None,
            file=report.file,
            line=report.line,
            folder=project_folder(journal.workspace, change),
        )
        owner = checkouts_owner(journal)
        return proof_launch(self._config, change, tree, owner=owner, spec=spec)

    def _with_checkout(self, spec: TurnSpec | Outcome) -> TurnSpec | Outcome:
        """It is made when a proof first needs it. The seats are paid, so a refusal is no error."""
        host = self._pool.host
        if isinstance(spec, Outcome) or not (spec.checkout and isinstance(host, CheckoutHost)):
            return spec
        if (tree := spec.checkout.tree) not in self._unprepared:
            try:
                host.prepare_checkouts([spec], self._stopped)
            except UsageError as refusal:
                self._unprepared[tree] = " ".join(str(refusal).split())
            else:
                return spec
        return Outcome(spec.key, exit_status=None, failure="launch", detail=self._unprepared[tree])
