"""Where risk gathers in shipped source, though nothing there need be wrong yet."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from diffproof.app.project.copies import copies
from diffproof.app.project.functions import Function, functions, length
from diffproof.app.project.whole import CODE, History
from diffproof.core.finding import HEURISTIC, TOOL, Category, Finding
from diffproof.core.health import COMPLEX, COPIED, UNTESTED, ships
from diffproof.core.path_kinds import is_fixture, is_test
from diffproof.core.wording import count
from diffproof.workspace.opening import Workspace
from diffproof.workspace.syntax import extension, language_of
from diffproof.workspace.tree import Tree

MOST_BRANCHES = 10
MOST_LINES = 100
OFTEN = 5  # Recent commits.
FEWEST_FUNCTIONS = 5
TESTED_SHARE = 0.2
INLINE_TESTS = r"#\[cfg\((all\()?test\b.{0,200}\n(pub )?mod \w+ \{"
ADVICE: dict[str, tuple[Category, str]] = {
    COMPLEX: ("complexity", "Each change must keep all of it in mind. Split it by what it does."),
    COPIED: ("duplication", "A fix to one copy will miss the other. Keep one, and call it."),
    UNTESTED: ("testing", "Tests may reach it through other code. If none does, add some."),
}


class Risk(NamedTuple):
    finding: Finding
    weight: float  # Among those of its rule.


class Risks(NamedTuple):
    findings: list[Finding]  # The weightiest of each rule first.
    branches: dict[str, int]  # Of each file.
    lines: int  # Of shipped source.


def survey(workspace: Workspace, history: History) -> Risks:
    head = workspace.head
    paths = [file.path for file in workspace.change.reviewable()]
    code = {path: _shipped(head, path) for path in paths if extension(path) in CODE and ships(path)}
    defined = {path: _functions(head, path, len(lines)) for path, lines in code.items()}
    risks = [
        *(risk for path in code for risk in _complex(head, path, defined[path], history)),
        *_copied(code, history),
        *_untested(head, defined, history),
    ]
    return Risks(
        [risk.finding for risk in sorted(risks, key=lambda risk: -risk.weight)],
        {path: sum(function.branches for function in defined[path]) for path in code},
        sum(map(len, code.values())),
    )


def _shipped(head: Tree, path: str) -> list[str]:
    """Rust keeps its tests at the end of the file."""
    text = head.text(path) or ""
    tests = re.search(INLINE_TESTS, text)
    return head.lines(path)[: text.count("\n", 0, tests.start()) if tests else None]


def _functions(head: Tree, path: str, last_line: int) -> list[Function]:
    root, language = head.syntax(path), language_of(path)
    found = functions(root, language) if root and language else []
    return [function for function in found if function.lines[-1] <= last_line]


def _complex(head: Tree, path: str, defined: list[Function], history: History) -> Iterator[Risk]:
    commits = len(history[path])
    for function in defined:
        if function.branches > MOST_BRANCHES or len(function.lines) > MOST_LINES:
            size = length(function, head.lines(path), language_of(path) or "")
            if (excess := max(function.branches / MOST_BRANCHES, size / MOST_LINES)) > 1:
                name = f"`{function.name}`" if function.name else "A callback"
                measures = f"{function.branches} branches" if function.branches != 1 else "1 branch"
                title = f"{name} has {measures} in {count(size, 'line')}{_changes(commits)}"
                yield Risk(_finding(COMPLEX, path, function.lines, title), excess * (1 + commits))


def _copied(code: Mapping[str, list[str]], history: History) -> Iterator[Risk]:
    for path, lines, original in copies(code):
        commits = len(history[path])
        place = (
            f"line {original.line}" if original.path == path else f"{original.path}:{original.line}"
        )
        title = f"{len(lines)} lines repeat {place}{_changes(commits)}"
        weight = len(lines) * (1 + commits + len(history[original.path])) ** 0.5
        yield Risk(_finding(COPIED, path, lines, title), weight)


def _untested(
    head: Tree, defined: Mapping[str, list[Function]], history: History
) -> Iterator[Risk]:
    tests = [p for p in head.files if extension(p) in CODE and is_test(p) and not is_fixture(p)]
    test_paths = "\n".join(tests).lower()
    busy = [
        path
        for path in defined
        if len(history[path]) >= OFTEN
        and PurePosixPath(path).stem.strip("_").lower() not in test_paths
        and "#[test]" not in (head.text(path) or "")
    ]
    words = {word for p in tests if busy for word in re.findall(r"\w+", head.text(p) or "")}
    for path in busy:
        names = {f.name for f in defined[path] if f.name[:1].isalpha()}
        named, commits = len(names & words), len(history[path])
        if len(names) >= FEWEST_FUNCTIONS and named < TESTED_SHARE * len(names):
            title = f"Tests name {named} of its {len(names)} functions{_changes(commits)}"
            yield Risk(_finding(UNTESTED, path, range(1, 2), title), commits * len(names))


def _changes(commits: int) -> str:
    return f"; {count(commits, 'recent commit')} changed the file" if commits else ""


def _finding(rule: str, path: str, lines: range, title: str) -> Finding:
    category, message = ADVICE[rule]
    return Finding(
        path=path,
        line=lines[0],
        end_line=lines[-1],
        severity="low",
        category=category,
        rule=rule,
        title=title,
        message=message,
        sources=("health",),
        confidence=HEURISTIC if rule == UNTESTED else TOOL,
    )
