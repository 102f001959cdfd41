"""What a swarm's home takes in from an outpost. No machine and no agent runs."""

import pytest

from dao_core.swarm.config import load_swarm
from dao_core.swarm.events import (
    AgentExited,
    AgentIdle,
    AgentStarted,
    AgentStopped,
    Message,
    MessageDelivered,
    StatusSet,
)
from dao_tmux.swarm.instance import instance_of
from dao_tmux.swarm.lifecycle import register
from dao_tmux.swarm.outposts.mirror import mirror
from dao_tmux.swarm.outposts.orders import News


@pytest.fixture
def home(team):
    team.configure({"lead": {}, "ceo": {}, "dev": {"host": "far", "can_talk_to": ["lead"]}})
    swarm = load_swarm(team.config)
    register(instance := instance_of(swarm), swarm)
    instance.emit(AgentStarted(agent="dev", resumed=False, brief=None, host="far"))
    yield instance
    team.config.unlink()  # No router is to be started for the teardown.
    instance.remove_snapshot()


def hear(home, *payloads):
    with home.writing() as state:
        for payload in payloads:
            mirror(home, home.swarm(), state.agents["dev"], News(state.seq, payload))


def letter(id, sender, to, via="send"):
    return Message(id=id, sender=sender, to=to, via=via, body="Hello")


def test_a_machine_speaks_only_for_its_own_agent_and_says_each_thing_once(home):
    home.emit(letter("m-1", "user", "lead", "person"))
    hear(home, letter("m-2", "dev", "lead", "brief"))
    seq = home.state.seq

    hear(
        home,
        letter("m-2", "dev", "lead"),
        letter("m-3", "user", "lead", "person"),
        letter("m-4", "ceo", "lead"),
        MessageDelivered(id="m-1", to="lead"),
        MessageDelivered(id="m-1", to="dev"),
        StatusSet(agent="lead", text="Asleep"),
        AgentIdle(agent="dev"),
    )

    assert home.state.seq == seq
    assert [m.via for m in home.state.agents["lead"].queue] == ["person", "send"]


def test_an_agent_that_was_removed_while_away_is_left_no_notice(home):
    home.emit(AgentStopped(agent="dev"))

    hear(home, letter("m-1", "dev", "ceo"), letter("m-2", "dev", "lead"))

    assert list(home.state.messages) == ["m-2"]


def test_a_machines_texts_are_short_and_hold_no_key(home, monkeypatch):
    monkeypatch.setenv("HOME_TOKEN", "known only here")
    text = "\x1b[31mIt is known only here\n" + "and so on " * 1000

    hear(home, StatusSet(agent="dev", text=text), AgentExited(agent="dev", text=text))

    dev = home.state.agents["dev"]
    for kept in (dev.status_text, dev.exit.text):
        assert kept.startswith("It is [hidden] and so on") and len(kept) == 400
