from collections.abc import Iterator

import click

from dao_core.text import plain
from dao_tmux.cli.output import columns, json_option, one_line, print_json
from dao_tmux.cli.signals import stop_on_signals
from dao_tmux.doctor.checkup import Agent, Checkup, Tool, check_up

_MODELS_SHOWN = 4


@click.command("doctor")
@click.option("--try", "with_trials", is_flag=True, help="Pay for one tiny ballot from each agent.")
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.IntRange(1, 3600),
    default=10,
    show_default=True,
    help="How long a program may take to give its version or models.",
)
@json_option
def command(with_trials: bool, timeout: int, as_json: bool) -> int:
    """Check tmux, git, the sandbox, the agents and the settings.

    --try asks each distinct agent of the council, or with no .dao/ each agent that is found.
    Nothing is recorded.

    Exits 0, or 2 if the configured council could not sit.
    """
    with stop_on_signals() as stop:
        checkup = check_up(with_trials=with_trials, timeout_ms=timeout * 1000, stop=stop)
    if as_json:
        print_json(checkup.model_dump(mode="json", by_alias=True))
    else:
        click.echo(plain("\n".join(_lines(checkup, with_trials))))
    return 0 if checkup.ok else 2


def _lines(checkup: Checkup, with_trials: bool) -> Iterator[str]:
    proofs = checkup.proofs
    yield from columns(
        [
            ["tmux", _state(checkup.tmux)],
            ["git", _state(checkup.git)],
            ["sandbox", one_line(checkup.sandbox.problem or "bubblewrap works")],
            *([["proofs", one_line(proofs.problem or "can run", 1000)]] if proofs else []),
        ]
    )
    yield ""
    yield from columns([[one_line(a.name), _state(a), _remark(a)] for a in checkup.agents])
    yield ""
    for worker in checkup.workers:
        agents = ", ".join(
            f"{name} {version or ''}".strip() for name, version in worker.agents.items()
        )
        tmux = "tmux" if worker.tmux else "no tmux"
        facts = f"dao {worker.dao}, {worker.slots} slots, {tmux}; {agents}"
        yield one_line(f"Worker {worker.name}: {worker.problem or facts}", 1000)
    yield from (f"Tried {trial.name}: it gave a ballot." for trial in checkup.trials if trial.ok)
    yield from (f"- {problem}" for problem in checkup.problems)
    if not checkup.configured:
        yield "There is no council here yet. `dao init` seats one."
    elif not checkup.ok:
        untried = " No agent was tried." if with_trials and not checkup.trials else ""
        yield f"The council could not sit.{untried}"
    elif with_trials:
        yield "The council can sit."
    else:
        yield "The council can start. `dao doctor --try` also tests its logins and models."


def _state(tool: Tool) -> str:
    return one_line(tool.version or "found") if tool.found else "not found"


def _remark(agent: Agent) -> str:
    if not agent.found:
        return one_line(agent.install or "", 1000)
    more = len(agent.models) - _MODELS_SHOWN
    listed = one_line(", ".join(agent.models[:_MODELS_SHOWN]))
    return f"{listed}, and {more} more in --json" if more > 0 else listed
