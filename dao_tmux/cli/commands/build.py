import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from dao_core.council.rules.names import ProposalRef, parse_ref
from dao_core.errors import UsageError
from dao_core.lanes.plan import Plan
from dao_tmux.cli.commands.lanes.shared import following, worker_options
from dao_tmux.cli.output import note, one_line, paragraphs, print_json
from dao_tmux.cli.signals import stop_on_signals
from dao_tmux.lanes.building import build
from dao_tmux.lanes.planning import Planner, PlanOptions, build_plan, draft_plan


@click.command("build")
@click.argument("task", metavar="TASK|ID")
@click.option("--yes", is_flag=True, help="Build a proposal's plan without asking.")
@click.option("--fresh", is_flag=True, help="Draft a new plan, in place of the one that is kept.")
@worker_options
def command(task: str, yes: bool, fresh: bool, as_json: bool, **options: Any) -> int:
    """Have an agent do TASK on a branch of its own, until your tests pass.

    It starts from HEAD, and changes none of your files: `dao lanes merge` brings the work in.
    With several agents, as in `--agent claude,codex`, each tries, and the council picks the best.
    With the ID of an approved proposal, an agent drafts a plan, which you confirm or edit.
    Exits 0 when the work is green, 1 when it is not or was not started, and 2 for wrong usage.
    """
    if (proposal := parse_ref(task)) is None:
        if fresh:
            raise UsageError(
                "--fresh drafts a proposal's plan anew. A task has none: leave it out."
            )
        return following(partial(build, task, **options), options, as_json=as_json)
    with stop_on_signals() as stop:
        hooks = {"stop": stop, "on_event": lambda event: note(str(event))}
        drafted = draft_plan(proposal, fresh=fresh, **options, **hooks)
    plan: Plan | None = drafted
    if yes:
        click.echo(_as_text(drafted), err=True)
    elif sys.stdin.isatty():
        plan = _confirmed(proposal, drafted, options)
    else:
        plan = None
        print_json(drafted.to_dict()) if as_json else click.echo(_as_text(drafted))
    if not plan:
        note(f"Nothing was started. The plan is in {drafted.file}, where you may edit it.")
        note("To build it, run the same command with --yes" + ", and no --fresh" * fresh + ".")
        return 1
    start = partial(build_plan, proposal, plan.targets, **options)
    return following(start, options, as_json=as_json)


def _confirmed(proposal: ProposalRef, drafted: Plan, options: dict[str, Any]) -> Plan | None:
    """An edit that is not valid can only be edited again, or declined."""
    file = Path(drafted.file or "")
    plan: Plan | None = drafted
    while True:
        if plan:
            click.echo(_as_text(plan), err=True)
        question = "Build it? Yes, edit or no" if plan else "Edit again, or no?"
        choices = click.Choice(["y", "e", "n"] if plan else ["e", "n"], case_sensitive=False)
        if (answer := click.prompt(question, type=choices, default="n", err=True)) != "e":
            return plan if answer == "y" else None
        try:
            click.edit(filename=str(file))
            plan = Planner(proposal, PlanOptions(**options)).read(file)
        except (UsageError, click.ClickException) as error:
            plan = None
            note(str(error))


def _as_text(plan: Plan) -> str:
    def lines_of(number: int, target: dict[str, Any]) -> list[str]:
        facts = {
            "scope": ", ".join(target["scope"]),
            "after": ", ".join(target.get("depends_on", ())),
            "done": target.get("definition_of_done"),
            "agent": f"{target.get('agent', plan.agent)} {target.get('model', '')}",
        }
        listed = (f"   {name}: {whole(text)}" for name, text in facts.items() if text)
        return [f"{number}. {target['id']}: {whole(target['aim'])}", *listed]

    def whole(text: str) -> str:
        """Nothing that the user confirms is cut."""
        return one_line(text, sys.maxsize)

    terms = [f"Check of every target: {whole(plan.check)}"]
    terms += [f"Allowed too: {whole(', '.join(plan.allow))}"] * bool(plan.allow)
    return paragraphs(
        [f"Plan for proposal {plan.proposal_id}: {one_line(plan.title)}"],
        *(lines_of(number, target) for number, target in enumerate(plan.targets, 1)),
        [*terms, *(f"warning: {one_line(each)}" for each in plan.warnings)],
    )
