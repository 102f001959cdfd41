"""What every action's request has in common, and what it gives back."""

import threading
from abc import ABC, abstractmethod
from typing import Literal

from pydantic import BaseModel, ConfigDict

from dao_core.model import Model
from dao_core.workspace import Workspace


class Done(Model):
    message: str
    text: str | None = None
    """What the person is to read, such as a seat's answer."""
    format: Literal["text", "diff"] = "text"


class Request(BaseModel, ABC):
    """An action's arguments together with its fields' values. A blank field is left out."""

    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", defer_build=True)

    @abstractmethod
    def perform(self, workspace: Workspace, stop: threading.Event) -> Done:
        """Makes the library call that the action's command makes."""
