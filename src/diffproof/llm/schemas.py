"""JSON Schemas in the dialect that providers enforce. Whoever asked still checks the answer."""

from typing import Any

from diffproof.llm.wire import Json

KEPT = ("type", "enum", "const", "description", "$ref")


class _Inexpressible(Exception):
    pass


def strict(schema: Json) -> Json | None:
    """With closed objects, every field required and no bounds; None if that would change it."""
    if "$ref" in schema:  # The root must be an object itself.
        schema = schema | schema["$defs"][schema["$ref"].rpartition("/")[2]]
        del schema["$ref"]
    try:
        return _node(schema) if schema.get("type") == "object" else None
    except _Inexpressible:
        return None


def _node(node: Any) -> Json:
    if "$ref" in node:
        return {"$ref": node["$ref"]}
    kept = {key: node[key] for key in KEPT if key in node}
    if "$defs" in node:
        kept["$defs"] = {name: _node(part) for name, part in node["$defs"].items()}
    if choices := node.get("anyOf") or node.get("oneOf"):
        return kept | {"anyOf": [_node(choice) for choice in choices]}
    if "type" not in kept and all(isinstance(value, str) for value in node.get("enum", [None])):
        kept["type"] = "string"
    if "properties" in node:
        fields = {name: _node(part) for name, part in node["properties"].items()}
        kept |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    elif isinstance(node.get("items"), dict):
        kept["items"] = _node(node["items"])
    elif kept.get("type") in (None, "object", "array"):
        raise _Inexpressible
    return kept
