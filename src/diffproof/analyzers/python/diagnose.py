"""The diagnostics of some files of one revision."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from diffproof.analyzers.python import mirror, tools
from diffproof.analyzers.python.modules import Modules
from diffproof.analyzers.python.tools import Diagnostic
from diffproof.workspace import threads


def diagnose(
    modules: Modules,
    folder: Path,
    *,
    linted: Collection[str],
    typed: Collection[str],
    present: Collection[str],
) -> list[Diagnostic]:
    """Run ruff on `linted` and ty on `typed`, side by side, in a folder that holds `present`."""
    tree = modules.tree
    mirror.write(tree, folder, present)
    runs: list[Callable[[], list[Diagnostic]]] = [
        partial(tools.ty, tree.scratch, folder, paths, roots)
        for roots, paths in mirror.batches(modules, sorted(typed), present if typed else ()).items()
    ]
    if linted:
        runs.append(partial(tools.ruff, tree.scratch, folder, sorted(linted)))
    return sorted(
        replace(
            found,
            line=mirror.git_line(tree, found.path, found.line),
            end_line=mirror.git_line(tree, found.path, found.end_line),
        )
        for batch in threads.each(lambda run: run(), runs, limit=4)
        for found in batch
    )
