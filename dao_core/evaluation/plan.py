"""Works out which evaluation a request means, what it still has to ask, and what that will cost."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from dao_core.council.rules.proposal import Draft, Proposal
from dao_core.council.run.budget import lower_bound
from dao_core.council.run.cost import cost_of
from dao_core.council.run.start import launches_on
from dao_core.council.seating import as_for, rules_of, seats_of
from dao_core.council.state.review import FIND
from dao_core.errors import UsageError
from dao_core.evaluation.cases import Case, cases_text
from dao_core.evaluation.events import CASES, EvaluationStarted, SeatTerms
from dao_core.evaluation.journals import (
    EvaluationJournal,
    new_evaluation_id,
    reviews_of,
    sound_evaluations,
    unread_evaluation,
    unread_review,
)
from dao_core.evaluation.reuse import EarlierReview, EarlierReviews
from dao_core.messages.whitelist import EVERYONE
from dao_core.model import Model, digest, sha256
from dao_core.settings.schema import Config, ReviewConfig
from dao_core.settings.seats import enabled_agents, review_council
from dao_core.turns.host import Host
from dao_core.version import __version__
from dao_core.workspace import Workspace

REVIEW_NUMBER = 1
"""Every review has the same number, which then tells a seat nothing of its case."""


@dataclass(frozen=True)
class Trial:
    """A case, and the review that puts it before the seats."""

    case: Case
    draft: Draft

    @cached_property
    def change_key(self) -> str:
        return self.draft.identity()

    @cached_property
    def key(self) -> str:
        """The team's rules are left out, so that evaluations under other rules can be compared."""
        assert self.draft.review
        defects = (defect.model_dump_json() for defect in self.case.defects)
        return digest(self.draft.review.old_tree, self.draft.review.tree, *defects)[:32]


@dataclass(frozen=True)
class Step:
    """What is still to be done for one case."""

    trial: Trial
    seed: str
    whole: EarlierReview | None = None
    blind: dict[str, EarlierReview] = field(default_factory=dict)
    """For each seat that need not be asked again, where its reply is."""
    turns: int = 0
    bytes: int = 0
    least_usd: float = 0
    unpriced: tuple[str, ...] = ()
    later_turns: int = 0


class Estimate(Model):
    """Repairs and retries cannot be foreseen, so they are not counted."""

    id: str | None
    """The evaluation that goes on, if it is not a new one."""
    cases: int
    seats: tuple[str, ...]
    cases_scored: int
    turns: int
    """In the blind round."""
    turns_reused: int
    bytes: int
    least_estimated_usd: float | None
    """For the prompts that are known already, before any reply."""
    unpriced: tuple[str, ...]
    """The seats that this amount leaves out."""
    most_later_turns: int


def as_evaluated(config: Config) -> Config:
    """The review's council, where findings decide, less its checks: they name no line.

    Nor is any session kept, as there would be one for each seat of each case.
    """
    config = review_council(config.overridden(review=config.review or ReviewConfig()))
    assert config.review
    # A seat may name a check as its peer, and seats write no letters where findings decide.
    to_all = {"can_talk_to": [EVERYONE], "forward_responses_to": [EVERYONE]}
    return config.overridden(
        agents=[agent.overridden(**to_all) for agent in enabled_agents(config) if not agent.check],
        agent_overrides={},
        review=config.review.model_copy(update={"agents": None}),
        tmux=config.tmux.overridden(keep_sessions=False),
        deliberation=config.deliberation.overridden(precedents=False),
    )


