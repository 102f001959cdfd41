"""What is typed to an agent on the swarm's behalf. An echo of our own texts sends no message."""

import re
from collections.abc import Collection, Iterable, Mapping
from shlex import quote

from dao_core.messages.envelope import defuse
from dao_core.settings.problems import Key, Problem
from dao_core.swarm.config.model import Agent, Swarm

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_COMMON = ("agent", "swarm", "peers", "prefix", "inbox", "sessions", "workdir")
PLACEHOLDERS = {
    "comms": _COMMON,
    "task_notice": _COMMON,
    "reply_reminder": (*_COMMON, "sender", "id", "problems"),
    "send_failed": (*_COMMON, "problems"),
}
RESUME_PLACEHOLDERS = ("session_id", "command")
# It goes into a command line, perhaps inside the user's own quotes, where no quoting is right.
_SESSION_ID = re.compile(r"\w[\w.:-]{0,199}", re.ASCII)

_ALONE = "You are {agent}, an agent of the swarm {swarm}. You may message no other agent."
_WHO = """\
You are {agent}, an agent of the swarm {swarm}. You may message: {peers}.
Their messages arrive here, marked with the sender, and copies are kept in {inbox}."""
_MORE_MAY_JOIN = "More agents may join later, and you may answer any that writes to you."
_BY_TAG = """\
They do not see your ordinary replies. To send a message, write this in your reply, without the \
backticks and outside any code block, with the agent's name for SEAT and your message for text:
`<swarm-send to="SEAT">text</swarm-send>`
When you answer a message, add its id as the attribute reply-to. To reach all of them, write:
`<swarm-broadcast>text</swarm-broadcast>`
These go out when your turn ends, so end it rather than wait for an answer."""
_BY_COMMAND = """\
To send a message from your shell:
  swarm send --to NAME "text"    (add --queue if that agent is busy)
  swarm broadcast "text"
Only if `swarm` itself is broken, since this is neither checked nor recorded:
  to="=$(cat {sessions}/NAME.session):"
  tmux send-keys -t "$to" -l "text" && tmux send-keys -t "$to" Enter"""
_TASK_NOTICE = (
    "Start no work yet: your task comes in the next message. Just say that you are ready."
)
_REPLY_REMINDER = """\
{sender} is waiting for your answer to {id}, and your last turn sent nothing.
If you have an answer, write this without the backticks, with your answer for text:
`<swarm-send to="{sender}" reply-to="{id}">text</swarm-send>`"""
_SEND_FAILED = """\
A message of yours was not delivered:
{problems}
You may message: {peers}. Write it again without the backticks, with the agent's name for SEAT:
`<swarm-send to="SEAT">text</swarm-send>`"""


def fill(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that a value is never filled in turn. Other braces stay."""
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), template)


def unknown_placeholders(key: Key, template: str | None, known: Collection[str]) -> list[Problem]:
    """`${NAME}` is meant for a shell."""
    names = _PLACEHOLDER.findall((template or "").replace("${", ""))
    text = "{{{}}} is no placeholder, and stays."
    return [
        Problem(key, "unknown_placeholder", text.format(name), misspelling=(name, known))
        for name in names
        if name not in known
    ]


def brief(swarm: Swarm, agent: Agent) -> str:
    """Tells an agent who it is, whom it may message, and how."""
    if not (agent.takes_brief and agent.append_agents_that_you_can_talk_to_prompt):
        return ""
    ways = [_BY_TAG, _BY_COMMAND] if agent.parse_outbound_tags else [_BY_COMMAND]
    if agent.is_added:
        comms = "\n\n".join([_WHO, _MORE_MAY_JOIN, *ways])
    else:
        comms = "\n\n".join([_WHO, *ways]) if agent.can_talk_to else _ALONE
    return _text(swarm, agent, swarm.templates.comms, comms)


def first_prompt(swarm: Swarm, agent: Agent) -> str:
    """What is typed when the agent starts. It is empty for one that takes no brief."""
    if not agent.takes_brief:
        return ""
    parts = [agent.first_prompt.strip()]
    if not (agent.is_briefed_by_flag or (agent.is_added and agent.takes_system_prompt)):
        parts.append(brief(swarm, agent))
    if agent.in_first_prompt_append_your_task_will_be_sent_in_the_next_prompt:
        parts.append(_text(swarm, agent, swarm.templates.task_notice, _TASK_NOTICE))
    return "\n\n".join(filter(None, parts))


def reply_reminder(
    swarm: Swarm, agent: Agent, sender: str, message_id: str, problems: Iterable[str] = ()
) -> str:
    values = {"sender": sender, "id": message_id, "problems": _listed(problems)}
    return _text(swarm, agent, swarm.templates.reply_reminder, _REPLY_REMINDER, **values)


def send_failed(swarm: Swarm, agent: Agent, problems: Iterable[str]) -> str:
    template = swarm.templates.send_failed
    return _text(swarm, agent, template, _SEND_FAILED, problems=_listed(problems))


def resume_command(agent: Agent, session_id: str) -> str | None:
    """None where the agent has no way to resume, or the id is not a plain word."""
    if not _SESSION_ID.fullmatch(session_id):
        return None
    values = {"session_id": session_id, "command": agent.command}
    if agent.resume_command:
        return fill(agent.resume_command, values)
    return f"{agent.command} {fill(agent.resume_args, values)}" if agent.resume_args else None


def _listed(problems: Iterable[str]) -> str:
    return "\n".join(f"- {defuse(problem)}" for problem in problems)


def _text(swarm: Swarm, agent: Agent, theirs: str | None, ours: str, **values: str) -> str:
    values |= {
        "agent": agent.name,
        "swarm": swarm.name,
        "peers": ", ".join(agent.can_talk_to) or "nobody",
        "prefix": swarm.session_prefix,
        "inbox": str(swarm.root / ".swarm/inbox" / agent.name),
        "sessions": quote(str(swarm.root / ".swarm/run")),
        "workdir": str(agent.workdir),
    }
    return fill(ours if theirs is None else theirs, values).strip()
