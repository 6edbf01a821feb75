"""What an expression's text is made of, as far as one file shows."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from diffproof.analyzers.rules.declared import is_number
from diffproof.analyzers.rules.source import (
    FUNCTIONS,
    Source,
    arguments,
    callee,
    operands,
    receiver,
    span,
)

if TYPE_CHECKING:
    from ast_grep_py import SgNode


class Origin(IntEnum):
    UNKNOWN = 1
    PARAMETER = 2
    REQUEST = 3


class Variable(NamedTuple):
    origin: Origin
    line: int


class Value(NamedTuple):
    text: str  # With HOLE for each variable.
    variables: tuple[Variable, ...] = ()


HOLE = "\0"
CONSTANT = Value("?")
MAX_STEPS = 120  # For one input. What lies further is taken to be constant.

STRINGS = {"string", "template_string", "string_literal", "raw_string_literal"}
STRINGS |= {"interpreted_string_literal"}
LITERAL = r"literal$|^(number|integer|float|true|false|none|null|nil|undefined|regex)$|compar"
# Nodes that are as constant as their operands.
GROUPS = {
    *("concatenated_string", "parenthesized_expression", "expression_list", "list", "tuple"),
    *("array", "set", "dictionary", "object", "pair", "reference_expression", "array_expression"),
    *("boolean_operator", "binary_operator", "binary_expression", "spread_element", "await"),
    *("await_expression", "non_null_expression", "array_initializer", "composite_literal"),
    *("literal_value", "literal_element"),
}
MEMBERS = {"attribute", "member_expression", "selector_expression", "field_expression"}
MEMBERS |= {"field_access", "subscript", "subscript_expression", "index_expression"}
REQUEST = (
    r"\b(request|req)\.(args|form|GET|POST|query|body|params|json|get_json|get_data|data|values"
    r"|cookies|COOKIES|headers|files)|\blocation\.(hash|search|href)|^input\(|\bsearchParams\b"
    r"|\.(getParameter|FormValue|PostFormValue|PathValue|URL\.Query)\(|^user_?[iI]nput$"
    r"|\breq(uest)?\.get(Header|InputStream)\("
)
SAFE_NAME = (
    r"(^|\.|::)(_*[A-Z][A-Z\d_]+|__\w+|length|size|sys\.executable)$"
    r"|(?i:placeholder|qmarks|escaped|quoted|sanitized|(\b|_)safe)"
)
SAFE_CALL = (
    r"(?i:(?<!un)(escape|quote)|saniti[sz]|purify|placeholder|encodeURI|shlex\.join|list2cmdline)[\w.]*$"
    r"|\b(int|float|bool|len|esc|Number|parse(Int|Float|Long)|Itoa|Atoi|toFixed|size|Math\.\w+)$"
)
FORMAT_CALL = r"\.(format|formatted|Sprintf)$"
# Calls whose result is made of their object and their arguments.
PASSING_CALL = (
    r"(?i)(^|\.|::|^new)(join|strip|trim|lower|upper|to_?string|as_str|to_owned|clone|dedent|str"
    r"|string|stringbuilder|stringbuffer|arraylist<\w*>|from|concat|append|replace|get|items|keys"
    r"|\w*decode\w*|unquote|slice|substring)$"
)
FORMAT_FIELD = r"%%|%(?:\((\w+)\))?[-+#\d.]*([a-zA-Z])|\{\{|\{(\w*)[^{}]{0,20}\}"


def joined(values: Iterable[Value]) -> Value:
    parts = list(values)
    return Value("".join(p.text for p in parts), tuple(v for p in parts for v in p.variables))


class Tracer:
    """Follows one input back through the assignments of its file."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._steps = 0

    def value(self, node: "SgNode | None") -> Value:
        self._steps += 1
        if not node or self._steps > MAX_STEPS:
            return Value("")
        kind = node.kind()
        if kind in STRINGS:
            return self._string(node)
        if kind in ("identifier", "shorthand_property_identifier"):
            return self._name(node.text(), node)
        if kind in MEMBERS or kind == "scoped_identifier":
            return self._member(node)
        if kind == "macro_invocation":
            return self._macro(node)
        if node.field("arguments"):
            return self._call(node)
        return self._compound(node)

    def _all(self, nodes: Iterable["SgNode | None"]) -> Value:
        return joined(map(self.value, nodes))

    def _compound(self, node: "SgNode") -> Value:
        kind, parts = node.kind(), operands(node)
        sign = operator.text() if (operator := node.field("operator")) else ""
        if sign == "%" and self._source.language == "python":
            listed = operands(parts[-1]) if parts[-1].kind() == "tuple" else parts[-1:]
            return self._format(parts[0], listed)
        if sign not in ("", "+", "or", "||", "??", "&&"):  # Arithmetic, or "?" * count.
            return CONSTANT
        if kind in GROUPS:
            return self._all(part for part in parts if not part.kind().endswith("_type"))
        if kind == "conditional_expression":
            return self._all(parts[::2])
        if kind == "ternary_expression":
            return self._all(parts[1:])
        if kind in ("as_expression", "keyword_argument", "array_creation_expression"):
            return self.value(node.field("value") or parts[0])
        if body := node.field("body"):  # A comprehension or a lambda.
            return self.value(body)
        return CONSTANT if re.search(LITERAL, kind) else _variable(node)

    def _string(self, node: "SgNode") -> Value:
        values = []
        for child in node.named_children():
            if child.kind() in ("interpolation", "template_substitution"):
                numeric = re.search(r":[\d.,]*[df]\}$", child.text())
                values.append(CONSTANT if numeric else self._all(operands(child)[:1]))
            elif child.kind() not in ("string_start", "string_end"):
                values.append(Value(child.text().replace(HOLE, "").removeprefix("\\")))
        return joined(values)

    def _member(self, node: "SgNode") -> Value:
        if _is_request(node.text()):
            return _variable(node)
        owner = self._all(operands(node)[:1])
        if re.search(SAFE_NAME, node.text()) or not owner.variables:
            return CONSTANT
        return _variable(node, owner)

    def _call(self, node: "SgNode") -> Value:
        name, given = callee(node), arguments(node)
        if re.search(SAFE_CALL, name) or re.search(r"\.(repeat|Repeat|nCopies)$", name):
            return CONSTANT
        if re.search(FORMAT_CALL, name):
            static = name in ("String.format", "fmt.Sprintf", "util.format") and given
            return (
                self._format(given[0], given[1:]) if static else self._format(receiver(node), given)
            )
        if name.endswith((".map", ".fill")):
            return self._all(given[:1])
        if re.search(PASSING_CALL, name) and not _is_request(node.text()):
            module = name.startswith(("strings.", "String.", "textwrap.", "base64."))
            if name.endswith(".get"):
                return self._member(node.field("function") or node)
            return self._all(given if module else [receiver(node), *given])
        inner = self._all([receiver(node), *given])
        return _variable(node, inner)

    def _macro(self, node: "SgNode") -> Value:
        """Rust's macros hold bare tokens, so only their plain names are followed."""
        tokens = operands(node)[-1].children()[1:-1]
        if not node.text().startswith("format!") or not tokens:
            return CONSTANT
        commas = [at for at, token in enumerate(tokens[:-1]) if token.text() == ","]
        return self._format(tokens[0], [tokens[at + 1] for at in commas])

    def _format(self, template: "SgNode | None", given: list["SgNode"]) -> Value:
        pattern = self.value(template)
        if pattern.variables or not template:
            return joined([pattern, self._all(given)])
        named = {key.text(): node for node in given if (key := node.field("name"))}
        queue = iter(given)
        parts, position = [], 0
        for field in re.finditer(FORMAT_FIELD, pattern.text):
            if field[0] in ("%%", "{{"):
                continue
            name = field[1] or field[3] or ""
            if name.isdigit():
                value = self._all(given[int(name) : int(name) + 1])
            elif name and self._source.language == "rust":
                value = self._name(name, template)
            else:
                value = self.value(named.get(name) or next(queue, None))
            text = Value(pattern.text[position : field.start()])
            parts += [text, CONSTANT if field[2] in ("d", "f") else value]
            position = field.end()
        return joined([*parts, Value(pattern.text[position:])])

    def _name(self, name: str, use: "SgNode") -> Value:
        at = span(use).start
        values: list[Value] = []
        for function in [*(a for a in use.ancestors() if a.kind() in FUNCTIONS), None]:
            scope = span(function).start if function else -1
            bindings = self._source.bindings.get((scope, name), [])
            before = bisect_right(bindings, at, key=lambda binding: binding.end)
            for binding in reversed(bindings[max(0, before - MAX_STEPS) : before] or bindings[:1]):
                if binding.end <= at or (not function and at not in span(binding.value)):
                    values.insert(0, CONSTANT if binding.number else self.value(binding.value))
                    if binding.replaces and at in binding.block:
                        return _trusting(name, joined(values))
            if function and (parameter := _parameter(function, name, use)):
                return _trusting(name, joined([parameter, *values]))
        return _trusting(name, joined(values) if values else _variable(use, code=name))


