"""Which file a specifier means, and which names that file has."""

import re
from collections import defaultdict
from functools import cached_property
from posixpath import dirname, join, normpath
from typing import NamedTuple

from diffproof.analyzers.ignored import links
from diffproof.analyzers.imports import tsconfig
from diffproof.analyzers.imports.exports import Exports, exports_of
from diffproof.core.finding import Location
from diffproof.workspace.tree import Tree

SOURCES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
COMPILED = re.compile(r"\.([cm]?js|jsx)$")
# A declaration file, or one platform's variant, answers to the plain name too.
LOADABLE = re.compile(
    r"(?:\.(?:d|ios|android|native|web|browser|node))?"
    r"(\.(?:[cm]?[jt]sx?|json5?|node|wasm|vue|svelte|astro|coffee|mdx|res|g[jt]s|hbs))$"
)
# Asks something of a bundler, or is a template.
SPECIAL = re.compile(r"[?!{<%\\]|.#")

# For each exported name, the lines that carry it: any `export *`, then its own.
Trails = dict[str, tuple[Location, ...]]


class Resolved(NamedTuple):
    files: tuple[str, ...] = ()  # More than one when the choice depends on the tool.
    missing: str | None = None  # Where the file surely should have been.


class Graph:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._exports: dict[str, Exports | None] = {}
        self._names: dict[str, Trails | None] = {}
        self._aliases: dict[str, list[tsconfig.Aliases]] = {}

    def resolve(self, importer: str, specifier: str) -> Resolved:
        if SPECIAL.search(specifier):
            return Resolved()
        configs = self._configs(dirname(importer))
        if specifier.partition("/")[0] in (".", ".."):
            sure = not any(config.merged_roots for config in configs)
            options = [([join(dirname(importer), specifier)], sure)]
        else:
            options = [config.targets(specifier) for config in configs]
        folder_only = specifier.endswith(("/", "."))
        for places, _ in options:
            for place in places:
                if files := self._files(normpath(place), folder_only):
                    return Resolved(files)
        expected = [normpath(place) for places, sure in options if sure for place in places]
        if expected and not any(map(self._out_of_sight, expected)):
            return Resolved(missing=expected[0])
        return Resolved()

    def names(self, path: str) -> Trails | None:
        """All that a file exports, or None if that is not certain."""
        if path not in self._names:
            self._names[path] = self._gather(path)
        return self._names[path]

    def _gather(self, path: str) -> Trails | None:
        found: Trails = {}
        seen = {path}
        pending: list[tuple[str, tuple[Location, ...]]] = [(path, ())]
        for file, trail in pending:
            if file not in self._exports:
                self._exports[file] = exports_of(self.tree, file)
            if (exports := self._exports[file]) is None:
                return None
            for name, line in exports.names.items():
                if name != "default" or not trail:
                    found.setdefault(name, (*trail, Location(file, line)))
            for specifier, line in exports.stars.items():
                if not (files := self.resolve(file, specifier).files):
                    return None
                pending += [(f, (*trail, Location(file, line))) for f in files if f not in seen]
                seen.update(files)
        return found

    def _files(self, place: str, folder_only: bool) -> tuple[str, ...]:
        inside = "" if place == "." else f"{place}/"
        beside = [] if folder_only else self._by_stem.get(COMPILED.sub("", place), [])
        exact = [place] if place in self.tree.files else []
        manifest = [f"{inside}package.json"] if f"{inside}package.json" in self.tree.files else []
        index = self._by_stem.get(f"{inside}index", [])
        sources = [file for file in beside if file.endswith(SOURCES)]
        return tuple(dict.fromkeys(exact + sources)) or tuple(manifest or index or beside)

    def _out_of_sight(self, place: str) -> bool:
        """Outside the repository, or behind a symbolic link or a submodule."""
        if place.partition("/")[0] in ("..", ""):
            return True
        stem = COMPILED.sub("", place)
        return any(
            f"{place}/".startswith(f"{link}/") or link.startswith((f"{stem}.", f"{place}/index."))
            for link in self._links
        )

    def _configs(self, folder: str) -> list[tsconfig.Aliases]:
        """Those of the nearest folder that has any; `tsconfig.app.json` counts too."""
        if folder not in self._aliases:
            own = [tsconfig.read(self.tree, path) for path in self._config_files.get(folder, ())]
            self._aliases[folder] = own or (self._configs(dirname(folder)) if folder else [])
        return self._aliases[folder]

    @cached_property
    def _config_files(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.tree.files:
            if path.endswith(".json") and tsconfig.NAME.search(path):
                found[dirname(path)].append(path)
        return {folder: sorted(paths, key=len) for folder, paths in found.items()}

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        """The files that can be imported with no extension."""
        found = defaultdict(list)
        for path in self.tree.files:
            if loadable := LOADABLE.search(path):
                for stem in {path[: loadable.start()], path[: loadable.start(1)]}:
                    found[stem].append(path)
        return found

    @cached_property
    def _links(self) -> list[str]:
        return links(self.tree)
