"""From diagnostics at head and base to findings."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from diffproof.analyzers.baseline import Problem, introduced
from diffproof.analyzers.python.causes import WORD, Causes, subject_of
from diffproof.analyzers.python.harm import REDEFINED, replaced_line
from diffproof.analyzers.python.interface import Altered
from diffproof.analyzers.python.modules import SUFFIXES
from diffproof.analyzers.python.rules import NOT_AWAITED, RULES, SYNTAX, Verdict
from diffproof.analyzers.python.tools import Diagnostic
from diffproof.analyzers.python.verdict import Judge, unawaited
from diffproof.core.finding import HEURISTIC, Citation, Finding, by_importance
from diffproof.core.review import Analysis
from diffproof.core.wording import some
from diffproof.workspace.opening import Workspace
from diffproof.workspace.syntax import lines_of

MAX_LEADS = 30
MAX_LINES = 5  # Of a long statement, a finding covers the start.


class Candidate(NamedTuple):
    """A diagnostic at head that is worth reporting if it is new."""

    found: Diagnostic
    verdict: Verdict
    cause: Altered | None


def candidates(
    diagnostics: Sequence[Diagnostic], causes: Causes, judge: Judge, tools: Collection[str]
) -> list[Candidate]:
    # What follows a syntax error is the parser's guesswork.
    broken = {found.path: found for found in reversed(diagnostics) if found.rule == SYNTAX}
    typed = {_spot(found) for found in diagnostics if found.rule.startswith("ty/")}
    kept = []
    for found in diagnostics:
        if broken.get(found.path, found) is not found:
            continue
        cause = causes.behind(found)
        if cause and cause.path in broken:
            continue
        verdict = judge.verdict(found, cause)
        # Ty knows better which branches this Python never takes.
        disputed = found.rule == "ruff/undefined-name" and _spot(found) not in typed
        if verdict:
            verdict = "lead" if disputed and "ty" in tools else verdict
            kept.append(Candidate(found, verdict, cause))
    return kept


def earlier_homes(workspace: Workspace, kept: Sequence[Candidate], tool: str) -> set[str]:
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


def analysis(
    workspace: Workspace,
    causes: Causes,
    kept: Sequence[Candidate],
    before: Sequence[Diagnostic],
    tools: tuple[str, ...],
) -> Analysis:
    unparsed = {found.path for found in before if found.rule == SYNTAX}
    # A template, or Python 2: it was no more valid before the change.
    foreign = {file.path for file in workspace.change.files if file.old_path in unparsed}
    foreign &= {each.found.path for each in kept if each.found.rule == SYNTAX}
    head = [(_problem(each.found), each) for each in kept if each.found.path not in foreign]
    new = introduced(workspace, [problem for problem, _ in head], [_problem(d) for d in before])
    fresh = set(map(id, new))
    together = defaultdict(list)
    for problem, each in head:
        if id(problem.finding) in fresh:
            together[_spot(each.found)].append(each)
    findings: dict[Hashable, Finding] = {}
    leads: list[Finding] = []
    for group in together.values():
        group.sort(key=lambda each: each.verdict == "lead")
        if group[0].verdict != "lead":
            findings.setdefault(_mistake(group[0].found, causes), _explained(group, causes))
        elif len(leads) < MAX_LEADS:
            leads.append(replace(_explained(group, causes), confidence=HEURISTIC))
    notice = (
        f"Not valid Python 3 before or after the change, so unchecked: {some(sorted(foreign))}."
    )
    return Analysis(
        findings=tuple(sorted(findings.values(), key=by_importance)),
        leads=tuple(leads),
        tools=tools,
        notices=(notice,) if foreign else (),
    )


def _spot(found: Diagnostic) -> tuple[str, int, str]:
    """The same for two diagnostics that are one problem."""
    return found.path, found.line, subject_of(found) or found.rule


def _mistake(found: Diagnostic, causes: Causes) -> Hashable:
    """The same for all that one edit would cure: a call's arguments, an unbound variable's uses."""
    kind = RULES[found.rule].kind
    holder = {"call": "call", "unbound": "function_definition"}.get(kind)
    nodes = [node for node in causes.around(found) if node.kind() == holder] if holder else []
    if not nodes:
        return _spot(found)
    return found.path, lines_of(nodes[-1])[0], subject_of(found) or kind


def _problem(found: Diagnostic) -> Problem:
    rule = NOT_AWAITED if unawaited(found) else RULES[found.rule]
    finding = Finding(
        path=found.path,
        line=found.line,
        end_line=min(found.end_line, found.line + MAX_LINES - 1),
        severity=rule.severity,
        category="correctness",
        rule=found.rule,
        title=rule.title.format(subject_of(found)),
        message=f"{found.message.rstrip('.')}.",
        sources=(),
    )
    # A variable can be renamed, and a module's package too, with the problem staying the same.
    subject = "" if rule.kind == "unbound" else subject_of(found).rpartition(".")[2]
    return Problem(finding, subject)


def _explained(group: Sequence[Candidate], causes: Causes) -> Finding:
    first = group[0]
    finding = _problem(first.found).finding
    said = {each.found.rule.partition("/")[0]: each.found for each in reversed(group)}
    evidence = [
        Citation(kind="tool", path=found.path, line=found.line, detail=f"{tool}: {found.message}")
        for tool, found in sorted(said.items())
    ]
    finding = replace(finding, sources=tuple(sorted(said)), evidence=tuple(evidence))
    if first.verdict != "sure":
        finding = replace(finding, severity="medium")
    if first.found.rule == REDEFINED and not causes.written(first.found):
        # The change wrote the earlier of the two definitions.
        line = replaced_line(first.found)
        return replace(finding, line=line, end_line=line)
    if not first.cause:
        return finding
    cause, citation = causes.cite(first.cause)
    verb = "removes" if first.cause.removed else "alters"
    name = ".".join(filter(None, [first.cause.owner, first.cause.name]))
    return replace(
        finding,
        message=f"{finding.message} The change {verb} `{name}` ({citation.path}:{citation.line}).",
        cause=None if causes.written(first.found) else cause,
        evidence=(*evidence, citation),
    )
