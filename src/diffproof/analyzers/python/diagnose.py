"""The diagnostics of some files of one revision."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from diffproof.analyzers.python import mirror, tools
from diffproof.analyzers.python.modules import Modules
from diffproof.analyzers.python.tools import Diagnostic
from diffproof.core.limits import MB
from diffproof.workspace import threads
from diffproof.workspace.cache import Cache

# Inferring what functions return can make ty eight times slower on more source than this.
MAX_INFERRED_BYTES = 1 * MB


class Plan(Struct, frozen=True, kw_only=True):
    linted: set[str]  # By ruff.
    typed: set[str]  # By ty.
    present: set[str]  # Those, and the other files that ty may read.
    infer: bool  # Whether ty works out what functions with no annotation return.


def plan_for(
    head: Modules, *, linted: set[str], typed: set[str], changed: set[str], unknown: set[str]
) -> Plan:
    present = mirror.needed(head, typed, changed) - unknown if typed else linted
    size = sum(len(head.tree.text(path) or "") for path in present)
    return Plan(linted=linted, typed=typed, present=present, infer=size <= MAX_INFERRED_BYTES)


def begin(modules: Modules, plan: Plan) -> Callable[[], list[Diagnostic]]:
    """Start ruff and ty side by side. The function returned waits for them."""
    if not plan.present:
        return list
    tree = modules.tree
    folder = Path(tempfile.mkdtemp(prefix="python-", dir=tree.scratch.folder))
    mirror.write(tree, folder, plan.present)
    runs: list[Callable[[], list[Diagnostic]]] = [
        partial(tools.ty, tree.scratch, folder, paths, roots, plan.infer)
        for roots, paths in mirror.batches(modules, plan.typed, plan.present).items()
    ]
    if plan.linted:
        runs.append(partial(tools.ruff, tree.scratch, folder, sorted(plan.linted)))
    batches = threads.start(lambda: threads.each(lambda run: run(), runs, limit=4))
    return lambda: sorted(
        replace(
            found,
            line=mirror.git_line(tree, found.path, found.line),
            end_line=mirror.git_line(tree, found.path, found.end_line),
        )
        for batch in batches()
        for found in batch
    )


def remembered(modules: Modules, plan: Plan, cache: Cache) -> list[Diagnostic]:
    """The same, from the cache if these files were diagnosed before."""
    key = [
        [tools.identity(), plan.infer, sorted(plan.linted)],
        list(mirror.batches(modules, plan.typed, plan.present).items()),
        {path: modules.tree.files[path].oid for path in plan.present},
    ]
    found = cache.get(key, list[Diagnostic])
    if found is None:
        found = begin(modules, plan)()
        cache.put(key, found)
    return found
