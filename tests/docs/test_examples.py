"""Every block of the manual is tried. A page's walk takes them in order, and must leave none."""

import json
import re
import shlex
import sys

import pytest
import yaml

from dao_core import get_evaluation, get_proposal, list_proposals
from dao_core.evaluation.cases import parse_cases
from dao_core.reply.reader import read_reply
from dao_tmux import get_lanes
from dao_tmux.hosts.process import ProcessHost
from tests.docs.reader import PAGES, SUBSTITUTIONS, Reader, blocks_of
from tests.support import finding_seat
from tests.support.control import ControlRoom
from tests.support.project import REPOSITORY, ballot
from tests.support.proving import offer
from tests.support.reviewing import SEAT

GENERATED = "commands.md"
WALKS = {}


def walk(name):
    return lambda function: WALKS.setdefault(name, function)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.name != GENERATED and (blocks_of(page) or page.name in WALKS)],
    ids=lambda page: page.name,
)
def test_every_block_works(page, make_project):
    reader = Reader(page, make_project("your-repository"))
    if page.name in WALKS:
        WALKS[page.name](reader, reader.project)
    left = [f"{page.name}:{block.map[0] + 1}" for block in reader.unread]
    assert left == [], "no walk in this file tries these blocks"


def test_every_walk_and_substitution_is_still_needed():
    assert set(WALKS) <= {page.name for page in PAGES}
    shell = "".join(block.content for page in PAGES for block in blocks_of(page))
    assert [written for written in SUBSTITUTIONS if not re.search(written, shell, re.M)] == []


def with_a_council(project):
    project.configure("claude", seats={"critic": {}})
    project.commit()


def statuses(project):
    return [proposal.status for proposal in list_proposals(work_dir=project.root)]


def result(project, id=1):
    return get_proposal(id, work_dir=project.root).result


def reject_and_mend(reader, project):
    """Tries a block of three lines: a review that rejects, a commit, and a review that approves."""
    project.configure(seats=dict.fromkeys("ab", SEAT), review={})
    project.commit()
    project.git("switch", "-qc", "topic")
    project.write("run.py", "os.system(name)  # BUG\n")
    project.commit()
    review, commit, again = reader.take("text").splitlines()
    assert project.run("sh", "-c", review).returncode == 1
    project.write("run.py", "os.system(shlex.quote(name))\n")
    reader.run("sh", "-c", commit)
    assert "APPROVED" in reader.run("sh", "-c", again)


@walk("README.md")
def readme(reader, project):
    gate = reader.unread.pop(0)  # It is shown first, and tried once there is a council.
    reader.shell()
    project.commit()
    reader.shell()
    assert "APPROVED" in reader.shell()
    agents = [turn.agent for turn in result(project).rounds[-1].turns]
    assert len(agents) == 7 and set(agents) == {"claude", "codex", "gemini", "opencode", "grok"}
    assert reader.run(sys.executable, "-c", reader.take("python")) == "approved\n"
    reader.unread.insert(0, gate)
    reject_and_mend(reader, project)
    assert "dao_deliberate" in reader.shell()
    reader.shell()


@walk("agents.md")
def agents(reader, project):
    reader.configure()
    assert "model_reasoning_effort=high" in project.dao("deliberate", "A", "--dry-run").stdout
    reader.shell()
    assert project.deliberate()["tally"]["weightedFor"] == 15

    project.write(".dao/agents.toml", "".join(reader.take("toml") for _ in range(5)))
    seats = {"own": {"agent": "my-agent", "model": "big"}, "critic": {"template": "reviewer"}}
    project.configure(seats=seats)
    planned = project.dao("deliberate", "A", "--dry-run", status=0).stdout
    assert re.search(r"my-cli ask --read-only --file \S+ --model big --read-from", planned)
    assert "--model opus --effort high" in planned and "Look for bugs first." in planned


