"""Decide which findings stay open. This sits outside the recipes, so that none can omit it."""

from collections.abc import Sequence

from msgspec.structs import replace

from diffproof.app.learning import dismissals, feedback
from diffproof.app.reviewing import ignores
from diffproof.app.reviewing.identity import identified
from diffproof.app.reviewing.request import Request
from diffproof.core.finding import COSMETIC, Finding, by_importance
from diffproof.core.gate import blocks
from diffproof.core.settings import Settings

CONTEXT_LINES = 2
MAX_MARKED_LINES = 12


def triage(request: Request, findings: Sequence[Finding]) -> tuple[list[Finding], list[str]]:
    """The findings, most serious first, and the reasons why a person must look."""
    workspace, settings = request.workspace, request.settings
    dismissed = set(dismissals.dismissed_ids(workspace.policy)) if findings else set()
    rules = feedback.rules_for(request) if findings else ()
    graded = [feedback.weighed(_graded(finding), rules) for finding in findings]
    settled, holds = [], []
    for finding in identified(workspace.head, graded):
        reason = finding.dropped or _below_level(finding, settings)
        if not reason and finding.id in dismissed:
            dismissal = dismissals.read(workspace.policy, finding.id)
            reason = (
                f"dismissed: {dismissal.reason}"
                if dismissal and dismissal.covers(finding)
                else None
            )
        if not reason and (line := ignores.silencing_line(workspace, finding)):
            reason = f"ignored by the comment on line {line}"
            excused = workspace.untrusted and ignores.is_new(workspace, finding.path, line)
            if excused and blocks(finding, settings):
                holds.append(f"a new ignore comment hides a blocking finding in {finding.path}")
        settled.append(replace(finding, dropped=reason) if reason else _dressed(request, finding))
    return sorted(settled, key=by_importance), holds


def _graded(finding: Finding) -> Finding:
    too_high = finding.category in COSMETIC and finding.severity not in ("low", "info")
    return replace(finding, severity="low") if too_high else finding


def _below_level(finding: Finding, settings: Settings) -> str | None:
    if settings.level == "strict" or finding.severity in settings.fail_on:
        return None
    if settings.level == "soft" and finding.severity not in ("critical", "high"):
        return "below high, at the soft level"
    asked_for = finding.from_model or {*finding.sources} & {*settings.enabled_tools}
    return (
        "style, shown at the strict level"
        if finding.category == "style" and not asked_for
        else None
    )


def _dressed(request: Request, finding: Finding) -> Finding:
    """An open finding with its excerpt, and without a suggestion that cannot be trusted."""
    last = min(finding.end_line, finding.line + MAX_MARKED_LINES)
    head = request.workspace.head
    excerpt = head.excerpt(finding.path, finding.line - CONTEXT_LINES, last + CONTEXT_LINES)
    # An ignored file may hold secrets that no pattern knows, so only the line itself is shown.
    if request.exclusions.reason(finding.path):
        excerpt = head.excerpt(finding.path, finding.line, finding.line)
    if finding.suggestion is not None:
        from diffproof.app.reviewing.suggestions import is_sound

        if not is_sound(request, finding):
            finding = replace(finding, suggestion=None)
    return replace(finding, excerpt=excerpt if excerpt.lines else None)
