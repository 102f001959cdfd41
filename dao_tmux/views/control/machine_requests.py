"""The actions on the machines of the room's hub."""

from threading import Event

from dao_core.limits import INVITE_LIFETIME_S
from dao_core.view.actions import Action, Field, dao_command
from dao_core.workspace import Workspace
from dao_tmux.machines.hub.managing import invite, remove
from dao_tmux.views.control.request import Done, Request

INVITE = Action(
    "invite-machine",
    "Invite a machine",
    dao_command("machines", "invite", "--listen", "ADDRESS"),
    fields=[Field("listen", "An address of this machine that the other can reach, if it is new")],
)


def removal_of(name: str) -> Action:
    command = dao_command("machines", "remove", name)
    return Action("remove-machine", "Remove", command, {"name": name}, is_grave=True)


class InviteMachine(Request):
    listen: str | None = None

    def perform(self, workspace: Workspace, stop: Event) -> Done:
        invitation = invite(workspace.root, self.listen and self.listen.strip())
        where = (
            "This link is for loopback, so only this machine can use it. Run this"
            if invitation.is_loopback
            else "Run this on the other machine"
        )
        return Done(
            message=f"{where} within {INVITE_LIFETIME_S // 60} minutes. "
            "It works once, and whoever uses it can run any command as you.",
            text=dao_command("join", invitation.link),
        )


class RemoveMachine(Request):
    name: str

    def perform(self, workspace: Workspace, stop: Event) -> Done:
        remove(workspace.root, self.name)
        return Done(message=f"Removed {self.name}.")
