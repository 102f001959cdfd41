"""Drives a review that findings decide: checks, find, prove, examine, and answer."""

from dao_core.council.rules.prompt import check_prompt
from dao_core.council.rules.rounds import RoundEnd
from dao_core.council.run.deliberation import Deliberation, Task
from dao_core.council.run.proving import Prover
from dao_core.council.run.review_tasks import ReviewTasks
from dao_core.council.state.review import FIND, ReviewState


class FindingsReview(Deliberation):
    def begin(self) -> None:
        self._review = ReviewState(self._run)
        self._prover = Prover(self._journal, self._review, self._config, self._pool, self._stopped)
        super().begin()

    def _open_round(self, *, stale: bool) -> None:
        review, number = self._review, self._run.rounds[-1].number

        def ask_seats() -> None:
            """No model is paid once a check has failed."""
            if review.has_failed_check():
                self._close_round()
                return
            tasks = ReviewTasks(review, self._launches, number).by_seat()
            self._ask(tasks, run_proofs if number == FIND else self._close_round, stale=stale)

        def run_proofs() -> None:
            self._prover.prove(self._close_round)

        checks = review.checks if number == FIND else ()
        tasks = {check: [Task((), lambda *_, seat=check: check_prompt(seat))] for check in checks}
        self._ask(tasks, ask_seats, stale=stale)

    def _round_end(self) -> RoundEnd:
        return self._review.round_end(self._run.rounds[-1].number)
