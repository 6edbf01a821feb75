"""Ty follows every path, even those that cannot be taken. Pick the ones that can."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# Ty cannot know that a function of an uninstalled package never returns.
LEAVES = re.compile(r"\b\w*(fail|skip|exit|abort|die|error|raise|throw|fatal|usage|never)\w*\(")
WORD = re.compile(r"[A-Za-z_][\w.]*")
OPERATORS = {"not", "and", "or", "is", "in", "None", "isinstance", "len"}


def surely_unbound(around: "list[SgNode]", name: str) -> bool:
    """Whether a local is assigned in one branch or `try`, and read where that need not have run."""
    function = next((n for n in reversed(around) if n.kind() == "function_definition"), None)
    if not function:
        return False
    depth = around.index(function)
    use = around[-1].range().start.line
    targets = [node for node in function.find_all(kind="identifier") if node.text() == name]
    first = targets[0] if targets else None
    if not first or first.range().start.line >= use:
        return False
    # What stands between the first assignment and the block that it shares with the use.
    apart = []
    for node in first.ancestors():
        if node.range().end.line >= use and node.kind() in ("block", "function_definition"):
            break
        apart.append(node)
    kinds = {node.kind() for node in apart}
    if not apart or kinds & {"for_statement", "while_statement", "named_expression"}:
        return False
    branching = [node for node in apart if node.kind() in ("if_statement", "try_statement")]
    if not branching or LEAVES.search(
        branching[-1].text().replace("log", "").replace(".error", "")
    ):
        return False
    if branching[-1].kind() == "try_statement":
        return not _conditions(around[depth:]) & _assigned_in(branching[-1])
    # A chain of `elif` is usually meant to cover every case.
    if any(child.kind() == "elif_clause" for child in branching[-1].children()):
        return False
    related = _conditions(apart) | _assigned_in(branching[-1]) - {name}
    inline = re.search(rf"\b{name}\b.*\bif\b|\b(if|and|or)\b.*\b{name}\b", _statement(around))
    return not inline and not _conditions(around[depth:]) & related


def _conditions(nodes: "list[SgNode]") -> set[str]:
    tests = (node.field("condition") for node in nodes)
    return {word for test in tests if test for word in WORD.findall(test.text())} - OPERATORS


def _assigned_in(node: "SgNode") -> set[str]:
    targets = (each.field("left") for each in node.find_all(kind="assignment"))
    return {word for target in targets if target for word in WORD.findall(target.text())}


def _statement(around: "list[SgNode]") -> str:
    simple = ("expression_statement", "return_statement")
    return next((" ".join(node.text().split()) for node in around if node.kind() in simple), "")
