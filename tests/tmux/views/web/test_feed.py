import json

from dao_core.workspace import Workspace
from dao_tmux.views.following import follow
from dao_tmux.views.web.feeds import RunFeed
from dao_tmux.views.web.output import Output
from tests.support.project import ballot, wait_until


def test_live_output_is_readable_whole_and_only_that_of_its_turn(project, decide):
    decide(lambda *turn: ballot("for"))
    follower = follow(Workspace(project.root), "1")
    folder = project.write(".dao/tmux/1/critic/key", "another").parent
    turn = follower.view.turns[0]._replace(live_folder=folder, key="ours", format="claude")
    event = {"type": "assistant", "message": {"content": [{"type": "text", "text": "Olé"}]}}
    line = json.dumps(event, ensure_ascii=False).encode() + b"\n"
    (folder / "output.md").write_bytes(line)
    output = Output(follower, turn)
    assert output.read(ended=False) == ""
    (folder / "key").write_text("ours")
    (folder / "output.md").write_bytes(line + line[: line.index(b"\xa9")])
    assert output.read(ended=False) == "Olé\n"
    (folder / "output.md").write_bytes(line * 2)
    assert (output.read(ended=False), output.read(ended=False)) == ("Olé\n", "")


def test_a_key_is_hidden_in_colour_and_where_long_output_is_cut(project, decide):
    key = "sk-" + "q7zx9w" * 8
    coloured = f"\x1b[31m\x1b[K{key}\x1b[m\n"
    decide(lambda *turn: coloured + ballot("for"))
    follower = follow(Workspace(project.root), "1")
    turn = follower.view.turns[0]
    assert "\x1b[31m\x1b[K[hidden]\x1b[m" in Output(follower, turn).read(ended=True)
    assert "q7zx9w" not in project.dao("report", "--format", "markdown", status=0).stdout
    follower.file(turn, "output.md").write_text(f"Long ago {key} " + "." * 31_980)
    assert "q7zx9w" not in Output(follower, turn).read(ended=True)


def test_a_key_that_comes_in_pieces_is_hidden_and_a_prompt_shows(project, decide):
    prompt, key = "Olé, type yes", "sk-" + "q7zx9w" * 8
    decide(lambda *turn: f"{prompt} {key} sk-")
    follower = follow(Workspace(project.root), "1")
    folder = project.write(".dao/tmux/1/critic/key", "ours").parent
    turn = follower.view.turns[0]._replace(live_folder=folder, key="ours")
    output = Output(follower, turn)

    def shown_after(text):
        with (folder / "output.md").open("ab") as file:
            file.write(text.encode())
        return output.read(ended=False)

    assert shown_after(prompt) == prompt
    assert "".join(map(shown_after, f" {key} sk-")) == " [hidden] "
    assert output.read(ended=True).strip() == "sk-"

    (folder / "output.md").unlink()
    output = Output(follower, turn._replace(format="acp"))
    chunk = {"acp": "update", "sessionUpdate": "agent_message_chunk"}
    events = [json.dumps(chunk | {"content": {"text": each}}) + "\n" for each in f"Use {key}."]
    assert "".join(map(shown_after, events)) == "Use [hidden]."


def test_a_killed_run_is_no_longer_shown_as_live(project):
    project.host = "process"
    project.configure(seats={"critic": "sleep 120"})
    run = project.spawn("deliberate", "A proposal")
    wait_until(lambda: project.events(type="turn.started"))
    feed = RunFeed(follow(Workspace(project.root), "1"), 0)

    def head():
        return "".join(d["changed"].get("head", "") for name, d in feed.poll() if name == "parts")

    assert "deliberating" in head()
    run.kill()
    wait_until(lambda: "unfinished" in head())
