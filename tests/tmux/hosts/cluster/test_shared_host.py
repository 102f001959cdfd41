import threading

from dao_core.errors import HostError
from dao_core.turns.host import TurnSpec
from dao_tmux.hosts.cluster.shared_host import SharedHost
from dao_tmux.hosts.process import ProcessHost
from dao_tmux.hosts.turn_folder import TurnFolder
from tests.support.project import wait_until


def spec(key, shell):
    return TurnSpec(key=key, label=key, prompt="", shell=shell, timeout_ms=60_000, output_dir=key)


def test_an_error_of_the_workers_host_loses_no_output(tmp_path):
    class Failing(ProcessHost):
        def wait_any(self, keys, timeout):
            if len(keys) < 2:
                return []
            wait_until(TurnFolder(tmp_path / "ended").is_done)
            wait_until((tmp_path / "printed").exists)
            raise HostError("It broke.")

    shared = SharedHost(Failing(tmp_path))
    specs = [spec("ended", "echo Yes"), spec("running", "echo So far; touch printed; sleep 60")]
    ended, running = (future.result(60) for future in list(map(shared.submit, specs)))
    assert (ended.output, ended.failure, ended.exit_status) == (b"Yes\n", None, 0)
    assert (running.output, running.failure, running.detail) == (b"So far\n", "launch", "It broke.")


def test_a_turn_that_cannot_start_fails_alone(tmp_path):
    is_busy, all_wait = threading.Event(), threading.Event()

    class Held(ProcessHost):
        def start(self, specs):
            is_busy.set()
            all_wait.wait(60)
            super().start(specs)

    (tmp_path / "bad").write_text("A file is where its folder should be.")
    shared = SharedHost(Held(tmp_path))
    futures = [shared.submit(spec("first", "echo first >>ran"))]
    is_busy.wait(60)
    futures += [shared.submit(spec(key, f"echo {key} >>ran")) for key in ("a", "bad", "b")]
    all_wait.set()
    assert [each.result(60).failure == "launch" for each in futures] == [False, False, True, False]
    assert sorted((tmp_path / "ran").read_text().split()) == ["a", "b", "first"]
