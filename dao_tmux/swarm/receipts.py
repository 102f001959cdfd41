"""Brings the record into line with what tmux says has been submitted."""

from contextlib import suppress
from pathlib import Path

from dao_tmux.swarm.events import Step
from dao_tmux.swarm.site import Site


def receipt_file(site: Site, agent: str) -> Path:
    """Holds the id of the last message after which Enter was pressed."""
    return site.live / agent / "receipt"


def record_delivery(site: Site, agent: str) -> None:
    with suppress(FileNotFoundError), site.writing() as state:
        id = receipt_file(site, agent).read_text(errors="replace")
        if (mail := state.mail.get(id)) and mail.status == "queued":
            site.emit("message.delivered", Step(id=id, to=mail.message.to))


def settle(site: Site) -> None:
    """Record each Enter that a router pressed and did not live to record."""
    with site.reading() as state:
        waiting = [agent.name for agent in state.agents.values() if agent.queue]
    for agent in waiting:
        record_delivery(site, agent)
