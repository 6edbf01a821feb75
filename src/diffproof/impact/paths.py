"""What a path says of a file, and which file an import means."""

import posixpath
import re
from collections.abc import Container, Sequence
from functools import lru_cache
from typing import Literal

from diffproof.core.path_kinds import is_among_tests
from diffproof.core.patterns import lazy
from diffproof.impact import text
from diffproof.impact.languages import language

# A record, such as a changelog or a migration, rightly names what no longer exists.
Role = Literal["source", "test", "docs", "record"]
# How an import reaches a module: by its path, from its folder, or through the name of its package.
Route = tuple[Literal["path", "folder", "package"], str]

RECORD = lazy(
    r"(?i)(^|/)(change(log|s|set)|news|history|release[-_]?(notes|s)?|whatsnew)[\w.-]*"
    r"\.(md|rst|txt)$|(^|/)(\.?change(log|set)s?(\.d)?|migrations?|locales?)/"
    r"|(^|/)(changelog|changes|news|authors|license)$|\.(po|pot|patch|diff|svg|log)$"
)
DOCS = lazy(r"(?i)\.(mdx?|rst|adoc|1)$|(^|/)(docs?|examples?)/|(^|/)readme[^/]*$")
ROOTS = ("src", "lib")  # Folders that imports do not name.
SOURCE_ROOT = lazy(r"^(.*/)?src/(main/java/)?")
RELATIVE = lazy(r"""["'](\.\.?(?:/[^"']*)?)["']|from (\.+)([\w.]*) import""")


@lru_cache(maxsize=65536)
def role(path: str) -> Role:
    if RECORD.search(path):
        return "record"
    if is_among_tests(path) or "/fixtures/" in f"/{path}":
        return "test"
    return "docs" if DOCS.search(path) else "source"


def is_test_support(path: str) -> bool:
    """Whether a file is code that tests share, and not a test itself."""
    own_name = re.search(r"(?i)(?<!conf)test|spec", posixpath.basename(path))
    return role(path) == "test" and bool(language(path)) and not own_name


def nearest(path: str, names: Sequence[str], files: Container[str]) -> str | None:
    """The innermost folder around a path that holds a file of one of these names."""
    while path:
        path = posixpath.dirname(path)
        if any(posixpath.join(path, name) in files for name in names):
            return path
    return None


def module_path(path: str) -> str:
    """The path by which a file is imported: no extension, and a folder for its index file."""
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0] or name
    facts = language(path)
    whole_folder = facts and (stem in facts.indexes or facts.family == "go")
    return folder if whole_folder else posixpath.join(folder, stem)


def module_name(path: str) -> str:
    return posixpath.basename(module_path(path))


def dotted(path: str) -> str:
    return SOURCE_ROOT.sub("", module_path(path)).replace("/", ".")


def routes_from(importer: str, line: str) -> set[Route]:
    """Where a line that holds a module's name may import it from; nowhere, if it is no import."""
    if not text.IMPORT.match(line):
        return set()
    here = posixpath.dirname(importer)
    if relative := RELATIVE.search(line):
        quoted, dots, dotted = relative.groups("")
        step = quoted or "../" * (len(dots) - 1) + dotted.replace(".", "/")
        reached = posixpath.normpath(posixpath.join(here, step))
        if quoted:
            return {("path", reached), ("path", module_path(reached))}
        return {("path", reached), ("folder", "" if reached == "." else reached)}
    packages = text.WORD.findall(line.replace("-", "_"))
    return {("folder", here), ("package", ""), *(("package", name) for name in packages)}


def routes_to(target: str) -> set[Route]:
    wanted = module_path(target)
    folder = posixpath.dirname(wanted)
    package = posixpath.basename(folder).replace("-", "_")
    return {("path", wanted), ("folder", folder), ("package", "" if package in ROOTS else package)}


def imports(importer: str, line: str, target: str) -> bool:
    """Whether a line that holds the name of the target's module imports that very module."""
    return bool(routes_from(importer, line) & routes_to(target))
