"""Whether ty has the true signature of what a line calls."""

import re
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct

from diffproof.analyzers.python.modules import Modules
from diffproof.analyzers.python.scanning import bases_in
from diffproof.analyzers.python.tools import Diagnostic
from diffproof.core.patterns import lazy
from diffproof.workspace.syntax import lines_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

CALLEE = lazy(r" (?:of|to) (?:function |bound method |class )?`([\w.]+)`(?::|$)")
# Each decorator, and each definition, which takes the decorators since the one before.
HEADER = lazy(r"\n[ \t]*+(?:@(?:\w+\.)*(\w+)|class (\w+)([^:]*)|(?:async )?def )")
# Ty takes any other decorator, such as those of attrs, to leave a class as it is.
UNDERSTOOD = {"dataclass", "final", "total_ordering", "runtime_checkable"}
PLAIN_BASES = {"object", "ABC", "Generic", "Protocol", "NamedTuple"}
REBOUND = lazy(r"\n[ \t]*+(?:(\w++) = [\w.]+\(\1\b|global (\w+))")
MAX_DEPTH = 6  # Of inheritance.


class Class(Struct, frozen=True):
    path: str
    decorators: set[str]
    bases: list[str]


class Callees:
    def __init__(self, modules: Modules, present: Collection[str]) -> None:
        self._modules = modules
        self._present = present

    def are_known(self, found: Diagnostic, around: "list[SgNode]") -> bool:
        """True if the line calls by name a function, or a class that nothing rewrites.

        Through a variable or a decorator's wrapper, the signature is only ty's inference.
        """
        calls = _calls_on(around, found.line)
        spread = any(call.find(kind="list_splat") for call in calls)
        if spread and found.rule == "ty/parameter-already-assigned":
            return False
        called, (owner, name) = self._called(found.path, calls), _callee(found)
        if name in called and owner != "object":
            return name not in self._rebound
        if name not in ("", "__init__", "__new__"):
            return False
        if owner in called and owner not in self._classes:  # From the standard library.
            return True
        return any(
            self._is_plain(each, found.path, owner) for each in called & self._classes.keys()
        )

    def are_classes(self, found: Diagnostic, around: "list[SgNode]") -> bool:
        name = _callee(found)[1]
        called = self._called(found.path, _calls_on(around, found.line))
        return name in ("__init__", "__new__") if name else bool(called & self._classes.keys())

    def have_rivals(self, found: Diagnostic) -> bool:
        """Whether an override, or a second definition, may be what is really called."""
        owner, name = _callee(found)
        if name.startswith("__") or not name:
            return False
        signature = re.compile(rf"def {name}\(([^)]*)")
        in_each_file = [signature.findall(text) for text in self._texts.values()]
        if not owner:
            return any(len(set(lists)) > 1 for lists in in_each_file)
        line = self._modules.tree.lines(found.path)[found.line - 1]
        rivals = {parameters for lists in in_each_file for parameters in lists}
        return len(rivals) > 1 and f"self.{name}(" not in line

    def lineage(self, name: str, path: str, depth: int = 0) -> set[tuple[str, str]] | None:
        """A class and its bases, with their files. None if a library or decorator has a part."""
        meant = self._meant(name, path, depth)
        if len(meant) != 1 or not meant[0].decorators <= UNDERSTOOD:
            return None
        homes = {(name, meant[0].path)}
        for base in set(meant[0].bases) - PLAIN_BASES:
            if not (above := self.lineage(base, meant[0].path, depth + 1)):
                return None
            homes |= above
        return homes

    def _meant(self, name: str, path: str, depth: int) -> list[Class]:
        namesakes = self._classes.get(name, []) if depth < MAX_DEPTH else []
        return [each for each in namesakes if each.path == path] or namesakes

    def _called(self, path: str, calls: "list[SgNode]") -> set[str]:
        functions = (call.field("function") for call in calls)
        written = {function.text().rpartition(".")[2] for function in functions if function}
        return written | {
            i.name for i in self._modules.imports(path) if i.name and i.bound in written
        }

    def _is_plain(self, name: str, path: str, owner: str, depth: int = 0) -> bool:
        """Whether a class and its bases, as far as the constructor's owner, are as they appear."""
        if name in PLAIN_BASES or (name == owner and name not in self._classes):
            return True
        meant = self._meant(name, path, depth)
        return bool(meant) and all(
            name == owner
            or (
                each.decorators <= UNDERSTOOD
                and not each.path.endswith(".pyi")  # A stub may leave its constructor out.
                and all(self._is_plain(base, each.path, owner, depth + 1) for base in each.bases)
            )
            for each in meant
        )

    @cached_property
    def _texts(self) -> dict[str, str]:
        return {path: "\n" + (self._modules.tree.text(path) or "") for path in self._present}

    @cached_property
    def _rebound(self) -> set[str]:
        """Functions that a later statement wraps or replaces."""
        pairs = (pair for text in self._texts.values() for pair in REBOUND.findall(text))
        return {name for pair in pairs for name in pair}

    @cached_property
    def _classes(self) -> dict[str, list[Class]]:
        found: dict[str, list[Class]] = {}
        for path, text in self._texts.items():
            decorators: set[str] = set()
            for decorator, name, header in HEADER.findall(text):
                if name:
                    bases = [base for base in bases_in(header) if base != name]
                    found.setdefault(name, []).append(Class(path, decorators, bases))
                decorators = decorators | {decorator} if decorator else set()
        return found


def _callee(found: Diagnostic) -> tuple[str, str]:
    """The class and the function that ty names; it names neither for a generated constructor."""
    named = CALLEE.search(found.message)
    owner, _, name = (named[1] if named else "").rpartition(".")
    return owner, name


def _calls_on(around: "list[SgNode]", line: int) -> "list[SgNode]":
    blocks = [index for index, node in enumerate(around[:-1]) if node.kind() in ("module", "block")]
    calls = around[blocks[-1] + 1].find_all(kind="call") if blocks else []
    return [call for call in calls if line in lines_of(call)]