@walk("api-agent.md")
def api_agent(reader, project):
    assert "anthropic:claude-opus-5-5" in reader.shell()
    reader.configure()
    planned = project.dao("deliberate", "A", "--dry-run", status=0).stdout
    assert "dao-api --model openai:gpt-6.2-sol --effort high" in planned
    assert "dao-api --model openai-compatible:qwen3:8b" in planned


@walk("eval-cases.md")
def eval_cases(reader, project):
    project.configure("claude")
    project.write("total.py", "def total(prices):\n    return sum(prices[1:])\n")
    project.commit()
    project.write("total.py", "def total(prices):\n    return sum(prices)\n")
    project.commit("Fix the total")
    assert "1 with a defect, as a fix taken back" in reader.shell()
    [case] = parse_cases(reader.take("json"), "the page")
    project.git("apply", input=case.diff)
    assert "[1:]" in project.read("total.py").splitlines()[case.defects[0].line - 1]


@walk("architecture.md")
def architecture(reader, project):
    """A diagram cannot run, but it must name exactly the folders of each package."""
    for part in reader.take("text").split("\n\n"):
        package, *named = re.findall(r"(\w+)/", part)
        folders = (REPOSITORY / package).glob("*/__init__.py")
        assert sorted(named) == sorted(path.parent.name for path in folders)


@walk("ballots.md")
def ballots(reader, project):
    read = read_reply(reader.take("markdown"), stamp="k3x9q2mf", needs_stamp=True).ballot
    assert (read.vote, read.reasoning) == ("against", "Nothing restores the dropped table.")


def with_a_failing_test(project):
    test = 'import runpy\nassert runpy.run_path("shop/tax.py")["tax_on"](25, 10) == 3\n'
    project.write("tests/test_tax.py", test)
    project.commit()


@walk("build.md")
def building(reader, project):
    with_a_failing_test(project)
    assert "failed on the base" in reader.shell()
    assert "def tax_on" in project.git("show", "HEAD:shop/tax.py")


@walk("cluster.md")
def cluster(reader, project):
    assert "APPROVED" in reader.shell()
    assert {turn.worker for turn in result(project).rounds[-1].turns} == {"big"}
    with_a_failing_test(project)
    reader.shell()
    assert "def tax_on" in project.git("show", "HEAD:shop/tax.py")
    assert reader.configure().cluster.tls.ca_file == "~/dask/ca.pem"


@walk("machines.md")
def machines(reader, project):
    with_a_council(project)
    room = ControlRoom(project)
    try:
        link = reader.shell().strip()
        reader.run("sh", "-c", reader.take("sh").replace("LINK", link))
        assert "connected" in reader.shell()
        assert {turn.worker for turn in result(project).rounds[-1].turns} == {"big"}
    finally:
        project.dao("join", "--leave")
        room.stop()


@walk("control.md")
def control(reader, project):
    try:
        assert "<title>Control room" in reader.shell()
        assert any("helper" in session for session in project.sessions())
        reader.shell()
        assert project.sessions() == []
    finally:
        project.dao("swarm", "down")


@walk("configuration.md")
def configuration(reader, project):
    assert reader.configure().deliberation.rounds == 3
    weights = project.deliberate()["weights"]
    assert weights["critic"] == 5 and "delivery" not in weights


@walk("fix.md")
def fixing(reader, project):
    if problem := ProcessHost(project.root).proof_problem():
        pytest.skip(problem)
    reviewer = f"{sys.executable} -S {finding_seat.__file__}"
    seat = f"if grep -q bad app.py; then cat {project.home}/reply.md; else {reviewer}; fi"
    project.configure(seats={"a": seat}, review={})
    project.write("app.py", "old\n")
    project.commit()
    project.git("config", "user.name", "Ada")
    project.git("config", "user.email", "ada@example.com")
    project.git("switch", "-qc", "topic")
    project.write("app.py", "bad\n")
    project.commit()
    offer(project, ("! grep bad app.py", "-bad\n+good"))
    review, *rest = reader.take("sh").splitlines()
    assert project.run("sh", "-c", review).returncode == 1
    assert "APPROVED" in project.run("sh", "-ec", "\n".join(rest)).stdout
    assert project.read("app.py") == "good\n"
    assert [found.status for found in result(project, 2).findings] == ["fixed"]


