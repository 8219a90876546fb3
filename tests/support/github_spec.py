"""GitHub's own OpenAPI description, as `.ci/fetch-specs` leaves it."""

import json
import os
import re
from functools import cache, reduce
from pathlib import Path

import pytest
from jsonschema import Draft4Validator, ValidationError, validators
from openapi_schema_validator import OAS30Validator, oas30_format_checker

_FILE = Path(__file__).parents[2] / ".venv" / "specs" / "api.github.com.json"


@cache
def _spec():
    if not _FILE.exists():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("GitHub's spec is missing. Run .ci/fetch-specs.")
    return json.loads(_FILE.read_bytes())


def _resolved(node):
    if "$ref" not in node:
        return node
    return _resolved(reduce(dict.__getitem__, node["$ref"].split("/")[1:], _spec()))


def _only_known_properties(validator, properties, instance, schema):
    yield from OAS30Validator.VALIDATORS["properties"](validator, properties, instance, schema)
    if isinstance(instance, dict) and (unknown := instance.keys() - properties.keys()):
        yield ValidationError(f"not in the schema: {sorted(unknown)}")


def _enum_or_null(validator, values, instance, schema):
    """GitHub marks an enum as nullable without listing null in it."""
    if not (instance is None and schema.get("nullable")):
        yield from OAS30Validator.VALIDATORS["enum"](validator, values, instance, schema)


# The stand-in sends only some of the required fields, so a reply may fit several alternatives, or one part of a union.
_ANY_OF = Draft4Validator.VALIDATORS["anyOf"]
_PartialReplyValidator = validators.extend(
    OAS30Validator,
    {
        "required": lambda *_: (),
        "properties": _only_known_properties,
        "oneOf": _ANY_OF,
        "allOf": _ANY_OF,
        "enum": _enum_or_null,
    },
)


class Operation:
    """Raises LookupError if GitHub has no such method and path."""

    def __init__(self, method, path):
        # Links and redirects name a repository by its id, a form that the spec leaves out.
        path = re.sub(r"^/repositories/\d+", "/repos/owner/name", path)
        offered = {template: item.get(method.lower()) for template, item in _spec()["paths"].items()}
        matching = [template for template, found in offered.items() if found and _fits(path, template, found)]
        if not matching:
            raise LookupError(f"{method} {path}")
        most_specific = max(matching, key=lambda template: len(re.sub(r"{.*?}", "", template)))
        self._operation = offered[most_specific]

    def query_errors(self, query):
        known = {found["name"]: found["schema"] for found in _parameters(self._operation) if found["in"] == "query"}
        values = {name: int(value) if value.isdigit() else value for name, value in query.items()}
        return _errors({"properties": known}, values)

    def reply_errors(self, status, body, media_type="application/json"):
        if str(status) not in self._operation["responses"]:
            return [f"status {status} is not in the spec"]
        content = self._content(status)
        return _errors(content[media_type]["schema"], body) if content else []

    def examples(self, status=200, media_type="application/json"):
        return [_value_of(example) for example in self._content(status)[media_type]["examples"].values()]

    def _content(self, status):
        return _resolved(self._operation["responses"][str(status)]).get("content")


def _value_of(example):
    value = _resolved(example)["value"]
    return _value_of(value) if "$ref" in value else value


def _parameters(operation):
    return [_resolved(parameter) for parameter in operation.get("parameters", [])]


def _fits(path, template, operation):
    with_slashes = {found["name"] for found in _parameters(operation) if found.get("x-multi-segment")}
    return re.fullmatch(re.sub(r"{(.*?)}", lambda name: ".*" if name[1] in with_slashes else "[^/]+", template), path)


def _errors(schema, value):
    whole = schema | {"components": _spec()["components"]}
    validator = _PartialReplyValidator(whole, format_checker=oas30_format_checker)
    return [f"{error.json_path}: {error.message}" for error in validator.iter_errors(value)]
