"""Brings the record into line with what the panes say has been submitted."""

from dao_tmux.swarm.events import Step
from dao_tmux.swarm.site import Site
from dao_tmux.swarm.terminal import AgentPane


def record_delivery(site: Site, id: str) -> None:
    with site.writing() as state:
        if (mail := state.mail.get(id)) and mail.status == "queued":
            site.emit("message.delivered", Step(id=id, to=mail.message.to))


def settle(site: Site, panes: dict[str, AgentPane]) -> None:
    """Record each Enter that a router pressed and did not live to record."""
    for pane in panes.values():
        if pane.mark.endswith(" sent"):
            record_delivery(site, pane.mark.removesuffix(" sent"))
