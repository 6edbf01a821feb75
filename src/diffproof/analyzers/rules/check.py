"""Run the rules on head, and keep the matches that base does not have."""

import re
from collections.abc import Collection

from diffproof.analyzers.baseline import Problem, introduced
from diffproof.analyzers.job import Job
from diffproof.analyzers.nearby import changed_text
from diffproof.analyzers.rules.definitions import Matcher, Rule, load_rules
from diffproof.analyzers.rules.matching import Hit, hits
from diffproof.analyzers.rules.source import Source
from diffproof.analyzers.rules.values import Origin
from diffproof.core.change import FileChange
from diffproof.core.finding import Citation, Finding
from diffproof.core.path_kinds import is_example, is_test, is_tooling
from diffproof.core.review import Analysis
from diffproof.workspace.syntax import language_of
from diffproof.workspace.tree import Tree

MARGIN = 10  # How far a match's word may stand from the edit that completes the match.
MAX_QUOTED = 200
SOURCES = {
    Origin.UNKNOWN: "A value that is not constant",
    Origin.PARAMETER: "A value from the caller",
    Origin.REQUEST: "The user's input",
}


def run(job: Job) -> Analysis:
    workspace = job.workspace
    files = [file for file in workspace.change.files if language_of(file.path)]
    written = [file for file in files if not file.skip and file.status != "deleted"]
    head = [
        problem
        for file in written
        if file.hunks
        for problem in _problems(workspace.head, file.path, load_rules(), file)
    ]
    names = {problem.finding.rule.removeprefix("rules/") for problem in head}
    old_paths = [file.old_path for file in files if file.old_path and file.hunks and names]
    base = [problem for path in old_paths for problem in _problems(workspace.base, path, names)]
    findings = introduced(workspace, head, base)
    return Analysis(findings=tuple(findings), tools=("rules",) if written else ())


def _problems(
    tree: Tree, path: str, names: Collection[str], edited: FileChange | None = None
) -> list[Problem]:
    """The matches of some rules; with `edited`, at least those that its edits may have made."""
    near = changed_text(tree, edited, MARGIN) if edited else None
    language = language_of(path) or ""
    language = "javascript" if language in ("typescript", "tsx") else language
    text, test = tree.text(path) or "", is_test(path)
    wanted = [
        (name, rule, matcher)
        for name, rule in load_rules().items()
        if name in names and (rule.in_tests or not test)
        for matcher in rule.match
        if language in matcher.languages and _may_match(matcher, text, near)
    ]
    if not wanted:
        return []
    words = {word for _, _, matcher in wanted if matcher.input for word in matcher.words}
    fed = [body.lines[:1] for body in tree.bodies(path) if any(w in body.text for w in words)]
    root = tree.sketch(path, [*edited.additions, *fed]) if edited else tree.syntax(path)
    if not root:
        return []
    source = Source(root, language)
    # One finding a line for each kind of mistake, from the first rule that has one.
    found: dict[tuple[int, str], Problem] = {}
    for name, rule, matcher in wanted:
        for hit in hits(source, tree.lines(path), rule, matcher):
            if _is_slight(hit) and (is_tooling(path) or is_example(path)):
                continue
            # Input that comes nearer to a stranger makes an old match a new problem.
            problem = Problem(_finding(tree, path, name, rule, hit), _subject(hit))
            found.setdefault((hit.line, rule.category), problem)
    return [found[key] for key in sorted(found)]


def _is_slight(hit: Hit) -> bool:
    """Too little for code that only the project's developers run, on their own input."""
    unknown = hit.variable is not None and hit.variable.origin == Origin.UNKNOWN
    return hit.severity == "low" or (hit.severity == "medium" and unknown)


def _subject(hit: Hit) -> str:
    return "request" if hit.variable and hit.variable.origin == Origin.REQUEST else ""


def _may_match(matcher: Matcher, text: str, near: str | None) -> bool:
    # An input can be built anywhere in the file, far from the call that receives it.
    searched = text if near is None or matcher.input else near
    if not any(word in searched for word in matcher.words):
        return False
    return not (matcher.unless_file and re.search(matcher.unless_file, text))


def _finding(tree: Tree, path: str, name: str, rule: Rule, hit: Hit) -> Finding:
    line = hit.variable.line if hit.variable else hit.line
    code = "".join(tree.shown(path)[line - 1 : line]).strip()[:MAX_QUOTED]
    cause = f"{SOURCES[hit.variable.origin]} reaches it from line {line}. " if hit.variable else ""
    return Finding(
        path=path,
        line=hit.line,
        end_line=hit.end_line,
        severity="medium" if hit.severity == "high" and is_tooling(path) else hit.severity,
        category=rule.category,
        rule=f"rules/{name}",
        title=rule.title,
        message=f"{cause}{rule.why} {rule.fix}",
        sources=("rules",),
        evidence=(Citation(kind="code", path=path, line=line, detail=code),),
    )
