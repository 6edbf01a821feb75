"""What a change alters that other code can depend on."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from posixpath import basename
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from diffproof.analyzers.python import signatures
from diffproof.analyzers.python.essence import both_sides
from diffproof.analyzers.python.modules import location_of
from diffproof.analyzers.python.scanning import WORD, bases_in, imports_in
from diffproof.core.change import FileChange
from diffproof.core.limits import MAX_SOURCE_BYTES
from diffproof.core.path_kinds import is_test_case
from diffproof.workspace.bodies import FIELD
from diffproof.workspace.opening import Workspace
from diffproof.workspace.syntax import lines_of, parse

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# Statements whose blocks define names in the scope around them.
TRANSPARENT = {
    *("block", "if_statement", "elif_clause", "else_clause", "with_statement"),
    *("try_statement", "except_clause", "finally_clause", "expression_statement"),
}
CONSTRUCTORS = ("__init__", "__new__")


class Altered(Struct, frozen=True, order=True):
    name: str
    owner: str  # The class that has it, or "".
    path: str  # At head, or at base for a deleted file.
    line: int  # At base if `removed`, otherwise at head.
    old_path: str
    removed: bool
    imported: bool = False  # Its module only imported it.
    callable: bool = False  # At head it is a function, a class or an import.
    widened: bool = False  # It only gained optional parameters.
    lost_bases: tuple[str, ...] = ()
    inherited: bool = False  # Its class had it from a base that it has lost.

    @property
    def module(self) -> str:
        return basename(location_of(self.old_path))

    @property
    def handle(self) -> str:
        """The word by which other code reaches it."""
        special = self.name.endswith("*") or (self.owner and self.name.startswith("__"))
        return (self.owner or self.module) if special else self.name


class Definition(Struct, frozen=True):
    lines: Callable[[], range]  # Few are ever asked for.
    shape: object  # Users may break when this differs. Of a function, its whole text.
    callable: bool = False
    imported: bool = False
    function: "SgNode | None" = None
    repeated: bool = False  # It is the last of several, such as overloads.
    bases: Sequence[str] = ()


Outline = dict[tuple[str, str], Definition]


def alterations(workspace: Workspace, files: Sequence[FileChange]) -> list[Altered]:
    found = []
    for file in files:
        if not file.old_path:
            continue
        if file.status == "deleted" or file.path != file.old_path:
            name = basename(location_of(file.old_path))
            found.append(Altered(name, "", file.path, 1, file.old_path, removed=True))
        edited = file.status != "deleted" and file.hunks
        if edited and (texts := both_sides(workspace, file, file.old_path)):
            inside = _in_file(file, file.old_path, *map(outline, texts))
            found += (each for each in inside if not is_test_case(file.path, each.name))
    return found


def _in_file(file: FileChange, old_path: str, before: Outline, after: Outline) -> Iterator[Altered]:
    standing = {"", *(name for _, name in after)}  # A class that is gone stands for its members.
    for (owner, name), old in before.items():
        new = after.get((owner, name))
        if not new:
            if owner in standing:
                yield Altered(name, owner, file.path, old.lines()[0], old_path, True, old.imported)
        elif _differ(old, new):
            lines = new.lines()
            first, last = lines[0], lines[-1]
            written = (max(h.new_start, first) for h in file.hunks if h.new_end > first)
            line = min(next(written, first), last)
            lost_bases = tuple(base for base in old.bases if base not in new.bases)
            facts = new.imported, new.callable, _is_widened(old, new), lost_bases
            yield Altered(name, owner, file.path, line, old_path, False, *facts)
    for (owner, name), new in after.items():
        if (owner, name) not in before and ("", owner) in before and _binds(name, new):
            yield Altered("__init__", owner, file.path, new.lines()[0], old_path, removed=False)


def _binds(name: str, new: Definition) -> bool:
    """Whether a new member changes what it takes to make an instance."""
    shape = signatures.header(new.function) if new.function else str(new.shape)
    return name in CONSTRUCTORS or "abstract" in shape or shape.startswith(":")


def _differ(old: Definition, new: Definition) -> bool:
    if old.shape == new.shape or not old.function or not new.function:
        return old.shape != new.shape
    return signatures.differ(old.function, new.function)


def _is_widened(old: Definition, new: Definition) -> bool:
    was, now = old.function, new.function
    return bool(was and now and not new.repeated and signatures.is_widened(was, now))


def outline(text: str) -> Outline:
    found: Outline = {}
    for key, new in (
        _definitions(parse(text, "python"), "") if len(text) <= MAX_SOURCE_BYTES else ()
    ):
        found[key] = replace(new, repeated=True) if key in found else new
    return found


def _definitions(scope: "SgNode", owner: str) -> Iterator[tuple[tuple[str, str], Definition]]:
    for node in scope.children():
        kind = node.kind()
        if kind in TRANSPARENT:
            yield from _definitions(node, owner)
        elif kind in ("import_statement", "import_from_statement"):
            for each in imports_in(node.text()):
                name = each.dotted if each.bound == "*" else each.bound
                line = partial(_last_line_with, each.bound, node)
                yield (owner, name), Definition(line, each, callable=True, imported=True)
        elif kind == "assignment" and (target := node.field("left")):
            annotation = node.field("type")
            shape = f":{annotation.text()}{bool(node.field('right'))}" if annotation else ""
            if target.kind() not in ("attribute", "subscript"):
                for name in WORD.findall(target.text()):
                    yield (owner, name), Definition(partial(lines_of, node), shape)
            yield from _definitions(node, owner)  # As in `a = b = 1`.
        elif kind.endswith("_definition"):
            yield from _compound(node, owner)


def _last_line_with(word: str, node: "SgNode") -> range:
    rows = list(enumerate(node.text().split("\n"), lines_of(node)[0]))
    line = max((number for number, row in rows if word in WORD.findall(row)), default=rows[0][0])
    return range(line, line + 1)


def _line_of(found: re.Match[str], node: "SgNode") -> range:
    line = lines_of(node)[0] + found.string.count("\n", 0, found.start())
    return range(line, line + 1)


def _compound(whole: "SgNode", owner: str) -> Iterator[tuple[tuple[str, str], Definition]]:
    """A function or a class, with any decorators."""
    node = whole.field("definition") or whole
    name, body = node.field("name"), node.field("body")
    if not name or not body:
        return
    lines = partial(lines_of, node)
    if node.kind() == "class_definition":
        listed = node.field("superclasses")
        bases = bases_in(listed.text()) if listed else ()
        yield (owner, name.text()), Definition(lines, signatures.header(whole), True, bases=bases)
        for field in reversed(list(FIELD.finditer(body.text()))):
            yield (name.text(), field[1]), Definition(partial(_line_of, field, body), "")
        yield from _definitions(body, name.text())
    else:
        yield (owner, name.text()), Definition(lines, whole.text(), True, function=whole)
