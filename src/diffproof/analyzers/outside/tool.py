"""What a tool's data file says."""

import re
from collections.abc import Callable
from fnmatch import translate
from functools import cache
from typing import Literal

from msgspec import Struct

from diffproof.core.errors import ToolError
from diffproof.core.finding import Category, Severity


class Garbled(ToolError):
    """A tool ran, and may have found something, but its report cannot be read."""


class Package(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    registry: Literal["pypi", "npm", "conda-forge"]
    name: str
    version: str
    companions: tuple[str, ...] = ()  # Other packages that it cannot run without.
    unofficial: bool = False  # Not from the tool's makers, so installed only for our own tests.


class Grade(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    match: str = ""  # A pattern, searched for in a result's "RULE LEVEL TAG...".
    message: str = ""  # Another, searched for in its message.
    severity: Severity | Literal["off"]
    category: Category = "correctness"


class Tool(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str
    program: str
    checks: str
    package: Package | None = None
    get: str = ""  # How to get it, where no package will do.

    # Globs for a file's name or, with a slash, for the end of its path.
    files: tuple[str, ...]
    shebang: str = ""  # It also checks files without an extension whose first line matches.
    skipped_too: bool = False  # Lock files and others that are kept from review.
    # When it runs unasked: "configured" needs `configured` to match in one of its config files.
    when: Literal["installed", "configured", "strict"] = "installed"
    configured: str = ""
    slow: bool = False
    networked: bool = False  # It runs only when enabled.
    sandboxed: bool = False

    # It runs in each folder that has this file and changed files below it, and may report on any.
    project: str = ""
    languages: dict[str, tuple[str, ...]] = {}  # It runs for each `{language}`, on these globs.
    context: tuple[str, ...] = ()  # Unchanged files that it needs to see.
    config: tuple[str, ...] = ()  # Read as policy, from the files' folders and those above.
    usable_config: str = ""  # A pattern without which a config file is for another version.
    defaults: dict[str, str] = {}  # Config files of our own, unless policy has one of that name.
    custom_rules: bool = False  # It is given those of the settings, in diffproof-rules/.
    dependencies: str = ""  # The checkout's folder of installed packages.
    own_program: str = ""  # Its place in that folder. Unasked, only this one runs.
    caches: tuple[str, ...] = ()  # Downloaded packages below the home folder, shown read-only.

    script: bool = False  # A shell script, which some packages ship without a #! line.
    args: tuple[str, ...]
    probe: tuple[str, ...] = ()  # A quick command that fails if the slow run would.
    env: dict[str, str] = {}
    starts: tuple[str, ...] = ()  # Programs that it needs to see in the sandbox.
    timeout: float = 120
    exit_codes: tuple[int, ...] = (0, 1)  # Those that can come with a whole report. Empty: any.

    format: Literal["sarif", "lines", "cargo", "cpd", "osv", "npm", "trivy"] = "sarif"
    stream: Literal["stdout", "stderr"] = "stdout"
    # A pattern with the groups path, line, message and perhaps rule and level. With "lines" it
    # reads the output; with another format, a compiler's output that a message quotes.
    row: str = ""
    gist: str = ""  # A pattern whose group is the part of a message that is worth showing.
    fatal: str = ""  # A result whose message matches shows that the tool could not do its work.
    pragma: str = ""  # What silences it inside a file. With a space in its place, nothing does.
    grades: tuple[Grade, ...] = ()  # The first that matches decides. With none, it is style.

    @property
    def finds_advisories(self) -> bool:
        return self.format in ("osv", "npm", "trivy")


@cache
def matcher(globs: tuple[str, ...]) -> Callable[[str], object]:
    """Whether a path fits any of the globs."""
    # Compiling is slow for a hook, and most globs are a name or an ending.
    endings = tuple(f"/{g}".removeprefix("/*") for g in globs if not _wild(g.removeprefix("*")))
    extensions = tuple(ending.lower() for ending in endings if ending.startswith("."))
    others = [g for g in globs if _wild(g.removeprefix("*"))]
    names = _any([g for g in others if "/" not in g])
    paths = _any([f"*/{g.removeprefix('**/')}".replace("/**/", "/*") for g in others if "/" in g])

    def fits(path: str) -> object:
        whole = f"/{path}"
        plain = whole.endswith(endings) or path.lower().endswith(extensions)
        return plain or names(path.rpartition("/")[2]) or paths(whole)

    return fits


def _wild(glob: str) -> bool:
    return any(sign in glob for sign in "*?[")


def _any(globs: list[str]) -> Callable[[str], object]:
    return re.compile("|".join(map(translate, globs))).match if globs else lambda path: False
