"""A name that a script declares or exports twice, which stops the whole file from loading."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from diffproof.analyzers.data_syntax import Fault

if TYPE_CHECKING:
    from ast_grep_py import SgNode

EXCLUSIVE = {"lexical_declaration", "class_declaration", "import_statement"}
REPEATABLE = {"variable_declaration", "function_declaration", "generator_function_declaration"}
NAMES = {"identifier", "type_identifier", "shorthand_property_identifier_pattern"}
# The field that holds the names, in nodes that hold other things too.
FIELDS = {
    **dict.fromkeys(["variable_declarator", "class_declaration", "import_specifier"], "name"),
    **dict.fromkeys(["function_declaration", "generator_function_declaration"], "name"),
    **dict.fromkeys(["assignment_pattern", "object_assignment_pattern"], "left"),
    "pair_pattern": "value",
}


def redeclaration(root: "SgNode", language: str) -> Fault | None:
    if language not in ("javascript", "typescript", "tsx"):
        return None
    return _declared_twice(root, language) or _exported_twice(root)


def _declared_twice(root: "SgNode", language: str) -> Fault | None:
    seen: dict[str, tuple[int, bool]] = {}
    for statement in root.named_children():
        declaration = statement.field("declaration") or statement
        kind = declaration.kind()
        # What TypeScript imports may be a type, and a value can share its name.
        maybe_type = kind == "import_statement" and language != "javascript"
        if maybe_type or not (kind in EXCLUSIVE or kind in REPEATABLE):
            continue
        for node in _names(declaration):
            name, line = node.text(), node.range().start.line + 1
            if name in seen and (seen[name][1] or kind in EXCLUSIVE):
                return Fault(line, f"'{name}' is already declared on line {seen[name][0]}")
            seen[name] = line, kind in EXCLUSIVE
    return None


def _exported_twice(root: "SgNode") -> Fault | None:
    """Only in export lists: TypeScript merges an exported declaration with its namesakes."""
    statements = (node for node in root.children() if node.kind() == "export_statement")
    lists = (part for node in statements for part in node.children())
    items = (item for part in lists if part.kind() == "export_clause" for item in part.children())
    seen: dict[str, int] = {}
    for node in filter(None, (item.field("alias") or item.field("name") for item in items)):
        name, line = node.text(), node.range().start.line + 1
        if name in seen:
            return Fault(line, f"'{name}' is already exported on line {seen[name]}")
        seen[name] = line
    return None


def _names(declaration: "SgNode") -> Iterator["SgNode"]:
    pending = [declaration]
    while pending:
        node = pending.pop()
        if node.kind() in NAMES:
            yield node
        elif field := FIELDS.get(node.kind()):
            pending += filter(None, [node.field("alias") or node.field(field)])
        elif node.kind() != "import_attribute":
            pending += node.named_children()[::-1]
