"""Reviewing a pull request whose commits are at hand. Nothing is posted from here."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from diffproof.analyzers.registry import join
from diffproof.app import configuration, earlier
from diffproof.app.delegated.messages import Analysed
from diffproof.app.evidence import Evidence, gather
from diffproof.app.keeping import keep
from diffproof.app.models import NO_MODEL, mode_of
from diffproof.app.options import Options
from diffproof.app.report import assemble
from diffproof.app.request import Request, prepare
from diffproof.app.review import consult
from diffproof.app.triage import triage
from diffproof.core.events import Emit, discard
from diffproof.core.finding import Finding
from diffproof.core.gate import blocks
from diffproof.core.redaction import redact_all
from diffproof.core.review import Analysis, Gap, Opinion, Review
from diffproof.github.anchors import Anchor, anchor
from diffproof.github.client import Client
from diffproof.github.conversation import read_conversation
from diffproof.github.fetching import Remote, fetch_earlier
from diffproof.github.markers import Ledger
from diffproof.github.pulls import MayWrite, Pull
from diffproof.workspace.repository import Repository

NO_MODELS = {"mode": "quick", "enhance": False, "prove": False}
AWAITING = Gap(
    what="the model's review",
    reason="a run for a fork or for Dependabot has no secrets, so only the static checks ran",
    remedy="A maintainer can comment `/diffproof review`.",
)


class History(Struct, frozen=True, kw_only=True):
    """What was decided on a pull request before this review."""

    ledger: Ledger | None = None
    dismissals: dict[str, str] = {}  # Reasons, by the start of a finding's id.
    resolutions: dict[str, str] = {}  # Reasons, by id.


class Reviewed(Struct, frozen=True, kw_only=True):
    """All that publishing needs. It can be stored as JSON, and published by another process."""

    pull: Pull
    review: Review
    anchors: dict[str, Anchor]  # By finding id.
    ledger: Ledger | None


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
    conversation = read_conversation(client, pull)
    ledger = next((mark.ledger for _, mark in conversation.summaries(scope)), None)
    return History(
        ledger=ledger if ledger and fetch_earlier(repository, remote, ledger.head) else None,
        dismissals=conversation.dismissals(may_write),
        resolutions=conversation.resolutions(may_write),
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
    delegated: Analysed | None = None,
) -> Reviewed:
    """`static_only` calls no model, which leaves a gap where one is configured."""
    options = replace(
        options, repository=pull.repo, pull_request=pull.number or None, insider=not pull.outside
    )
    chosen = replace(options, flags=options.flags | NO_MODELS) if static_only else options
    with prepare(folder, pull.target(), chosen, emit) as request:
        evidence, ledger = gather(request, delegated), history.ledger
        analysis = join([evidence.analysis, *(check(request) for check in checks)])
        evidence = replace(evidence, analysis=analysis)
        if static_only and not static_is_enough and _wants_model(request, options):
            opinion = _awaiting(request, evidence, ledger)
        else:
            opinion = _opinion(request, evidence, ledger)
        findings, holds = triage(request, opinion.findings)
        # After an outage, the next push starts from the last review that worked.
        if request.models and not (opinion.gaps and ledger):
            ledger = earlier.record(request, opinion, findings)
        decided = [_decided(request, finding, history) for finding in findings]
        review = _titled(assemble(request, evidence, opinion, decided, holds), pull, options)
        review = keep(request, evidence, review)
        files = {file.path: file for file in request.workspace.change.files}
        anchors = {f.id: at for f in review.findings if (at := anchor(f, files))}
        return redact_all(Reviewed(pull=pull, review=review, anchors=anchors, ledger=ledger))


def _wants_model(request: Request, options: Options) -> bool:
    workspace = request.workspace
    settings = configuration.load(workspace.policy, workspace.repository, options).settings
    return mode_of(settings) != "quick" and bool(workspace.change.reviewable())


def _awaiting(request: Request, evidence: Evidence, ledger: Ledger | None) -> Opinion:
    """The static findings, and whatever the models said when a maintainer last asked them."""
    change = request.workspace.change
    opinion = Opinion(findings=evidence.analysis.findings, gaps=(AWAITING,))
    if not ledger:
        return opinion
    if done := ledger.complete and (ledger.base, ledger.head) == (change.base, change.head):
        opinion = replace(opinion, gaps=())
    return earlier.continued(opinion, earlier.recall(request, ledger), partial=done)


def _opinion(request: Request, evidence: Evidence, ledger: Ledger | None) -> Opinion:
    if not ledger or not request.models:
        return consult(request, evidence)
    past = earlier.recall(request, ledger)
    rest = earlier.narrowed(request, past)
    return earlier.continued(consult(rest, evidence), past, partial=rest is not request)


def _decided(request: Request, finding: Finding, history: History) -> Finding:
    """People resolve a thread when they think it fixed, so only a dismissal lifts a block."""
    reason = next(
        (why for id_, why in history.dismissals.items() if finding.id.startswith(id_)), ""
    )
    if not reason and not blocks(finding, request.settings):
        reason = history.resolutions.get(finding.id, "")
    return replace(finding, dropped=finding.dropped or reason or None)


def _titled(review: Review, pull: Pull, options: Options) -> Review:
    name = "merge group" if pull.queued else f"pull request {pull.number}"
    title = f"{name} at {pull.head[:10]} (merge base {(review.base or '')[:10]})"
    how = "No model is set, so only the static checks ran. Add one with the `model` input."
    swap = {NO_MODEL: how} if options.interface == "action" else {}
    return replace(review, title=title, notices=tuple(swap.get(n, n) for n in review.notices))
