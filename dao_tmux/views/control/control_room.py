"""All that one control room holds: its workspaces, their windows, and the layout.

Its methods block, so the server calls them in threads.
"""

import os
import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from dao_core.errors import FieldError, UsageError
from dao_core.limits import MAX_ROOM_MESSAGES, MAX_WORKSPACES
from dao_core.model import Model
from dao_core.text import plain, shorten
from dao_core.view.actions import Action, Field
from dao_core.workspace import Workspace
from dao_tmux.views.control.actions import Done, perform
from dao_tmux.views.control.layout import Layout
from dao_tmux.views.control.machines import Machines
from dao_tmux.views.control.room import WorkspaceRoom, workspace_id
from dao_tmux.views.control.state_file import StateFile
from dao_tmux.views.control.terminals.target import TerminalTarget
from dao_tmux.views.control.windows import HIDE_SEATS, SHOW_SEATS, Json, RunWindows

Arguments = Mapping[str, object]

_FOLDER = Field("path", "Folder", required=True)
_ADD = Action("workspace.add", "Add a workspace", "dao view --control", fields=[_FOLDER])
_REMOVE = Action("workspace.remove", "Remove from the room", "")
_CHECK = Action("machine.check", "Check the installed CLIs again", "dao doctor")


class _Added(Model):
    folders: tuple[str, ...] = ()


def workspace_at(folder: Path) -> Workspace:
    """A folder needs no `.dao/` to have agents."""
    try:
        return Workspace.find(folder)
    except UsageError:
        return Workspace(folder.resolve())


class ControlRoom:
    def __init__(self, home: Workspace) -> None:
        """`home` is where the command was started. The others are the user's in every room."""
        self.home = WorkspaceRoom(home)
        self._rooms = {self.home.id: self.home}
        self._added = StateFile("workspaces", _Added)
        self._layout_file = StateFile(f"layout-{self.home.id}", Layout)
        self._layout = self._layout_file.read().to_dict()
        self._machines = Machines(home, self.home.link)
        self.stopping = threading.Event()
        """Setting it ends the actions that are under way."""
        self._lock = threading.RLock()
        self._own_actions: dict[str, Callable[[Arguments], Done]] = {
            _ADD.name: self._add_workspace,
            _REMOVE.name: self._remove_workspace,
            _CHECK.name: self._check_machine,
            SHOW_SEATS: lambda arguments: self._show_seats(arguments, shown=True),
            HIDE_SEATS: lambda arguments: self._show_seats(arguments, shown=False),
        }
        self._hold(self._added.read())

    def room(self, *, hurry: bool = False) -> Json:
        """Each part is looked at again when it is due, or with `hurry` at once."""
        with self._lock:
            workspaces = [self._workspace_entry(room, hurry) for room in self._rooms.values()]
            runs = self._runs()
            messages = sorted((m for run in runs for m in run.messages), key=lambda m: m["time"])
            return {
                "workspaces": workspaces,
                "machines": self._machines.entries(),
                "windows": [window for run in runs for window in run.windows],
                "messages": messages[-MAX_ROOM_MESSAGES:],
                "layout": self._layout,
                "actions": [_ADD.to_dict(), _CHECK.to_dict()],
            }

    def workspace(self, id: str | None) -> Workspace:
        if not (room := self._rooms.get(id or "")):
            raise UsageError("That workspace is not in the room. Add it again.")
        return room.workspace

    def act(self, workspace_id: str | None, name: str, arguments: Arguments) -> Done:
        if own := self._own_actions.get(name):
            with self._lock:
                return own(arguments)
        if workspace_id is None:
            raise UsageError(f'The room has no action "{shorten(name, 60)}". Name a workspace.')
        return perform(self.workspace(workspace_id), name, arguments, stop=self.stopping)

    def terminal_of(self, window_id: str) -> TerminalTarget | None:
        if not any(window_id in run.seats for run in self._runs()):
            self.room()  # A terminal may connect before the room's own socket does.
        runs = ((run, room.link) for room in self._rooms.values() for run in room.runs.values())
        return next(filter(None, (run.terminal_of(window_id, link) for run, link in runs)), None)

    def keep_layout(self, layout: Layout) -> None:
        self._layout = self._layout_file.change(lambda _: layout).to_dict()

    def close(self) -> None:
        self.stopping.set()
        self._machines.close()
        for room in self._rooms.values():
            room.link.close()

    def _runs(self) -> list[RunWindows]:
        return [run for room in self._rooms.values() for run in room.runs.values()]

    def _workspace_entry(self, room: WorkspaceRoom, hurry: bool) -> Json:
        entry = room.refresh(hurry=hurry)
        if room is not self.home:
            remove = _REMOVE._replace(arguments={"workspace": room.id})
            entry["actions"] = [*entry["actions"], remove.to_dict()]
        return entry

    def _hold(self, added: _Added) -> None:
        workspaces = [self.home.workspace, *(Workspace(Path(folder)) for folder in added.folders)]
        rooms = (self._rooms.get(workspace_id(w)) or WorkspaceRoom(w) for w in workspaces)
        before, self._rooms = self._rooms, {room.id: room for room in rooms}
        for id in before.keys() - self._rooms.keys():
            before[id].link.close()

    def _add_workspace(self, arguments: Arguments) -> Done:
        typed = str(arguments.get("path") or "").strip()
        folder = self.home.workspace.root / os.path.expanduser(plain(typed))
        if not typed or not os.path.isdir(folder):
            shown = shorten(plain(typed), 200)
            raise FieldError("path", f'There is no folder "{shown}". Give the path of one.')
        workspace = workspace_at(folder)
        if workspace_id(workspace) in self._rooms:
            raise FieldError("path", f"{workspace.root} is in the room already. Give another.")
        if len(self._rooms) >= MAX_WORKSPACES:
            raise UsageError(f"A room holds {MAX_WORKSPACES} workspaces. Remove one first.")
        root = str(workspace.root)
        self._hold(self._added.change(lambda added: _Added(folders=(*added.folders, root))))
        return Done(message=f"Added {root}.")

    def _remove_workspace(self, arguments: Arguments) -> Done:
        workspace = self.workspace(str(arguments.get("workspace")))
        if workspace == self.home.workspace:
            raise UsageError("The room was started in this workspace. Start it elsewhere first.")
        root = str(workspace.root)

        def without_it(added: _Added) -> _Added:
            return _Added(folders=tuple(folder for folder in added.folders if folder != root))

        self._hold(self._added.change(without_it))
        return Done(message=f"Removed {root} from the room. Its files and its agents stay.")

    def _check_machine(self, arguments: Arguments) -> Done:
        self._machines.check()
        return Done(message="Checking the installed CLIs on every machine.")

    def _show_seats(self, arguments: Arguments, *, shown: bool) -> Done:
        if not (run := next((r for r in self._runs() if r.id == arguments.get("window")), None)):
            raise UsageError("That run has left the room. Its page is in the list of runs.")
        run.is_opened = run.shows_seats = shown
        return Done(message="Shown." if shown else "Hidden.")
