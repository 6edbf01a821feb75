"""GitHub's published descriptions of its API, which scripts/ci/github-schemas.sh installs."""

import json
from functools import cache
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

FOLDER = Path(__file__).parents[3] / ".tools/github"
BLANKS = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}


def need_descriptions():
    if not (FOLDER / "packages").exists():
        pytest.skip("scripts/ci/github-schemas.sh has not been run")


@cache
def load(name):
    return json.loads((FOLDER / name).read_bytes())


def operation(method, template):
    return load("rest.json")["paths"][template][method.lower()]


def check_request(described, query, body):
    known = {_resolved(parameter)["name"] for parameter in described.get("parameters", ())}
    assert set(query) <= known, f"{described['operationId']} takes no {set(query) - known}"
    if "requestBody" in described and (body or described["requestBody"].get("required")):
        schema = _resolved(described["requestBody"])["content"]["application/json"]["schema"]
        _validate(body, schema)
        known = set(_resolved(schema).get("properties", body))
        assert set(body) <= known, f"{described['operationId']} takes no {set(body) - known}"


def checked_reply(described, status, body):
    """The body, with blanks for the required fields that a route did not care about."""
    assert str(status) in described["responses"], f"{described['operationId']} gives no {status}"
    content = _resolved(described["responses"][str(status)]).get("content", {})
    if "application/json" not in content:
        return body
    schema = content["application/json"]["schema"]
    whole = _filled(body, schema)
    _validate(whole, schema)
    return whole


def _validate(value, schema):
    Draft7Validator({"allOf": [schema], "components": load("rest.json")["components"]}).validate(
        value
    )


def _resolved(node):
    while "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        node = load("rest.json")["components"][kind][name]
    return node


def _filled(value, schema):
    schema = _resolved(schema)
    if options := schema.get("anyOf"):
        nullable = {"type": "null"} in options
        return None if value is None and nullable else _filled(value, options[0])
    for part in schema.get("allOf", ()):
        value = _filled(value, part)
    if isinstance(value, list):
        return [_filled(item, schema.get("items", {})) for item in value]
    if "properties" in schema or schema.get("type") == "object":
        fields = dict.fromkeys(schema.get("required", ())) | (value or {})
        return {k: _filled(v, schema.get("properties", {}).get(k, {})) for k, v in fields.items()}
    if value is None:
        return schema["enum"][0] if "enum" in schema else BLANKS.get(schema.get("type"))
    return value
