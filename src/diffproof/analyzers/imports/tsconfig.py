"""The import aliases of tsconfig.json and jsconfig.json."""

import json
import re
from posixpath import dirname, join, normpath
from typing import NamedTuple

import msgspec
from msgspec import Struct

from diffproof.workspace.tree import Tree

NAME = re.compile(r"(^|/)[tj]sconfig[^/]*\.json$")
STRING = r'("(?:[^"\\]|\\.)*")'
COMMENT = re.compile(STRING + r"|//.*|/\*[\s\S]*?\*/")
TRAILING_COMMA = re.compile(STRING + r"|,(?=\s*[}\]])")


class _Options(Struct, rename="camel"):
    base_url: str | None = None
    paths: dict[str, list[str]] | None = None
    root_dirs: list[str] | None = None


class _Config(Struct, rename="camel"):
    extends: str | list[str] = []
    compiler_options: _Options = msgspec.field(default_factory=_Options)


class Aliases(NamedTuple):
    base_url: str | None = None  # From the root of the repository, as is `home`.
    paths: dict[str, list[str]] | None = None
    home: str = ""  # The folder of the file that gave `paths`.
    merged_roots: bool = False  # Under `rootDirs`, a relative import may lead anywhere.

    def targets(self, specifier: str) -> tuple[list[str], bool]:
        """Where a bare specifier may lead, and whether it can lead nowhere else."""
        patterns = self.paths or {}
        start = self.home if self.base_url is None else self.base_url
        # An exact pattern wins, then the longest prefix.
        for pattern in sorted(patterns, key=lambda p: ("*" in p, -p.find("*"))):
            prefix, star, suffix = pattern.partition("*")
            fits = specifier.startswith(prefix) and specifier.endswith(suffix)
            if fits if star else specifier == pattern:
                middle = specifier[len(prefix) : len(specifier) - len(suffix)]
                places = [join(start, place.replace("*", middle)) for place in patterns[pattern]]
                # No package can have a name that starts like this.
                return places, prefix.startswith(("@/", "~", "#", "$", "src/"))
        return ([] if self.base_url is None else [join(start, specifier)]), False


def read(tree: Tree, path: str, seen: frozenset[str] = frozenset()) -> Aliases:
    text = TRAILING_COMMA.sub(r"\1", COMMENT.sub(r"\1", tree.text(path) or "{}"))
    try:
        config = msgspec.convert(json.loads(text), _Config)
    except (ValueError, RecursionError):  # The syntax check reports a broken file.
        return Aliases()
    folder, found = dirname(path), Aliases()
    parents = [config.extends] if isinstance(config.extends, str) else config.extends
    for parent in parents:
        file = normpath(join(folder, parent.removesuffix(".json") + ".json"))
        if parent.startswith(".") and file not in seen:
            inherited = read(tree, file, seen | {path})
            found = inherited if inherited != Aliases() else found
    options = config.compiler_options
    if options.base_url is not None:
        found = found._replace(base_url=normpath(join(folder, options.base_url)))
    if options.paths is not None:
        found = found._replace(paths=options.paths, home=folder)
    return found._replace(merged_roots=True) if options.root_dirs else found
