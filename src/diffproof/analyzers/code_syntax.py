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
DANGLING = r"\s(=|\+|-|&&|\|\||==)\s*[;,)]|[=:]\s+=\s|\(\s*,"
NOT_CODE = r""""[^"]*"|'[^']*'|`[^`]*`|//.*"""
FLOW = r"@(no)?flow\b|(?m:^import type(of)? )"
TEMPLATE = r"\{%[- ]|<%[-= ]|\{\{[#/]\w|\{\{ ?\.[A-Z]|\{\{ ?cookiecutter"


def code_fault(tree: Tree, path: str) -> Fault | None:
    root, text = tree.syntax(path), tree.text(path) or ""
    if not root or not (nodes := _faulty(root)):
        return None
    # Files named .js often hold Flow or TypeScript for a compiler to remove.
    typed = language_of(path) == "javascript" and (
        re.search(FLOW, text) or not _faulty(parse(text, "tsx"))
    )
    if typed or re.search(TEMPLATE, text):
        return None
    # The parser may give up on a whole file, and the smallest error is the nearest to the cause.
    at_line = {node.range().start.line + 1: node for node in sorted(nodes, key=_height)[::-1]}
    lines = [re.sub(NOT_CODE, '""', "".join(tree.lines(path)[n - 1 : n])) for n in at_line]
    dangling = [n for n, code in zip(at_line, lines, strict=True) if re.search(DANGLING, code)]
    line = min(dangling or at_line, key=lambda n: (_height(at_line[n]), n))
    node = at_line[line]
    reason = "unexpected code" if node.kind() == "ERROR" else f"'{node.kind()}' is missing"
    return Fault(line, reason, sure=bool(dangling) or _is_unbalanced(root))


def _height(node: "SgNode") -> int:
    extent = node.range()
    return extent.end.line - extent.start.line


def _faulty(root: "SgNode") -> list["SgNode"]:
    """What the parser could not place, and the tokens without text that it had to supply."""
    found = root.find_all(any=[{"kind": "ERROR"}, {"regex": "^$"}])
    return [node for node in found if not re.search("string|content|program|source", node.kind())]


def _is_unbalanced(root: "SgNode") -> bool:
    """Counts the brackets and quotes that are tokens, so not those in strings and comments."""
    tokens = root.find_all(regex=r"""^([$]?[{]|[}()\[\]`']|b?")$""")
    parents = ((node, node.parent()) for node in tokens if not node.is_named())
    seen = Counter(node.kind()[-1] for node, up in parents if not _is_lifetime(up))
    brackets = any(seen[left] != seen[right] for left, right in ("()", "[]", "{}"))
    return brackets or any(seen[quote] % 2 for quote in "\"'`")


def _is_lifetime(node: "SgNode | None") -> bool:
    return node is not None and node.kind() in ("lifetime", "label")
