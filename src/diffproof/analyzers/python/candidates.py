"""The diagnostics at head that would be worth reporting, and where base may have had them."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from operator import or_

from msgspec import Struct

from diffproof.analyzers.job import Job
from diffproof.analyzers.python import diagnose, mirror, tools
from diffproof.analyzers.python.causes import Causes, subject_of
from diffproof.analyzers.python.interface import Altered
from diffproof.analyzers.python.mirror import Mirror
from diffproof.analyzers.python.modules import SUFFIXES, Modules
from diffproof.analyzers.python.roots import batches
from diffproof.analyzers.python.rules import SYNTAX, Verdict
from diffproof.analyzers.python.scanning import WORD
from diffproof.analyzers.python.tools import TOOLS, Diagnostic
from diffproof.analyzers.python.verdict import Judge
from diffproof.workspace import threads
from diffproof.workspace.opening import Workspace


class Candidate(Struct, frozen=True):
    """A diagnostic at head that is worth reporting if it is new."""

    found: Diagnostic
    verdict: Verdict
    cause: Altered | None


Run = tuple[Mirror, list[Diagnostic]]  # What the tools were shown of head, and what they said.


def chosen(job: Job, head: Modules, causes: Causes, runs: Sequence[Run]) -> list[Candidate]:
    diagnostics = sorted(found for _, said in runs for found in said)
    present = {path for seen, _ in runs for path in seen.texts}
    judge = Judge(job.workspace, head, present, causes, diagnostics)
    # What follows a syntax error is the parser's guesswork.
    broken = {found.path: found for found in reversed(diagnostics) if found.rule == SYNTAX}
    typed = {spot_of(found) for found in diagnostics if found.rule.startswith("ty/")}
    kept = []
    for found in diagnostics:
        if broken.get(found.path, found) is not found:
            continue
        cause = causes.behind(found)
        if cause and cause.path in broken:
            continue
        verdict = judge.verdict(found, cause)
        # Ty knows better which branches this Python never takes.
        disputed = found.rule == "ruff/undefined-name" and spot_of(found) not in typed
        if verdict:
            verdict = "lead" if disputed and "ty" not in job.settings.disabled_tools else verdict
            kept.append(Candidate(found, verdict, cause))
    return kept if job.wants_leads else _without_spare_leads(kept)


def _without_spare_leads(kept: Sequence[Candidate]) -> list[Candidate]:
    """A lead stays if it backs a finding, or if an old problem could be taken for either."""
    firm = [each.found for each in kept if each.verdict != "lead"]
    spots, rules = {spot_of(found) for found in firm}, {found.rule for found in firm}
    return [each for each in kept if each.found.rule in rules or spot_of(each.found) in spots]


def at_base(job: Job, kept: Sequence[Candidate], runs: Sequence[Run]) -> list[Diagnostic]:
    """The diagnostics at base that could account for the candidates."""
    each = threads.each(lambda run: Counter(_at_base(job, kept, run)), runs)
    return sorted(reduce(or_, each).elements())


def _at_base(job: Job, candidates: Sequence[Candidate], run: Run) -> list[Diagnostic]:
    workspace, head, ours = job.workspace, run[0], set(run[1])
    kept = [each for each in candidates if each.found in ours]
    linted, typed = (_earlier_homes(workspace, kept, tool) for tool in TOOLS)
    if not linted and not typed:
        return []
    base = Modules(workspace.base)
    # Ty must see as much as it did at head, or an old problem that it now notices would look new.
    old_paths = {file.path: file.old_path for file in workspace.change.files}
    same = [old for path in head.texts if (old := old_paths.get(path, path))] if typed else []
    seen = mirror.around(base, dict.fromkeys(typed), same, infer=head.infer)
    key = [
        [tools.identity(), seen.infer, sorted(linted)],
        list(batches(base, typed, seen.texts).items()),
        {path: base.tree.files[path].oid for path in (*seen.texts, *linted)},
    ]
    found = job.cache.get(key, list[Diagnostic])
    if found is None:
        typing, linting = diagnose.type_check(base, seen), diagnose.lint(base.tree, linted)
        found = sorted(linting() + typing())
        job.cache.put(key, found)
    return found


def _earlier_homes(workspace: Workspace, kept: Sequence[Candidate], tool: str) -> set[str]:
    """The files of base in which a tool could have seen any of the candidates."""
    files = {file.path: file for file in workspace.change.files}
    ours = [each.found for each in kept if each.found.rule.startswith(f"{tool}/")]
    homes = {files[found.path].old_path if found.path in files else found.path for found in ours}
    # Code that moved between files left its text, or at least its subject, in a removed line.
    traces = set()
    for found in ours:
        if found.path in files and files[found.path].line_at_base(found.line) is None:
            text = "".join(workspace.head.lines(found.path)[found.line - 1].split())
            traces |= {text, *WORD.findall(subject_of(found))[-1:]}
    for file in files.values() if traces else ():
        if file.old_path and file.old_path.endswith(SUFFIXES) and not file.partial:
            lines = workspace.base.lines(file.old_path)
            removed = [lines[line - 1] for line in file.removed_lines()]
            if any(traces.intersection(["".join(x.split()), *WORD.findall(x)]) for x in removed):
                homes.add(file.old_path)
    return {home for home in homes if home and home.endswith(SUFFIXES)}


def spot_of(found: Diagnostic) -> tuple[str, int, str]:
    """The same for two diagnostics that are one problem."""
    return found.path, found.line, subject_of(found) or found.rule