@walk("eval.md")
def measuring(reader, project):
    project.configure(seats=dict.fromkeys("ab", SEAT))
    for line, message in (("n + 1  # BUG", "Add a total"), ("n", "Fix the wrong total")):
        project.write("shop.py", f"def total(n):\n    return {line}\n")
        project.commit(message)
    reader.shell()
    assert get_evaluation(work_dir=project.root).council.caught == 1
    assert "<svg" in project.read("eval.html")


@walk("decisions.md")
def decisions(reader, project):
    with_a_council(project)
    reader.shell()
    assert statuses(project) == ["executed"]
    reader.shell()
    assert result(project, 2).winner == "SQS"

    settings = json.loads(reader.take("json")) | json.loads(reader.take("json"))
    project.configure("claude", seats={"critic": {}}, **settings)
    project.write("test_it.py", "def test_it():\n    pass\n")
    project.deliberate("Another", "--criterion", "It works")
    vote = ("vote", 3, "--position", "for", "--reasoning", "Yes", "--by", "release-manager")
    project.dao(*vote, status=0)
    assert re.search(r"^pass +tests ", project.dao("check", 3, status=0).stdout, re.MULTILINE)


@walk("deliberation.md")
def deliberation(reader, project):
    with_a_council(project)
    project.write("proposal.md", "# Rotate the keys\n\nThey are a year old.\n")
    titles = re.findall(r"APPROVED +proposal (.*)", reader.shell())
    assert titles == ["1: Cache the build", "2: Rotate the keys", "1: Cache the build"]

    sent = read_reply(ballot("for", extra=reader.take("xml"))).messages
    assert [(m.to, m.broadcast, m.fault) for m in sent] == [
        ("critic", False, None),
        (None, True, None),
    ]

    reader.configure()
    project.write("test_it.py", "def test_it():\n    pass\n")
    assert project.deliberate()["tally"]["weightedFor"] == 2

    with_a_council(project)
    reader.shell()
    assert statuses(project) == ["approved"] * 5


@walk("lanes.md")
def lanes(reader, project):
    reader.shell()
    project.commit()
    reader.save("json", "request.json")
    reader.save("python", "checks/tax.py")
    reader.shell()
    assert [(lane.id, lane.status) for lane in get_lanes(work_dir=project.root).lanes] == [
        ("tax", "green")
    ]


@walk("merging.md")
def merging(reader, project):
    project.write("README", "Read me.\n")
    project.commit()
    project.git("config", "user.name", "Ada")
    project.git("config", "user.email", "ada@example.com")
    worker = ("--command-json", '["touch", "new"]', "--host", "process")
    project.dao("build", "Add a file", "--check", "test -f new", *worker, status=0)
    reader.shell()
    assert project.git("log", "-1", "--format=%s") == "Add a file"


@walk("library.md")
def library(reader, project):
    with_a_council(project)
    printed = reader.run(sys.executable, "-c", reader.take("python"))
    assert printed.splitlines()[-1] == "approved 100"


@walk("mcp.md")
def mcp(reader, project):
    with_a_council(project)
    documented = re.findall(r"^\| `(dao_\w+)` \|", reader.page.read_text(), re.MULTILINE)
    assert sorted(reader.shell().split()) == sorted(documented)


@walk("performance.md")
def performance(reader, project):
    reader.shell()


@walk("checkouts.md")
def checkouts(reader, project):
    assert reader.configure().workspace.setup == ["npm", "ci"]


def parse_only(reader, language):
    """For commands that need a forge. tests/tmux/forge and tests/tmux/ci run them against one."""
    for line in reader.take(language).splitlines():
        words = shlex.split(line, comments=True)
        if words[0] == "dao":
            assert "Usage:" in reader.project.dao(*words[1:], "--help", status=0).stdout


