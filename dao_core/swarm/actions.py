"""What a person can do to a swarm's agents now."""

from collections.abc import Iterator

from dao_core.swarm.agent_state import AgentState
from dao_core.swarm.journals import SwarmJournal
from dao_core.swarm.locations import DEFAULT_FILE
from dao_core.view.actions import Action, Field, dao_command
from dao_core.view.model import View


def with_actions(view: View, journal: SwarmJournal) -> View:
    agents, config = journal.state.agents, journal.state.settings.config
    seats = [
        # The seat's mark knows from tmux of an exit that the record has yet to show.
        seat._replace(actions=list(_of_agent(agents[seat.name], config, seat.mark.label)))
        for seat in view.seats
    ]
    return view._replace(seats=seats)


def swarm_command(config: str, *words: str) -> str:
    return dao_command("swarm", *(() if config == DEFAULT_FILE else ("-c", config)), *words)


def _of_agent(agent: AgentState, config: str, shown_state: str) -> Iterator[Action]:
    name = agent.name
    about = {"config": config, "agent": name}
    if agent.life == "stopped":
        return
    command = swarm_command(config, "send", "--to", name, "--queue", "MESSAGE")
    message = Field("message", "Message", "lines", required=True)
    yield Action("send", "Send a message", command, about, [message])
    if agent.is_running and shown_state != "exited":
        command = swarm_command(config, "down", "--only", name)
        yield Action("stop-agent", "Stop", command, about, is_grave=True)
    else:
        command = swarm_command(config, "up", "--only", name, "--resume")
        resume = Field("resume", "Go on with its conversation", "flag", value=True)
        yield Action("start-agent", "Start again", command, about, [resume])
    if agent.spawned:
        command = swarm_command(config, "remove", name)
        yield Action("remove-agent", "Remove", command, about, is_grave=True)