class Plan:
    """It writes nothing, so a dry run can make one too."""

    def __init__(
        self,
        workspace: Workspace,
        config: Config,
        host: Host,
        trials: Sequence[Trial],
        *,
        source: str,
        options: Sequence[str],
        fresh: bool,
        retry_failed: bool,
    ) -> None:
        _refuse_repeats(trials)
        self.config, self.host, self.trials = as_for(trials[0].draft, config), host, trials
        self.launches = launches_on(host, self.config)
        self.cases_file = cases_text(trial.case for trial in trials).encode()
        earlier = [] if fresh else sound_evaluations(workspace)
        # Each `--fresh` brings a new salt, and only evaluations with one salt share replies.
        salts = {each.state.terms.salt for each in earlier}
        terms = {salt: self._terms(source, options, salt) for salt in salts}

        def likeness(journal: EvaluationJournal) -> tuple[bool, bool]:
            own, other = terms[journal.state.terms.salt], journal.state.terms
            return own.council_key == other.council_key, own.cases_key == other.cases_key

        nearest = max(earlier, key=likeness, default=None)
        salt = nearest.state.terms.salt if nearest else secrets.token_hex(16)
        self.terms = terms.get(salt) or self._terms(source, options, salt)
        kin = [each for each in earlier if each.state.terms.salt == salt]
        same = nearest if nearest and all(likeness(nearest)) else None
        if same and retry_failed and any(s.has_failed_turn for s in same.state.scored.values()):
            same = None
        self.journal: EvaluationJournal = same or unread_evaluation(
            workspace, new_evaluation_id(workspace)
        )
        self.others = [each for each in kin if each is not same]

    def steps(self) -> list[Step]:
        """Cases that were begun come first, since their turns may be running."""
        state, earlier = self.journal.state, EarlierReviews(self.others)
        left = (trial for trial in self.trials if trial.case.id not in state.scored)
        in_order = sorted(left, key=lambda trial: trial.case.id not in state.begun)
        return [self._step(trial, earlier) for trial in in_order]

    def estimate(self, steps: Sequence[Step]) -> Estimate:
        return Estimate(
            id=self.journal.name if self.journal.state.started else None,
            cases=len(self.trials),
            seats=tuple(self.launches),
            cases_scored=len(self.journal.state.scored),
            turns=sum(step.turns for step in steps),
            turns_reused=sum(len(self.launches) if s.whole else len(s.blind) for s in steps),
            bytes=sum(step.bytes for step in steps),
            least_estimated_usd=round(sum(step.least_usd for step in steps), 6) or None,
            unpriced=tuple(dict.fromkeys(seat for step in steps for seat in step.unpriced)),
            most_later_turns=sum(step.later_turns for step in steps),
        )

    def _terms(self, source: str, options: Sequence[str], salt: str) -> EvaluationStarted:
        config, review = self.config, self.config.review
        assert review
        council, rules = seats_of(config), rules_of(config, self.trials[0].draft.type)
        # A built-in role that a later release words better is still the same seat.
        roles = (seat.model_copy(update={"role": seat.focus or seat.role}) for seat in council)
        commands = (launch.fingerprint(salt) for launch in self.launches.values())
        asked = review.model_dump_json(include={"fail_on", "prove", "max_prompt_bytes"})
        council_key = digest(*(e.model_dump_json() for e in (*roles, rules)), *commands, asked)
        cases = (digest(t.case.id, t.case.origin or "", t.key, t.change_key) for t in self.trials)
        return EvaluationStarted(
            source=source,
            options=tuple(options),
            cases=len(self.trials),
            seats=tuple(
                SeatTerms(
                    agent_id=seat.id,
                    agent=self.launches[seat.id].agent,
                    model=self.launches[seat.id].model,
                    votes=bool(seat.weight),
                    checklist=self.launches[seat.id].is_checklist,
                )
                for seat in council
            ),
            fail_on=review.fail_on,
            prove=review.prove,
            rounds=rules.rounds,
            salt=salt,
            council_key=council_key[:32],
            cases_key=digest(*cases)[:32],
            version=__version__,
            files={CASES: sha256(self.cases_file)},
        )

    def _step(self, trial: Trial, earlier: EarlierReviews) -> Step:
        seed = digest(self.terms.salt, trial.change_key)[:32]
        proposal = Proposal(**dict(trial.draft), id=REVIEW_NUMBER, created_at="")
        if begun := self.journal.state.begun.get(trial.case.id):
            own = unread_review(self.journal, begun.review)
            own.refresh()
            proposal = own.state.proposal if own.state.created else proposal
        sources = []
        for source in earlier.of(trial.change_key):
            if not proposal.name and source.is_whole_for(self.terms.council_key):
                return Step(trial, seed, whole=source)
            sources.append(source)
        reviews = reviews_of(self.journal.workspace, self.journal.name)
        cost = cost_of(reviews, self.config, self.host, proposal, fresh=False, seed=seed)
        blind = {
            seat: source
            for seat, own_cost in cost.seats.items()
            for source in sources
            if own_cost.turns
            and source.has_answered(seat, self.launches[seat], own_cost.turns[0].prompt)
        }
        paying = {seat: own_cost for seat, own_cost in cost.seats.items() if seat not in blind}
        due = [turn for own_cost in paying.values() for turn in own_cost.turns]
        turns = [turn for turn in due if turn.round == FIND]
        bound = lower_bound(paying, self.launches)
        return Step(
            trial,
            seed,
            blind=blind,
            turns=len(turns),
            bytes=sum(turn.bytes for turn in turns),
            least_usd=bound.usd,
            unpriced=bound.unpriced,
            later_turns=cost.later.turns + len(due) - len(turns),
        )


def _refuse_repeats(trials: Sequence[Trial]) -> None:
    first: dict[str, str] = {}
    for trial in trials:
        if (other := first.setdefault(trial.change_key, trial.case.id)) != trial.case.id:
            raise UsageError(
                f'The cases "{other}" and "{trial.case.id}" are the same change, which would '
                "count twice. Keep one, with the defects of both."
            )
