"""What a change alters that other code can depend on."""

import re
from collections.abc import Iterator, Sequence
from posixpath import basename
from typing import TYPE_CHECKING, Literal, NamedTuple

from diffproof.analyzers.python.modules import WORD, imports_in, location_of
from diffproof.core.change import FileChange
from diffproof.core.path_kinds import is_test_case
from diffproof.workspace.bodies import FIELD
from diffproof.workspace.opening import Workspace
from diffproof.workspace.syntax import lines_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# Statements whose blocks define names in the scope around them.
TRANSPARENT = {
    *("block", "if_statement", "elif_clause", "else_clause", "with_statement"),
    *("try_statement", "except_clause", "finally_clause", "expression_statement"),
}
EXIT = re.compile(r"yield\b|return\b(?: None\b| ?[\[{\"']| )?")
RETURNED = re.compile(r"return\b([^\n(\[{]*|\s*\([^\n(]*)")

Form = Literal["value", "function", "class"]  # What is imported may be a class.


class Altered(NamedTuple):
    name: str
    owner: str  # The class that has it, or "".
    path: str  # At head, or at base for a deleted file.
    line: int  # At base if `removed`, otherwise at head.
    old_path: str
    removed: bool
    imported: bool = False  # Its module only imported it.
    form: Form = "value"  # At head.

    @property
    def module(self) -> str:
        return basename(location_of(self.old_path))

    @property
    def handle(self) -> str:
        """The word by which other code reaches it."""
        special = self.name.startswith("__") or self.name.endswith("*")
        return (self.owner or self.module) if special else self.name


class Definition(NamedTuple):
    lines: range
    shape: object  # Users may break when this differs. Of a function, its whole text.
    form: Form = "value"
    imported: bool = False
    function: "SgNode | None" = None


Outline = dict[tuple[str, str], Definition]


def alterations(workspace: Workspace, files: Sequence[FileChange]) -> list[Altered]:
    found = []
    for file in files:
        if not file.old_path:
            continue
        if file.status == "deleted" or file.path != file.old_path:
            name = basename(location_of(file.old_path))
            found.append(Altered(name, "", file.path, 1, file.old_path, removed=True))
        if file.status != "deleted" and file.hunks:
            inside = _in_file(workspace, file, file.old_path)
            found += (each for each in inside if not is_test_case(file.path, each.name))
    return found


def _in_file(workspace: Workspace, file: FileChange, old_path: str) -> Iterator[Altered]:
    before = _outline(workspace.base.sketch(old_path, file.removals, cases=False))
    after = _outline(workspace.head.sketch(file.path, file.additions, cases=False))
    for (owner, name), old in before.items():
        new = after.get((owner, name))
        if not new:
            if not owner or ("", owner) in after:  # A class that is gone stands for its members.
                yield Altered(name, owner, file.path, old.lines[0], old_path, True, old.imported)
        elif _differ(old, new):
            written = (
                max(h.new_start, new.lines[0]) for h in file.hunks if h.new_end > new.lines[0]
            )
            line = min(next(written, new.lines[0]), new.lines[-1])
            yield Altered(name, owner, file.path, line, old_path, False, new.imported, new.form)
    for (owner, name), new in after.items():
        if (owner, name) not in before and ("", owner) in before and _binds(name, new):
            yield Altered("__init__", owner, file.path, new.lines[0], old_path, removed=False)


def _binds(name: str, new: Definition) -> bool:
    """Whether a new member changes what it takes to make an instance."""
    shape = _header(new.function) if new.function else str(new.shape)
    return name in ("__init__", "__new__") or "abstract" in shape or shape.startswith(":")


def _differ(old: Definition, new: Definition) -> bool:
    if old.shape == new.shape or not old.function or not new.function:
        return old.shape != new.shape
    # New annotations alone show ty old faults, and break nothing.
    was, now = old.function, new.function
    return _contract(was) != _contract(now) and _unannotated(was) != _unannotated(now)


def _contract(function: "SgNode") -> object:
    """With no annotation, the form of its `return` and `yield` lines stands for its result."""
    inside = _body(function)
    if (function.field("definition") or function).field("return_type"):
        return _header(function), "yield" in inside
    widths = {found.count(",") for found in RETURNED.findall(inside)}
    return _header(function), set(EXIT.findall(inside)), widths


def _header(whole: "SgNode") -> str:
    return "".join(whole.text().removesuffix(_body(whole)).split())


def _body(whole: "SgNode") -> str:
    body = (whole.field("definition") or whole).field("body")
    return body.text() if body else ""


def _unannotated(node: "SgNode") -> list[str]:
    if node.kind() in ("type", "->", ":", ",", "comment"):
        return []
    children = node.children()
    return [t for child in children for t in _unannotated(child)] if children else [node.text()]


def _outline(root: "SgNode | None") -> Outline:
    return dict(_definitions(root, "")) if root else {}


def _definitions(scope: "SgNode", owner: str) -> Iterator[tuple[tuple[str, str], Definition]]:
    for node in scope.children():
        kind = node.kind()
        if kind in TRANSPARENT:
            yield from _definitions(node, owner)
        elif kind in ("import_statement", "import_from_statement"):
            first, text = lines_of(node)[0], node.text()
            rows = enumerate(text.split("\n"), first)
            places = {word: line for line, row in rows for word in WORD.findall(row)}
            for each in imports_in(text):
                line = places.get(each.bound, first)
                name = each.dotted if each.bound == "*" else each.bound
                yield (owner, name), Definition(range(line, line + 1), each, "class", True)
        elif kind == "assignment" and (target := node.field("left")):
            annotation = node.field("type")
            shape = f":{annotation.text()}{bool(node.field('right'))}" if annotation else ""
            if target.kind() not in ("attribute", "subscript"):
                for name in WORD.findall(target.text()):
                    yield (owner, name), Definition(lines_of(node), shape)
        elif kind.endswith("_definition"):
            yield from _compound(node, owner)


def _compound(whole: "SgNode", owner: str) -> Iterator[tuple[tuple[str, str], Definition]]:
    """A function or a class, with any decorators."""
    node = whole.field("definition") or whole
    name, body = node.field("name"), node.field("body")
    if not name or not body:
        return
    lines = lines_of(node)
    if node.kind() == "class_definition":
        yield (owner, name.text()), Definition(lines, _header(whole), "class")
        first = lines_of(body)[0]
        for offset, line in reversed(list(enumerate(body.text().split("\n")))):
            for field, _ in FIELD.findall(line) if "self." in line else ():
                at = range(first + offset, first + offset + 1)
                yield (name.text(), field), Definition(at, "")
        yield from _definitions(body, name.text())
    else:
        yield (owner, name.text()), Definition(lines, whole.text(), "function", function=whole)
