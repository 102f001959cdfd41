"""The commands that send messages, and manage those that wait."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from dao_core.errors import DaoError, HostError, UsageError
from dao_core.limits import MAX_PROPOSAL_BYTES
from dao_core.settings.files import read_user_file, read_user_stream
from dao_core.swarm.events import NAME, SWARM, USER, Message, Via
from dao_core.swarm.message_rules import SendOptions
from dao_core.text import plain
from dao_tmux.cli.commands.swarm import swarm_command
from dao_tmux.cli.commands.swarm.shared import current_instance, own_name, warn_if_moved
from dao_tmux.cli.decorators import together
from dao_tmux.cli.numbers import Amount
from dao_tmux.cli.output import one_line
from dao_tmux.swarm.sending import accept, accept_when_free, await_delivery, clear_queue, mark_idle

sending_options = together(
    click.argument("words", metavar="[MESSAGE]", nargs=-1),
    click.option("--from", "sender", metavar="NAME", help="Send as NAME. An agent is itself."),
    click.option("--file", metavar="FILE", help="Read the message from FILE, or - for stdin."),
    click.option("--reply-to", metavar="ID", help="The message that this one answers."),
    click.option("--queue", is_flag=True, help="If the agent is busy or down, queue it."),
    click.option("--wait", is_flag=True, help="If the agent is busy, wait for it."),
    click.option(
        "--wait-timeout",
        metavar="SECONDS",
        type=Amount(min=0),
        default=600,
        show_default=True,
        help="How long --wait waits.",
    ),
    click.option("--ignore-busy", is_flag=True, help="Type it in even in the middle of a turn."),
    click.option("--force", is_flag=True, help="Pass over the whitelist. Not for agents."),
)


@dataclass
class SendRequest:
    """Checks the command line once, and then sends its message to any number of agents."""

    words: tuple[str, ...]
    sender: str | None
    file: str | None
    reply_to: str | None
    queue: bool
    wait: bool
    wait_timeout: float
    ignore_busy: bool
    force: bool

    def __post_init__(self) -> None:
        self.instance = current_instance(woken=False)
        warn_if_moved(self.instance)
        self.options = self._send_options()
        self._body = self._read_body()

    def accept(self, to: str) -> Message:
        if self.wait and not self.queue:
            return accept_when_free(self.instance, to, self._body, self.options, self.wait_timeout)
        return accept(self.instance, to, self._body, self.options)

    def report(self, message: Message) -> None:
        waits = self.wait and self.queue
        status = await_delivery(self.instance, message, self.wait_timeout if waits else None)
        if status == "dropped":
            raise HostError(f"{message.id} was cleared from the queue of {message.to}.")
        if status == "queued" and waits:
            raise HostError(
                f"{message.to} did not take {message.id} in {self.wait_timeout:g} s. "
                "It stays queued, so do not send it again."
            )
        state, cause, needs_you = self.instance.state.agents[message.to].condition
        is_held_up = status == "queued" and (needs_you or state == "away")
        why = f" (it is {state}: {plain(cause)})" if is_held_up else ""
        preposition = "for" if status == "queued" else "to"
        click.echo(f"{status} {message.id} {preposition} {message.to}{why}")

    def _send_options(self) -> SendOptions:
        itself = own_name(self.instance)
        if itself and (self.force or self.sender not in (None, itself)):
            raise UsageError(
                f"{itself} sends as itself, within its whitelist. Drop --from and --force."
            )
        if not itself:
            self.instance.refuse_at_outpost("send under another name")
        sender = itself or self.sender or USER
        if sender == SWARM or not re.fullmatch(NAME, sender):
            raise UsageError(f'"{sender}" cannot be a sender. Use letters, digits, _ and -.')
        with self.instance.reading() as state:
            is_agent = bool(itself) or sender in state.agents
        via: Via = "send" if is_agent else "person"
        return SendOptions(sender, via, self.reply_to, self.queue, self.ignore_busy, self.force)

    def _read_body(self) -> str:
        if self.words and self.file:
            raise UsageError("The message is given twice. Give MESSAGE or --file.")
        if self.file and self.file != "-":
            return read_user_file(Path(self.file), MAX_PROPOSAL_BYTES)
        if self.file or self.words == ("-",):
            return read_user_stream(sys.stdin.buffer, MAX_PROPOSAL_BYTES, "stdin")
        if not self.words:
            raise UsageError("There is no message. Give MESSAGE, or --file (- for stdin).")
        return " ".join(self.words)


@swarm_command("send")
@click.option("--to", metavar="AGENT", required=True, help="The recipient.")
@sending_options
def send_command(to: str, **options: Any) -> None:
    """Send a message to one agent.

    A busy agent refuses it, unless --queue, --wait or --ignore-busy is given.
    """
    request = SendRequest(**options)
    request.report(request.accept(to))


@swarm_command("broadcast")
@sending_options
def broadcast_command(**options: Any) -> None:
    """Send a message to every agent that the sender may message.

    From a person, that is every agent that is running. It is queued for those that are busy.
    """
    options["queue"] = True
    request = SendRequest(**options)
    instance, sending = request.instance, request.options
    if sending.via == "person" or sending.force:
        targets = [agent.name for agent in instance.state.running() if agent.name != sending.sender]
    else:
        targets = instance.state.peers(instance.agent_state(sending.sender))
    if not targets:
        raise UsageError(f"{sending.sender} has nobody to message. See `dao swarm status`.")
    accepted, problems = [], []
    for to in targets:
        try:
            accepted.append(request.accept(to))
        except UsageError as error:
            problems.append(f"Not sent to {to}: {error}")
    for message in accepted:
        try:
            request.report(message)
        except DaoError as error:
            problems.append(str(error))
    if problems:
        raise (DaoError("\n".join(problems)) if accepted else UsageError(*problems))


@swarm_command("queue")
@click.argument("agent")
@click.option("--clear", is_flag=True, help="Drop it all, but for a message that is being typed.")
def queue_command(agent: str, clear: bool) -> None:
    """Show the mail that waits for an agent."""
    instance = current_instance()
    agent_state = instance.agent_state(agent)
    if clear:
        click.echo(f"Dropped {clear_queue(instance, agent)}.")
    elif not agent_state.queue:
        click.echo(f"Nothing is queued for {agent}.")
    for message in agent_state.queue:
        click.echo(
            one_line(f"{message.id} from {message.sender}: {message.body or '(first prompt)'}")
        )


@swarm_command("idle")
@click.argument("agent")
@click.option("--no-drain", is_flag=True, help="Hold its queue until the next message or turn.")
def idle_command(agent: str, no_drain: bool) -> None:
    """Mark an agent idle, when the end of its turn was missed."""
    instance = current_instance(woken=False)
    mark_idle(instance, instance.agent_state(agent).name, drain=not no_drain)
    click.echo(f"{agent} is marked idle.")
