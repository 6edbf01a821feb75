"""Syntax trees, for the languages that the rules and the impact search know."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode

LANGUAGES = {
    **dict.fromkeys(["py", "pyi", "pyw"], "python"),
    **dict.fromkeys(["js", "jsx", "mjs", "cjs"], "javascript"),
    **dict.fromkeys(["ts", "mts", "cts"], "typescript"),
    "tsx": "tsx",
    "go": "go",
    "rs": "rust",
    "java": "java",
}
# Nodes whose `name` field names the code inside them.
SCOPES = {
    *("function_definition", "class_definition"),
    *("function_declaration", "class_declaration", "method_definition", "method_declaration"),
    *("interface_declaration", "enum_declaration", "constructor_declaration"),
    *("function_item", "struct_item", "enum_item", "trait_item", "mod_item"),
}


def extension(path: str) -> str:
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot else ""


def language_of(path: str) -> str | None:
    """The name that ast-grep has for a file's language."""
    return LANGUAGES.get(extension(path))


def parse(text: str, language: str) -> "SgNode":
    from ast_grep_py import SgRoot

    return SgRoot(text, language).root()


def lines_of(node: "SgNode") -> range:
    span = node.range()
    return range(span.start.line + 1, span.end.line + 2)


def enclosing_symbol(root: "SgNode", line: int) -> str:
    """The dotted name of the innermost function or class around a line, or "" at the top level."""
    names = []
    node = root
    while child := next((c for c in node.children() if c.is_named() and line in lines_of(c)), None):
        node = child
        if node.kind() in SCOPES and (name := node.field("name")):
            names.append(name.text())
    return ".".join(names)
