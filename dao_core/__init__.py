"""The rules and the record of `dao`. It starts no process and prints nothing.

What `__all__` names is public and stays; the submodules are not.
"""

from typing import TYPE_CHECKING

from dao_core.lazy import lazy_exports
from dao_core.version import __version__

if TYPE_CHECKING:
    from dao_core.api import create_proposal, handle_dao_deliberate
    from dao_core.config import Config
    from dao_core.config_file import load_config
    from dao_core.control import check_proposal
    from dao_core.errors import DaoError, Interrupted, UsageError
    from dao_core.events import Event
    from dao_core.host import Host, Outcome, TurnSpec
    from dao_core.overview import get_proposal, list_proposals
    from dao_core.proposal import Proposal
    from dao_core.result import Result
    from dao_core.steps import amend_proposal, cast_vote, ship_proposal
    from dao_core.verification import verify
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "api": "create_proposal handle_dao_deliberate",
            "config": "Config",
            "config_file": "load_config",
            "control": "check_proposal",
            "errors": "DaoError Interrupted UsageError",
            "events": "Event",
            "host": "Host Outcome TurnSpec",
            "overview": "get_proposal list_proposals",
            "proposal": "Proposal",
            "result": "Result",
            "steps": "amend_proposal cast_vote ship_proposal",
            "verification": "verify",
        },
    )

__all__ = [
    "Config",
    "DaoError",
    "Event",
    "Host",
    "Interrupted",
    "Outcome",
    "Proposal",
    "Result",
    "TurnSpec",
    "UsageError",
    "__version__",
    "amend_proposal",
    "cast_vote",
    "check_proposal",
    "create_proposal",
    "get_proposal",
    "handle_dao_deliberate",
    "list_proposals",
    "load_config",
    "ship_proposal",
    "verify",
]
