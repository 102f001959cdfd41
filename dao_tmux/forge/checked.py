"""Turns a forge's JSON of an unexpected shape into an error that a person can act on."""

from typing import Any

from dao_tmux.forge.protocol import Comment, Forge, ForgeError


class CheckedForge:
    """Has the methods of `forge`, which can then read an answer as if it were well formed."""

    def __init__(self, forge: Forge, name: str) -> None:
        self._forge, self._name = forge, name
        self.suggestion_fence = forge.suggestion_fence

    def __getattr__(self, method: str) -> Any:
        return lambda *arguments: self._call(method, *arguments)

    def comments(self) -> list[Comment]:
        """Their text is not read until later, so its type is checked here."""
        comments: list[Comment] = self._call("comments")
        if not all(isinstance(text, str) for c in comments for text in (c.body, c.author)):
            raise self._unexpected("comments")
        return comments

    def _call(self, method: str, *arguments: object) -> Any:
        call = getattr(self._forge, method)
        try:
            return call(*arguments)
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise self._unexpected(method) from error

    def _unexpected(self, method: str) -> ForgeError:
        return ForgeError(
            f"The server's JSON is not what {self._name} sends (at the step "
            f'"{method.replace("_", " ")}"). Check the address, and any proxy in front of it.'
        )
