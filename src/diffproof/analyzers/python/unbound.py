"""Ty follows every path, even those that cannot be taken. Pick the ones that can."""

import re
from itertools import pairwise
from typing import TYPE_CHECKING

from diffproof.core.patterns import lazy
from diffproof.workspace.syntax import lines_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# Ty cannot know that a function of an uninstalled package never returns.
LEAVES = lazy(r"\b\w*(fail|skip|exit|abort|die|error|raise|throw|fatal|usage|never)\w*\(")
CATCHES_ALL = lazy(r"except\s*(:|(Base)?Exception\b)")
WORD = lazy(r"[A-Za-z_][\w.]*")
LOOPS = ("for_statement", "while_statement")
TESTS = ("if_statement", "elif_clause", "while_statement")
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
    branching = [node for node in apart if node.kind() in ("if_statement", "try_statement")]
    if not branching or any(node.kind() in (*LOOPS, "except_clause") for node in apart):
        return False
    statement = branching[-1]
    if LEAVES.search(statement.text().replace(".error(", "(")) or _may_reraise(statement):
        return False
    if _handles_later_step(first, around):
        return False
    if statement.kind() == "if_statement":
        # A chain of `elif` is meant to cover every case, and a loop keeps an earlier turn's value.
        chained = any(child.kind() == "elif_clause" for child in statement.children())
        if chained or any(node.kind() in LOOPS for node in around[depth:]):
            return False
    # A later test of anything that the statement tests or sets may well keep the path shut.
    later = [
        node
        for node in function.find_all(any=[{"kind": kind} for kind in TESTS])
        if statement.range().end.line < node.range().start.line <= use
    ]
    related = (_conditions(apart) | _assigned_in(statement)) - {name}
    inline = re.search(rf"\b{name}\b.*\bif\b|\b(if|and|or)\b.*\b{name}\b", _statement(around))
    return not inline and not _conditions(later) & related


def _may_reraise(statement: "SgNode") -> bool:
    """A handler that raises on some path has most likely thought of the others."""
    handlers = (child for child in statement.children() if child.kind() == "except_clause")
    return any(handler.find(kind="raise_statement") for handler in handlers)


def _handles_later_step(first: "SgNode", around: "list[SgNode]") -> bool:
    """Whether the use is in a handler for an error that a call after the assignment may raise."""
    for attempt, handler in pairwise(around):
        body = attempt.field("body") if handler.kind() == "except_clause" else None
        if body and not CATCHES_ALL.match(handler.text()):
            line = lines_of(first)[0]
            later = (step for step in body.children() if lines_of(step)[0] > line)
            if line in lines_of(body) and any(step.find(kind="call") for step in later):
                return True
    return False


def _conditions(nodes: "list[SgNode]") -> set[str]:
    tests = (node.field("condition") for node in nodes)
    return {word for test in tests if test for word in WORD.findall(test.text())} - OPERATORS


def _assigned_in(node: "SgNode") -> set[str]:
    targets = (each.field("left") for each in node.find_all(kind="assignment"))
    names = {word for target in targets if target for word in WORD.findall(target.text())}
    return names | set(re.findall(r"(\w+)\.(?:append|add)\(", node.text()))


def _statement(around: "list[SgNode]") -> str:
    simple = ("expression_statement", "return_statement")
    return next((" ".join(node.text().split()) for node in around if node.kind() in simple), "")
