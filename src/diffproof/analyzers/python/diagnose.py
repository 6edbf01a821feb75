"""The diagnostics of some files of one revision. Each function starts a tool and returns a wait."""

import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from msgspec.structs import replace

from diffproof.analyzers.python import mirror, tools
from diffproof.analyzers.python.mirror import Mirror
from diffproof.analyzers.python.modules import Modules
from diffproof.analyzers.python.roots import batches
from diffproof.analyzers.python.tools import Diagnostic, Pending
from diffproof.workspace import threads
from diffproof.workspace.scratch import Scratch
from diffproof.workspace.tree import Tree

Run = Callable[[Scratch, Path], Pending]


def lint(tree: Tree, paths: Collection[str]) -> Pending:
    if not paths:
        return list
    texts = {path: mirror.source(tree, path) for path in paths}
    return _begin(tree, texts, [partial(tools.ruff, paths=sorted(paths))])


def type_check(modules: Modules, seen: Mirror) -> Pending:
    if not seen.hollow:
        return list
    runs: list[Run] = [
        partial(tools.ty, paths=paths, roots=roots, infer=seen.infer)
        for roots, paths in batches(modules, seen.hollow, seen.texts).items()
    ]
    return _begin(modules.tree, seen.texts, runs)


def _begin(tree: Tree, texts: Mapping[str, str], runs: Sequence[Run]) -> Pending:
    """The first run starts now, and any others when the wait does."""
    folder = mirror.write(tree.scratch, texts)
    first, *others = (partial(run, tree.scratch, folder) for run in runs)
    started = first()
    starts: list[Callable[[], Pending]] = [lambda: started, *others]

    @cache
    def wait() -> list[Diagnostic]:
        said = threads.each(lambda start: start()(), starts, limit=4)
        if len(texts) > threads.FEW_FILES:  # Now, while other work goes on.
            threads.start(lambda: shutil.rmtree(folder, ignore_errors=True))
        return [
            replace(
                found,
                line=mirror.git_line(tree, found.path, found.line),
                end_line=mirror.git_line(tree, found.path, found.end_line),
            )
            for batch in said
            for found in batch
        ]

    return wait
