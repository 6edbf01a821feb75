"""Tell a mistyped name from one that ty cannot see."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from importlib import import_module
from posixpath import basename, dirname
from typing import TYPE_CHECKING

from diffproof.analyzers.python.calls import Callees
from diffproof.analyzers.python.causes import subject_of
from diffproof.analyzers.python.interface import Altered
from diffproof.analyzers.python.modules import Modules
from diffproof.analyzers.python.rules import Verdict
from diffproof.analyzers.python.scanning import BASES, WORD
from diffproof.analyzers.python.tools import Diagnostic
from diffproof.core.patterns import lazy
from diffproof.workspace.tree import any_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# We import these to learn their names. The change must not choose freely: some act when imported.
LISTED = lazy(
    r"abc|argparse|ast|asyncio|base64|bisect|collections(\.abc)?|concurrent\.futures|contextlib"
    r"|copy|csv|dataclasses|datetime|decimal|enum|fnmatch|functools|glob|gzip|hashlib|heapq|hmac"
    r"|html|importlib|inspect|io|itertools|json|logging|math|operator|os(\.path)?|pathlib|pickle"
    r"|platform|pprint|queue|random|re|secrets|shlex|shutil|signal|socket|statistics|string|struct"
    r"|subprocess|sys|tempfile|textwrap|threading|time|traceback|types|typing|unittest(\.mock)?"
    r"|urllib\.(parse|request)|uuid|warnings|weakref|zipfile"
)
# Each system has constants of its own in these.
PLATFORM_CONSTANTS = ("os", "signal", "socket", "time")
# Real in some version of Python, and one slip away from a name of today.
OTHER_VERSIONS = lazy(r"getcwdu|popen[234]|izip_longest|ifilterfalse|fmax|i?div|irepeat")
COMPATIBILITY = lazy(r"(?i)version|py_?\d|python|platform|pypy|hasattr")
ON_SELF = lazy(r"Object of type `(type\[)?Self@\w+\]?` has no attribute")
MAKES_MEMBERS = lazy(r"__getattr|setattr|__dict__|\bvars\(|metaclass|__class__ *=[^=]")
MEMBER = lazy(r"def (\w+)|\b(?:self|cls)\.(\w+)|\n[ \t]+(\w+) *[:=]")
MIN_LENGTH = 4  # Shorter names are all near each other.


class Typos:
    def __init__(
        self,
        head: Modules,
        callees: Callees,
        found: Iterable[Diagnostic],
        altered: Iterable[Altered],
    ) -> None:
        self._head = head
        self._callees = callees
        self._classes = cache(self._read_classes)
        self._members = cache(self._read_members)
        self._judged = cache(self._judge)
        self._suspects = {subject_of(each) for each in found if ON_SELF.match(each.message)} - {""}
        self._suspects |= {each.name for each in altered if each.inherited}

    def in_library(self, module: str, name: str, around: "list[SgNode]") -> bool:
        """Whether a name that a standard module lacks is a slip, and not another Python's."""
        constant = name.isupper() and module in PLATFORM_CONSTANTS
        if not LISTED.fullmatch(module) or constant or OTHER_VERSIONS.fullmatch(name):
            return False
        tests = (node.field("condition") for node in around)
        if any(test and COMPATIBILITY.search(test.text()) for test in tests):
            return False
        real = dir(import_module(module))
        if name.startswith("_") or name in real or not _is_near(name, real):
            return False
        top = module.partition(".")[0]
        namesakes = (each for each in self._head.files_at if basename(each) == top)
        return all(self._head.is_package(dirname(each)) for each in namesakes)

    def on_self(self, found: Diagnostic, around: "list[SgNode]") -> Verdict:
        """An attribute that the class lacks, and that no subclass or other code supplies."""
        name = subject_of(found)
        titles = [node.field("name") for node in around if node.kind() == "class_definition"]
        if not ON_SELF.match(found.message) or not titles or not titles[-1] or name[:2] == "__":
            return "lead"
        owner, tree = titles[-1].text(), self._head.tree
        line = tree.lines(found.path)[found.line - 1]
        use = re.search(rf"(?<![\w.])(?:self|cls)\.{name}\b(\(| *=(?!=))?", line)
        return self._judged(owner, found.path, name, use[1] == "(") if use else "lead"

    def surely_lacks(self, lost: Altered) -> bool:
        """Whether nothing else, such as a subclass or a decorator, may supply a member."""
        members = self._members(lost.owner, lost.path)
        return members is not None and not self._is_supplied(lost.owner, lost.name, known=1)

    def _judge(self, owner: str, path: str, name: str, called: bool) -> Verdict:
        members = self._members(owner, path)
        if members is None:
            return "lead"
        near = _is_near(name, members)
        if not (near or called) or self._is_supplied(owner, name):
            return "lead"
        return "sure" if near else "likely"

    def _read_members(self, owner: str, path: str) -> set[str] | None:
        """Those of a class and its bases. None if it may have others."""
        homes = self._callees.lineage(owner, path)
        code = "\n".join(self._classes(home).get(title, "") for title, home in homes or ())
        if not homes or "mixin" in owner.lower() or MAKES_MEMBERS.search(code):
            return None
        return {"".join(groups) for groups in MEMBER.findall(code)}

    def _read_classes(self, path: str) -> dict[str, str]:
        """The code of each class in a file, by its name."""
        root, classes = self._head.tree.syntax(path), defaultdict[str, str](str)
        for node in root.find_all(kind="class_definition") if root else ():
            if name := node.field("name"):
                classes[name.text()] += f"{node.text()}\n"
        return classes

    def _is_supplied(self, owner: str, name: str, known: int = 0) -> bool:
        """`known` definitions of the name are not in a subclass."""
        lines = "\n".join(self._lines.get(name, ()))
        if re.search(rf"(?<!\bself)\.{name} *=[^=]|[\"']{name}[\"']", lines):
            return True
        bases = [each for each in self._bases if owner in each and re.search(rf"\b{owner}\b", each)]
        # Beside another base, it is a mixin.
        mixed = any("," in each.strip().rstrip(",") for each in bases)
        inside = rf"(?m)def {name}\b|self\.{name}\b(?= *[:,=])|^\s+{name} *[:=]"
        return mixed or bool(bases and re.findall(inside, lines)[known:])

    @cached_property
    def _lines(self) -> dict[str, list[str]]:
        """The lines that have each suspect name, from one search however many there are."""
        lines = defaultdict(list)
        pattern = rf"\b{any_of(self._suspects)}\b"
        for match in self._head.tree.search(pattern, ["*.py"], whole_lines=True):
            for name in self._suspects.intersection(WORD.findall(match.text)):
                lines[name].append(match.text)
        return lines

    @cached_property
    def _bases(self) -> list[str]:
        """What stands between the brackets of each class statement."""
        tree = self._head.tree
        found = tree.search(r"^\s*class \w.*\(", ["*.py"], whole_lines=True)
        wrapped = {match.path for match in found if ")" not in match.text}
        texts = [*(match.text for match in found), *(tree.text(path) or "" for path in wrapped)]
        return [bases for text in texts for bases in BASES.findall(text)]


def _is_near(name: str, real: Iterable[str]) -> bool:
    """Whether it is a real name with one letter added, left out, changed or moved."""
    ours = _shortened(name)
    others = (each for each in real if each != name and abs(len(each) - len(name)) < 2)
    return len(name) >= MIN_LENGTH and any(ours & _shortened(each) for each in others)


def _shortened(name: str) -> set[str]:
    return {name[:index] + name[index + 1 :] for index in range(len(name) + 1)}
