"""What a file takes from other modules."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from diffproof.workspace.syntax import lines_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# The parents under which a name is declared, and so may hide a namespace.
DECLARING = {
    *("variable_declarator", "formal_parameters", "required_parameter", "optional_parameter"),
    *("arrow_function", "catch_clause", "for_in_statement", "array_pattern", "pair_pattern"),
    *("assignment_pattern", "rest_pattern", "function_declaration", "assignment_expression"),
}
INHERITED = {"hasOwnProperty", "toString", "valueOf", "constructor", "__esModule"}


class Use(NamedTuple):
    specifier: str
    name: str  # "" for the module itself.
    line: int
    # Only read, as in `if (ns.feature)`, which yields `undefined` and may be meant to.
    probing: bool = False


def string_of(node: "SgNode | None") -> str | None:
    return node.text()[1:-1] if node and node.kind() == "string" else None


def name_of(node: "SgNode") -> str:
    """A name, which an import or export list may give in quotes."""
    return string_of(node) or node.text()


def uses_in(root: "SgNode", text: str) -> Iterator[Use]:
    for statement in root.children():
        if statement.kind() in ("import_statement", "export_statement"):
            yield from _static(root, statement)
    if "require(" in text or "import(" in text:
        for call in root.find_all(
            kind="call_expression", has={"field": "function", "regex": "^(require|import)$"}
        ):
            yield from _loaded(root, call)


def _static(root: "SgNode", statement: "SgNode") -> Iterator[Use]:
    clauses = {child.kind(): child for child in statement.children()}
    source = clauses.get("import_require_clause", statement).field("source")
    if not source or not (specifier := string_of(source)):
        return
    yield Use(specifier, "", lines_of(source)[0])
    for item in statement.find_all(
        any=[{"kind": "import_specifier"}, {"kind": "export_specifier"}]
    ):
        if name := item.field("name"):
            yield Use(specifier, name_of(name), lines_of(name)[0])
    for part in clauses["import_clause"].children() if "import_clause" in clauses else ():
        if part.kind() == "identifier":
            yield Use(specifier, "default", lines_of(part)[0])
        elif part.kind() == "namespace_import":
            yield from _members(root, specifier, part.children()[-1])


def _loaded(root: "SgNode", call: "SgNode") -> Iterator[Use]:
    arguments, around = call.field("arguments"), call.ancestors()
    specifier = string_of(arguments.child(1)) if arguments else None
    parent = around[1] if around[0].kind() == "await_expression" else around[0]
    # A module that is loaded in a `try`, or with a `.catch`, is optional.
    optional = any(node.kind() == "try_statement" for node in around)
    if not specifier or optional or parent.text().endswith(".catch"):
        return
    yield Use(specifier, "", lines_of(call)[0])
    if call.text().startswith("import") and around[0].kind() != "await_expression":
        return
    target = parent.field("name") if parent.kind() == "variable_declarator" else None
    if parent.kind() == "member_expression":
        yield from _member(specifier, parent)
    elif target and target.kind() == "identifier":
        yield from _members(root, specifier, target)
    elif target and target.kind() == "object_pattern":
        for item in target.children():
            key = item.field("key") or item
            if key.kind() in ("shorthand_property_identifier_pattern", "property_identifier"):
                yield Use(specifier, key.text(), lines_of(key)[0])


def _members(root: "SgNode", specifier: str, namespace: "SgNode") -> list[Use]:
    """The uses of `namespace.member`, unless the name also stands for something else."""
    found: list[Use] = []
    assigned = set()
    kinds = [{"kind": "identifier"}, {"kind": "shorthand_property_identifier_pattern"}]
    exact = "^" + namespace.text().replace("$", r"\$") + "$"
    for node in root.find_all(any=kinds, regex=exact):  # type: ignore[arg-type]
        parent = node.parent()
        if not parent or node.range().start.index == namespace.range().start.index:
            continue
        if parent.kind() in DECLARING or node.kind() != "identifier":
            return []
        if parent.kind() in ("member_expression", "nested_type_identifier"):
            uses = _member(specifier, parent)
            found += uses
            if (after := parent.next()) and after.kind() in ("=", "??=", "||="):
                assigned |= {use.name for use in uses}
    return [use for use in found if use.name not in assigned]


def _member(specifier: str, access: "SgNode") -> list[Use]:
    name, after = access.children()[-1], access.next()
    needed = access.kind() == "nested_type_identifier" or (
        after is not None and after.kind() in ("arguments", "type_arguments", ".", "[")
    )
    if name.text() in INHERITED:
        return []
    return [Use(specifier, name.text(), lines_of(name)[0], probing=not needed)]
