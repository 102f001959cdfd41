"""The types that several files of tools share. The calling model reads their descriptions."""

from typing import Annotated, Any

from pydantic import Field

Json = dict[str, Any]
Root = Annotated[str, Field(description="The repository. By default, the server's folder.")]
Check = Annotated[
    str | None, Field(description="The project's test command. By default, workspace.check.")
]
Scope = Annotated[
    list[str] | None, Field(description="The paths that may change. By default, all.")
]
Attempts = Annotated[int | None, Field(ge=1, le=5)]
Review = Annotated[bool, Field(description="Put each green diff before the council.")]
