"""All of `dao` that touches the world: hosts, agents and the command line.

What `__all__` names is public and stays; the submodules are not.
"""

from typing import TYPE_CHECKING

from dao_core.lazy import lazy_exports

if TYPE_CHECKING:
    from dao_tmux.council.detached import (
        cancel_deliberation,
        start_deliberation,
        wait_for_deliberation,
    )
    from dao_tmux.evaluation.api import cancel_evaluation, run_evaluation
    from dao_tmux.evaluation.making.api import make_cases
    from dao_tmux.hosts.factory import (
        create_cluster_host_adapter,
        create_process_host_adapter,
        create_tmux_host_adapter,
    )
    from dao_tmux.lanes.api import (
        cancel_lanes,
        clean_all_lanes,
        clean_lanes,
        get_lanes,
        list_lanes,
        recover_lanes,
        retry_lane,
        run_lanes,
        validate_lanes,
    )
    from dao_tmux.lanes.building import build
    from dao_tmux.lanes.diffing import diff_lanes
    from dao_tmux.lanes.fixing import fix
    from dao_tmux.lanes.merging import merge_lanes
    from dao_tmux.lanes.planning import build_plan, draft_plan
    from dao_tmux.review.api import propose_review
    from dao_tmux.review.settings import base_config
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "council.detached": "cancel_deliberation start_deliberation wait_for_deliberation",
            "evaluation.making.api": "make_cases",
            "evaluation.api": "cancel_evaluation run_evaluation",
            "hosts.factory": "create_cluster_host_adapter create_process_host_adapter "
            "create_tmux_host_adapter",
            "lanes.api": "cancel_lanes clean_lanes get_lanes list_lanes recover_lanes "
            "clean_all_lanes retry_lane run_lanes validate_lanes",
            "lanes.building": "build",
            "lanes.planning": "build_plan draft_plan",
            "lanes.diffing": "diff_lanes",
            "lanes.merging": "merge_lanes",
            "lanes.fixing": "fix",
            "review.settings": "base_config",
            "review.api": "propose_review",
        },
    )

__all__ = [
    "base_config",
    "build",
    "build_plan",
    "cancel_deliberation",
    "cancel_evaluation",
    "cancel_lanes",
    "clean_all_lanes",
    "clean_lanes",
    "create_cluster_host_adapter",
    "create_process_host_adapter",
    "create_tmux_host_adapter",
    "diff_lanes",
    "draft_plan",
    "fix",
    "get_lanes",
    "list_lanes",
    "make_cases",
    "merge_lanes",
    "propose_review",
    "recover_lanes",
    "retry_lane",
    "run_evaluation",
    "run_lanes",
    "start_deliberation",
    "validate_lanes",
    "wait_for_deliberation",
]
