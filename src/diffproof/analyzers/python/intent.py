"""Signs that the author knows what a tool does not."""

import re
from collections.abc import Collection
from functools import cache, cached_property
from itertools import pairwise
from posixpath import basename, dirname, join
from typing import TYPE_CHECKING

from diffproof.analyzers.ignored import ignored_by_git, links
from diffproof.analyzers.python.modules import MANIFESTS, Modules, ancestors
from diffproof.analyzers.python.rules import RULES
from diffproof.analyzers.python.tools import Diagnostic
from diffproof.core.path_kinds import is_among_tests, is_fixture
from diffproof.core.patterns import lazy
from diffproof.workspace.opening import Workspace

if TYPE_CHECKING:
    from ast_grep_py import SgNode

NOQA = lazy(r"(?i)#\s*(?:(ruff|flake8):\s*)?noqa\b(?::\s*((?:[A-Z]+\d+[\s,]*)+))?")
TYPE_IGNORE = lazy(r"#\s*(?:(?:type|ty|pyright|pyrefly):\s*ignore|pylint:\s*disable)\b")
UNTYPED_FILE = lazy(r"(?:#.*\n)*#\s*type:\s*ignore\s*\n")
LINT_CONFIGS = ("pyproject.toml", "ruff.toml", ".ruff.toml", "setup.cfg", ".flake8", "tox.ini")
BUILTINS = lazy(r"(?m)^(?:additional-)?builtins\s*=\s*(\[[^\]]*|.*(?:\n[ \t]+\S.*)*)")
INSTALLED = r"builtins(?:__)?(?:\.|\.__dict__\[.|\[.)\K\w+(?=(?:.\])? *=[^=])|gettext\.install\("
BUILD_FILES = (*MANIFESTS, "meson.build", "CMakeLists.txt", "Cargo.toml", "Makefile", "build.py")
GENERATED = lazy(r"_*version_*$|\w+_pb2(_grpc)?$|local_settings$|settings_local$")
EXPECTS_FAILURE = lazy(r"\b(raises|assertRaises\w*|suppress)\(")
SPECIMEN = lazy(r"test\w*/(.*/)?(\w*data|resources|cases)/|(^|/)templates?/|\{\{")
# In a subfolder of the tests, and by its name neither a test nor its package.
AMONG_TESTS = lazy(r"(^|/)tests?/.*/(?!__init__|[^/]*test)(?P<name>\w+)\.py$")
IMPORTING = r"""^\s*(from|import) .*|["']\w+(\.\w+)+["']"""
# The handlers under which each kind of problem is foreseen.
CAUGHT = {
    "name": r"NameError",
    "unbound": r"NameError|UnboundLocalError",
    "module": r"ImportError|ModuleNotFoundError|\bException|except\s*:",
    "member": r"ImportError|\bException|except\s*:",
    "attribute": r"AttributeError",
    "call": r"TypeError",
    "type": r"TypeError",
    "plain": r"NameError|AttributeError|ImportError",
}


