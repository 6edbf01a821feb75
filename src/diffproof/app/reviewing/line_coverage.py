"""A gate on how many of the changed lines the tests ran, from an lcov or Cobertura report."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from diffproof.app.reviewing.request import Request
from diffproof.core.errors import UsageError
from diffproof.core.finding import Citation, Finding
from diffproof.core.limits import MB
from diffproof.core.review import Analysis, Gap
from diffproof.core.wording import count, some
from diffproof.workspace.diff import changed_files
from diffproof.workspace.syntax import extension
from diffproof.workspace.tree import decode

NAME = "test coverage"
MAX_REPORT_BYTES = 200 * MB
MAX_CITED = 10
LCOV_ROW = re.compile(r"^[ \t]*(?:SF:(.+)|DA:(\d+),(-?[\d.eE+]+))", re.MULTILINE)

Hits = dict[int, bool]  # Whether each executable line ran.


def check(report: Path, minimum: float, checkout: str, request: Request) -> Analysis:
    """`checkout` is the commit that the tests ran on: in a workflow, the merge commit."""
    workspace = request.workspace
    try:
        reported = read_report(report)
    except UsageError as error:
        return Analysis(gaps=(Gap(what=NAME, reason=error.problem, remedy=error.remedy),))
    measured = _in_repository(reported, workspace.head.files)
    if not measured:
        reason = f"{report.name} names no file of this repository"
        return Analysis(gaps=(Gap(what=NAME, reason=reason, remedy="Check its paths."),))
    merged = {f.old_path: f for f in changed_files(workspace.scratch, workspace.head.oid, checkout)}
    changed = [file for file in workspace.change.reviewable() if file.added_lines()]
    lines: list[tuple[str, int, bool]] = []
    for file in changed:
        hits, shifted = measured.get(file.path, {}), merged.get(file.path)
        for line in file.added_lines():
            ran = hits.get(shifted.line_at_head(line) if shifted else line)
            lines += [] if ran is None else [(file.path, line, ran)]
    kinds = {extension(path) for path in measured}
    absent = [f.path for f in changed if f.path not in measured and extension(f.path) in kinds]
    missed = [(path, line) for path, line, ran in lines if not ran]
    covered = len(lines) - len(missed)
    said = f"The tests ran {covered:,} of {count(len(lines), 'changed line')}"
    notices = [f"{said}.", *([f"Not in the coverage report: {some(absent)}."] if absent else [])]
    failed = 100 * covered < minimum * len(lines)
    found = [_finding(request, f"{said}, under {minimum:g}%", missed)] if failed else []
    return Analysis(findings=tuple(found), tools=(NAME,), notices=tuple(notices))


def read_report(report: Path) -> dict[str, Hits]:
    remedy = "Write an lcov or Cobertura report in an earlier step."
    try:
        if report.stat().st_size > MAX_REPORT_BYTES:
            raise UsageError(f"{report.name} is over {MAX_REPORT_BYTES // MB} MB.", remedy)
        text = decode(report.read_bytes()).strip()
        files: dict[str, Hits] = defaultdict(dict)
        for path, line, ran in (_cobertura if text.startswith("<") else _lcov)(text):
            hits = files[posixpath.normpath(path.strip().replace("\\", "/"))]
            hits[line] = ran or hits.get(line, False)  # Merged reports list a file many times.
    except OSError as error:
        raise UsageError(f"Cannot read {report}: {error.strerror}.", remedy) from None
    except (SyntaxError, ValueError, KeyError) as error:
        raise UsageError(f"{report.name} is not a coverage report: {error}.", remedy) from None
    if not files:
        raise UsageError(f"{report.name} has no lcov or Cobertura lines in UTF-8.", remedy)
    return files


def _lcov(text: str) -> Iterator[tuple[str, int, bool]]:
    path = ""
    for source, line, hits in LCOV_ROW.findall(text):
        path = source or path
        if line:
            yield path, int(line), float(hits) > 0


def _cobertura(text: str) -> Iterator[tuple[str, int, bool]]:
    from xml.etree import ElementTree

    if "<!ENTITY" in text:
        raise ValueError("it declares entities")
    root = ElementTree.fromstring(text)
    sources = [(source.text or "").strip() for source in root.iter("source")]
    for unit in root.iter("class"):
        name = unit.attrib["filename"]
        paths = [posixpath.join(source, name) for source in sources]
        path = paths[0] if len(paths) == 1 else next((p for p in paths if Path(p).exists()), name)
        for line in unit.iterfind("lines/line"):
            yield path, int(line.attrib["number"]), float(line.attrib["hits"]) > 0


def _in_repository(reported: Mapping[str, Hits], paths: Iterable[str]) -> dict[str, Hits]:
    """Reports name files from anywhere: from the runner's root, or from a package's folder."""
    known = set(paths)
    by_ending: dict[str, list[str]] = defaultdict(list)
    for path in known:
        for ending in _endings(path):
            by_ending[ending].append(path)
    measured: dict[str, Hits] = defaultdict(dict)
    for name, hits in reported.items():
        below = by_ending.get(name, []) if name not in known else []
        found = below if len(below) == 1 else [e for e in _endings(name) if e in known][:1]
        for path in found:
            measured[path] |= {n: ran or measured[path].get(n, False) for n, ran in hits.items()}
    return measured


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _finding(request: Request, title: str, missed: list[tuple[str, int]]) -> Finding:
    fail_on = request.settings.fail_on
    by_file: dict[str, list[int]] = defaultdict(list)
    for path, line in missed:
        by_file[path].append(line)
    evidence = [
        Citation(kind="tool", path=p, line=ns[0], detail=f"Not run: {some([*map(str, ns)], 20)}.")
        for p, ns in [*by_file.items()][:MAX_CITED]
    ]
    return Finding(
        path=missed[0][0],
        line=missed[0][1],
        end_line=missed[0][1],
        severity=fail_on[0] if fail_on and "high" not in fail_on else "high",
        category="testing",
        rule="coverage/changed-lines",
        title=title,
        message="Add tests that run the lines below.",
        sources=(NAME,),
        evidence=tuple(evidence),
    )
