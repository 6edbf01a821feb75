"""Which module a path in Rust code means."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from diffproof.impact import paths
from diffproof.workspace.tree import Match, Tree

ROOTS = ("lib.rs", "main.rs")
PUB = r"(?:pub(?:\([\w: ]+\))? )?"
USE = re.compile(rf"^[ \t]*{PUB}use ([\w\s:,{{}}*]+);", re.MULTILINE)
USE_PART = re.compile(r"([\w:*]+)(?:\s+as\s+(\w+))?(\{)?|([{}])")
GLOB = re.compile(rf"^{PUB}use [^;*]*\*|\binclude\w*!", re.MULTILINE)
INLINE_MODULE = re.compile(r"\bmod \w+ \{")
PACKAGE_NAME = re.compile(r"""^name\s*=\s*["']([\w-]+)""", re.MULTILINE)


class Import(NamedTuple):
    path: list[str]
    bound: str
    lines: range


class Crates:
    """A module is known by its place, which is its file's path without `.rs` or `/mod.rs`."""

    def __init__(self, head: Tree) -> None:
        self._head = head
        self._imports = cache(lambda path: list(_imports_in(head.text(path) or "")))
        self._crate_name = cache(self._read_name)

    def files_of(self, place: str) -> list[str]:
        inside = (posixpath.join(place, name) for name in ("mod.rs", *ROOTS))
        return [path for path in (f"{place}.rs", *inside) if path in self._head.files]

    def declarations(self, old: str) -> Iterator[Match]:
        """The `mod` lines that still ask for a file that is gone."""
        place = place_of(old)
        folder, name = posixpath.split(place)
        if posixpath.basename(old) in ROOTS or self.files_of(place):
            return
        declares = re.compile(rf"{PUB}mod {re.escape(name)};")
        for path in self.files_of(folder):
            lines = self._head.lines(path)
            for index, line in enumerate(lines):
                above = "".join(lines[max(index - 3, 0) : index]).rpartition(";")[2]
                if declares.match(line) and not re.search(r"\bpath\s*=", above):
                    yield Match(path, index + 1, line)

    def hides(self, path: str, name: str) -> bool:
        """Whether a file is a private module, and its parent does not pass the name on."""
        folder, module = posixpath.split(place_of(path))
        parent = "".join(self._head.text(file) or "" for file in self.files_of(folder))
        private = re.search(rf"(?m)^(pub\(\w+\) )?mod {re.escape(module)};", parent)
        return bool(private) and not re.search(rf"\bpub use [^;]*(\b{name}\b|\*)", parent)

    def may_offer(self, place: str, name: str) -> bool:
        """Whether a module defines a name, imports it, or may get it from a glob or a macro."""
        files = self.files_of(place)
        if not files and place:  # Its parent may now hold it, or import another in its place.
            return self.may_offer(*posixpath.split(place))
        for path in files:
            root = self._head.syntax(path)
            if not root or GLOB.search(self._head.text(path) or ""):
                return True
            for item in root.children():
                title = item.field("name")
                inert = item.kind() in ("impl_item", "line_comment", "block_comment")
                if not inert and re.search(rf"\b{name}\b", (title or item).text()):
                    return True
        return False

    def takes_from(self, match: Match, place: str, name: str) -> bool:
        """Whether a line imports a name from a module, or writes the path to it."""
        imports = self._imports(match.path)
        written = [each.path for each in imports if match.line in each.lines]
        if not written:
            chains = re.findall(rf"(?<![\w:])(?:\w+::)+{name}\b", match.text)
            written = [chain.split("::") for chain in chains]
        return any(
            self._resolve(match, path[: path.index(name, 1)], place) == place
            for path in written
            if name in path[1:]
        )

    def _resolve(self, match: Match, path: list[str], wanted: str) -> str | None:
        bound = [each.path for each in self._imports(match.path) if each.bound == path[0]]
        if len(bound) > 1:
            return None
        first, *rest = [*bound[0], *path[1:]] if bound else path
        theirs = self._root(posixpath.join(wanted, "mod.rs"))
        if theirs is not None and first == self._crate_name(theirs):
            start = theirs
        elif "/bin/" in f"/{match.path}":  # Each file there is a crate of its own.
            return None
        elif first == "crate":
            if (own := self._root(match.path)) is None:
                return None
            start = own
        elif any(map(INLINE_MODULE.search, self._head.lines(match.path)[: match.line])):
            return None
        else:
            start, rest = place_of(match.path), [first, *rest]
        steps = ({"super": "..", "self": "."}.get(step, step) for step in rest)
        return posixpath.normpath(posixpath.join(start, *steps))

    def _root(self, path: str) -> str | None:
        return paths.nearest(path, ROOTS, self._head.files)

    def _read_name(self, root: str) -> str:
        manifest = self._head.text(posixpath.join(posixpath.dirname(root), "Cargo.toml"))
        named = PACKAGE_NAME.search(manifest or "")
        return named[1].replace("-", "_") if named else ""


def place_of(path: str) -> str:
    folder, name = posixpath.split(path)
    return folder if name in ("mod.rs", *ROOTS) else path.removesuffix(".rs")


def _imports_in(source: str) -> Iterator[Import]:
    """Each leaf of each `use` tree."""
    line, counted = 1, 0
    for statement in USE.finditer(source):
        line += source.count("\n", counted, statement.start())
        counted = statement.start()
        lines = range(line, line + statement[0].count("\n") + 1)
        prefixes: list[list[str]] = [[]]
        for part, alias, opens, brace in USE_PART.findall(statement[1]):
            path = prefixes[-1] + [step for step in part.split("::") if step]
            if opens or brace == "{":
                prefixes.append(path)
            elif brace:
                prefixes = prefixes[:-1] or [[]]
            elif path := path[:-1] if path[-1:] == ["self"] else path:
                yield Import(path, alias or path[-1], lines)