@walk("ci.md")
def ci(reader, project):
    (step,) = yaml.safe_load(reader.take("yaml"))
    action = yaml.safe_load((REPOSITORY / "action.yml").read_text())
    assert set(step["with"]) <= set(action["inputs"])
    pipeline = yaml.safe_load(reader.take("yaml"))
    jobs = (REPOSITORY / pipeline["include"]["file"]).read_text()
    assert all(name in jobs for name in pipeline["variables"])
    parse_only(reader, "text")


@walk("pull-requests.md")
def pull_requests(reader, project):
    parse_only(reader, "sh")
    parse_only(reader, "sh")
    assert reader.take("text").startswith("/dao dismiss ")


@walk("findings.md")
def findings(reader, project):
    lines = read_reply(ballot("for", extra=reader.take("markdown"))).examinations
    said = [(line.stance, line.severity) for line in lines]
    assert said == [("confirmed", None), ("refuted", None), ("confirmed", "low")]


@walk("next-push.md")
def next_push(reader, project):
    reject_and_mend(reader, project)
    project.write("more.py", "eval(name)  # BUG\n")
    project.commit()
    finding, _ = project.json("review", "--base", "main", status=1)["findings"]
    dismiss = reader.take("text").replace("f-1a2b", finding["id"][:6])
    assert "APPROVED" in reader.run("sh", "-c", dismiss)


@walk("proofs.md")
def proofs(reader, project):
    reply = ballot("against", extra="## Findings\n" + reader.take("markdown"))
    (finding,) = read_reply(reply).ballot.findings
    assert (finding.severity, finding.file, finding.line) == ("high", "stats.py", 4)
    assert finding.proof.startswith("python3 -c") and finding.fix.startswith("-    return")


@walk("record.md")
def record(reader, project):
    with_a_council(project)
    project.deliberate()
    for line in reader.take("text").splitlines():
        folder, _, names = re.sub(r"<\w+>", "*", line).rpartition("/")
        for name in names.strip("{}").split(","):
            assert list(project.root.glob(f"{folder}/{name}")), (line, name)


@walk("review.md")
def review(reader, project):
    with_a_council(project)
    project.write("src/cache.py", "KEY = 1\n")
    assert "APPROVED  proposal 1: Cache the build" in reader.shell()

    (hook,) = yaml.safe_load(reader.take("yaml"))["repos"][0]["hooks"]
    (shipped,) = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    assert set(hook) <= set(shipped)
    project.git("add", "src")
    assert "APPROVED" in reader.run("sh", "-c", hook["entry"])


@walk("review-scope.md")
def review_scope(reader, project):
    with_a_council(project)
    project.commit()
    project.git("checkout", "-qb", "topic")
    project.write("src/cache.py", "KEY = 1\n")
    project.write("src/notes.md", "Why.\n")
    project.commit()
    assert "leave out 1 changed file: src/notes.md" in reader.shell()

    shown = json.loads(reader.take("json"))["review"]
    project.dao("init", "--force", "--agents", "claude,codex", status=0)
    assert json.loads(project.read(".dao/config.json"))["review"]["agents"] == shown["agents"]
    assert "APPROVED  proposal 2" in reader.shell()


@walk("swarm.md")
def swarm(reader, project):
    reader.shell()
    reader.save("yaml", "agents.yaml")
    try:
        reader.shell()
        project.commit()
        assert "Removed tester." in reader.shell()
        assert project.sessions() == []
    finally:
        project.dao("swarm", "down")
    assert "Add a rate limiter." in project.dao("swarm", "inbox", "lead").stdout


@walk("swarm-machines.md")
def swarm_machines(reader, project):
    reader.save("yaml", "agents.yaml")
    assert "big:~/models" in project.dao("swarm", "validate", status=0).stdout
    assert "trainer is to live on big" in project.dao("swarm", "up", status=2).stderr


@walk("views.md")
def views(reader, project):
    with_a_council(project)
    project.deliberate("Cache the build")
    assert "<title>" in reader.shell()
    assert "Cache the build" in reader.shell()
    assert "Cache the build" in project.read("decision.html")
