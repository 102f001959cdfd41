"""Where the windows are, and which part of the canvas is in sight."""

from typing import Annotated

from pydantic import Field, FiniteFloat, StringConstraints

from dao_core.limits import MAX_PLACED_WINDOWS
from dao_core.model import Model

_Size = Annotated[FiniteFloat, Field(gt=0)]
_WindowId = Annotated[str, StringConstraints(max_length=1000)]


class Place(Model):
    x: FiniteFloat
    y: FiniteFloat
    width: _Size
    height: _Size


class Viewport(Model):
    x: FiniteFloat
    y: FiniteFloat
    scale: _Size


class Layout(Model):
    windows: dict[_WindowId, Place] = Field(default={}, max_length=MAX_PLACED_WINDOWS)
    view: Viewport | None = None
