"""The first fault in a source file, and whether it could be a gap in our grammar instead."""

import re
from collections import Counter
from typing import TYPE_CHECKING

from diffproof.analyzers.data_syntax import Fault
from diffproof.analyzers.redeclared import redeclaration
from diffproof.workspace.syntax import language_of, parse
from diffproof.workspace.tree import Tree

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# Nothing that a language may add to its syntax will allow an operator without its operand.
DANGLING = r"\s(=|\+|-|&&|\|\||==)\s*[;,)]|[=:]\s+=\s|\(\s*,"
NOT_CODE = r""""[^"]*"|'[^']*'|`[^`]*`|//.*"""
FLOW = r"@(no)?flow\b|(?m:^import type(of)? )"
TEMPLATE = (
    r"\{%[- ]|<%[-= ]|\{\{([#/]\w|-\s|/\*| ?\.[A-Z]| ?cookiecutter| ?(end|else) ?\}\})|\s-\}\}"
)
# Code has these braces too, but then it does not parse with a name in their place.
PLACEHOLDER = r"\$?\{\{[^{}\n]*\}\}"
SCRIPT_GAPS = (
    r"\b(using|accessor)\b|\b(assert|with) ?\{|import (defer|source) |export \w+ from|&[\w\s]"
    r"(?<!&&.)|::|\|>|^\s*\[.*\.\.\."
)
# Valid code that the grammars reject. Away from these, they are right about real repositories.
GAPS = {
    "go": r"\b(new|make)\(|^\s*func \(.*\) \w+\[|\b(const|var|type) \(.*\)",
    "java": r"import module |\b(super|this)\(|\bcase .*(\(|\b_\b|final )|instanceof .*\(|@.*\.\.\.",
    "rust": r"\b(safe|macro|box|yeet|become|builtin|where|dyn)\b|[~$#]|\btry!|trait .*=|\.\."
    r"|\bconst (trait|impl|\w+ for)|\[const\]|\bauto trait|\(\):",
    "javascript": SCRIPT_GAPS,
    **dict.fromkeys(["typescript", "tsx"], rf"{SCRIPT_GAPS}|<|\b(type|import|typeof|declare)\b"),
}
# TypeScript's types outgrow the grammar so often that only a fault among values is believed.
VALUES = {"object", "pair", "array", "arguments", "variable_declarator", "lexical_declaration"}
VALUES |= {"expression_statement", "return_statement", "if_statement", "binary_expression"}
LONGEST_LINE = 1000
MAX_FAULTS = 50  # The rest follow from these.


def code_fault(tree: Tree, path: str) -> Fault | None:
    root, text = tree.syntax(path), tree.text(path) or ""
    if not root:
        return None
    language = language_of(path) or ""
    if not (nodes := _faulty(root)):
        return redeclaration(root, language)
    # Files named .js often hold Flow or TypeScript for a compiler to remove.
    typed = language == "javascript" and (re.search(FLOW, text) or not _faulty(parse(text, "tsx")))
    if typed or _is_template(text, language):
        return None
    # The parser may give up on a whole file, and the smallest error is the nearest to the cause.
    at_line = {node.range().start.line + 1: node for node in sorted(nodes, key=_height)[::-1]}
    lines = [re.sub(NOT_CODE, '""', "".join(tree.lines(path)[n - 1 : n])) for n in at_line]
    dangling = [n for n, code in zip(at_line, lines, strict=True) if re.search(DANGLING, code)]
    line = min(dangling or at_line, key=lambda n: (_height(at_line[n]), n))
    node = at_line[line]
    reason = "unexpected code" if node.kind() == "ERROR" else f"'{node.kind()}' is missing"
    believed = all(_is_believed(fault, tree.lines(path), language) for fault in nodes)
    return Fault(line, reason, sure=believed or bool(dangling) or _is_unbalanced(root))


def _is_template(text: str, language: str) -> bool:
    filled, places = re.subn(PLACEHOLDER, "value", text)
    return bool(re.search(TEMPLATE, text) or (places and not _faulty(parse(filled, language))))


def _is_believed(fault: "SgNode", lines: list[str], language: str) -> bool:
    extent = fault.range()
    near = lines[max(0, extent.start.line - 1) : extent.end.line + 1]
    if any(len(line) > LONGEST_LINE or re.search(GAPS[language], line) for line in near):
        return False
    parent = fault.parent()
    return language not in ("typescript", "tsx") or bool(parent and parent.kind() in VALUES)


def _height(node: "SgNode") -> int:
    extent = node.range()
    return extent.end.line - extent.start.line


def _faulty(root: "SgNode") -> list["SgNode"]:
    """What the parser could not place, and the tokens without text that it had to supply."""
    found = root.find_all(any=[{"kind": "ERROR"}, {"regex": "^$"}])
    faults = [n for n in found if not re.search("string|content|program|source", n.kind())]
    return faults[:MAX_FAULTS]


def _is_unbalanced(root: "SgNode") -> bool:
    """Counts the brackets and quotes that are tokens, so not those in strings and comments."""
    tokens = root.find_all(regex=r"""^([$]?[{]|[}()\[\]`']|b?")$""")
    seen = Counter(
        node.kind()[-1] for node in tokens if not (node.is_named() or _is_lifetime(node))
    )
    brackets = any(seen[left] != seen[right] for left, right in ("()", "[]", "{}"))
    return brackets or any(seen[quote] % 2 for quote in "\"'`")


def _is_lifetime(token: "SgNode") -> bool:
    parent = token.parent() if token.kind() == "'" else None
    return parent is not None and parent.kind() in ("lifetime", "label")
