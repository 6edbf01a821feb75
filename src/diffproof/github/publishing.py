"""Posting a review. Every step starts from what GitHub already has, so any may be repeated."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal

from msgspec import Struct

from diffproof.core.review import Review
from diffproof.core.wording import count
from diffproof.github import checks, threads
from diffproof.github.anchors import Anchor
from diffproof.github.client import ATTEMPTS, Client
from diffproof.github.conversation import Comment, Conversation, read_conversation
from diffproof.github.errors import Denied, GitHubError, Unavailable
from diffproof.github.markers import ReplyMark, SummaryMark, ThreadMark, marked
from diffproof.github.pulls import Pull, writers

FOLD = """mutation($id: ID!) {
  minimizeComment(input: {subjectId: $id, classifier: OUTDATED}) { __typename }
}"""
UNFOLD = "mutation($id: ID!) { unminimizeComment(input: {subjectId: $id}) { __typename } }"


class Inline(Struct, frozen=True):
    mark: ThreadMark
    anchor: Anchor
    text: str


class Publication(Struct, frozen=True, kw_only=True):
    pull: Pull
    review: Review
    mark: SummaryMark
    # Both are given the findings that have a thread.
    inline: Callable[[frozenset[str]], Sequence[Inline]]
    summary: Callable[[frozenset[str]], str]
    check: checks.Check


class Receipt(Struct, frozen=True):
    state: Literal["published", "stale", "denied"]
    url: str = ""
    problems: tuple[str, ...] = ()  # What could not be posted, and why.


def publish(client: Client, publication: Publication) -> Receipt:
    for attempt in range(1, ATTEMPTS):
        with suppress(Unavailable):
            return _publish(client, publication)
        client.sleep(attempt)
    return _publish(client, publication)


def reply(client: Client, pull: Pull, mark: ReplyMark, text: str) -> None:
    """Answer a command, once."""
    if not read_conversation(client, pull, writers(client, pull.repo)).answered(mark):
        path = f"/repos/{pull.repo}/issues/{pull.number}/comments"
        client.write("POST", path, {"body": marked(mark, text)})


def ids_of(comments: Sequence[Inline]) -> frozenset[str]:
    return frozenset(id_ for inline in comments for id_ in inline.mark.ids)


def _publish(client: Client, publication: Publication) -> Receipt:
    pull, scope = publication.pull, publication.mark.scope
    url, problems = "", []
    if not pull.queued:
        conversation = read_conversation(client, pull, writers(client, pull.repo))
        if conversation.head != pull.head:
            return Receipt("stale", problems=("The pull request has a newer commit.",))
        try:
            url = _comment(client, publication, conversation)
        except Denied as error:
            problems.append(f"No comment was posted. {error}")
    try:
        checks.conclude(client, pull, scope, publication.check, url)
    except Denied as error:
        problems.append(f"No check was posted. {error}")
    posted = not problems if pull.queued else bool(url)
    return Receipt("published" if posted else "denied", url, tuple(problems))


def _comment(client: Client, publication: Publication, conversation: Conversation) -> str:
    pull, mark = publication.pull, publication.mark
    known = frozenset(id_ for t in conversation.threads if not t.buried for id_ in t.mark.ids)
    new = publication.inline(known)
    if new and _post_review(client, pull, new):
        known |= ids_of(new)
    threads.update(client, conversation.threads, mark, publication.review)

    summaries = [comment for comment, _ in conversation.summaries(mark.scope)]
    ours = [comment for comment in summaries if comment.ours]
    url = _put_summary(client, pull, marked(mark, publication.summary(known)), ours)
    if theirs := [comment for comment in summaries if not comment.ours and not comment.folded]:
        with suppress(Denied):  # One summary stays in view, and no person's comment is deleted.
            if ours and ours[0].folded:
                client.graphql(UNFOLD, id=ours[0].node)
            for comment in theirs:
                client.graphql(FOLD, id=comment.node)
    return url


def _put_summary(client: Client, pull: Pull, body: str, ours: Sequence[Comment]) -> str:
    issues = f"/repos/{pull.repo}/issues"
    if not ours:
        posted = client.write("POST", f"{issues}/{pull.number}/comments", {"body": body})
        return str(posted["html_url"])
    if ours[0].body != body:
        client.write("PATCH", f"{issues}/comments/{ours[0].id}", {"body": body})
    for extra in ours[1:]:  # Left by two first runs at the same moment.
        client.write("DELETE", f"{issues}/comments/{extra.id}")
    return ours[0].url


def _post_review(client: Client, pull: Pull, new: Sequence[Inline]) -> bool:
    """False if GitHub's diff has no place for one of the comments; the summary then has them."""
    review = {
        "commit_id": pull.head,
        "event": "COMMENT",  # The check run decides; a request for changes would outlive the fix.
        "body": f"diffproof has {count(len(ids_of(new)), 'new finding')} at {pull.head[:10]}.",
        "comments": [_placed(inline) for inline in new],
    }
    try:
        client.write("POST", f"/repos/{pull.repo}/pulls/{pull.number}/reviews", review)
    except GitHubError as error:
        if error.status != 422:
            raise
        return False
    return True


def _placed(inline: Inline) -> Mapping[str, Any]:
    at = inline.anchor
    span = {"start_line": at.start, "start_side": at.side} if at.start < at.line else {}
    body = marked(inline.mark, inline.text)
    return {"path": at.path, "line": at.line, "side": at.side, **span, "body": body}
