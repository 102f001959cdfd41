"""Reviews, proofs and other turns in checkouts, on workers that do not have the project."""

import shutil
from dataclasses import replace

import pytest

from dao_core.errors import UsageError
from dao_core.turns.host import CheckoutSpec, TurnSpec
from dao_tmux import create_cluster_host_adapter
from dao_tmux.hosts.cluster.receiving import PARCELS
from dao_tmux.system.checkouts import parcels
from tests.support.project import votes, wait_until
from tests.support.proving import offer, proofs_of

GPU = {"GPU": 1}


def on(cluster):
    return {"host": "cluster", "cluster": {"address": cluster.address}}


def kept_on(machine, pattern="*"):
    return list(machine.home.glob(f".local/state/dao/checkouts/*/{pattern}"))


def turn(key, shell, checkout, **more):
    fixed = {"label": key, "prompt": "", "timeout_ms": 60_000, "output_dir": f".dao/tmux/1/{key}"}
    return TurnSpec(key=key, shell=shell, checkout=checkout, **fixed, **more)


def run(host, *specs):
    host.start(specs)
    return [host.wait_any([spec.key], 90)[0] for spec in specs]


def test_a_review_is_checked_and_proven_on_a_worker_and_survives_its_coordinator(
    project, cluster, proof_sandbox
):
    one = cluster.start({"one": ()}).machines["one"]
    waits = f"echo >>{one.root}/calls; until [ -e {one.root}/go ]; do sleep 0.05; done"
    project.write("seat.sh", f"#!/bin/sh\n{waits}\ncat {project.home}/reply.md\n").chmod(0o755)
    project.write("app.txt", "right\n")
    project.write(".gitignore", ".env\n")
    seats = {
        "critic": "./seat.sh",
        "tests": {"check": ["sh", "untracked.sh"]},
        "lint": {"check": ["test", "-e", "built"]},
    }
    workspace = {"setup": ["sh", "-c", f"touch built; echo >>{one.root}/setups"], "copy": [".env"]}
    rest = {"review": {"prove": True}, "workspace": workspace, "deliberation": {"rounds": 1}}
    project.configure(seats=seats, **rest, **on(cluster))
    project.commit()
    project.write("app.txt", "wrong\n")
    project.git("add", "app.txt")
    project.write("app.txt", "unstaged\n")
    project.write(".env", "KEY=1\n")
    project.write("untracked.sh", "grep wrong app.txt && test ! -e .env\n")
    offer(project, "grep right app.txt", file="app.txt")

    coordinator = project.spawn("review", "--staged")
    wait_until(
        lambda: (one.root / "calls").exists() and len(project.events(1, "turn.ended")) == 2, 90
    )
    coordinator.kill()
    coordinator.wait()
    assert (one.read("setups"), len(kept_on(one, "*/received/*"))) == ("\n", 1)
    one.write("go", "")
    result = project.json("review", "--staged", status=1)

    cast = {t["agentId"]: (t["vote"], t["attempts"]) for t in result["rounds"][0]["turns"]}
    assert cast == {"critic": ("against", 1), "tests": ("for", 1), "lint": ("for", 1)}
    assert one.read("calls") == "\n"
    assert [proof["status"] for proof in proofs_of(result)] == ["reproduced"]
    assert "may hold keys: .env." in " ".join(result["warnings"])
    assert kept_on(one) == []
    project.dao("verify", status=0)


