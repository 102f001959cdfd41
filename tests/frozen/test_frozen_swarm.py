"""A swarm's record as an earlier release wrote it, with scripted agents. Never edit it."""

import shutil
from pathlib import Path

from dao_core.workspace import Workspace
from dao_core.swarm.journals import unread_journal
from dao_core import verify


def thaw(project, sample):
    shutil.copytree(Path(__file__).with_name(sample), project.root / ".dao")
    journal, events = unread_journal(Workspace(project.root), "team"), []
    journal.on_event = events.append
    journal.refresh()
    assert not [event for event in events if str(event) == event.type]
    return journal, events


def test_a_swarm_record_of_format_1_opens_whole_and_verifies(project):
    journal, events = thaw(project, "format-1-swarm")

    dev = journal.state.agents["dev"]
    assert (dev.life, dev.conversation, dev.owes.body) == ("down", "talk-dev", "Now test it.")
    assert [message.body for message in dev.queue] == ["Then rest."]
    assert str(events[0]) == "swarm team is up: 2 agents"
    assert "swarm team: ok, 5 turns and 7 messages" in project.dao("verify", status=0).stdout

    (journal.folder / "dev/turn-2/output.md").write_text("Something else")
    log = journal.log.path
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:-1]))
    [checked] = verify(work_dir=project.root)
    assert [Path(problem.file).name for problem in checked.problems] == [
        "output.md",
        "events.jsonl",
    ]


def test_the_record_of_an_agent_on_another_machine_opens_whole_and_verifies(project):
    journal, events = thaw(project, "format-1-outposts")

    assert str(events[-1]) == "dev was given up, and may still run on far"
    assert journal.state.agents["dev"].member.host == "far" and not journal.state.needs_router
    assert "swarm team: ok" in project.dao("verify", status=0).stdout


def test_the_record_of_states_and_of_what_a_person_did_opens_whole_and_verifies(project):
    journal, events = thaw(project, "format-1-swarm-states")

    dev, extra = journal.state.agents.values()
    assert (dev.life, dev.last_failure) == ("down", "API Error: 529 Overloaded")
    assert extra.is_added and extra.life == "stopped"
    assert "dev waits for you: May I run `$(touch injected)`?" in map(str, events)
    by_hand = [str(event) for event in events if event.asked_from == "control room"]
    assert by_hand[0] == "user added extra (claude)" and "user removed extra" in by_hand
    assert "swarm team: ok, 2 turns and 2 messages" in project.dao("verify", status=0).stdout