class Intent:
    def __init__(self, workspace: Workspace, head: Modules, present: Collection[str]) -> None:
        self._workspace = workspace
        self._head = head
        self._present = present
        self._trusted = workspace.trusted_tree
        self._ignored = ignored_by_git(workspace)
        self._comments = cache(self._file_comments)

    def silenced(self, found: Diagnostic, written: bool) -> bool:
        """Whether a comment excuses a problem.

        One on a line that the change left alone was there before the problem, and is for another,
        unless it says that the line's types were never meant to fit.
        """
        rule = RULES[found.rule]
        typed = found.rule.startswith("ty/") or rule.kind == "name"
        untyped, whole_file = self._comments(found.path)
        lines = ""
        # Tests are wrong on purpose, and running them shows if one is wrong by mistake.
        believed = not self._workspace.untrusted or is_among_tests(found.path)
        if believed if written else rule.kind == "type":
            head = self._workspace.head
            lines = "\n".join(head.lines(found.path)[found.line - 1 : found.end_line])
        if typed and (TYPE_IGNORE.search(lines) or untyped):
            return True
        comments = whole_file + NOQA.findall(lines)
        return bool(rule.code) and any(not codes or rule.code in codes for _, codes in comments)

    def _file_comments(self, path: str) -> tuple[bool, list[tuple[str, str]]]:
        """Whether a file opts out of type checks, and its `noqa` comments for the whole of it."""
        text = self._trusted.text(path) or ""
        untyped = bool(UNTYPED_FILE.match(text)) or "# mypy: ignore-errors" in text
        return untyped, [comment for comment in NOQA.findall(text) if comment[0]]

    def is_specimen(self, path: str) -> bool:
        """Whether a file is there to be read by a test or filled in, and not to be run."""
        if is_fixture(path) or SPECIMEN.search(path):
            return True
        among = AMONG_TESTS.search(path)
        if not among or among["name"] in self._imported_nearby:
            return False
        return among["name"] not in self._imported

    @cached_property
    def _imported_nearby(self) -> set[str]:
        """Those of `_imported` that are known without a search."""
        tests = (path for path in self._present if "test" in dirname(path))
        return {w for path in tests for i in self._head.imports(path) for w in i.dotted.split(".")}

    @cached_property
    def _imported(self) -> set[str]:
        """The words of the tests' imports and dotted paths."""
        found = self._workspace.head.search(IMPORTING, ["*test*/*.py"])
        return {word for match in found for word in re.findall(r"\w+", match.text)}

    def is_builtin(self, path: str, name: str) -> bool:
        configs = (join(folder, file) for folder in ancestors(path) for file in LINT_CONFIGS)
        texts = (self._trusted.text(config) or "" for config in configs)
        declared = " ".join(found for text in texts for found in BUILTINS.findall(text))
        return name in re.findall(r"\w+", declared) or name in self._installed

    def is_built(self, location: str) -> bool:
        """Whether a module with no Python source is compiled, generated or linked."""
        name = basename(location)
        if GENERATED.match(name) or location in self._other_sources:
            return True
        builds = (join(folder, file) for folder in ancestors(location) for file in BUILD_FILES)
        mention = re.compile(rf"[\"'./(]{re.escape(name)}(\.\w+)?[\"'\s,]")
        was_source = f"{location}.py" in self._workspace.base.files
        if not was_source and any(mention.search(self._trusted.text(b) or "") for b in builds):
            return True
        return self._ignored(f"{location}.py")

    @cached_property
    def _installed(self) -> set[str]:
        """The names that the project's own code adds to the builtins."""
        found = {match.text for match in self._trusted.search(INSTALLED, ["*.py"])}
        return found | ({"_", "ngettext"} if "gettext.install(" in found else set())

    @cached_property
    def _other_sources(self) -> set[str]:
        built = re.compile(r"(.+?)(module)?\.(pyx|c|cc|cpp|rs|f90|py\.\w+|([\w-]+\.)?(so|pyd))$")
        head = self._workspace.head
        linked = {path.removesuffix(".py") for path in links(head)}
        return linked | {found[1] for found in map(built.match, head.files) if found}


def foreseen(around: "list[SgNode]", kind: str) -> bool:
    """Whether the code around a line expects it to fail."""
    for outer, inner in pairwise(around):
        if outer.kind() == "call" and EXPECTS_FAILURE.search(outer.text()):
            return True
        if outer.kind() == "with_statement" and inner.kind() == "block":
            if EXPECTS_FAILURE.search(outer.text().removesuffix(inner.text())):
                return True
        elif outer.kind() == "try_statement":
            handlers = [child for child in outer.children() if child.kind() == "except_clause"]
            heads = " ".join(handler.text().partition(":")[0] + ":" for handler in handlers)
            # What follows a failed import is a fallback for other versions or platforms.
            fallback = inner.kind() == "except_clause" and kind in ("module", "member")
            if (inner.kind() == "block" or fallback) and re.search(CAUGHT[kind], heads):
                return True
    return False
