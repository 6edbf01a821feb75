"""Reviewing a pull request whose commits are at hand. Nothing is posted from here."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from diffproof.analyzers.registry import join
from diffproof.app.delegated.messages import Analysed
from diffproof.app.learning import dismissals
from diffproof.app.models import NO_MODEL, mode_of
from diffproof.app.options import QUICK, Options
from diffproof.app.pulls import earlier, following
from diffproof.app.review import consult
from diffproof.app.reviewing.evidence import Evidence, gather
from diffproof.app.reviewing.keeping import keep
from diffproof.app.reviewing.preparing import prepare
from diffproof.app.reviewing.report import assemble
from diffproof.app.reviewing.request import Request
from diffproof.app.reviewing.triage import triage
from diffproof.app.setup import configuration
from diffproof.core.events import Emit, discard
from diffproof.core.finding import Finding
from diffproof.core.gate import blocks
from diffproof.core.redaction import redact_all
from diffproof.core.review import Analysis, Gap, Opinion, Review
from diffproof.github.anchors import Anchor, anchor
from diffproof.github.client import Client
from diffproof.github.conversation import read_conversation
from diffproof.github.fetching import Remote, fetch_earlier
from diffproof.github.markers import Ledger, SummaryMark, Trail
from diffproof.github.pulls import MayWrite, Pull
from diffproof.workspace.repository import Repository

AWAITING = Gap(
    what="the model's review",
    reason="a run for a fork or for Dependabot has no secrets, so only the static checks ran",
    remedy="A maintainer can comment `/diffproof review`.",
)
UNREVIEWED = replace(
    AWAITING, what="this commit", reason="it has had no whole review, and this command starts none"
)
CARRIED = "No model ran this time. The model's findings are from the review of {}."


class History(Struct, frozen=True, kw_only=True):
    """What was decided on a pull request before this review."""

    ledger: Ledger | None = None
    trail: Trail | None = None
    # A push continues the earlier review; a command asks for a fresh look, or only about it.
    use: Literal["continue", "afresh", "replay"] = "continue"
    other_reviewer: str = ""  # A bot that posts the same review here.
    dismissals: dict[str, str] = {}  # Reasons, by the start of a finding's id.
    resolutions: dict[str, str] = {}  # Reasons, by id.


class Reviewed(Struct, frozen=True, kw_only=True):
    """All that publishing needs. It can be stored as JSON, and published by another process."""

    pull: Pull
    review: Review
    anchors: dict[str, Anchor]  # By finding id.
    ledger: Ledger | None
    trail: Trail | None = None


def read_history(
    client: Client,
    pull: Pull,
    scope: str,
    may_write: MayWrite,
    repository: Repository,
    remote: Remote,
) -> History:
    if not pull.number or not client.token():  # GraphQL answers no one without a token.
        return History()
    conversation = read_conversation(client, pull, may_write)
    comment, last = next(iter(conversation.summaries(scope)), (None, SummaryMark(scope)))
    ledger, trail = last.ledger, last.trail
    if ledger and comment and not comment.ours:
        # Their findings keep their threads, but their review does not stand in for ours.
        ledger = replace(ledger, complete=False)
    return History(
        ledger=ledger if ledger and fetch_earlier(repository, remote, ledger.head) else None,
        trail=trail if trail and fetch_earlier(repository, remote, trail.head) else None,
        other_reviewer=conversation.other_reviewer(scope),
        dismissals=conversation.dismissals(),
        resolutions=conversation.resolutions(),
    )


def review_pull(
    folder: Path,
    pull: Pull,
    options: Options,
    history: History,
    emit: Emit = discard,
    *,
    static_only: bool = False,
    static_is_enough: bool = False,
    checks: Sequence[Callable[[Request], Analysis]] = (),
    checks_only: bool = False,
    delegated: Analysed | None = None,
) -> Reviewed:
    """`static_only` calls no model, which leaves a gap where one is configured.

    `checks_only` runs `checks` in place of the review.
    """
    options = replace(
        options, repository=pull.repo, pull_request=pull.number or None, insider=not pull.outside
    )
    replay = history.use == "replay"
    no_models = static_only or replay or checks_only
    chosen = replace(options, flags=options.flags | QUICK) if no_models else options
    with prepare(folder, pull.target(), chosen, emit) as request:
        evidence = Evidence(Analysis()) if checks_only else gather(request, delegated)
        analysis = join([evidence.analysis, *(check(request) for check in checks)])
        evidence, ledger = replace(evidence, analysis=analysis), history.ledger
        unreviewed = replay and not (history.trail and history.trail.head == pull.head)
        if request.models:
            opinion = _opinion(request, evidence, history)
        else:
            excused = static_is_enough or checks_only
            owed = no_models and not excused and _wants_model(request, options)
            gap = (UNREVIEWED if replay else AWAITING) if owed or unreviewed else None
            opinion = _without_models(request, evidence, ledger, gap)
        findings, holds = triage(request, opinion.findings)
        # After an outage, the next push starts from the last review that worked, unless that
        # would lose a finding. Only those carried over from it have an id yet.
        new = any(f.from_model and not f.dropped and not f.id for f in opinion.findings)
        if request.models and (new or not opinion.gaps or not ledger):
            ledger = earlier.record(request, opinion, findings)
        seen = following.advanced(history.trail, request.workspace.head)
        decided = _decided(request, following.renamed(findings, seen), history)
        trail = history.trail if unreviewed else following.record(pull.head, decided, seen)
        review = _worded(assemble(request, evidence, opinion, decided, holds), pull, options)
        review = keep(request, evidence, review)
        files = {file.path: file for file in request.workspace.change.files}
        anchors = {f.id: at for f in review.findings if (at := anchor(f, files))}
        return redact_all(
            Reviewed(pull=pull, review=review, anchors=anchors, ledger=ledger, trail=trail)
        )


def _wants_model(request: Request, options: Options) -> bool:
    workspace = request.workspace
    settings = configuration.load(workspace.policy, workspace.repository, options).settings
    return mode_of(settings) != "quick" and bool(workspace.change.reviewable())


def _without_models(
    request: Request, evidence: Evidence, ledger: Ledger | None, gap: Gap | None
) -> Opinion:
    """The static findings, and whatever the models last said. `gap` is for what they never read."""
    change = request.workspace.change
    opinion = Opinion(findings=evidence.analysis.findings, gaps=(gap,) if gap else ())
    if not ledger:
        return opinion
    if done := ledger.complete and (ledger.base, ledger.head) == (change.base, change.head):
        opinion = replace(opinion, gaps=())
    opinion = earlier.continued(opinion, earlier.recall(request, ledger), partial=done, unread=True)
    carried = any(finding.from_model for finding in opinion.findings)
    return replace(opinion, notices=(CARRIED.format(ledger.head[:10]),) if carried else ())


def _opinion(request: Request, evidence: Evidence, history: History) -> Opinion:
    if not history.ledger:
        return consult(request, evidence)
    past = earlier.recall(request, history.ledger)
    if history.use == "afresh":
        return earlier.replaced(consult(request, evidence), past)
    rest = earlier.narrowed(request, past)
    return earlier.continued(consult(rest, evidence), past, partial=rest is not request)


def _decided(request: Request, findings: Sequence[Finding], history: History) -> list[Finding]:
    """People resolve a thread when they think it fixed, so only a dismissal lifts a block."""
    policy = request.workspace.policy
    # Triage has seen these, but not under the id that a finding kept from an earlier push.
    committed = set(dismissals.dismissed_ids(policy)) if findings and history.trail else set()
    decided = []
    for finding in findings:
        reasons = [why for id_, why in history.dismissals.items() if finding.id.startswith(id_)]
        dismissal = dismissals.read(policy, finding.id) if finding.id in committed else None
        if dismissal and dismissal.covers(finding):
            reasons.append(f"dismissed: {dismissal.reason}")
        resolved = not blocks(finding, request.settings) and history.resolutions.get(finding.id)
        reason = next(iter(reasons), finding.dropped or resolved or None)
        decided.append(replace(finding, dropped=reason))
    return decided


def _worded(review: Review, pull: Pull, options: Options) -> Review:
    name = "merge group" if pull.queued else f"pull request {pull.number}"
    title = f"{name} at {pull.head[:10]} (merge base {(review.base or '')[:10]})"
    if options.interface != "action":
        return replace(review, title=title)
    # A workflow has inputs, and no command line.
    model = "No model is set, so only the static checks ran. Add one with the `model` input."
    key = "Set the `api-key` input from a secret that holds a valid key."
    return replace(
        review,
        title=title,
        notices=tuple(model if notice == NO_MODEL else notice for notice in review.notices),
        gaps=tuple(replace(g, remedy=key) if "--env-file" in g.remedy else g for g in review.gaps),
    )
