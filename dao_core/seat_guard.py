"""Keeps an agent from convening its own council, or voting as a person, by accident."""

import os

from dao_core.errors import UsageError


def refuse_inside_turn(doing: str) -> None:
    if os.environ.get("DAO_TURN"):
        raise UsageError(f"An agent cannot {doing} from inside its turn. Put that in your reply.")
