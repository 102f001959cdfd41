"""Puts a person's question to one seat of a council that has sat, in a turn that casts no vote."""

import secrets
import threading
from collections.abc import Mapping

from dao_core.council.rules.names import ProposalRef
from dao_core.council.rules.proposal import check_text
from dao_core.council.rules.question_prompt import question_prompt
from dao_core.council.rules.seats import Seat
from dao_core.council.run.background import background_of
from dao_core.council.run.placement import placed
from dao_core.council.run.side_turns import SideTurn, end_side_turns, run_side_turn
from dao_core.council.run.start import launches_on
from dao_core.council.seating import config_for
from dao_core.council.state.journals import (
    ProposalJournal,
    open_proposal,
    require_whole,
    status_now,
)
from dao_core.council.state.questions import (
    Exchange,
    Question,
    QuestionAsked,
    QuestionEnded,
    question_of,
    reply_of,
)
from dao_core.council.state.run import Run
from dao_core.errors import Interrupted, UsageError, suggest
from dao_core.limits import MAX_PROPOSAL_BYTES, MAX_QUESTION_CHARS
from dao_core.settings.loading import config_name, sound_config
from dao_core.settings.schema import Config
from dao_core.settings.seats import launches_of, review_council
from dao_core.turns.host import CommandHost, Host, Outcome
from dao_core.turns.launch import Launch
from dao_core.turns.nesting import refuse_inside_turn
from dao_core.turns.outcome import Ending
from dao_core.workspace import StrPath, Workspace


def ask_seat(
    proposal_id: ProposalRef,
    seat: str,
    question: str,
    *,
    adapter: Host,
    work_dir: StrPath = ".",
    config: Config | None = None,
    stop: threading.Event | None = None,
) -> Question:
    """Ask a seat about a verdict. If its turn fails, the result has an `error` and no `answer`.

    Setting `stop` from any thread ends the turn and raises `Interrupted`.
    """
    refuse_inside_turn("ask a seat")
    question, stop = _checked(question), stop or threading.Event()
    journal = open_proposal(Workspace.find(work_dir), proposal_id)
    config = config_for(journal.workspace, journal.state.proposal, config)
    _ended_run(journal)
    with journal.claim(f"Proposal {proposal_id} is being worked on"):
        journal.refresh()
        require_whole(journal)
        run = _ended_run(journal)
        asked = _seat_named(run, seat)
        launches = placed(journal, config, adapter, launches_on(adapter, config))
        launch = _launch_of(journal, config, adapter, asked.id, launches)
        prompt = _prompt(journal, run, asked, launch, question)
        # A killed `dao` may have left this very question, whose turn is then not paid for again.
        left = _unended(journal)
        adopted = [e for e in left if e.start.agent_id == asked.id][-1:]
        adopted = [e for e in adopted if (e.run, e.start.question) == (run.number, question)]
        _end(journal, [each for each in left if each not in adopted], adapter, launches)

        def new_attempt() -> QuestionTurn:
            exchange = adopted.pop() if adopted else _new_exchange(run, asked.id, launch, question)
            return QuestionTurn(journal, launch, exchange, prompt)

        folder = run_side_turn(adapter, launch, new_attempt, config.deliberation.retries, stop)
    last = journal.state.questions.get(folder)
    if not (last and last.end) or (stop.is_set() and last.end.error):
        raise Interrupted("Interrupted. The turn was ended, and the question has no answer.")
    return question_of(last, journal.state.proposal_id, journal.workspace.relative(journal.folder))


def abandon_questions(journal: ProposalJournal, host: Host) -> None:
    """Ends the turns that a killed `dao ask` left, and records what they had written."""
    if left := _unended(journal):
        config = sound_config(journal.workspace.dao_dir)
        _end(journal, left, host, launches_of(config) | launches_of(review_council(config)))


