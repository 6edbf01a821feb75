"""What one revision of a file defines, and which of its lines are only prose."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct

from diffproof.core.patterns import lazy
from diffproof.impact import text
from diffproof.impact.languages import Kind, Language, language
from diffproof.workspace.syntax import lines_of
from diffproof.workspace.tree import Tree

if TYPE_CHECKING:
    from ast_grep_py import Rule, SgNode

# A plain or quoted name, perhaps behind its receiver: `total`, `"total"`, `self.total`.
DEFINED_NAME = lazy(r"""["'#]?(?:([\w.]+)\.)?([A-Za-z_]\w*)["']?""")
OWN_RECEIVER = lazy(r"self|this|cls|.+\.prototype")
GO_RECEIVER = lazy(r"(\w+)(?:\[.*\])?\)")
CALLABLE = ("function", "method")


class Definition(Struct, frozen=True, eq=False):
    name: str
    kind: Kind
    owner: str  # The class or object that it is a member of.
    lines: range  # With its decorators.
    line: int  # Where its name stands.
    node: "SgNode"
    parent: "Definition | None"
    local: bool  # It lives and dies inside a function.

    @property
    def decorated(self) -> bool:
        return self.lines.start < self.line


class Outline:
    """A file in a language that we do not parse defines nothing.

    With `edits`, the insides of functions away from those lines may be left out.
    """

    def __init__(self, tree: Tree, path: str, edits: Sequence[range] | None = None) -> None:
        self.language = language(path)
        self._tree = tree
        self._path = path
        self._edits = edits

    @cached_property
    def _root(self) -> "SgNode | None":
        tree, path = self._tree, self._path
        return tree.syntax(path) if self._edits is None else tree.sketch(path, self._edits)

    @cached_property
    def lines(self) -> list[str]:
        """Redacted, since strings taken from them are repeated in reports and prompts."""
        return self._tree.shown(self._path)

    @cached_property
    def definitions(self) -> list[Definition]:
        """In the order of the file, so each comes after those around it."""
        root = self._root
        if not root or not self.language:
            return []
        found: list[Definition] = []
        around: list[tuple[int, Definition]] = []
        for node in root.find_all(any=[{"kind": kind} for kind in self.language.definitions]):
            end = node.range().end.index
            while around and around[-1][0] < end:
                around.pop()
            if definition := _define(self.language, node, around[-1][1] if around else None):
                around.append((end, definition))
                if definition.kind not in ("closure", "extension"):
                    found.append(definition)
        return found

    @cached_property
    def names(self) -> set[str]:
        return {definition.name for definition in self.definitions}

    @cached_property
    def _covering(self) -> dict[int, list[Definition]]:
        covering: dict[int, list[Definition]] = {}
        for definition in self.definitions:
            for line in definition.lines:
                covering.setdefault(line, []).append(definition)
        return covering

    def around(self, line: int) -> list[Definition]:
        """Outermost first."""
        return self._covering.get(line, [])

    @cached_property
    def _uncommented(self) -> dict[int, str]:
        """What is left of the lines that have a comment or a docstring."""
        root = self._root
        if not root or not self.language:
            return {n: "" for n, line in enumerate(self.lines, 1) if text.COMMENT.match(line)}
        prose: list[Rule] = [{"kind": kind} for kind in self.language.comments]
        if self.language.family == "python":
            prose.append({"kind": "string", "inside": {"kind": "expression_statement"}})
        left: dict[int, str] = {}
        for node in root.find_all(any=prose):
            for number, part in zip(lines_of(node), node.text().split("\n"), strict=False):
                if number <= len(self.lines):
                    left[number] = left.get(number, self.lines[number - 1]).replace(part, "", 1)
        return left

    def code(self, line: int) -> str:
        """A line without its indentation and comments."""
        return self._uncommented.get(line, self.lines[line - 1]).strip()


def _define(facts: Language, node: "SgNode", parent: Definition | None) -> Definition | None:
    kind, field = facts.definitions[node.kind()]
    if kind == "closure":
        # The function that a name is bound to is that name's definition.
        bound = parent and parent.kind in CALLABLE and _value(parent.node) == node
        return None if bound else Definition("", kind, "", lines_of(node), 0, node, parent, True)
    label = node.field(field)
    named = label and DEFINED_NAME.fullmatch(label.text().partition("<")[0])
    if not label or not named:
        return None
    receiver, name = named.groups("")
    if (value := _value(node)) and facts.definitions.get(value.kind(), "?")[0] == "closure":
        kind = "function"
    local = bool(parent and (parent.kind in CALLABLE or parent.local))
    owner = parent.name if parent and not local else ""
    if OWN_RECEIVER.fullmatch(receiver):
        # `self.total = 0` defines a member of the class, whichever method it stands in.
        owner = receiver.removesuffix(".prototype") if "." in receiver else _class_name(parent)
        parent, local = None, False
    elif local and kind in ("constant", "field"):
        return None
    elif go_receiver := node.field("receiver"):
        owner = "".join(GO_RECEIVER.findall(go_receiver.text())[-1:])
    if owner:
        kind = "method" if kind == "function" else "field" if kind == "constant" else kind
    outer = node.parent()
    whole = outer if outer and outer.kind() == "decorated_definition" else node
    return Definition(name, kind, owner, lines_of(whole), lines_of(label)[0], node, parent, local)


def _value(node: "SgNode") -> "SgNode | None":
    return node.field("value") or node.field("right")


def _class_name(definition: Definition | None) -> str:
    while definition and definition.parent and not definition.owner:
        definition = definition.parent
    return (definition.owner or definition.name) if definition else ""


def signature(definition: Definition) -> str:
    """The parameters of a function, as text."""
    function = _value(definition.node) or definition.node
    parameters = function.field("parameters") or function.field("parameter")
    return re.sub(r"\s+|,\s*(?=\))", "", parameters.text()) if parameters else ""


def result(definition: Definition, facts: Language) -> tuple[str, set[str]]:
    """The declared result of a function, and the shapes of what it returns."""
    function = _value(definition.node) or definition.node
    declared = [function.field(field) for field in ("return_type", "result", "type")]
    waits = any(child.kind() == "async" for child in function.children())
    shapes = {
        _shape(node)
        for node in function.find_all(any=[{"kind": kind} for kind in facts.returns])
        if _function_of(node, facts) == function
    }
    return "async " * waits + "".join(node.text() for node in declared if node), shapes - {""}


def _function_of(node: "SgNode", facts: Language) -> "SgNode | None":
    kinds = ((outer, facts.definitions.get(outer.kind(), "?")[0]) for outer in node.ancestors())
    return next((outer for outer, kind in kinds if kind in ("function", "closure")), None)


def _shape(statement: "SgNode") -> str:
    if "yield" in statement.kind():
        return "yield"
    values = statement.named_children()
    if not values or values[0].kind() in ("none", "undefined", "comment"):
        return ""
    kind = values[0].kind()
    if kind in ("expression_list", "tuple", "array", "object", "dictionary"):
        return f"{kind} of {len(values[0].named_children())}"
    return "value"
