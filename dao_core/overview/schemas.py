"""JSON Schemas of what users write and read, made from the models that `dao` itself uses."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, get_args

from pydantic.json_schema import models_json_schema

from dao_core.council.rules.scores import SCORE_INPUTS
from dao_core.council.state.result import Result
from dao_core.errors import UsageError, suggest
from dao_core.evaluation.report.evaluation import Evaluation
from dao_core.kinds import kinds
from dao_core.model import Vote
from dao_core.record.events import Event
from dao_core.settings.schema import Config, Settings

Schema = dict[str, Any]

_DIALECT = "https://json-schema.org/draft/2020-12/schema"


def get_schema(name: str) -> Schema:
    """`name` is `config`, `result`, `ballot`, `event` or `evaluation`. Each is self-contained."""
    if not (build := _BUILDERS.get(name.strip().lower())):
        raise UsageError(f'Unknown schema "{name}". {suggest(name, _BUILDERS)}')
    return {"$schema": _DIALECT, **build()}


def _config() -> Schema:
    schema = Config.model_json_schema()
    sections = {**schema["$defs"], "Config": schema}
    for model in _descendants(Settings):
        keys = sections.get(model.__name__, {}).get("properties", {})
        for name in sorted(model.foreign_keys):
            keys[name] = {"description": "Allowed, and not used by dao."}
        for name in {"canTalkTo", "forwardResponsesTo"} & keys.keys():
            keys[name] = {"anyOf": [{"type": "string"}, keys[name]]}
        if "env" in keys:
            keys["env"]["additionalProperties"] = False
    return schema


def _descendants(model: type[Settings]) -> Iterator[type[Settings]]:
    for child in model.__subclasses__():
        yield child
        yield from _descendants(child)


def _event() -> Schema:
    """A line of any log. The data of a type that is not known here may be anything."""
    tables = [(kind, kind.events.models) for kind in kinds()]
    references, definitions = models_json_schema(
        [(model, "validation") for _, table in tables for model in table.values()]
    )
    for definition in definitions["$defs"].values():
        if definition.get("additionalProperties") is False:  # Readers skip unknown fields.
            del definition["additionalProperties"]
    forms = defaultdict(list)
    for kind, table in tables:
        unnumbered = {} if kind.numbers_runs else {"run": {"type": "null"}}
        for type, model in table.items():
            forms[type].append(
                {"properties": {"data": references[model, "validation"]} | unnumbered}
            )
    cases = [
        {"if": {"properties": {"type": {"const": type}}}, "then": {"anyOf": forms[type]}}
        for type in forms
    ]
    return {**Event.model_json_schema(), "allOf": cases, **definitions}


def _ballot() -> Schema:
    """Written out, since no model reads a ballot: the reader forgives much more than this."""
    text, score = {"type": "string"}, {"type": "number", "minimum": 0, "maximum": 10}
    scores = dict.fromkeys(SCORE_INPUTS, score)
    return {
        "title": "Ballot",
        "description": "An agent's reply, when it is JSON.",
        "type": "object",
        "properties": {
            "analysis": text,
            "vote": {"enum": list(get_args(Vote))},
            "ranking": {"type": "array", "items": text, "uniqueItems": True},
            "reasoning": text,
            "findings": {"type": "array"},
            "scores": {"type": "object", "properties": scores},
            "riskScore": score | {"minimum": 1},
            **scores,
        },
        "anyOf": [{"required": ["vote"]}, {"required": ["ranking"]}],
    }


_BUILDERS: dict[str, Callable[[], Schema]] = {
    "config": _config,
    "result": lambda: Result.model_json_schema(mode="serialization"),
    "ballot": _ballot,
    "event": _event,
    "evaluation": lambda: Evaluation.model_json_schema(mode="serialization"),
}
