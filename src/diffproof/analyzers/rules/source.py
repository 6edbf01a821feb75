"""The calls, functions and assignments of one file, under names that all five grammars share."""

import re
from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from diffproof.analyzers.rules.declared import is_number

if TYPE_CHECKING:
    from ast_grep_py import SgNode

CALLS = {
    "python": "call",
    "javascript": "call_expression new_expression",
    "go": "call_expression",
    "rust": "call_expression",
    "java": "method_invocation object_creation_expression",
}
ASSIGNMENTS = {
    "python": "assignment augmented_assignment for_statement for_in_clause",
    "javascript": "variable_declarator assignment_expression augmented_assignment_expression "
    "for_in_statement",
    "go": "short_var_declaration assignment_statement var_spec const_spec range_clause",
    "rust": "let_declaration assignment_expression compound_assignment_expr for_expression",
    "java": "variable_declarator assignment_expression enhanced_for_statement",
}
FUNCTIONS = {
    *("function_definition", "lambda", "function_declaration", "function_expression"),
    *("arrow_function", "method_definition", "method_declaration", "func_literal"),
    *("function_item", "closure_expression", "constructor_declaration", "lambda_expression"),
}
COMPILED = {"go", "rust", "java"}
BLOCKS = {"block", "statement_block", "module", "program", "source_file"}
APPEND = r"(\w+)\.(append|push|add|extend|push_str|WriteString)$"
MAX_CALLEE = 200  # The end of a long chain of calls says what the last one is.


class Binding(NamedTuple):
    """A value that a name is given, or that is added to it."""

    value: "SgNode"
    end: int
    block: range  # Where it has surely happened, from `end` on.
    replaces: bool
    number: bool  # By its declared type.


class Source:
    def __init__(self, root: "SgNode", language: str) -> None:
        self.root = root
        self.language = language

    @cached_property
    def calls(self) -> list[tuple[str, "SgNode"]]:
        return [(callee(node), node) for node in self._find(CALLS)]

    @cached_property
    def bindings(self) -> dict[tuple[int, str], list[Binding]]:
        """By the start of their function (-1 outside any) and the name, in the file's order."""
        found = defaultdict(list)
        written = [(name, v, n) for n in self._find(ASSIGNMENTS) for name, v in _assigned(n)]
        for name, call in self.calls:
            if appended := re.match(APPEND, name):
                written += [(appended[1], value, call) for value in arguments(call)]
        for name, value, node in written:
            around = node.ancestors()
            scope = next((span(a).start for a in around if a.kind() in FUNCTIONS), -1)
            block = next((span(a) for a in around if a.kind() in BLOCKS), range(0))
            replaces = any(child.kind() in ("=", ":=") for child in node.children())
            # A comprehension uses its variable before naming it.
            end = span(around[0]).start if node.kind() == "for_in_clause" else span(value).stop
            # Java gives the type in the statement. Only a compiled language holds a value to it.
            declaration = around[0] if node.kind() == "variable_declarator" else node
            number = self.language in COMPILED and is_number(declaration, name)
            found[scope, name].append(Binding(value, end, block, replaces, number))
        return {key: sorted(values, key=lambda b: b.end) for key, values in found.items()}

    def _find(self, kinds: dict[str, str]) -> list["SgNode"]:
        return self.root.find_all(any=[{"kind": kind} for kind in kinds[self.language].split()])


def _assigned(node: "SgNode") -> list[tuple[str, "SgNode"]]:
    target = node.field("left") or node.field("name") or node.field("pattern")
    value = node.field("right") or node.field("value")
    if not target or not value or re.search(r"\w[.\[]", target.text()):
        return []
    return [(name, value) for name in re.findall(r"\w+", target.text())]


def span(node: "SgNode") -> range:
    extent = node.range()
    return range(extent.start.index, extent.end.index)


def operands(node: "SgNode") -> list["SgNode"]:
    return [child for child in node.named_children() if "comment" not in child.kind()]


def callee(call: "SgNode") -> str:
    """What stands before a call's arguments, without white space."""
    listed = call.field("arguments")
    head = call.text().rpartition(listed.text())[0] if listed else ""
    return "".join(head[-MAX_CALLEE:].split())


def arguments(call: "SgNode") -> list["SgNode"]:
    """A tagged template has none: its tag decides what becomes of the values."""
    listed = call.field("arguments")
    if listed and listed.kind() == "generator_expression":
        return [listed]
    return operands(listed) if listed and listed.kind() != "template_string" else []


def receiver(call: "SgNode") -> "SgNode | None":
    """The object whose method is called."""
    method = call.field("function") or call
    return method.field("object") or method.field("operand") or method.field("value")
