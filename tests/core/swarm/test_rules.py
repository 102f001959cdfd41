"""The rules take the time as an argument, so each limit is tested at its very edge."""

import pytest

from dao_core.errors import UsageError
from dao_core.swarm.agent_state import AgentState
from dao_core.swarm.children import agents_to_stop
from dao_core.swarm.events import Member, Message, Spawned, SwarmStarted
from dao_core.swarm.message_rules import Busy, SendOptions, check_message
from dao_core.swarm.state import MessageState, SwarmState
from dao_core.swarm.status import statuses

NOW = 1000


def add_agent(state, name, *peers, parent=None):
    member = Member(
        name=name,
        type="claude",
        session=name,
        capture="hook",
        can_talk_to=peers,
        busy_check=True,
        reply_reminder=False,
    )
    spawned = parent and Spawned(member=member, parent=parent, kind="claude", prompt="")
    state.agents[name] = AgentState(member, spawned, life="ready")


@pytest.fixture
def state():
    limits = {"busy_timeout_ms": 5000, "max_message_bytes": 4, "max_messages_per_minute": 2}
    started = SwarmStarted(name="team", config="a.yaml", members=(), ready_timeout_ms=1, **limits)
    state = SwarmState(started)
    add_agent(state, "lead", "dev")
    add_agent(state, "dev")
    return state


def message(sender="lead", to="dev", body="Hi"):
    return Message(id="m-1", sender=sender, to=to, via="send", body=body)


def check(state, message, now=NOW, **options):
    check_message(state, message, SendOptions(message.sender, "send", **options), now)


def test_the_whitelist_goes_one_way_unless_it_is_forced(state):
    check(state, message("lead", "dev"))
    with pytest.raises(UsageError, match="dev may not message lead"):
        check(state, message("dev", "lead"))
    check(state, message("dev", "lead"), force=True)


def test_the_size_limit_counts_bytes(state):
    check(state, message(body="éé"))
    with pytest.raises(UsageError, match=r"max_message_bytes \(4\)"):
        check(state, message(body="éé."))


def test_a_message_counts_toward_the_rate_for_one_minute(state):
    state.messages = {f"m-{age}": MessageState(message(), NOW - age) for age in (59, 0)}
    with pytest.raises(UsageError, match="has sent 2 messages in a minute"):
        check(state, message())
    check(state, message(), NOW + 1)


def test_an_agent_is_busy_until_its_timeout(state):
    state.agents["dev"].delivered, state.agents["dev"].busy_since = 1, NOW
    assert [statuses(state, NOW + later)[1].state for later in (4.9, 5)] == ["busy", "stalled"]
    with pytest.raises(Busy):
        check(state, message(), NOW + 4.9)
    check(state, message(), queue=True)
    check(state, message(), NOW + 5)


def test_only_a_parent_stops_a_child_and_the_descendants_go_too(state):
    add_agent(state, "child", parent="lead")
    add_agent(state, "grandchild", parent="child")
    assert agents_to_stop(state, "lead", "child") == ["child", "grandchild"]
    with pytest.raises(UsageError, match="lead did not spawn grandchild"):
        agents_to_stop(state, "lead", "grandchild")
