"""One workspace's part of the room: which of its runs are shown, and what it offers."""

import time

from dao_core.errors import DaoError, UsageError
from dao_core.kinds import find_runs, kinds
from dao_core.model import digest
from dao_core.text import plain
from dao_core.workspace import Workspace
from dao_tmux.views.control.cluster_link import ClusterLink
from dao_tmux.views.control.offers import proposed_entries, template_entries, workspace_actions
from dao_tmux.views.control.survey import Survey
from dao_tmux.views.control.windows import Json, RunWindows

_OFFERS_REST_S = 2.0
_REST_PER_WORK = 100


def workspace_id(workspace: Workspace) -> str:
    return digest(workspace.root)[:10]


class WorkspaceRoom:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.id = workspace, workspace_id(workspace)
        self.runs: dict[tuple[str, str], RunWindows] = {}
        """By the names of the kind and of the run."""
        self.link = ClusterLink(workspace)
        self._surveys = [(kind, Survey(workspace, kind)) for kind in kinds()]
        self._offers: Json = {}
        self._offers_problem: str | None = None
        self._offers_due = 0.0

    def open(self, run_id: str) -> None:
        ((kind, name),) = find_runs(self.workspace, run_id)
        run = self.runs[kind.name, name] = RunWindows(self.workspace, self.id, kind, name)
        run.is_opened = run.shows_seats = True

    def refresh(self, *, hurry: bool) -> Json:
        """Brings `runs` up to date, and returns the workspace as the page gets it."""
        problem = None
        try:
            self._choose_runs(hurry)
        except (DaoError, OSError) as error:
            self.runs, problem = {}, str(error)
        for run in self.runs.values():
            run.refresh(hurry=hurry)
        if hurry or time.monotonic() >= self._offers_due:
            self._read_offers()
        problem = problem or self._offers_problem
        return {
            "id": self.id,
            "name": plain(self.workspace.root.name or "/"),
            "path": plain(str(self.workspace.root)),
            "page": f"/w/{self.id}/",
            "problem": problem and plain(problem),
            **self._offers,
        }

    def _choose_runs(self, hurry: bool) -> None:
        if not self.workspace.root.is_dir():
            raise UsageError("This folder has gone. Bring it back, or remove the workspace.")
        chosen = {key: run for key, run in self.runs.items() if run.is_live or run.is_opened}
        for kind, survey in self._surveys:
            for name in survey.names(hurry=hurry):
                known = self.runs.get((kind.name, name))
                chosen[kind.name, name] = known or RunWindows(self.workspace, self.id, kind, name)
        # Those already shown keep their order, so that nothing moves on the page.
        self.runs = {key: chosen[key] for key in self.runs if key in chosen} | chosen

    def _read_offers(self) -> None:
        """Each is read by itself, so that a broken template leaves the actions that mend it."""
        began, self._offers_problem = time.thread_time(), None
        readers = {"actions": _actions, "templates": template_entries, "proposed": proposed_entries}
        for key, read in readers.items():
            try:
                self._offers[key] = read(self.workspace)
            except (DaoError, OSError) as error:
                self._offers[key], self._offers_problem = [], str(error)
        rest_s = (time.thread_time() - began) * _REST_PER_WORK
        self._offers_due = time.monotonic() + max(_OFFERS_REST_S, rest_s)


def _actions(workspace: Workspace) -> list[dict[str, object]]:
    return [action.to_dict() for action in workspace_actions(workspace)]
