"""What one file offers to others."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from diffproof.analyzers.imports.uses import name_of, string_of
from diffproof.workspace.syntax import lines_of
from diffproof.workspace.tree import Tree

if TYPE_CHECKING:
    from ast_grep_py import SgNode

WORD = re.compile(r"[\w$]+")
DECLARATIONS = re.compile(r"\.d\.[cm]?ts$")
STAR = re.compile(r"""\bexport\s+(?:type\s+)?\*\s*from\s*["']([^"']+)""")
# The parser may recover from an error by misreading the next statements.
EXPORTED = re.compile(r"\bexport\b((?:\s+[\w$]+){0,4}\s*(?:\*[^\n;]*|[{\[][^}\]]{0,20000})?)")
ASSIGNED = re.compile(r"(?m)^(export|(module\.)?exports(\.[\w$.]+|\[.*\])?)\s*=(?![=>])")
BINDINGS = ("identifier", "type_identifier", "shorthand_property_identifier_pattern")
COMMON_JS = re.compile(r"\bmodule\s*[.\[]|\bexports\b|\bdefine\(")


class Exports(NamedTuple):
    names: dict[str, int]  # With the line of each.
    stars: dict[str, int]  # The specifiers of `export * from`.


def exports_of(tree: Tree, path: str) -> Exports | None:
    """None when they cannot be told from the text."""
    root, text = tree.syntax(path), tree.text(path) or ""
    if not root:
        return None
    statements = [node for node in root.children() if node.kind() == "export_statement"]
    if not statements and COMMON_JS.search(text):
        return _common_js(root)
    if ASSIGNED.search(text):
        return None
    stars = {found[1]: lines_of(n)[0] for n in statements if (found := STAR.match(n.text()))}
    names = {name_of(name): lines_of(name)[0] for node in statements for name in _exported(node)}
    # A declaration file exports all that it declares, and syntax that we cannot parse may too.
    if DECLARATIONS.search(path):
        names = dict.fromkeys(["default", *WORD.findall(text)], 1) | names
    if root.find(kind="ERROR"):
        stars = {found[1]: text.count("\n", 0, found.start()) + 1 for found in STAR.finditer(text)}
        unsure = (node.text() for node in root.children() if node.find(kind="ERROR"))
        names = dict.fromkeys(WORD.findall(" ".join([*unsure, *EXPORTED.findall(text)])), 1) | names
    return Exports(names, stars)


def _exported(statement: "SgNode") -> Iterator["SgNode"]:
    parts = {child.kind(): child for child in statement.children()}
    if "default" in parts:
        yield parts["default"]
    elif "namespace_export" in parts:
        yield parts["namespace_export"].children()[-1]
    elif "export_clause" in parts:
        items = (
            item.field("alias") or item.field("name") for item in parts["export_clause"].children()
        )
        yield from filter(None, items)
    elif declaration := statement.field("declaration"):
        yield from _declared(declaration)


def _declared(node: "SgNode") -> Iterator["SgNode"]:
    """The names that a declaration or a destructuring pattern binds."""
    if node.kind() in BINDINGS:
        yield node
    elif node.kind() in ("nested_identifier", "member_expression"):
        yield from _declared(node.children()[0])
    elif inner := node.field("name") or node.field("left") or node.field("value"):
        yield from _declared(inner)
    else:
        for child in node.children():
            yield from _declared(child)


def _common_js(root: "SgNode") -> Exports | None:
    """Certain only if each mention of `exports` assigns a name or a plain object."""
    names = {"default": 1}
    mentions = root.find_all(
        any=[{"kind": "identifier", "regex": "^exports$"}, {"pattern": "module.exports"}]
    )
    for mention in mentions:
        parent = mention.parent()
        assert parent
        if parent.kind() == "member_expression":
            name = parent.children()[-1]
            names.setdefault(name.text(), lines_of(name)[0])
            continue
        value, statement = parent.field("right"), parent.parent()
        alone = statement and statement.kind() == "expression_statement"
        if not alone or not value or value.kind() != "object":
            return None
        for item in value.children():
            key = item.field("key") or item.field("name") or item
            if key.kind() in ("spread_element", "computed_property_name"):
                return None
            if key.is_named() and key.kind() != "comment":
                names[string_of(key) or key.text()] = lines_of(key)[0]
    return Exports(names, {}) if mentions else None
