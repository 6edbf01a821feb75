"""Keeping each finding's thread true: fixed, dismissed, or open again."""

import re
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from diffproof.core.review import Review
from diffproof.github.client import Client
from diffproof.github.conversation import Thread
from diffproof.github.errors import Denied
from diffproof.github.markers import SummaryMark, ThreadMark, ThreadState, marked, unmarked

BATCH = 20  # Threads in one call.
# The other checks see little or nothing of a file that has one of these.
UNREADABLE = ("ruff/invalid-syntax", "syntax/broken", "syntax/conflict-marker")
BANNERS: dict[ThreadState, str] = {
    "open": "",
    "fixed": "**Fixed** in {head}.\n\n",
    "dismissed": "**Dismissed** at {head}.\n\n",
    "withdrawn": "**Withdrawn** at {head}.\n\n",
}
BANNER = re.compile(r"\A\*\*(Fixed|Dismissed|Withdrawn)\*\* (in|at) \w+\.\s*")


def update(client: Client, threads: Sequence[Thread], summary: SummaryMark, review: Review) -> None:
    places = {seen.id: seen.path for seen in summary.trail.sightings} if summary.trail else {}
    changed = []
    for thread in threads:
        mark = thread.mark
        paths = {*mark.paths, *(places[id_] for id_ in mark.ids if id_ in places)}
        state = _state(mark, paths, review)
        # A dismissal holds for every scope, and only one of them may hear the command.
        if (mark.scope == summary.scope or state == "dismissed") and _due(thread, state):
            changed.append((thread, state))
    for start in range(0, len(changed), BATCH):
        # The edits go through even where the token may not resolve.
        with suppress(Denied):
            _mutate(client, changed[start : start + BATCH], review.head or "")


def _state(mark: ThreadMark, paths: set[str], review: Review) -> ThreadState:
    if any(finding.id in mark.ids for finding in review.findings):
        return "open"
    reasons = [f.dropped or "" for f in review.dropped if f.id in mark.ids]
    if len(reasons) < len(mark.ids) and not _looked_for(mark, paths, review):
        return mark.state
    if reasons:
        return "dismissed" if all(why.startswith("dismissed") for why in reasons) else "withdrawn"
    if mark.state != "open":
        return mark.state
    return "withdrawn" if mark.head == review.head else "fixed"


def _looked_for(mark: ThreadMark, paths: set[str], review: Review) -> bool:
    if any(paths.intersection(gap.paths) or not gap.paths for gap in review.gaps):
        return False
    if any(f.rule in UNREADABLE and f.path in paths for f in (*review.findings, *review.dropped)):
        return False
    if mark.from_model:
        return review.mode != "quick"
    there = any(file.path in paths and file.reason != "deleted" for file in review.coverage)
    return not (there and mark.tools and set(mark.tools).isdisjoint(review.tools))


def _due(thread: Thread, state: ThreadState) -> bool:
    """A thread that a person resolved is left alone until the fix, which ends that decision."""
    settled = thread.resolved and thread.mark.state == "open" and state != "fixed"
    return state != thread.mark.state and not settled and not thread.buried


def _mutate(client: Client, changes: Sequence[tuple[Thread, ThreadState]], head: str) -> None:
    declared, steps, variables = [], [], {}
    for n, (thread, state) in enumerate(changes):
        comment = thread.comment
        text = BANNERS[state].format(head=head[:10]) + BANNER.sub("", unmarked(comment.body))
        body = marked(replace(thread.mark, state=state, head=head), text)
        declared.append(f"$edit{n}: UpdatePullRequestReviewCommentInput!")
        steps.append(f"edit{n}: updatePullRequestReviewComment(input: $edit{n}) {{ __typename }}")
        variables[f"edit{n}"] = {"pullRequestReviewCommentId": comment.node, "body": body}
        if thread.may_toggle and thread.resolved == (state == "open"):
            verb = "unresolve" if thread.resolved else "resolve"
            declared.append(f"$toggle{n}: {verb.title()}ReviewThreadInput!")
            steps.append(f"toggle{n}: {verb}ReviewThread(input: $toggle{n}) {{ __typename }}")
            variables[f"toggle{n}"] = {"threadId": thread.id}
    client.graphql(f"mutation({', '.join(declared)}) {{ {' '.join(steps)} }}", **variables)
