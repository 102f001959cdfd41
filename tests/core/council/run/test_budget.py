"""A budget holds for seats that report only tokens."""

from hashlib import sha256

import pytest

from dao_core import verify
from dao_core.turns.prices import prices_of
from tests.support.fake_cli import AGAINST, install, noted, reports

MODEL = "gpt-5"


def unpriced_cli(project):
    script = f"echo asked >>~/asked; {reports(cost=0)}"
    return install(project, "cli", script, output="claude", model_args=["{{model}}"])


def test_an_estimate_spends_the_budget_and_verifies_without_the_price_list(project, monkeypatch):
    cli, prices = unpriced_cli(project), prices_of(MODEL)
    estimate = float(100 * prices.input + 7 * prices.output)
    project.configure(seats={"a": cli | {"model": MODEL}, "b": AGAINST, "c": cli | {"model": "x"}})
    result = project.deliberate("A proposal", "--budget", estimate, "--rounds", 3)
    assert (len(result["rounds"]), result["stopReason"]) == (1, "budget")
    assert (result["usage"]["costUsd"], result["usage"]["estimatedCostUsd"]) == (None, estimate)
    assert "The budget does not count seats whose CLI gives no cost: b, c." in result["warnings"]
    for command in ("show", "report"):
        assert f"${estimate:.4f} (estimated)" in project.dao(command, 1).stdout
    monkeypatch.delattr("dao_core.turns.prices.prices_of")
    assert [check.problems for check in verify(work_dir=project.root)] == [()]


@pytest.mark.parametrize("settings", [{}, {"review": {}}], ids=["votes", "findings"])
def test_a_review_past_its_budget_is_refused_at_the_figure_of_the_dry_run(project, settings):
    cli, prices = unpriced_cli(project), prices_of(MODEL)
    priced = cli | {"model": MODEL}
    project.configure(seats={"a": priced, "b": priced, "c": cli}, **settings)
    project.write("app.py", "x = 0\n")
    project.commit()
    project.write("app.py", "x = 1\n" * 500)

    dry = project.json("review", "--dry-run", "--budget", 0.0001, status=0)
    small, large = sorted(seat["turns"][0]["bytes"] for seat in dry["seats"][:2])
    least = dry["cost"]["leastEstimatedUsd"]
    assert least == round(float(large * prices.input + small * prices.cache_read) / 6, 6)
    assert dry["cost"]["unpriced"] == ["c"] and "would pass its budget" in dry["problems"][0]
    figure = f"at least ${least:.4f} (estimated)"
    assert figure in project.dao("review", "--dry-run", status=0).stdout

    said = " ".join(project.dao("review", "--budget", 0.0001, status=2).stderr.split())
    assert figure in said and "budget of $0.0001" in said and "Raise --budget" in said
    assert not noted(project, "asked")
    project.dao("review", "--budget", least * 1.1, status=0)
    assert len(noted(project, "asked")) == 3

    # The log as a kill leaves it, before the verdict.
    log = project.folder(1) / "events.jsonl"
    kept = [event["type"] for event in project.events(1)].index("round.closed")
    lines = log.read_bytes().splitlines(keepends=True)[:kept]
    log.write_bytes(b"".join(lines))
    log.with_name("seal").write_text(sha256(lines[-1].rstrip()).hexdigest() + "\n")
    (project.folder(1) / "run-1/result.json").unlink()
    refused = project.dao("deliberate", 1, "--fresh", "--budget", 0.0001, status=2)
    assert "would pass its budget" in refused.stderr
    assert log.read_bytes() == b"".join(lines)
