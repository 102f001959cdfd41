"""What outlives `down`, and what two projects may share."""

import json
import re
import shutil

from dao_core.swarm.config import load_swarm
from dao_core.swarm.events import AgentFailed, AgentWorking
from dao_tmux.swarm import mailbox_files, sessions
from dao_tmux.swarm.instance import open_instance
from dao_tmux.swarm.lifecycle import down, up


def restart(team, **options):
    """Returns what `up` had to say."""
    said = []
    down(team.instance)
    team.file("dev", "hold").unlink(missing_ok=True)
    team.instance = up(load_swarm(team.config), tell=said.append, **options)
    return "\n".join(said)


def send_and_hold(team, body):
    team.file("dev", "hold").touch()
    message = team.send("dev", body)
    team.until(lambda state: state.messages[message.id].status == "delivered")
    return message


def test_a_turn_that_down_cut_off_goes_on_and_a_fresh_start_says_what_it_leaves(team):
    team.up({"dev": {"env": {"TUI_HOLD": "hold"}}})

    first = send_and_hold(team, "First task")  # No conversation is known yet.
    team.send("dev", "Second task")
    restart(team, resume=True)
    _, again, second = team.prompts("dev", 3)
    team.await_quiet()
    assert "First task" in again and f'id="{first.id}"' in again and "was cut off" in again
    assert "Second task" in second and "was cut off" not in second

    send_and_hold(team, "Third task")
    restart(team, resume=True)
    team.await_quiet()
    assert "talk-dev" in team.notes("dev", "starts")[-1]["argv"]
    assert ["Third task" in text for text in team.prompts("dev")[3:]] == [True, True]

    assert restart(team, resume=True) == ""  # Nothing was cut off.
    assert not team.instance.agent_state("dev").queue and len(team.prompts("dev")) == 5

    last = send_and_hold(team, "Last task")
    down(team.instance)
    hint = team.dao("send", "--to", "dev", "More", status=2).stderr
    assert "`dao swarm up --only dev --resume`" in hint
    warnings = restart(team)
    assert "leaves its conversation talk-dev" in warnings and last.id in warnings
    assert "--resume talk-dev" in team.dao("sessions").stdout
    down(team.instance)
    team.project.dao("verify", status=0)


def test_a_turn_that_failed_or_that_a_person_typed_goes_on_too(team):
    team.up({"dev": {"first_prompt": "Begin.", "env": {"TUI_HOLD": "hold"}}}).await_quiet()
    send_and_hold(team, "Task")

    for news, count, typed in (
        (AgentFailed(agent="dev", text="Overloaded"), 3, "Task"),
        (AgentWorking(agent="dev", is_guess=False), 4, "Your last turn was cut off"),
    ):
        down(team.instance)
        team.instance.emit(news)
        restart(team, resume=True)
        assert typed in team.prompts("dev", count)[-1]
        team.await_quiet()


def test_two_projects_each_have_a_lead_and_the_first_keeps_the_name(team, tmp_path):
    lead = {"can_talk_to": ["dev"], "append_agents_that_you_can_talk_to_prompt": True}
    team.up({"lead": lead, "dev": {}})
    (other := tmp_path / "web.app" / "agents.yaml").parent.mkdir()
    (other.parent / ".dao").mkdir()
    shutil.copy(team.config, other)

    second = up(load_swarm(other))
    try:
        assert team.project.sessions() == ["dev", "dev-web_app", "lead", "lead-web_app"]
        said = []
        assert up(load_swarm(other), tell=said.append).statuses()[0].session == "lead-web_app"
        assert not any("session_prefix" in line for line in said)
        brief = (second.live / "lead/brief.md").read_text()
        file = re.search(r"\$\(cat (\S+)\)", brief)[1].replace("NAME", "dev")
        assert team.project.run("cat", file).stdout == "dev-web_app\n"

        down(team.instance)
        assert team.project.sessions() == ["dev-web_app", "lead-web_app"]
        again = up(load_swarm(other), ["dev"], restart=True)
        assert [status.session for status in again.statuses()] == ["lead-web_app", "dev"]
    finally:
        down(second)


def test_a_name_that_is_taken_while_the_agent_starts_gives_way_too(team, tmp_path, monkeypatch):
    team.configure({"lead": {}})
    (other := tmp_path / "shop" / "agents.yaml").parent.mkdir()
    (other.parent / ".dao").mkdir()
    shutil.copy(team.config, other)
    write = sessions.write_launch_files

    def write_after_rival(*arguments):
        monkeypatch.setattr(sessions, "write_launch_files", write)
        team.up()
        return write(*arguments)

    monkeypatch.setattr(sessions, "write_launch_files", write_after_rival)
    second = up(load_swarm(other))
    names = team.project.sessions()
    down(second)

    assert names == ["lead", "lead-shop"]


def test_the_copy_of_a_long_queue_is_seldom_rewritten_and_ends_up_whole(team, monkeypatch):
    down(team.up({"dev": {}}).instance)
    monkeypatch.setattr(mailbox_files, "_LINES_PER_SECOND", 0)  # The clock plays no part.
    copies, file = mailbox_files.MailboxFiles(team.instance), team.instance.run / "dev.queue.jsonl"
    lengths = set()

    with team.instance.journal.claim("The test is the router"):
        for number in range(300):
            team.send("dev", str(number))
            copies.update()
            lengths.add(file.read_text().count("\n"))
        copies.update(is_last=True)

    assert set(range(1, 21)) <= lengths and sum(lengths) <= 20 * 300
    bodies = [json.loads(line)["body"] for line in file.read_text().splitlines()]
    assert bodies == list(map(str, range(300)))


def test_a_payload_that_goes_while_the_spool_is_listed_hides_no_unread_turn(team):
    team.configure({"dev": {}})
    instance = open_instance(team.config)
    (spool := instance.spool("dev")).mkdir(parents=True)
    (spool / "unread.json").write_text("{}")
    (spool / "read.json").symlink_to("gone")

    assert instance.spooled("dev") == [spool / "unread.json"]
