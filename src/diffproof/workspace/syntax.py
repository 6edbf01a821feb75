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
SCRIPT_SCOPES = "function_declaration class_declaration method_definition"
# Nodes whose `name` field names the code inside them.
SCOPES = {
    "python": "function_definition class_definition",
    "javascript": SCRIPT_SCOPES,
    **dict.fromkeys(
        ["typescript", "tsx"], f"{SCRIPT_SCOPES} interface_declaration enum_declaration"
    ),
    "go": "function_declaration method_declaration",
    "rust": "function_item struct_item enum_item trait_item mod_item",
    "java": "class_declaration interface_declaration enum_declaration method_declaration"
    " constructor_declaration",
}
MAX_SYMBOL = 200  # Characters.


def extension(path: str) -> str:
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot else ""


def language_of(path: str) -> str | None:
    """The name that ast-grep has for a file's language."""
    return LANGUAGES.get(extension(path))


def parse(text: str, language: str) -> "SgNode":
    from ast_grep_py import SgRoot

    return SgRoot(text, language).root()


def is_deeper(root: "SgNode", levels: int) -> bool:
    """Judged along the largest child of each node, which is where depth costs time."""
    node = root
    for _ in range(levels):
        if not (children := node.named_children()):
            return False
        node = max(children, key=lambda child: len(child.text())) if children[1:] else children[0]
    return True


def lines_of(node: "SgNode") -> range:
    span = node.range()
    return range(span.start.line + 1, span.end.line + 2)


def symbols_by_line(root: "SgNode", language: str) -> dict[int, str]:
    """The dotted name of the innermost function or class around each line that is in one."""
    symbols: dict[int, str] = {}
    # Outer ones come first, so an inner one finds its parent's name on its own first line.
    for node in root.find_all(any=[{"kind": kind} for kind in SCOPES[language].split()]):
        if name := node.field("name"):
            lines = lines_of(node)
            dotted = ".".join(filter(None, [symbols.get(lines[0]), name.text()]))
            symbols |= dict.fromkeys(lines, dotted[-MAX_SYMBOL:])
    return symbols
