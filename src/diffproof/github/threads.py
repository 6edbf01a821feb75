"""Keeping each finding's thread true: fixed, dismissed, or open again."""

import re
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from diffproof.core.review import Review
from diffproof.github.client import Client
from diffproof.github.conversation import Thread
from diffproof.github.errors import Denied
from diffproof.github.markers import ThreadMark, ThreadState, marked, unmarked

BATCH = 20  # Threads in one call.
BANNERS: dict[ThreadState, str] = {
    "open": "",
    "fixed": "**Fixed** in {head}.\n\n",
    "dismissed": "**Dismissed** at {head}.\n\n",
    "withdrawn": "**Withdrawn** at {head}.\n\n",
}
BANNER = re.compile(r"\A\*\*(Fixed|Dismissed|Withdrawn)\*\* (in|at) \w+\.\s*")


def update(client: Client, threads: Sequence[Thread], scope: str, review: Review) -> None:
    states = [(t, state_of(t.mark, review)) for t in threads if t.mark.scope == scope]
    changed = [(thread, state) for thread, state in states if _due(thread, state)]
    for start in range(0, len(changed), BATCH):
        # The edits go through even where the token may not resolve.
        with suppress(Denied):
            _mutate(client, changed[start : start + BATCH], (review.head or "")[:10])


def state_of(mark: ThreadMark, review: Review) -> ThreadState:
    if any(finding.id == mark.id for finding in review.findings):
        return "open"
    if why := next((f.dropped for f in review.dropped if f.id == mark.id), None):
        return "dismissed" if why.startswith("dismissed") else "withdrawn"
    return "fixed" if _looked_for(mark, review) else mark.state


def _looked_for(mark: ThreadMark, review: Review) -> bool:
    if any(mark.path in gap.paths or not gap.paths for gap in review.gaps):
        return False
    if mark.from_model:
        return review.mode != "quick"
    there = any(file.path == mark.path and file.reason != "deleted" for file in review.coverage)
    return not (there and mark.tools and set(mark.tools).isdisjoint(review.tools))


def _due(thread: Thread, state: ThreadState) -> bool:
    """A thread that a person resolved is left as it is."""
    return state != thread.mark.state and not (thread.resolved and thread.mark.state == "open")


def _mutate(client: Client, changes: Sequence[tuple[Thread, ThreadState]], head: str) -> None:
    declared, steps, variables = [], [], {}
    for n, (thread, state) in enumerate(changes):
        text = BANNERS[state].format(head=head) + BANNER.sub("", unmarked(thread.body))
        body = marked(replace(thread.mark, state=state), text)
        declared.append(f"$edit{n}: UpdatePullRequestReviewCommentInput!")
        steps.append(f"edit{n}: updatePullRequestReviewComment(input: $edit{n}) {{ __typename }}")
        variables[f"edit{n}"] = {"pullRequestReviewCommentId": thread.comment_id, "body": body}
        if thread.may_toggle and thread.resolved == (state == "open"):
            verb = "unresolve" if thread.resolved else "resolve"
            declared.append(f"$toggle{n}: {verb.title()}ReviewThreadInput!")
            steps.append(f"toggle{n}: {verb}ReviewThread(input: $toggle{n}) {{ __typename }}")
            variables[f"toggle{n}"] = {"threadId": thread.id}
    client.graphql(f"mutation({', '.join(declared)}) {{ {' '.join(steps)} }}", **variables)
