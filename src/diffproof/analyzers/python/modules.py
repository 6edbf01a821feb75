"""Which file of the repository an import means."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from posixpath import dirname, join

from diffproof.analyzers.python.scanning import Import, imports_in
from diffproof.workspace.tree import Tree

SUFFIXES = (".py", ".pyi", ".pyw")
MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
SOURCE_FOLDERS = ("", "src", "lib", "python")
# Packages below these are samples, which often take the name of a real distribution.
SAMPLES = re.compile(r"(^|/)(test\w*|examples?|docs?|fixtures|stubs|typings|templates?)(/|$)")


def location_of(path: str) -> str:
    """Where a file's module stands: `a/b` for both `a/b.py` and `a/b/__init__.py`."""
    return path.rpartition(".")[0].removesuffix("/__init__")


def ancestors(path: str) -> Iterator[str]:
    """The folders around a path, nearest first; the last is ""."""
    while path:
        path = path.rpartition("/")[0]
        yield path


class Modules:
    """The modules of one revision. A root is a folder that would be on `sys.path`."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.files_at: dict[str, list[str]] = {}
        for path in tree.files:
            if path.endswith(SUFFIXES):
                self.files_at.setdefault(location_of(path), []).append(path)
        self._imports: dict[str, list[Import]] = {}
        self._near = cache(self._roots_around)
        self._root = cache(self._find_root)
        self._location = cache(self._find_location)
        self._sham = cache(self._is_sham_package)
        self.read_by = cache(self._read_by)

    def imports(self, path: str) -> list[Import]:
        if path not in self._imports:
            self._imports[path] = imports_in(self.tree.text(path) or "")
        return self._imports[path]

    def is_package(self, folder: str) -> bool:
        return f"{folder}/__init__.py" in self.tree.files

    def offers(self, root: str, top: str) -> bool:
        location = join(root, top)
        return location in self.files_at or location in self.folders

    def locate(self, importer: str, module: str) -> str | None:
        """Where an imported module would stand, there or not; None if it is not this project's."""
        return self._location(importer.rpartition("/")[0], module)

    def files_of(self, importer: str, imported: Import) -> list[str]:
        """Those that an import reads."""
        location = self.locate(importer, imported.module)
        if location is None:
            return []
        inner = f"{location}/{imported.name}".lstrip("/")
        return [*self.files_at.get(location, ()), *self.files_at.get(inner, ())]

    def root_of(self, importer: str, module: str) -> str | None:
        return self._root(importer.rpartition("/")[0], module)

    def _read_by(self, importer: str) -> set[str]:
        return {file for each in self.imports(importer) for file in self.files_of(importer, each)}

    def _find_location(self, home: str, module: str) -> str | None:
        name = module.lstrip(".")
        if level := len(module) - len(name):
            folders = [home, *ancestors(home)][level - 1 :]
            return join(folders[0], name.replace(".", "/")).rstrip("/") if folders else None
        root = self._root(home, module)
        return None if root is None else f"{root}/{name.replace('.', '/')}".lstrip("/")

    def _find_root(self, home: str, module: str) -> str | None:
        top = module.partition(".")[0]
        if not top or top in sys.stdlib_module_names:
            return None
        own = [home] if join(home, top) in self.files_at and self._sham(home) else []
        near = [root for root in (*own, *self._near(home)) if not self._wraps(root, top)]
        found = [root for root in near if join(root, top) in self.files_at]
        for root in found:
            if top == module or join(root, top) in self.folders:  # A plain module holds no others.
                return root
        if len(shared := self._shared[top]) == 1 and not self._wraps(shared[0], top):
            return shared[0]
        # A folder with no `__init__.py` counts only if it holds the module.
        inside = module.replace(".", "/")
        holders = (r for r in (*near, *self._projects) if self._holds(r, inside))
        return next((r for r in holders if not self._wraps(r, top)), found[0] if found else None)

    def _wraps(self, root: str, top: str) -> bool:
        """A `redis.py` that imports `redis` means the library, and so do its neighbours."""
        path = f"{root}/{top}.py".lstrip("/")
        return path in self.tree.files and top in self._tops(path)

    def _tops(self, path: str) -> set[str]:
        """The top-level names that a file imports; "" for a relative import."""
        return {each.module.partition(".")[0] for each in self.imports(path)}

    def _is_sham_package(self, folder: str) -> bool:
        """It has an `__init__.py`, but no code takes it for a package."""
        parent, _, name = folder.rpartition("/")
        if not self.is_package(folder) or self.is_package(parent) or SAMPLES.search(folder):
            return False
        inside = (path for path in self.tree.under(folder) if dirname(path) == folder)
        if any(self._tops(path) & {"", name} for path in inside if path.endswith(SUFFIXES)):
            return False
        return not self.tree.search(rf"^\s*(from|import) ([\w.]*\.)?{re.escape(name)}\b", ["*.py"])

    def _roots_around(self, home: str) -> list[str]:
        """The roots that the files of a folder see before all others, nearest first."""
        around = [home, *ancestors(home)]
        return [
            root
            for index, folder in enumerate(around)
            if folder in self._projects
            or join(folder, "manage.py") in self.tree.files
            or not any(map(self.is_package, around[index:]))
            for root in self._with_sources(folder)
        ]

    @cached_property
    def folders(self) -> set[str]:
        homes = {files[0].rpartition("/")[0] for files in self.files_at.values()}
        return {folder for home in homes for folder in ancestors(f"{home}/_")}

    def _holds(self, root: str, inside: str) -> bool:
        nested = "/" in inside or root in ("", "src")
        return nested and self.offers(root, inside)

    def _with_sources(self, folder: str) -> list[str]:
        roots = [join(folder, name) if name else folder for name in SOURCE_FOLDERS]
        plain = (r for r in roots[1:] if not self.is_package(r) or self._sham(r))
        return [folder, *(root for root in plain if root in self.folders)]

    @cached_property
    def _projects(self) -> dict[str, None]:
        """The roots of the repository's distributions, in order."""
        homes = {dirname(path) for path in self.tree.files if path.endswith(MANIFESTS)}
        real = (h for h in sorted(homes) if not SAMPLES.search(h) and not self.is_package(h))
        return dict.fromkeys(root for home in ("", *real) for root in self._with_sources(home))

    @cached_property
    def _shared(self) -> dict[str, list[str]]:
        """For each name that any file could import, the roots that have it."""
        shared = defaultdict(list)
        for location in self.files_at:
            root, _, name = location.rpartition("/")
            if root in self._projects or ("/" not in root and self._is_top_package(location)):
                shared[name].append(root)
        return shared

    def _is_top_package(self, location: str) -> bool:
        root = location.rpartition("/")[0]
        return self.is_package(location) and not self.is_package(root) and not SAMPLES.search(root)
