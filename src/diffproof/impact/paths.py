"""What a path says of a file, and which file an import means."""

import posixpath
import re
from functools import lru_cache
from typing import Literal

from diffproof.impact import text
from diffproof.impact.languages import language

# A record, such as a changelog or a migration, rightly names what no longer exists.
Role = Literal["source", "test", "docs", "record"]

ROLES: dict[Role, re.Pattern[str]] = {
    "record": re.compile(
        r"(?i)(^|/)(change(log|s|set)|news|history|release[-_]?(notes|s)?|whatsnew)[\w.-]*"
        r"\.(md|rst|txt)$|(^|/)(\.?change(log|set)s?(\.d)?|migrations?|locales?)/"
        r"|(^|/)(changelog|changes|news|authors|license)$|\.(po|pot|patch|diff|svg|log)$"
    ),
    "test": re.compile(
        r"(^|/)(tests?|testing|__tests__|specs?|testdata|fixtures|e2e)/|(^|/)(conftest|tests?)\.\w+$"
        r"|(^|/)test_[^/]*$|([._-](test|spec|test-d)|[a-z]Tests?)\.\w+$"
    ),
    "docs": re.compile(
        r"(?i)\.(mdx?|rst|adoc|1)$|(^|/)(docs?|examples?|bench(es|marks?)?)/|(^|/)readme[^/]*$"
    ),
}
RELATIVE = re.compile(r"""["'](\.\.?(?:/[^"']*)?)["']|from (\.+)([\w.]*) import""")


@lru_cache(maxsize=65536)
def role(path: str) -> Role:
    return next((name for name, pattern in ROLES.items() if pattern.search(path)), "source")


def is_test_support(path: str) -> bool:
    """Whether a file is code that tests share, and not a test itself."""
    own_name = re.search(r"(?i)(?<!conf)test|spec", posixpath.basename(path))
    return role(path) == "test" and bool(language(path)) and not own_name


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
    return module_path(path).removeprefix("src/").replace("/", ".")


def imports(importer: str, line: str, target: str) -> bool:
    """Whether a line that holds the name of the target's module imports that very module."""
    if not text.IMPORT.match(line):
        return False
    wanted, here = module_path(target), posixpath.dirname(importer)
    if relative := RELATIVE.search(line):
        quoted, dots, dotted = relative.groups("")
        step = quoted or "../" * (len(dots) - 1) + dotted.replace(".", "/")
        reached = posixpath.normpath(posixpath.join(here, step))
        if quoted:
            return wanted in (reached, module_path(reached))
        return reached.removeprefix(".") in (wanted, posixpath.dirname(wanted))
    package = posixpath.basename(posixpath.dirname(wanted))
    at_root = package in ("", "src", "lib") or posixpath.dirname(wanted) == here
    return at_root or package.replace("-", "_") in text.WORD.findall(line.replace("-", "_"))
