"""Findings on untouched code that still relies on what the change took away."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from diffproof.core.finding import Citation, Finding, Location, Severity, by_importance
from diffproof.core.wording import count
from diffproof.impact import edits, paths
from diffproof.impact.clues import Clue
from diffproof.impact.edits import Alteration, Edit
from diffproof.impact.leftovers import Leftover, Leftovers
from diffproof.impact.uses import Uses
from diffproof.workspace.opening import Workspace
from diffproof.workspace.tree import Match, Tree

MAX_FILES = 3  # Unless a compiler would object, a name left in more was not meant to go.
CONFIDENCES: dict[Severity, float] = {"high": 0.9, "medium": 0.7, "low": 0.5}


def findings(
    workspace: Workspace, clues: Sequence[Clue], changed: Mapping[str, Edit], uses: Uses
) -> list[Finding]:
    """For each removed thing, one finding in each file that still uses it."""
    leftovers = Leftovers(workspace.head, uses)
    found = []
    for clue in clues:
        altered = clue.alteration
        if not altered:
            continue
        if broken := leftovers.certain(clue, altered, changed[altered.path]):
            found += _of_break(workspace, altered, clue.home, broken)
            continue
        by_file: dict[str, Leftover] = {}
        for leftover in leftovers.of(clue, altered, changed[altered.path]):
            if not uses.is_written(leftover.match):
                by_file.setdefault(leftover.match.path, leftover)
        if sum(paths.role(path) == "source" for path in by_file) <= MAX_FILES:
            first = sorted(by_file.values(), key=lambda x: paths.role(x.match.path))[:MAX_FILES]
            found += [_finding(workspace, altered, clue.home, leftover) for leftover in first]
    by_line: dict[tuple[str, int], Finding] = {}
    for finding in sorted(found, key=by_importance):
        by_line.setdefault((finding.path, finding.line), finding)
    return list(by_line.values())


def _of_break(
    workspace: Workspace, altered: Alteration, home: str, broken: Sequence[Match]
) -> list[Finding]:
    """The first use in each of a few files, with the count of them all."""
    by_file = {match.path: match for match in reversed(broken)}
    first = sorted(by_file.values(), key=lambda match: (paths.role(match.path), match.path))
    extent = f"{len(broken)} lines in {count(len(by_file), 'file')}" if broken[1:] else "It"
    shown = (_finding(workspace, altered, home, Leftover(m, "high")) for m in first[:MAX_FILES])
    return [replace(f, message=f"{f.message} {extent} will not compile.") for f in shown]


def _finding(workspace: Workspace, altered: Alteration, home: str, leftover: Leftover) -> Finding:
    path, line, _ = leftover.match
    name, base_line = altered.label.strip('"'), altered.base_line or 1
    if altered.how == edits.NO_RESULT:
        rule, title = "impact/dangling-result", f"{name} no longer returns the value used here"
        message = f"`{name}` in {home} now returns nothing, but this line still uses its result."
    else:
        rule, title = "impact/dangling-name", f"{name} was {altered.how} but is still used here"
        where = "" if altered.kind == "file" else f" from {home}"
        message = f"The change {altered.how} `{name}`{where}, but this line still refers to it."
    now, was = _quote(workspace.head, path, line), _quote(workspace.base, home, base_line)
    return Finding(
        path=path,
        line=line,
        end_line=line,
        severity=leftover.severity,
        category="correctness",
        rule=rule,
        title=title,
        message=message,
        sources=("impact",),
        confidence=CONFIDENCES[leftover.severity],
        evidence=(
            Citation(kind="code", path=path, line=line, detail=now),
            Citation(kind="code", path=home, line=base_line, detail=was, side="base"),
        ),
        cause=Location(altered.path, altered.line),
    )


def _quote(tree: Tree, path: str, line: int) -> str:
    return "".join(tree.excerpt(path, line, line).lines).strip()