class QuestionTurn(SideTurn):
    def __init__(
        self, journal: ProposalJournal, launch: Launch, asked: Exchange, prompt: str = ""
    ) -> None:
        self._seat = seat = asked.start.agent_id
        env = {"DAO_AGENT": seat, "DAO_ROUND": "0", "DAO_ATTEMPT": "1", "DAO_STAMP": ""}
        super().__init__(
            journal, launch, asked, prompt, label=seat, live_name=f"{seat}.question", env=env
        )

    def end_event(self, outcome: Outcome, ending: Ending, files: dict[str, str]) -> QuestionEnded:
        return QuestionEnded(
            **dict(reply_of(ending)),
            agent_id=self._seat,
            exit_status=outcome.exit_status,
            sandboxed=outcome.sandboxed,
            caution=outcome.caution,
            duration_ms=outcome.duration_ms or 0,
            files=files,
        )


def _new_exchange(run: Run, seat: str, launch: Launch, question: str) -> Exchange:
    start = QuestionAsked(
        agent_id=seat,
        question=question,
        agent=launch.agent,
        model=launch.model,
        format=launch.format,
        timeout_ms=launch.timeout_ms,
        files={},
    )
    # The folder's name is random, so that questions asked on two branches never share one.
    return Exchange(f"question-{secrets.token_hex(4)}", run.number, start)


def _checked(question: str) -> str:
    if problems := check_text("The question", question):
        raise UsageError(*problems)
    if not (question := question.strip()):
        raise UsageError("The question is empty. Say what you want to know.")
    if len(question) > MAX_QUESTION_CHARS:
        raise UsageError(f"The question is over {MAX_QUESTION_CHARS:,} characters. Shorten it.")
    return question


def _ended_run(journal: ProposalJournal) -> Run:
    number = journal.state.proposal_id
    if status_now(journal) == "deliberating":
        raise UsageError(
            f"Proposal {number} is being deliberated. Ask once that has ended; "
            f"`dao cancel {number}` stops it."
        )
    if not ((run := journal.state.current_run) and run.finished):
        raise UsageError(
            f"No council has come to a verdict on proposal {number} as it stands, so there is "
            f"nobody to ask. Run `dao deliberate {number}` first."
        )
    return run


def _seat_named(run: Run, name: str) -> Seat:
    models = [seat.id for seat in run.terms.council if not seat.check]
    if not (found := run.terms.seat_named(name)):
        raise UsageError(f'No seat "{name}" sat on this proposal. {suggest(name, models)}')
    if found not in models:
        raise UsageError(
            f'"{found}" is a check, which answers no questions. '
            f"`dao logs {run.proposal.id} {found}` shows what it printed."
        )
    return run.terms.seats[found]


def _launch_of(
    journal: ProposalJournal, config: Config, host: Host, seat: str, launches: Mapping[str, Launch]
) -> Launch:
    file = config_name(journal.workspace, config)
    if not (launch := launches.get(seat)) or launch.is_check:
        raise UsageError(
            f'Seat "{seat}" sat on this proposal, but {file} does not say how to run it any more. '
            "Put it back, or ask another seat."
        )
    if launch.is_checklist:
        raise UsageError(f'"{seat}" is the checklist and no model, so it answers no questions.')
    if isinstance(host, CommandHost):
        if problems := host.problems({f"{file}: {launch.setting}": launch.spec()}):
            raise UsageError(*problems)
    elif launch.sandbox == "required":
        raise UsageError(
            f'{file}: deliberation.sandbox is "required", and this host has no sandbox.'
        )
    return launch


def _prompt(journal: ProposalJournal, run: Run, seat: Seat, launch: Launch, question: str) -> str:
    of_review = run.terms.review.max_prompt_bytes if run.terms.review else None
    limit = min(filter(None, [launch.max_prompt_chars, of_review]), default=2 * MAX_PROPOSAL_BYTES)
    prompt = question_prompt(seat, background_of(journal, run, seat.id, question), question, limit)
    if problem := launch.size_problem(len(prompt)):
        raise UsageError(f'Seat "{seat.id}": {problem}')
    return prompt


def _unended(journal: ProposalJournal) -> list[Exchange]:
    return [each for each in journal.state.questions.values() if not each.end]


def _end(
    journal: ProposalJournal, left: list[Exchange], host: Host, launches: Mapping[str, Launch]
) -> None:
    """The `env` of `launches` says which values to hide."""
    unknown = Launch(timeout_ms=0)
    turns = [QuestionTurn(journal, launches.get(e.start.agent_id, unknown), e) for e in left]
    end_side_turns(turns, host)
