import os
from pathlib import Path
from typing import Any

import click

from dao_core.evaluation.plan import Estimate
from dao_core.review.warnings import listed
from dao_core.settings.schema import ReviewConfig
from dao_core.text import counted
from dao_core.view.text import cost_text, dollars
from dao_core.workspace import Workspace
from dao_tmux.cli.council_run import EXIT_STATUS, CouncilRun, budget_option, hosting_options
from dao_tmux.cli.evaluation_progress import evaluation_progress
from dao_tmux.cli.evaluation_text import evaluation_text
from dao_tmux.cli.output import json_option, note, print_json
from dao_tmux.cli.signals import stop_on_signals
from dao_tmux.evaluation.api import cancel_evaluation, obstacles_of, plan_evaluation, run_evaluation
from dao_tmux.review.request import Request
from dao_tmux.review.settings import settings_in_file


@click.command("run")
@click.argument("file", required=False, type=click.Path(readable=False))
@budget_option("Begin no case that is likely to take the evaluation's cost past this.")
@click.option("--config", "config_file", metavar="FILE", help="Try the council of this config.")
@click.option("--fail-on", metavar="LEVEL", help="The severity from which a finding is an alarm.")
@click.option("--prove", is_flag=True, help="Run the proofs that seats offer, in a sandbox.")
@hosting_options
@click.option("--retry-failed", is_flag=True, help="Ask again where a seat gave no answer.")
@click.option("--fresh", is_flag=True, help="Ask every seat anew, and pay for it.")
@click.option("--dry-run", is_flag=True, help="Say what it would cost, and start nothing.")
@json_option
def run_command(
    file: str | None,
    budget: float | None,
    config_file: str | None,
    fail_on: str | None,
    prove: bool,
    retry_failed: bool,
    fresh: bool,
    dry_run: bool,
    as_json: bool,
    **hosting: Any,
) -> int:
    """Have the council review each case, and report how each seat did.

    FILE is .dao/eval/cases.jsonl by default. The same command resumes, and a reply that any
    evaluation has paid for is used again. It exits 0 when every case is scored, and 3 if the
    budget stopped it or a case could not begin.
    """
    settings = None
    if config_file is not None:
        settings = settings_in_file(Path(config_file).absolute(), Workspace.find(), None)
    council = CouncilRun(**hosting, budget=None, keep_sessions=False, settings=settings)
    asked = Request(fail_on=fail_on, prove=prove)
    review = council.config.review or ReviewConfig()
    with council.gathering_problems():
        asked.check(council.config.overridden(review=review))
    council.refuse_bad_settings()
    config = council.config.overridden(
        review=review.overridden(fail_on=asked.level, prove=prove or None)
    )
    if dry_run:
        plan = plan_evaluation(file, None, config, ".", fresh=fresh, retry_failed=retry_failed)
        estimate, problems = plan.estimate(plan.steps()), obstacles_of(plan)
        if as_json:
            print_json({"dryRun": True, "cost": estimate.to_dict(), "problems": problems})
        else:
            click.echo(_estimate_text(estimate, budget))
            for problem in problems:
                note(f"It could not run: {problem}")
        return 0
    estimates: list[Estimate] = []

    def announce(estimate: Estimate) -> None:
        estimates.append(estimate)
        note(_estimate_text(estimate, budget))

    with stop_on_signals() as stop, evaluation_progress(estimates) as show:
        evaluation = run_evaluation(
            file,
            budget_usd=budget,
            fresh=fresh,
            retry_failed=retry_failed,
            config=config,
            options=_council_options(config_file, fail_on, prove=prove),
            on_estimate=announce,
            on_event=show,
            stop=stop,
        )
    if not estimates:
        note("Already evaluated: this is the recorded result. --fresh asks the council anew.")
    if as_json:
        print_json(evaluation.to_dict())
    else:
        click.echo(evaluation_text(evaluation))
    return 0 if evaluation.status == "finished" else EXIT_STATUS["undecided"]


@click.command("cancel")
@click.argument("id", required=False)
def cancel_command(id: str | None) -> None:
    """Stop an evaluation, and end its agents. What they have answered is kept."""
    evaluation = cancel_evaluation(id)
    if evaluation.status == "finished":
        click.echo(f"{evaluation.id} has finished: see `dao eval show {evaluation.id}`.")
    else:
        click.echo(f"{evaluation.id} is stopped. `dao eval run` goes on with it.")


def _council_options(config_file: str | None, fail_on: str | None, *, prove: bool) -> list[str]:
    """Without these, the same file of cases would start the evaluation of another council."""
    options = (
        ["--config", os.path.relpath(config_file, Workspace.find().root)] if config_file else []
    )
    return [*options, *(["--fail-on", fail_on] if fail_on else []), *["--prove"] * prove]


def _estimate_text(estimate: Estimate, budget: float | None) -> str:
    whole = f"{counted(estimate.cases, 'case')} for {counted(len(estimate.seats), 'seat')}"
    if estimate.cases_scored == estimate.cases:
        return f"{estimate.id} has scored {whole}. Its report costs nothing."
    lines = [f"Resuming {estimate.id}: {whole}." if estimate.id else f"Evaluating {whole}."]
    if estimate.turns_reused:
        lines.append(
            f"Paid for before, and used again: {counted(estimate.turns_reused, 'blind turn')}."
        )
    if not (estimate.turns or estimate.most_later_turns):
        return "\n".join([*lines, "No seat has to be asked, so it costs nothing."])
    lines.append(
        f"It takes {counted(estimate.turns, 'blind turn')}, with {estimate.bytes:,} bytes of "
        f"prompts, and at most {estimate.most_later_turns} more to examine what they find."
    )
    if least := estimate.least_estimated_usd:
        lines.append(
            f"Sending those prompts costs at least {cost_text(None, least)}. Replies, and the "
            "files that seats read, come on top, and are often most of the cost."
        )
    if estimate.unpriced:
        lines.append(f"No price is known beforehand for {listed(estimate.unpriced)}.")
    if budget is None:
        lines.append("--budget USD sets a limit.")
    else:
        lines.append(f"The budget of {dollars(budget)} counts only seats that report their use.")
    return "\n".join(lines)
