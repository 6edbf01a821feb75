"""The first fault in a source file, and whether it could be a gap in our grammar instead."""

import re
from collections import Counter
from typing import TYPE_CHECKING

from diffproof.analyzers.data_syntax import Fault
from diffproof.workspace.syntax import language_of, parse
from diffproof.workspace.tree import Tree

if TYPE_CHECKING:
    from ast_grep_py import SgNode


# Nothing that a language may add to its syntax will allow an operator without its operand.
DANGLING = r"(?m)\s(=|\+|-|&&|\|\||==)\s*[;,)]|=\s+=\s|[(,]\s*,"
FLOW = r"@(no)?flow\b|(?m:^import type(of)? )"
TEMPLATE = r"\{%|<%|\{\{[#/]|\{\{ ?\.[A-Z]|\{\{ ?cookiecutter"


def code_fault(tree: Tree, path: str) -> Fault | None:
    root, text = tree.syntax(path), tree.text(path) or ""
    if not root or not (node := _first_faulty(root)):
        return None
    # Files named .js often hold JSX, Flow or TypeScript for a compiler to remove.
    typed = language_of(path) == "javascript" and (
        re.search(FLOW, text) or not _first_faulty(parse(text, "tsx"))
    )
    if typed or re.search(TEMPLATE, text):
        return None
    line = node.range().start.line + 1
    reason = "unexpected code" if node.text() else f"'{node.kind()}' is missing"
    dangling = re.search(DANGLING, "".join(tree.lines(path)[line - 1 : line]))
    return Fault(line, reason, sure=bool(dangling) or _is_unbalanced(root))


def _first_faulty(root: "SgNode") -> "SgNode | None":
    if error := root.find(kind="ERROR"):
        return error
    return next((node for node in root.find_all(regex="^$") if _is_made_up(node)), None)


def _is_made_up(node: "SgNode") -> bool:
    """A token that the parser had to supply has no text, but nor has the inside of an empty string."""
    return node.parent() is not None and not re.search("string|content|comment", node.kind())


def _is_unbalanced(root: "SgNode") -> bool:
    """Counts the brackets that are tokens, and so not those in strings and comments."""
    tokens = root.find_all(regex=r"^([$]?[{]|[}()\[\]])$")
    seen = Counter(node.kind()[-1] for node in tokens if not node.is_named())
    return any(seen[left] != seen[right] for left, right in ("()", "[]", "{}"))
