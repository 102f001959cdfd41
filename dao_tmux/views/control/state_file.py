"""What the control room keeps across restarts. It is the user's own, so it is in no project."""

from collections.abc import Callable
from typing import Generic, TypeVar

from pydantic import ValidationError

from dao_core.errors import RecordError, file_errors_as
from dao_core.model import Model
from dao_core.record.locks import locked
from dao_core.workspace import write_whole
from dao_tmux.system.checkouts.locations import state_home

M = TypeVar("M", bound=Model)


class StateFile(Generic[M]):
    """One file, which several control rooms may share."""

    def __init__(self, name: str, model: type[M]) -> None:
        self._path, self._model = state_home() / "control" / f"{name}.json", model

    def read(self) -> M:
        """It holds only conveniences, so a missing or damaged file counts as an empty one."""
        try:
            return self._model.model_validate_json(self._path.read_bytes())
        except (OSError, ValidationError):
            return self._model()

    def change(self, edit: Callable[[M], M]) -> M:
        with locked(self._path.with_suffix(".lock")):
            edited = edit(self.read())
            with file_errors_as(RecordError, "keep the control room's settings"):
                write_whole(self._path, edited.model_dump_json().encode())
        return edited
