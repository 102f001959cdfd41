"""The rules and the record of `dao`. It starts no process and prints nothing.

What `__all__` names is public and stays; the submodules are not.
"""

from typing import TYPE_CHECKING

from dao_core.lazy import lazy_exports
from dao_core.version import __version__

if TYPE_CHECKING:
    from dao_core.adr import render_adr, write_adr
    from dao_core.api import create_proposal, handle_dao_deliberate
    from dao_core.config import Config
    from dao_core.config_file import load_config
    from dao_core.control import check_proposal
    from dao_core.docket import deliberate_all
    from dao_core.errors import DaoError, Interrupted, UsageError
    from dao_core.events import Event
    from dao_core.host import Host, Outcome, TurnSpec
    from dao_core.listing import list_proposals, search_proposals
    from dao_core.overview import get_proposal
    from dao_core.proposal import Proposal
    from dao_core.result import Result
    from dao_core.schemas import get_schema
    from dao_core.settings_view import get_settings
    from dao_core.stats import get_stats
    from dao_core.status import get_status
    from dao_core.steps import amend_proposal, cast_vote, ship_proposal
    from dao_core.swarm_dao.importing import import_proposals
    from dao_core.trail import get_events
    from dao_core.verification import verify
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "api": "create_proposal handle_dao_deliberate",
            "config": "Config",
            "config_file": "load_config",
            "control": "check_proposal",
            "docket": "deliberate_all",
            "errors": "DaoError Interrupted UsageError",
            "events": "Event",
            "host": "Host Outcome TurnSpec",
            "overview": "get_proposal",
            "proposal": "Proposal",
            "result": "Result",
            "steps": "amend_proposal cast_vote ship_proposal",
            "adr": "render_adr write_adr",
            "listing": "list_proposals search_proposals",
            "schemas": "get_schema",
            "settings_view": "get_settings",
            "stats": "get_stats",
            "status": "get_status",
            "swarm_dao.importing": "import_proposals",
            "trail": "get_events",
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
    "deliberate_all",
    "get_events",
    "get_proposal",
    "get_schema",
    "get_settings",
    "get_stats",
    "get_status",
    "handle_dao_deliberate",
    "import_proposals",
    "list_proposals",
    "load_config",
    "render_adr",
    "search_proposals",
    "ship_proposal",
    "verify",
    "write_adr",
]
