"""Checks a ballot's JSON block against the user's schema. Nothing is ever fetched."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dao_core.errors import UsageError
from dao_core.settings_file import read_settings_file
from dao_core.text import shorten
from dao_core.workspace import shown

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

Schema = dict[str, Any]


class Mismatch(Exception):
    """Its text tells the agent what is wrong with its block."""


def load_schema(path: Path) -> Schema:
    from jsonschema import SchemaError

    schema = read_settings_file(path, shown(path))
    try:
        _validator(schema).check_schema(schema)
    except SchemaError as error:
        raise UsageError(
            f"{shown(path)}: not a JSON Schema at {error.json_path}: {error.message}. Correct it."
        ) from error
    return schema


def matching_block(blocks: Sequence[str], schema: Schema) -> Any:
    from jsonschema.exceptions import best_match

    validator, problem = _validator(schema), "it has no fenced json block"
    for block in blocks:
        try:
            data = json.loads(block)
        except (ValueError, RecursionError) as error:
            problem = f"its json block is not valid JSON ({error})"
            continue
        if not (fault := best_match(validator.iter_errors(data))):
            return data
        problem = f"its json block does not match the schema at {fault.json_path}: {fault.message}"
    raise Mismatch(shorten(problem, 400))


def _validator(schema: Schema) -> "Validator":
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for
    from referencing import Registry

    return validator_for(schema, Draft202012Validator)(schema, registry=Registry())
