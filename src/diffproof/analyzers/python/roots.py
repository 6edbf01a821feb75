"""The search path on which ty finds what each file imports."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from posixpath import basename, dirname, join

from diffproof.analyzers.python.modules import Modules, ancestors

# Top-level names, each with a root that has it. A namespace package can have several.
Bindings = set[tuple[str, str]]


def batches(
    modules: Modules, checked: Collection[str], present: Iterable[str]
) -> dict[tuple[str, ...], list[str]]:
    """The checked files by the search path that they need.

    Two projects in one repository may each have an `app`, and ty takes one search path a run.
    """
    bindings = {path: _imported(modules, path) for path in present if checked}
    imported = {pair for bound in bindings.values() for pair in bound}
    for path, bound in bindings.items():
        bound.update(_own(modules, path, imported))
    roots = sorted({root for bound in bindings.values() for _, root in bound})
    tops = {top for bound in bindings.values() for top, _ in bound}
    contested = {top for top in tops if sum(modules.offers(root, top) for root in roots) > 1}
    grouped = defaultdict(list)
    for path in sorted(checked):
        first = {root for top, root in bindings[path] if top in contested}
        order = [*sorted(first, key=lambda root: (-len(root), root)), *roots, ""]
        safe = (root for root in order if not _hides_namespace(modules, root, bindings[path]))
        grouped[tuple(dict.fromkeys(safe))].append(path)
    return grouped


def _imported(modules: Modules, path: str) -> Bindings:
    names = {each.module for each in modules.imports(path)}
    roots = ((name.partition(".")[0], modules.root_of(path, name)) for name in names)
    return {(top, root) for top, root in roots if root is not None}


def _own(modules: Modules, path: str, imported: Bindings) -> Bindings:
    """That of a file's own package, which may lie inside a namespace package."""
    if not (packages := [folder for folder in ancestors(path) if modules.is_package(folder)]):
        return set()
    pairs = [(basename(f), dirname(f)) for f in (packages[-1], *ancestors(packages[-1])) if f]
    known = (pair for pair in pairs if pair in imported)
    below_src = (pair for pair in pairs if basename(pair[1]) == "src")
    return {next(known, None) or next(below_src, pairs[0])}


def _hides_namespace(modules: Modules, root: str, bound: Bindings) -> bool:
    """A module beats a folder with no `__init__.py`, wherever they stand on the search path."""
    files = modules.files_at
    return any(join(root, top) in files and join(at, top) not in files for top, at in bound)
