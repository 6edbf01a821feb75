"""From diagnostics at head and base to findings."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from msgspec.structs import replace

from diffproof.analyzers.baseline import Problem, introduced
from diffproof.analyzers.python.candidates import Candidate, spot_of
from diffproof.analyzers.python.causes import Causes, subject_of, unawaited
from diffproof.analyzers.python.harm import REDEFINED, replaced_line
from diffproof.analyzers.python.rules import NOT_AWAITED, RULES, SYNTAX
from diffproof.analyzers.python.tools import Diagnostic
from diffproof.core.finding import HEURISTIC, Citation, Finding, by_importance
from diffproof.core.review import Analysis
from diffproof.core.wording import some
from diffproof.workspace.opening import Workspace
from diffproof.workspace.syntax import lines_of

MAX_LEADS = 30
MAX_LINES = 5  # Of a long statement, a finding covers the start.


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
            together[spot_of(each.found)].append(each)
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


def _mistake(found: Diagnostic, causes: Causes) -> Hashable:
    """The same for all that one edit would cure: a call's arguments, an unbound variable's uses."""
    kind = RULES[found.rule].kind
    holder = {"call": "call", "unbound": "function_definition"}.get(kind)
    nodes = [node for node in causes.around(found) if node.kind() == holder] if holder else []
    if not nodes:
        return spot_of(found)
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
