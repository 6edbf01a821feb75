"""A new push starts from what the models said of the one before.

A model does not say the same thing twice. Left alone it would forget a finding that nobody fixed,
and find something new in code that it had accepted.
"""

from collections.abc import Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from diffproof.app.pulls.since import Since
from diffproof.app.reviewing.identity import kind_of
from diffproof.app.reviewing.request import Request
from diffproof.core.finding import SEVERITIES, Finding, Location
from diffproof.core.hashing import sha256
from diffproof.core.review import Deliberation, Opinion
from diffproof.github.markers import Ledger, SummaryMark, marker
from diffproof.workspace.diff import changed_pairs
from diffproof.workspace.tree import Tree

MAX_LEDGER = 20_000  # Characters of the summary comment.
LATEST = "\n\nLatest push: "
NOT_REPEATED = "a fresh review did not repeat it"
RECIPE = ("model", "roles", "level", "lenses", "ignore", "enhance", "prove")


class Earlier(Struct, frozen=True):
    ledger: Ledger
    since: Since
    trusted: bool  # It covered everything, under today's settings.


def recall(request: Request, ledger: Ledger) -> Earlier:
    since = Since(ledger.head, request.workspace.head)
    return Earlier(ledger, since, ledger.complete and ledger.recipe == _recipe(request))


def narrowed(request: Request, earlier: Earlier) -> Request:
    """The request without the files that the models have read as they are now.

    Those move into base, so the impact search still finds what the new push breaks in them.
    """
    workspace, said = request.workspace, earlier.ledger.deliberation
    judged_whole = earlier.since.paths and (said.votes or said.judge)
    if not earlier.trusted or earlier.ledger.base != workspace.change.base or judged_whole:
        return request
    again = {*earlier.since.paths}
    for finding in filter(None, (_moved(f, earlier) for f in earlier.ledger.findings)):
        if _disturbed(finding, earlier):
            again |= {place.path for place in _places(finding)}
    again |= {f.old_path or f.path for f in workspace.change.files if f.path in again}
    pairs = changed_pairs(workspace.scratch, workspace.base.oid, workspace.head.oid)
    read = [(pair.path, pair.new) for pair in pairs if pair.path not in again]
    if not read:
        return request
    base = Tree(workspace.scratch, workspace.scratch.graft(workspace.base.oid, read))
    return request.about(workspace.between(base, workspace.head))


def continued(
    opinion: Opinion, earlier: Earlier, *, partial: bool = False, unread: bool = False
) -> Opinion:
    """Today's opinion with the earlier decisions that still hold.

    `partial` says that the models were shown only what is new, and `unread` that none was asked.
    """
    old = [moved for finding in earlier.ledger.findings if (moved := _moved(finding, earlier))]
    # Where a part went unread, nothing shows that a finding was fixed.
    standing = [f for f in old if unread or opinion.gaps or not _disturbed(f, earlier)]
    disputes = {_key(f): f.disputed for f in standing if not f.from_model}
    findings: list[Finding] = []
    repeated: list[Finding] = []
    for finding in opinion.findings:
        if not finding.from_model:
            disputed = finding.disputed or disputes.get(_key(finding))
            findings.append(replace(finding, disputed=disputed))
        elif finding.dropped:
            findings.append(finding)
        elif same := [f for f in old if _restates(finding, f, earlier)]:
            repeated += [f for f in same if f not in repeated][:1]
        elif earlier.trusted and _is_nit(finding) and _is_old_code(finding, earlier):
            findings.append(replace(finding, dropped="its code is unchanged since the last review"))
        else:
            findings.append(finding)
    graver = {_key(finding) for finding in findings if not finding.dropped}
    carried = (f for f in old if f.from_model and (f in standing or f in repeated))
    findings += [finding for finding in carried if _key(finding) not in graver]
    said = _joined(opinion.deliberation, earlier) if partial else opinion.deliberation
    return replace(opinion, findings=tuple(findings), deliberation=said)


