"""Where the rules match in one file."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from diffproof.analyzers.rules.definitions import ByOrigin, Matcher, Rule
from diffproof.analyzers.rules.source import FUNCTIONS, Source, arguments, operands
from diffproof.analyzers.rules.values import HOLE, Origin, Tracer, Value, Variable
from diffproof.core.finding import Severity

if TYPE_CHECKING:
    from ast_grep_py import SgNode

LISTS = {"list", "array", "array_expression", "reference_expression"}
LISTS |= {"array_creation_expression", "array_initializer"}
# The field that says when a node's code runs, where that is not its `condition`.
LABELS = dict.fromkeys(FUNCTIONS, "name") | {"expression_case": "value", "switch_case": "value"}
CONTEXT = r"\w*[cC]tx|context\.\w+\(\)|\w+\.Context\(\)"
COMMENT = r"(^|\s)(#|//|/\*)"
# A comment at the head of a `try` counts if it speaks of what may go wrong.
FORESEEN = r"(?i)\b(fail|error|throw|raise|ignor|fall.?(back|through)|best.effort|optional)"
LINES_ABOVE = 5
# What people write for other linters when they have thought about a line.
WAIVER = r"\b(nosec|noqa|nolint|nosemgrep|NOSONAR|eslint-disable|biome-ignore|pylint: ?disable)"


class Hit(NamedTuple):
    line: int
    end_line: int
    severity: Severity
    variable: Variable | None


def hits(source: Source, lines: list[str], rule: Rule, matcher: Matcher) -> Iterator[Hit]:
    for node in _nodes(source, matcher):
        if _is_meant(node, lines, rule, matcher):
            continue
        variable, severity = None, rule.severity
        if matcher.input:
            value = Tracer(source).value(_input(node, matcher))
            if not (variable := _culprit(value, rule, matcher)):
                continue
            severity = _grade(severity, variable, value)
        first, last = _lines(node)
        waived = re.search(WAIVER, "\n".join(lines[max(0, first - 2) : last]))
        # Only our own ignore comment, which the report counts, can lift a block.
        if isinstance(severity, str) and not (waived and severity in ("medium", "low")):
            yield Hit(first, last, severity, variable)


def _nodes(source: Source, matcher: Matcher) -> Iterator["SgNode"]:
    if matcher.call:
        called = re.compile(matcher.call)
        nodes = [node for name, node in source.calls if called.search(name)]
    else:
        nodes = source.root.find_all(**matcher.node)
    for node in nodes:
        text = node.text()
        if re.search(matcher.having, text) and not _holds(matcher.unless, text):
            yield node


def _holds(expression: str, text: str) -> bool:
    return bool(expression and re.search(expression, text))


def _lines(node: "SgNode") -> tuple[int, int]:
    """In a chain of calls, the lines of the last one."""
    first = (node.field("arguments") or node).range().start.line + 1
    return first, first if node.kind() == "except_clause" else node.range().end.line + 1


def _is_meant(node: "SgNode", lines: list[str], rule: Rule, matcher: Matcher) -> bool:
    if matcher.unless_commented and _is_explained(node, lines):
        return True
    for outer in node.ancestors():
        label = outer.field(LABELS.get(outer.kind(), "condition"))
        if label and _holds(rule.unless_within, label.text()):
            return True
        if outer.kind() == "mod_item" and re.match(r"(pub )?mod tests?\b", outer.text()):
            return not rule.in_tests
    return False


def _is_explained(handler: "SgNode", lines: list[str]) -> bool:
    first, last = handler.range().start.line, handler.range().end.line
    statement = (handler.kind().endswith("_clause") and handler.parent()) or handler
    top = statement.range().start.line
    head = lines[max(0, top - LINES_ABOVE) : top + 2]
    comments = " ".join(line for line in head if re.match(COMMENT, line.strip()))
    return _holds(COMMENT, "\n".join(lines[first : last + 1])) or _holds(FORESEEN, comments)


def _input(node: "SgNode", matcher: Matcher) -> "SgNode | None":
    if not matcher.call:
        return node.get_match("INPUT")
    given = [a for a in arguments(node) if not re.fullmatch(CONTEXT, a.text())]
    if matcher.after:
        items = [item for argument in given for item in _items(argument)]
        words = [item.text()[1:-1] for item in items[:-1]]
        return items[words.index(matcher.after) + 1] if matcher.after in words else None
    return given[matcher.argument] if -len(given) <= matcher.argument < len(given) else None


def _items(node: "SgNode") -> list["SgNode"]:
    nodes = [node]
    for _ in range(2):  # &[...] and new String[]{...} are two nodes deep.
        nodes = [item for n in nodes for item in (operands(n) if n.kind() in LISTS else [n])]
    return nodes


def _culprit(value: Value, rule: Rule, matcher: Matcher) -> Variable | None:
    """The variable that is most likely to hold a stranger's text."""
    if (matcher.input == "built" and not _is_built(value)) or not re.search(rule.shape, value.text):
        return None
    variables = list(value.variables)
    if rule.slot:
        slots = {found.end() for found in re.finditer(rule.slot, value.text)}
        ends = [hole.end() for hole in re.finditer(HOLE, value.text)]
        placed = zip(variables, ends, strict=True)
        variables = [v for v, end in placed if end in slots or v.origin == Origin.REQUEST]
    return max(variables, key=lambda variable: variable.origin, default=None)


def _is_built(value: Value) -> bool:
    """A query or a command line has spaces; a lone variable or a list of arguments has none."""
    return re.search(r"\s", value.text) is not None


def _grade(severity: Severity | ByOrigin, variable: Variable, value: Value) -> Severity:
    if isinstance(severity, str):
        return severity
    if variable.origin == Origin.REQUEST:
        return severity.request
    if variable.origin == Origin.UNKNOWN:
        return severity.unknown
    # A function that takes a whole command is a wrapper: the danger lies with its callers.
    return "medium" if severity.parameter == "high" and not _is_built(value) else severity.parameter
