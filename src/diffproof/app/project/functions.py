"""The functions of a source file, and how much there is to follow in each."""

from typing import TYPE_CHECKING, NamedTuple

from diffproof.analyzers.rules.source import span
from diffproof.workspace.syntax import lines_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode


class Kinds(NamedTuple):
    functions: str
    branches: str  # A switch is one: a flat list of cases is easy to read.
    prose: str


DEEPEST = 10  # A function inside so many others counts as part of them.
SCRIPT = Kinds(
    "function_declaration generator_function_declaration function_expression arrow_function "
    "method_definition",
    "if_statement for_statement for_in_statement while_statement do_statement catch_clause "
    "switch_statement ternary_expression",
    "comment template_string",
)
KINDS = {
    **dict.fromkeys(["javascript", "typescript", "tsx"], SCRIPT),
    "python": Kinds(
        "function_definition",
        "if_statement elif_clause for_statement while_statement except_clause match_statement "
        "conditional_expression",
        "comment string",
    ),
    "go": Kinds(
        "function_declaration method_declaration func_literal",
        "if_statement for_statement expression_switch_statement type_switch_statement "
        "select_statement",
        "comment raw_string_literal",
    ),
    "rust": Kinds(
        "function_item",
        "if_expression for_expression while_expression loop_expression match_expression",
        "line_comment block_comment string_literal raw_string_literal",
    ),
    "java": Kinds(
        "method_declaration constructor_declaration",
        "if_statement for_statement enhanced_for_statement while_statement do_statement "
        "catch_clause switch_expression ternary_expression",
        "line_comment block_comment",
    ),
}


class Function(NamedTuple):
    name: str  # Empty for a callback.
    lines: range
    branches: int  # Its own, not those of the functions inside it.
    node: "SgNode"


def functions(root: "SgNode", language: str) -> list[Function]:
    kinds = KINDS[language]
    callable_kinds = set(kinds.functions.split())
    branches: dict[int, int] = {}
    nodes: list[SgNode] = []
    around: list[tuple[int, int]] = []  # The end and the index of each function that is open.
    for node in _find(root, f"{kinds.functions} {kinds.branches}"):
        extent = span(node)
        while around and around[-1][0] <= extent.start:
            around.pop()
        if node.kind() in callable_kinds and len(around) < DEEPEST:
            around.append((extent.stop, len(nodes)))
            nodes.append(node)
        elif around and node.kind() not in callable_kinds:
            branches[around[-1][1]] = branches.get(around[-1][1], 0) + 1
    return [Function(_name(n), lines_of(n), branches.get(i, 0), n) for i, n in enumerate(nodes)]


def length(function: Function, lines: list[str], language: str) -> int:
    """Its lines of code, without comments, long strings and the functions inside it."""
    kinds = KINDS[language]
    own = {number for number in function.lines if lines[number - 1].strip()}
    for node in _find(function.node, f"{kinds.functions} {kinds.prose}")[1:]:
        inner = lines_of(node)
        alone = "comment" in node.kind() and lines[inner[0] - 1].strip() == node.text().strip()
        own.difference_update(inner[:1] if alone else inner[1:])
    return len(own)


def _find(root: "SgNode", kinds: str) -> list["SgNode"]:
    return root.find_all(any=[{"kind": kind} for kind in kinds.split()])


def _name(node: "SgNode") -> str:
    name = node.field("name")
    if not name and (parent := node.parent()):
        name = parent.field("name") or parent.field("key") or parent.field("left")
    return name.text() if name else ""