def test_trees_reach_only_the_workers_that_need_them_and_no_history_does(
    project, make_project, cluster, monkeypatch
):
    cluster.start({"one": ("--resources", "GPU=1"), "two": ("--resources", "OWN=1")})
    one, two = cluster.machines["one"], cluster.machines["two"]
    two.write(".gitignore", "node_modules\n")
    two.write("app.txt", "the worker's own\n")
    two.commit()
    two.write("node_modules/lent", "lent\n")
    library = make_project("library")
    library.write("lib.txt", "older\n")
    library.commit()
    library.write("lib.txt", "library\n")
    library.commit()
    project.configure(votes("for"), **on(cluster))
    project.commit()
    project.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.root), "lib")
    project.write(".gitignore", "keys.sh\n")
    project.write("keys.sh", "KEY=1\n")
    commits = []
    for text in ("base", "case", "answer"):
        project.write("app.txt", f"{text}\n")
        commits.append(project.commit(f"Say {text}"))
    case = CheckoutSpec(owner="pa", tree=commits[1], base=commits[0], history=False)
    other = CheckoutSpec(owner="pb", tree=commits[2], base=commits[1])
    looks = "cat app.txt lib/lib.txt; git log --all --format=%s; git cat-file --batch-all-objects"

    with create_cluster_host_adapter(project.root) as host:
        with pytest.raises(UsageError, match=r"A check names keys\.sh, which git ignores"):
            host.prepare_checkouts([turn("checked", "sh keys.sh", other)], bool)
        keyed = turn("keyed", "cat keys.sh", replace(other, purpose="command"), resources=GPU)
        assert host.prepare_checkouts([keyed], bool) == [
            "keys.sh is not sent to the workers: git ignores it, so it may hold keys."
        ]
        assert run(host, keyed)[0].exit_status == 1
        [seen] = run(host, turn("seen", f"{looks} --batch", case, resources=GPU))
        assert seen.output.startswith(b"case\nlibrary\nBase\n")
        assert b"answer" not in seen.output and b"Say" not in seen.output
        assert (len(kept_on(one)), kept_on(two)) == (2, [])

        [lent] = run(host, turn("lent", "cat app.txt node_modules/*", case, resources={"OWN": 1}))
        assert (lent.output, lent.worker) == (b"case\nlent\n", "two")

        broken = replace(case, setup=("sh", "-c", f"echo >>{one.root}/setups; exit 3"))
        for failed in run(host, *(turn(key, "true", broken, resources=GPU) for key in "ab")):
            assert (failed.failure, failed.exit_status) == ("launch", None)
            assert "exited with status 3" in failed.detail
        assert one.read("setups") == "\n"

        endless = replace(case, setup=("sh", "-c", f"touch {one.root}/began; sleep 600"))
        host.start([turn("endless", "true", endless, resources=GPU)])
        wait_until((one.root / "began").exists)
        host.cancel("endless")
        assert host.wait_any(["endless"], 30)[0].failure == "cancelled"
        host.remove_checkouts("pb")

        cluster.kill("one")
        cluster.join({"late": ("--no-nanny", "--resources", "LATE=1")})
        shutil.move(project.root / ".git", project.home / "git")  # So nothing can be packed again.
        [late] = run(host, turn("late", "cat app.txt", case, resources={"LATE": 1}))
        assert (late.output, late.worker) == (b"case\n", "late")
        shutil.move(project.home / "git", project.root / ".git")

        host.remove_checkouts("pa")
        assert kept_on(two) == kept_on(cluster.machines["late"]) == []
        assert host.connection.client.get_metadata([PARCELS, host.context.origin]) == {}

        monkeypatch.setattr(parcels, "MAX_SENT_TREE_BYTES", 100)
        with pytest.raises(UsageError, match="Use --host tmux"):
            host.prepare_checkouts([turn("large", "true", case)], bool)
        assert run(host, turn("large", "true", case))[0].failure == "launch"


def test_proofs_are_skipped_with_the_reason_where_no_worker_has_a_sandbox(project, cluster):
    one = cluster.start({"one": ()}).machines["one"]
    one.write("../home/bin/bwrap", "#!/bin/sh\necho refused >&2; exit 1\n").chmod(0o755)
    project.configure(votes("for"), **on(cluster))
    with create_cluster_host_adapter(project.root) as host:
        assert host.proof_problem().startswith("No worker can run a proof. On one: Proofs ")
