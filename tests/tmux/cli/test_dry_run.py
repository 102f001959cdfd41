from tests.support.project import votes, without_stamp


def test_a_dry_run_leaves_nothing_and_shows_the_prompts_of_the_real_one(project):
    command = f": > ran; {votes('for')}"
    project.configure(seats={"a": command, "b": command, "tests": {"check": ["true"]}})
    before = set(project.root.rglob("*"))
    a, _, check = project.deliberate("A proposal", "--dry-run", status=0)["seats"]
    assert set(project.root.rglob("*")) == before
    assert (a["command"], a["sandboxed"]) == (command, False)
    assert (check["argv"], check["prompt"]) == (["true"], None)
    project.deliberate(status=0)
    assert without_stamp(a["prompt"]) == without_stamp(project.prompt("a"))
    assert a["prompt"] in project.dao("deliberate", 1, "--dry-run", status=0).stdout


def test_a_dry_run_names_variables_and_what_is_missing_but_shows_no_value(project, install):
    seat = {"agent": "codex", "model": "m 1", "env": {"REGION": "far-north"}}
    project.configure(seats={"a": seat, "b": "MY_KEY=sk-0123456789abcdef01 cat"})
    ran = project.dao("deliberate", "T", "--dry-run", status=0)
    assert "--model 'm 1'" in ran.stdout and "Environment: REGION" in ran.stdout
    assert "far-north" not in ran.stdout and "sk-0123" not in ran.stdout
    assert "npm install -g @openai/codex" in ran.stderr


def test_a_budget_must_be_a_number(project):
    project.configure("true")
    assert "not an amount" in project.dao("deliberate", "T", "--budget", "nan", status=2).stderr
    for command in ("build T --check-seconds", "swarm send --to a --wait-timeout"):
        assert "not an amount" in project.dao(*command.split(), "nan", status=2).stderr


def test_a_dry_run_shows_precedents_objections_and_options(project):
    project.host = "process"
    project.configure(seats={"a": votes("against")})
    project.deliberate("The first", status=1)
    project.deliberate("The second", status=1)
    project.dao("amend", 1, "--title", "Unlike #2", status=0)
    [seat] = project.deliberate(1, "--dry-run", status=0)["seats"]
    project.deliberate(1, status=1)
    assert without_stamp(seat["prompt"]) == without_stamp(project.prompt("a", run=2))
    assert "Your objections" in seat["prompt"] and "The second" in seat["prompt"]
    [seat] = project.deliberate("Q", "--option=Redis", "--option=SQS", "--dry-run")["seats"]
    assert "## Ranking" in seat["prompt"] and "Redis" in seat["prompt"]


REVIEWER = r"""
if [ "$DAO_ROUND" = 1 ]; then
  echo '## Findings'
  [ "$DAO_AGENT.$DAO_PROPOSAL.$DAO_ATTEMPT" = a.1.1 ] && echo '- [high] f0.py:3 it divides by zero'
else
  echo '## Examination'
  sed -n 's/^<swarm-finding id="\([^"]*\)".*/- \1 confirmed: it does/p'
fi
printf '\nVOTE %s for\n' "$DAO_STAMP"
"""


def planned(plan):
    return sorted((s["id"], t["round"], t["bytes"]) for s in plan["seats"] for t in s["turns"])


def sent(project, proposal):
    paths = project.folder(proposal).glob("run-1/round-*/[ab]/*/prompt.md")
    return sorted((p.parts[-3], int(p.parts[-4][-1]), p.stat().st_size) for p in paths)


def record(project):
    return {p: p.read_bytes() for p in project.root.glob(".dao/record/**/*") if p.is_file()}


def test_the_cost_of_a_review_and_of_its_next_push_is_that_of_the_real_run(project):
    project.host = "process"
    seats = {"a": REVIEWER, "b": REVIEWER, "tests": {"check": ["true"]}}
    project.configure(seats=seats, review={"maxPromptBytes": 20_000})
    project.commit()
    for number in range(4):
        project.write(f"f{number}.py", f"é{number} = 1 / 0\n" * 400)
    project.write("uv.lock", "locked\n")
    plan = project.json("review", "--dry-run", status=0)
    assert sorted(path.name for path in project.root.glob(".dao/*")) == ["config.json"]
    project.json("review", status=1)
    cost, real = plan["cost"], sent(project, 1)
    assert planned(plan) == [turn for turn in real if turn[1] == 1] and cost["turns"] == 4
    assert cost["bytes"] == sum(size for _, _, size in planned(plan))
    assert cost["later"] == {"purpose": "examining", "turns": 4, "bytes": 80_000}
    assert [each["file"] for each in cost["excluded"]] == ["uv.lock"]
    assert without_stamp(plan["seats"][0]["prompt"]) == without_stamp(project.prompt("a"))

    again = project.json("review", "--dry-run", status=0)["cost"]
    assert (again["action"], again["turns"], again["later"]["turns"]) == ("replay", 0, 0)
    assert project.json("review", "--dry-run", "--fresh")["cost"]["bytes"] == cost["bytes"]

    project.write("f3.py", "pass\n")
    before = record(project)
    plan, text = project.json("review", "--dry-run"), project.dao("review", "--dry-run").stdout
    assert record(project) == before
    project.json("review", status=1)
    assert planned(plan) == sent(project, 2) and plan["cost"]["continues"] == 1
    assert plan["seats"][1]["alreadyRead"]["files"] == ["f0.py", "f1.py", "f2.py"]
    assert f"4 turns, {plan['cost']['bytes']:,} bytes." in text
    assert "Excluded: uv.lock" in text and "not sent again to a, b: 3 files" in text


def test_where_votes_decide_only_the_seat_that_failed_is_counted_again(project):
    project.host = "process"
    project.configure(seats={"a": votes("for"), "b": "exit 1"}, deliberation={"rounds": 1})
    assert project.deliberate("T", "--dry-run")["cost"]["turns"] == 2
    project.deliberate("T", status=3)
    plan = project.deliberate("T", "--dry-run")
    assert plan["cost"]["action"] == "resume"
    assert planned(plan) == [("b", 1, len(project.prompt("b").encode()))]