def replaced(opinion: Opinion, earlier: Earlier) -> Opinion:
    """A fresh look at the same commit. Only one that covered everything sets findings aside."""
    if opinion.gaps:
        return continued(opinion, replace(earlier, trusted=False))
    old = [finding for finding in earlier.ledger.findings if finding.from_model]
    findings = []
    for finding in opinion.findings:
        said = finding.from_model and not finding.dropped
        if same := said and next((f for f in old if _restates(finding, f, earlier)), None):
            old.remove(same)
            findings.append(replace(same, severity=finding.severity, disputed=finding.disputed))
        else:
            findings.append(finding)
    graver = {_key(finding) for finding in findings if not finding.dropped}
    withdrawn = [replace(f, dropped=NOT_REPEATED) for f in old if _key(f) not in graver]
    return replace(opinion, findings=(*findings, *withdrawn))


def record(request: Request, opinion: Opinion, findings: Sequence[Finding]) -> Ledger:
    """What the next push starts from. `findings` come most serious first."""
    change = request.workspace.change
    kept = [f for f in findings if not f.dropped and (f.from_model or f.disputed)]
    ledger = Ledger(
        base=change.base or "",
        head=change.head or "",
        recipe=_recipe(request),
        complete=not opinion.gaps,
        findings=tuple(replace(finding, excerpt=None) for finding in kept),
        deliberation=replace(opinion.deliberation, risks=()),
    )
    while len(marker(SummaryMark("", ledger))) > MAX_LEDGER:
        fewer = ledger.findings[: len(ledger.findings) * 3 // 4]
        said = ledger.deliberation if fewer else Deliberation()
        ledger = replace(ledger, complete=False, findings=fewer, deliberation=said)
    return ledger


def _joined(said: Deliberation, earlier: Earlier) -> Deliberation:
    before = earlier.ledger.deliberation
    if not earlier.since.paths:
        return before
    latest = LATEST + said.summary if said.summary else ""
    return replace(said, summary=before.summary.partition(LATEST)[0] + latest)


def _recipe(request: Request) -> str:
    chosen = [request.mode, *(getattr(request.settings, name) for name in RECIPE)]
    return sha256(msgspec.json.encode(chosen, order="sorted"))[:16]


def _key(finding: Finding) -> tuple[str, int, str]:
    return finding.path, finding.line, kind_of(finding)


def _is_nit(finding: Finding) -> bool:
    return finding.severity not in ("critical", "high")


def _is_old_code(finding: Finding, earlier: Earlier) -> bool:
    return not _disturbed(finding, earlier) and not earlier.since.wrote(finding.path, finding.line)


def _restates(new: Finding, old: Finding, earlier: Earlier) -> bool:
    """Whether it is the old finding in other words, and no graver."""
    overlap = new.path == old.path and new.line <= old.end_line and old.line <= new.end_line
    apart = {new.category, old.category} & {"security", "secret"}
    alike = kind_of(new) == kind_of(old) or not (apart or _disturbed(new, earlier))
    graver = SEVERITIES.index(new.severity) < SEVERITIES.index(old.severity)
    return old.from_model and overlap and alike and not graver


def _places(finding: Finding) -> list[Location]:
    cited = [Location(c.path, c.line) for c in finding.evidence if c.side == "head"]
    ends = [Location(finding.path, line) for line in (finding.line, finding.end_line)]
    return [*ends, *cited, *filter(None, [finding.cause])]


def _disturbed(finding: Finding, earlier: Earlier) -> bool:
    """Whether the code at or near any place that a finding rests on has changed."""
    spans = [(place.path, place.line, place.line) for place in _places(finding)]
    spans.append((finding.path, finding.line, finding.end_line))
    return any(earlier.since.disturbs(*span) for span in spans)


def _moved(finding: Finding, earlier: Earlier) -> Finding | None:
    """An earlier finding in today's lines, unless its own line is gone."""
    since = earlier.since
    start = since.follow(finding.path, finding.line)
    if not start:
        return None
    evidence = [
        replace(c, **asdict(since.nearest(c.path, c.line))) if c.side == "head" else c
        for c in finding.evidence
    ]
    moved = replace(
        finding,
        path=start.path,
        line=start.line,
        end_line=max(start.line, since.nearest(finding.path, finding.end_line).line),
        cause=finding.cause and since.nearest(finding.cause.path, finding.cause.line),
        evidence=tuple(evidence),
    )
    edited = finding.path in since.paths and _text(since.then, finding) != _text(since.now, moved)
    return replace(moved, suggestion=None) if edited or _disturbed(moved, earlier) else moved


def _text(tree: Tree, finding: Finding) -> list[str]:
    return tree.lines(finding.path)[finding.line - 1 : finding.end_line]
