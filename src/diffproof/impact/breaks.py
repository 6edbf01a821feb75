"""Uses of a removed name that a compiler is sure to reject."""

import posixpath
import re
from collections.abc import Callable, Sequence
from functools import cache

from diffproof.core.path_kinds import is_fixture
from diffproof.impact import paths, text
from diffproof.impact.crates import Crates, place_of
from diffproof.impact.edits import Edit
from diffproof.impact.languages import family
from diffproof.impact.outline import Definition, Outline
from diffproof.workspace.tree import Match, Tree

PACKAGE = re.compile(r"^package ([\w.]+)", re.MULTILINE)
GO_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)
# A package's own function of one of these names can go, and its callers get the language's.
GO_BUILTINS = ("min", "max", "clear", "any", "new", "print", "println", "copy", "close", "delete")
GO_UNSURE = re.compile(r'^//go:build ignore|^(import |\t)\. "', re.MULTILINE)
RUST_USE_LINE = re.compile(r"[\w\s:,{}();*]*")


class Breaks:
    def __init__(self, head: Tree, outline: Callable[[str], Outline]) -> None:
        self._head = head
        self._outline = outline
        self._crates = Crates(head)
        self._go_module = cache(lambda path: paths.nearest(path, ["go.mod"], head.files))

    def of_file(self, old: str) -> list[Match]:
        return list(self._crates.declarations(old)) if family(old) == "rust" else []

    def of_definition(self, gone: Definition, edit: Edit, mentions: Sequence[Match]) -> list[Match]:
        find = {"go": self._in_go, "rust": self._in_rust, "java": self._in_java}
        kind = family(edit.home)
        if gone.local or kind not in find:
            return []
        code = [
            match._replace(text=text.unquoted(match.text).partition("//")[0])
            for match in mentions
            if family(match.path) == kind and not is_fixture(match.path)
        ]
        return find[kind](gone, edit, [match for match in code if gone.name in match.text])

    def _in_go(self, gone: Definition, edit: Edit, mentions: list[Match]) -> list[Match]:
        name, folder = gone.name, posixpath.dirname(edit.home)
        package = _package("\n".join(edit.old.lines))
        if gone.owner or not package or name in GO_BUILTINS:
            return []
        beside = [match for match in mentions if posixpath.dirname(match.path) == folder]
        if any(self._declares_in_go(match, name) for match in beside):
            return []

        @cache
        def use_in(path: str) -> re.Pattern[str] | None:
            source = self._head.text(path) or ""
            inside = posixpath.dirname(path) == folder and _package(source) == package
            word = name if inside else self._go_alias(path, edit.home, package)
            shadowed = rf"\b{word}(, \w+)* :=|(\bvar |[(,] ?|\t){word}(, \w+)* +[\w*\[]"
            if not word or GO_UNSURE.search(source) or re.search(shadowed, source):
                return None
            return re.compile(rf"(?<![\w.]){name}\(" if inside else rf"(?<![\w.]){word}\.{name}\b")

        likely = dict.fromkeys([*beside, *(m for m in mentions if f".{name}" in m.text)])
        used = [m for m in likely if (use := use_in(m.path)) and use.search(m.text)]
        return [m for m in used if all(d.name != name or d.line != m.line for d in self._at(m))]

    def _at(self, match: Match) -> list[Definition]:
        return self._outline(match.path).around(match.line)

    def _declares_in_go(self, match: Match, name: str) -> bool:
        if re.match(rf"(func|type|var|const) (\w+, )*{name}\b", match.text):
            return True
        grouped = re.match(rf"\s+(\w+, )*{name}\b(?![(.:])", match.text)
        return bool(grouped) and any(
            d.line == match.line and not d.owner and not d.local for d in self._at(match)
        )

    def _go_alias(self, importer: str, home: str, package: str) -> str:
        """The name by which a file of the same module knows a package, or ""."""
        root = self._go_module(home)
        if root is None or root != self._go_module(importer):
            return ""
        module = GO_MODULE.search(self._head.text(posixpath.join(root, "go.mod")) or "")
        if not module:
            return ""
        inner = posixpath.dirname(home).removeprefix(root).strip("/")
        target = re.escape(f"{module[1]}/{inner}".rstrip("/"))
        pattern = rf'(?m)^(?:import )?[ \t]*(?:(\w+) )?"{target}"'
        imported = re.search(pattern, self._head.text(importer) or "")
        return (imported[1] or package) if imported else ""

    def _in_rust(self, gone: Definition, edit: Edit, mentions: list[Match]) -> list[Match]:
        name, place, outer = gone.name, place_of(edit.home), gone.node.parent()
        if not outer or outer.kind() != "source_file" or gone.node.kind() == "macro_definition":
            return []
        likely = [m for m in mentions if f"::{name}" in m.text or RUST_USE_LINE.fullmatch(m.text)]
        if not likely or self._crates.may_offer(place, name):
            return []
        return [match for match in likely if self._crates.takes_from(match, place, name)]

    def _in_java(self, gone: Definition, edit: Edit, mentions: list[Match]) -> list[Match]:
        """Only a member that is reached through its class, which makes it a static one."""
        name, owner = gone.name, gone.owner
        classes = [d for d in edit.new.definitions if d.name == owner and not d.parent]
        package = _package("\n".join(edit.new.lines))
        if not classes or not package or name in edit.new.names:
            return []
        # A parent may have the member, and an annotation may generate it.
        heading = classes[0].node.text().partition("{")[0]
        inherits = "extends" if gone.kind == "method" else "extends|implements"
        if re.search(rf"\b({inherits})\b|@(?!Deprecated|SuppressWarnings)", heading):
            return []
        short = re.compile(rf"(?<![\w.]){owner}(\.|::){name}\b")
        full = re.compile(rf"(?<![\w.]){re.escape(package)}\.{owner}\.{name}\b")
        used = [
            match
            for match in mentions
            if full.search(match.text)
            or (short.search(match.text) and self._sees_class(match.path, package, owner))
        ]
        file = f"/{package.replace('.', '/')}/{owner}.java"
        copies = sum(path.endswith(file) for path in self._head.files) if used else 0
        return used if copies < 2 else []

    def _sees_class(self, path: str, package: str, owner: str) -> bool:
        source = self._head.text(path) or ""
        if named := re.search(rf"(?m)^import (?:static )?([\w.]+)\.{owner};", source):
            return named[1] == package
        own = re.search(rf"\b(class|enum|interface|record) {owner}\b", source)
        hidden = own and paths.module_name(path) != owner
        return not hidden and _package(source) == package


def _package(source: str) -> str:
    return found[1] if (found := PACKAGE.search(source)) else ""