def _trusting(name: str, value: Value) -> Value:
    """A name such as TABLE or `placeholders` is believed, unless it is seen to hold a request."""
    trusted = re.search(SAFE_NAME, name) and all(v.origin < Origin.REQUEST for v in value.variables)
    return Value(value.text.replace(HOLE, "?")) if trusted else value


def _parameter(function: "SgNode", name: str, use: "SgNode") -> Value | None:
    listed = function.field("parameters") or function.field("parameter")
    word = rf"(?<!\w){re.escape(name)}(?!\w)"
    each = (operands(listed) or [listed]) if listed else []
    declared = [parameter for parameter in each if re.search(word, parameter.text())]
    if name in ("self", "cls") or not declared:
        return None
    if all(is_number(parameter, name) for parameter in declared):
        return CONSTANT
    # The parameter of a callback is whatever the code around it passes.
    origin = Origin.PARAMETER if _is_named(function) else Origin.UNKNOWN
    return _variable(use, code=name, least=origin)


def _is_named(function: "SgNode") -> bool:
    parent = function.parent()
    return bool(function.field("name") or (parent and parent.kind() == "variable_declarator"))


def _variable(
    node: "SgNode", made_from: Value = CONSTANT, code: str = "", least: Origin = Origin.UNKNOWN
) -> Value:
    code = code or node.text()
    from_request = any(v.origin == Origin.REQUEST for v in made_from.variables)
    # What a function or a field makes of a request may well be harmless.
    origin = Origin.PARAMETER if from_request else least
    origin = Origin.REQUEST if _is_request(code) else origin
    return Value(HOLE, (Variable(origin, node.range().start.line + 1),))


def _is_request(code: str) -> bool:
    return re.match(rf"[\w.]*?(?:{REQUEST})", code[:200]) is not None
