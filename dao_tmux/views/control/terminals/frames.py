"""What a page may send on a terminal's socket, each as one frame of JSON.

The server sends output as binary frames. Its frames of JSON are `screen` (start afresh, with
`columns`, `rows`, `program` and `maxPasteBytes`) and `typed` (all input up to `number` is in).
"""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter, field_validator

from dao_core.limits import MAX_KEYS_BYTES, MAX_PASTE_BYTES, MAX_TERMINAL_CELLS_ACROSS

_Cells = Annotated[int, Field(ge=2, le=MAX_TERMINAL_CELLS_ACROSS)]


class Keys(BaseModel):
    type: Literal["keys"]
    number: int
    """Keys and pastes are counted together, from 1, so that one sent again is known."""
    data: Annotated[bytes, Field(max_length=MAX_KEYS_BYTES)]


class Paste(BaseModel):
    type: Literal["paste"]
    number: int
    data: str

    @field_validator("data")
    @classmethod
    def _fits(cls, data: str) -> str:
        if len(data.encode()) > MAX_PASTE_BYTES:
            raise ValueError(f"a paste may have {MAX_PASTE_BYTES:,} bytes")
        return data


class Resize(BaseModel):
    type: Literal["resize"]
    columns: _Cells
    rows: _Cells
    in_use: bool = Field(default=False, alias="inUse")


class Shown(BaseModel):
    """The page has drawn this many more bytes."""

    type: Literal["shown"]
    count: Annotated[int, Field(ge=0)]


Entry = Keys | Paste
Frame = Keys | Paste | Resize | Shown
FRAME: TypeAdapter[Frame] = TypeAdapter(Annotated[Frame, Field(discriminator="type")])
