"""The diagnostics of some files of one revision. Each function starts a tool and returns a wait."""

import shutil
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from diffproof.analyzers.python import mirror, tools
from diffproof.analyzers.python.mirror import Mirror
from diffproof.analyzers.python.modules import Modules
from diffproof.analyzers.python.tools import Diagnostic, Pending
from diffproof.workspace import threads
from diffproof.workspace.tree import Tree


def lint(tree: Tree, paths: Collection[str]) -> Pending:
    if not paths:
        return list
    folder = mirror.write(tree.scratch, {path: mirror.source(tree, path) for path in paths})
    return _begin(tree, folder, [partial(tools.ruff, tree.scratch, folder, sorted(paths))])


def type_check(modules: Modules, seen: Mirror) -> Pending:
    if not seen.hollow:
        return list
    tree = modules.tree
    folder = mirror.write(tree.scratch, seen.texts)
    runs: list[Callable[[], Pending]] = [
        partial(tools.ty, tree.scratch, folder, paths, roots, seen.infer)
        for roots, paths in mirror.batches(modules, seen.hollow, seen.texts).items()
    ]
    return _begin(tree, folder, runs)


def _begin(tree: Tree, folder: Path, runs: list[Callable[[], Pending]]) -> Pending:
    first = runs[0]()  # Not on the thread, which would wait its turn at each step of the start.

    def run_all() -> list[list[Diagnostic]]:
        found = threads.each(lambda run: run()(), [lambda: first, *runs[1:]], limit=4)
        shutil.rmtree(folder, ignore_errors=True)  # Now, while other work goes on.
        return found

    batches = threads.start(run_all)
    return lambda: [
        replace(
            found,
            line=mirror.git_line(tree, found.path, found.line),
            end_line=mirror.git_line(tree, found.path, found.end_line),
        )
        for batch in batches()
        for found in batch
    ]
