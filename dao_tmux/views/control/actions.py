"""Carries out what a person asks for in the control room, by the calls that the commands make."""

import threading
from collections.abc import Mapping

from pydantic import ValidationError

from dao_core.errors import DaoError, FieldError, UsageError, file_errors_as, suggest
from dao_core.record.attribution import for_a_person
from dao_core.text import shorten
from dao_core.workspace import Workspace
from dao_tmux.views.control import machine_requests, run_requests, swarm_requests
from dao_tmux.views.control.request import Done as Done
from dao_tmux.views.control.request import Request

REQUESTS: dict[str, type[Request]] = {
    "vote": run_requests.Vote,
    "dismiss": run_requests.Dismiss,
    "ask": run_requests.Ask,
    "cancel-council": run_requests.CancelCouncil,
    "cancel-lanes": run_requests.CancelLanes,
    "cancel-evaluation": run_requests.CancelEvaluation,
    "diff": run_requests.Diff,
    "retry": run_requests.Retry,
    "merge": run_requests.Merge,
    "send": swarm_requests.Send,
    "start-agent": swarm_requests.StartAgent,
    "stop-agent": swarm_requests.StopAgent,
    "add-agent": swarm_requests.AddAgent,
    "remove-agent": swarm_requests.RemoveAgent,
    "make-template": swarm_requests.MakeTemplate,
    "edit-template": swarm_requests.EditTemplate,
    "remove-template": swarm_requests.RemoveTemplate,
    "accept-template": swarm_requests.AcceptTemplate,
    "decline-template": swarm_requests.DeclineTemplate,
    "invite-machine": machine_requests.InviteMachine,
    "remove-machine": machine_requests.RemoveMachine,
}


def perform(
    workspace: Workspace,
    name: str,
    arguments: Mapping[str, object],
    *,
    stop: threading.Event | None = None,
) -> Done:
    """Blocks until it is done, so a server calls it in a thread. A refusal is a `DaoError`.

    Setting `stop` ends a question or a merge that is under way.
    """
    if name not in REQUESTS:
        raise UsageError(f'There is no action "{shorten(name, 64)}". {suggest(name, REQUESTS)}')
    request = _read(REQUESTS[name], arguments)
    with for_a_person("control room"), file_errors_as(DaoError, "carry that out"):
        return request.perform(workspace, stop or threading.Event())


def _read(model: type[Request], arguments: Mapping[str, object]) -> Request:
    given = dict(arguments)
    for field, value in arguments.items():
        if isinstance(value, str) and not value.strip():
            del given[field]
        elif isinstance(value, str) and ("\0" in value or not _is_unicode(value)):
            raise FieldError(field, "This holds a character that is no text. Take it out.")
    try:
        return model.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        text = "This is needed. Fill it in." if first["type"] == "missing" else f"{first['msg']}."
        raise FieldError(str(first["loc"][0]), text) from error


def _is_unicode(text: str) -> bool:
    """JSON can carry half of a surrogate pair, which no file can hold."""
    return text.encode(errors="replace").decode() == text


def problems_of(error: DaoError) -> list[dict[str, str | None]]:
    """A refusal as the page gets it. A problem with no field is about the whole action."""
    field = error.field if isinstance(error, FieldError) else None
    texts = error.problems if isinstance(error, UsageError) else [str(error)]
    return [{"field": field, "text": text} for text in texts]
