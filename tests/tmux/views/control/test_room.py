from tests.support.control import control, swarm_room  # noqa: F401


def test_a_swarm_is_a_window_for_each_agent_with_the_messages_between_them(swarm_room):  # noqa: F811
    team = swarm_room.team
    lead = swarm_room.window("lead", lambda window: "A scripted agent" in str(window["preview"]))
    assert (lead["kind"], lead["terminal"]) == ("agent", {"takesKeys": True})
    team.script("lead", '<swarm-send to="dev">Build it</swarm-send>')
    team.send("lead", "Plan it")
    room = swarm_room.room(lambda room: len(room["messages"]) >= 2)
    swarm, _, dev = room["windows"]
    assert (swarm["kind"], swarm["id"]) == ("run", dev["group"])
    assert [(m["from"], m["to"], m["text"]) for m in room["messages"][:2]] == [
        (None, lead["id"], "Plan it"),
        (lead["id"], dev["id"], "Build it"),
    ]
    assert "Plan it" in swarm_room.request("GET", swarm["page"])[1]
    with swarm_room.socket(f"/control/terminal?window={lead['id']}") as terminal:
        assert b"A scripted agent" in next(frame for frame in terminal if isinstance(frame, bytes))
