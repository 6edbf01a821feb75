"""Whether ty has the true signature of what a line calls."""

import re
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from diffproof.analyzers.python.modules import Modules
from diffproof.analyzers.python.tools import Diagnostic
from diffproof.workspace.syntax import lines_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

CALLEE = re.compile(r" (?:of|to) (?:function |bound method |class )?`([\w.]+)`(?::|$)")
# Each decorator, and each definition, which takes the decorators since the one before.
HEADER = re.compile(r"\n[ \t]*+(?:@(?:\w+\.)*(\w+)|class (\w+)([^:]*)|(?:async )?def )")
# Ty takes any other decorator, such as those of attrs, to leave a class as it is.
UNDERSTOOD = {"dataclass", "final", "total_ordering", "runtime_checkable"}
PLAIN_BASES = {"object", "ABC", "Generic", "Protocol", "NamedTuple"}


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
        aliases = {each.bound: each.name for each in self._modules.imports(found.path)}
        functions = (call.field("function") for call in calls)
        written = {function.text().rpartition(".")[2] for function in functions if function}
        called = written | {aliases[name] for name in written if name in aliases}
        named = CALLEE.search(found.message)
        owner, _, name = named[1].rpartition(".") if named else ("", "", "")
        if name in called and owner != "object":
            return name not in self._rebound
        classes = called & self._classes.keys()
        if name in ("__init__", "__new__") and owner != "object":
            return owner in called or any(self._is_plain(each, owner) for each in classes)
        return (not name or owner == "object") and any(map(self._is_plain, classes))

    def have_rivals(self, found: Diagnostic) -> bool:
        """Whether an override, or a second definition, may be what is really called."""
        named = CALLEE.search(found.message)
        owner, _, name = named[1].rpartition(".") if named else ("", "", "")
        if name.startswith("__") or not name:
            return False
        in_each_file = [re.findall(rf"def {name}\(([^)]*)", text) for text in self._texts]
        if not owner:
            return any(len(set(lists)) > 1 for lists in in_each_file)
        line = self._modules.tree.lines(found.path)[found.line - 1]
        rivals = {parameters for lists in in_each_file for parameters in lists}
        return len(rivals) > 1 and f"self.{name}(" not in line

    def _is_plain(self, name: str, stop: str = "", seen: frozenset[str] = frozenset()) -> bool:
        """Whether a class and its bases, as far as `stop`, are no more than they appear."""
        if name == stop or name in PLAIN_BASES:
            return True
        return (name in self._classes and name not in seen) and all(
            decorators <= UNDERSTOOD
            and all(self._is_plain(base, stop, seen | {name}) for base in bases)
            for decorators, bases in self._classes[name]
        )

    @cached_property
    def _texts(self) -> list[str]:
        return ["\n" + (self._modules.tree.text(path) or "") for path in self._present]

    @cached_property
    def _rebound(self) -> set[str]:
        """Functions that a later statement wraps or replaces."""
        wrapped = re.compile(r"\n[ \t]*+(?:(\w++) = [\w.]+\(\1\b|global (\w+))")
        return {name for text in self._texts for pair in wrapped.findall(text) for name in pair}

    @cached_property
    def _classes(self) -> dict[str, list[tuple[set[str], list[str]]]]:
        """The decorators and bases of each class with a name."""
        found: dict[str, list[tuple[set[str], list[str]]]] = {}
        for text in self._texts:
            decorators: set[str] = set()
            for decorator, name, header in HEADER.findall(text):
                if name:
                    bases = re.findall(r"(\w+)\s*[,)]", re.sub(r"\[[^()]*\]", "", header))
                    found.setdefault(name, []).append((decorators, bases))
                decorators = decorators | {decorator} if decorator else set()
        return found


def _calls_on(around: "list[SgNode]", line: int) -> "list[SgNode]":
    blocks = [index for index, node in enumerate(around[:-1]) if node.kind() in ("module", "block")]
    calls = around[blocks[-1] + 1].find_all(kind="call") if blocks else []
    return [call for call in calls if line in lines_of(call)]
