"""The rules and the record of `dao`. It starts no process and prints nothing.

What `__all__` names is public and stays; the submodules are not.
"""

from typing import TYPE_CHECKING

from dao_core.lazy import lazy_exports
from dao_core.version import __version__

if TYPE_CHECKING:
    from dao_core.council.reports.adr import render_adr, write_adr
    from dao_core.council.reports.listing import list_proposals, search_proposals
    from dao_core.council.reports.proposal_view import get_proposal
    from dao_core.council.reports.settings_in_force import get_settings
    from dao_core.council.reports.stats import get_stats
    from dao_core.council.rules.proposal import Proposal
    from dao_core.council.run.api import create_proposal, handle_dao_deliberate
    from dao_core.council.run.asking import ask_seat
    from dao_core.council.run.batch import deliberate_all
    from dao_core.council.run.dismissing import dismiss_finding
    from dao_core.council.run.gate_checks import check_proposal
    from dao_core.council.run.importing import import_proposals
    from dao_core.council.run.manual_steps import amend_proposal, cast_vote, ship_proposal
    from dao_core.council.state.result import Result
    from dao_core.errors import DaoError, Interrupted, UsageError
    from dao_core.evaluation.reading import compare_evaluations, get_evaluation
    from dao_core.kinds import Event
    from dao_core.overview.runs import get_events, get_status, verify
    from dao_core.overview.schemas import get_schema
    from dao_core.settings.loading import load_config
    from dao_core.settings.schema import Config
    from dao_core.turns.host import Host, Outcome, TurnSpec
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "council.reports.adr": "render_adr write_adr",
            "council.reports.listing": "list_proposals search_proposals",
            "council.reports.proposal_view": "get_proposal",
            "council.reports.settings_in_force": "get_settings",
            "council.reports.stats": "get_stats",
            "council.rules.proposal": "Proposal",
            "council.run.api": "create_proposal handle_dao_deliberate",
            "council.run.asking": "ask_seat",
            "council.run.batch": "deliberate_all",
            "council.run.dismissing": "dismiss_finding",
            "council.run.gate_checks": "check_proposal",
            "council.run.importing": "import_proposals",
            "council.run.manual_steps": "amend_proposal cast_vote ship_proposal",
            "council.state.result": "Result",
            "errors": "DaoError Interrupted UsageError",
            "evaluation.reading": "compare_evaluations get_evaluation",
            "kinds": "Event",
            "overview.runs": "get_events get_status verify",
            "overview.schemas": "get_schema",
            "settings.loading": "load_config",
            "settings.schema": "Config",
            "turns.host": "Host Outcome TurnSpec",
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
    "ask_seat",
    "cast_vote",
    "check_proposal",
    "compare_evaluations",
    "create_proposal",
    "deliberate_all",
    "dismiss_finding",
    "get_evaluation",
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
