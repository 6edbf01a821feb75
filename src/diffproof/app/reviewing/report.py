"""Put the parts of a review together, and pass it through the gate."""

import re
import time
from collections.abc import Sequence

from diffproof.app.models import model_name
from diffproof.app.reviewing import ignores
from diffproof.app.reviewing.evidence import Evidence
from diffproof.app.reviewing.request import Request
from diffproof.core.change import FileChange
from diffproof.core.finding import Finding
from diffproof.core.gate import decide
from diffproof.core.redaction import redact_all
from diffproof.core.review import Coverage, Gap, Opinion, Review, Usage
from diffproof.core.wording import count, some
from diffproof.workspace.opening import Workspace

POLICY_FILE = re.compile(
    r"^\.diffproof(\.toml$|/)|^\.github/copilot-instructions\.md$"
    r"|(^|/)((REVIEW|AGENTS|CLAUDE)\.md|\.gitattributes|\.?ruff\.toml|biome\.jsonc?|\.bandit"
    r"|\.(semgrep|trivy|gitleaks|shellcheck|markdownlint|golangci|hadolint)[\w.-]*)$"
)
MISSED_REMEDY = "Split it or save it as UTF-8; if it is not meant for review, add it to `ignore`."


def assemble(
    request: Request,
    evidence: Evidence,
    opinion: Opinion,
    findings: Sequence[Finding],
    holds: Sequence[str],
) -> Review:
    workspace, analysis = request.workspace, evidence.analysis
    change = workspace.change
    gaps = [*map(_missed, (file for file in change.files if file.missed))]
    gaps += dict.fromkeys([*_stale_patch(workspace), *analysis.gaps, *opinion.gaps])
    unreviewed = {path: gap for gap in reversed(gaps) for path in gap.paths}
    coverage = [_coverage(file, unreviewed.get(file.path)) for file in change.files]
    still_open = [finding for finding in findings if not finding.dropped]
    verdict = decide(still_open, coverage, gaps, opinion.deliberation, request.settings, holds)
    policy = [] if request.target.kind == "snapshot" else _policy_notices(workspace)
    notices = [*request.notices, *policy, *analysis.notices, *opinion.notices]
    if unfounded := sum(bool(f.from_model and f.dropped and not f.evidence) for f in findings):
        what = count(unfounded, "finding")
        notices.append(f"The model misquoted the code in {what}; --verbose shows what was dropped.")
    review = Review(
        status=verdict.status,
        score=verdict.score,
        mode=request.mode,
        reasons=verdict.reasons,
        title=change.title,
        base=change.base,
        head=change.head,
        model=model_name(request.settings) if request.models else None,
        findings=tuple(still_open),
        dropped=tuple(finding for finding in findings if finding.dropped),
        coverage=tuple(coverage),
        gaps=tuple(gaps),
        notices=tuple(dict.fromkeys(notices)),
        tools=analysis.tools,
        ignores_added=ignores.count_added(workspace),
        impact=evidence.altered,
        deliberation=opinion.deliberation,
        usage=request.models.usage() if request.models else Usage(),
        seconds=round(time.monotonic() - request.started, 3),
    )
    return redact_all(review)


def _missed(file: FileChange) -> Gap:
    return Gap(what=file.path, reason=file.skip or "", remedy=MISSED_REMEDY, paths=(file.path,))


def _stale_patch(workspace: Workspace) -> list[Gap]:
    """A patch for files that are right here should have had every check."""
    partial = (file for file in workspace.change.reviewable() if file.partial and file.old_path)
    paths = tuple(file.path for file in partial if workspace.policy.text(file.path) is not None)
    reason = "the patch does not apply here, so only its own lines were seen"
    remedy = "Check out the commit that it was made from, or make it again."
    gap = Gap(what="the whole-file checks", reason=reason, remedy=remedy, paths=paths)
    return [gap] if paths and workspace.repository else []


def _coverage(file: FileChange, gap: Gap | None) -> Coverage:
    if file.skip:
        return Coverage(file.path, "skipped", file.skip)
    if gap:
        return Coverage(file.path, "skipped", f"not covered by {gap.what}")
    if file.status == "renamed":
        return Coverage(file.path, "reviewed", f"renamed from {file.old_path}")
    if file.partial and file.status == "modified":
        return Coverage(file.path, "reviewed", "only the lines in the patch")
    return Coverage(file.path, "reviewed", "deleted" if file.status == "deleted" else None)


def _policy_notices(workspace: Workspace) -> list[str]:
    changed = [file.path for file in workspace.change.files if _is_policy(workspace, file)]
    if not changed:
        return []
    used = "as it was before" if workspace.untrusted else "as it is in the work tree"
    return [f"This change edits review policy ({some(changed)}); it was applied {used}."]


def _is_policy(workspace: Workspace, file: FileChange) -> bool:
    if file.path == "pyproject.toml":
        tables = re.compile(r"(?m)^\[tool\.diffproof.*\n?(?:(?!\[).+\n?|\n)*")
        before, after = (tree.text(file.path) or "" for tree in (workspace.base, workspace.head))
        return tables.findall(before) != tables.findall(after)
    return any(path and POLICY_FILE.search(path) for path in (file.path, file.old_path))
