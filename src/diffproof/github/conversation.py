"""What has been said on a pull request, by us and by others. One call reads all of it."""

from typing import Any

from msgspec import Struct

from diffproof.github.client import Client
from diffproof.github.markers import ReplyMark, SummaryMark, ThreadMark, read_mark
from diffproof.github.pulls import MayWrite, Pull
from diffproof.github.triggers import read_command

# `viewerDidAuthor` is the one test of authorship that works for users, Apps and Actions alike.
QUERY = """query($owner: String!, $name: String!, $number: Int!, $comments: String,
                 $reviewThreads: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    headRefOid
    comments(first: 100, after: $comments) {
      pageInfo { hasNextPage endCursor }
      nodes { fullDatabaseId url body viewerDidAuthor author { __typename login } }
    }
    reviewThreads(first: 100, after: $reviewThreads) {
      pageInfo { hasNextPage endCursor }
      nodes {
        id isResolved resolvedBy { login } viewerCanResolve viewerCanUnresolve
        comments(first: 50) {
          nodes { fullDatabaseId id url body viewerDidAuthor author { login } }
        }
      }
    }
  } }
}"""


class Comment(Struct, frozen=True, kw_only=True):
    id: int
    url: str
    body: str
    author: str
    ours: bool
    by_bot: bool


class Thread(Struct, frozen=True, kw_only=True):
    """The thread of one of our findings."""

    id: str
    comment_id: str  # Both ids are GraphQL's.
    body: str
    mark: ThreadMark
    resolved: bool
    resolver: str
    may_toggle: bool  # Resolving needs `contents: write`.

    @property
    def buried(self) -> bool:
        """Closed and folded away for good: if its finding comes back, it needs a new thread."""
        return self.mark.state != "open" and self.resolved and not self.may_toggle


class Conversation(Struct, frozen=True):
    head: str = ""
    comments: tuple[Comment, ...] = ()
    replies: tuple[Comment, ...] = ()  # Within review threads.
    threads: tuple[Thread, ...] = ()

    def summaries(self, scope: str) -> list[tuple[Comment, SummaryMark]]:
        marks = ((c, read_mark(c.body, SummaryMark)) for c in self.comments if c.ours)
        return [(comment, mark) for comment, mark in marks if mark and mark.scope == scope]

    def other_reviewer(self, scope: str) -> str:
        """The Action or App, if any, that keeps a summary of this scope here and is not us."""
        theirs = (c for c in self.comments if c.by_bot and not c.ours)
        marks = ((c.author, read_mark(c.body, SummaryMark)) for c in theirs)
        return next((author for author, mark in marks if mark and mark.scope == scope), "")

    def answered(self, mark: ReplyMark) -> bool:
        return any(c.ours and read_mark(c.body, ReplyMark) == mark for c in self.comments)

    def dismissals(self, may_write: MayWrite) -> dict[str, str]:
        """Why each finding is dismissed, by the start of its id.

        The commands themselves are the record, so one holds even if its own run never happened.
        """
        found = {}
        for comment in (*self.comments, *self.replies):
            command = read_command(comment.body)
            if command and command.name == "dismiss" and may_write(comment.author):
                reason = f": {command.reason}" if command.reason else ""
                found[command.finding] = f"dismissed by {comment.author}{reason}"
        return found

    def resolutions(self, may_write: MayWrite) -> dict[str, str]:
        """The findings whose thread a maintainer resolved. An outside author can resolve too."""
        return {
            id_: f"resolved by {thread.resolver}"
            for thread in self.threads
            if thread.mark.state == "open" and thread.resolver and may_write(thread.resolver)
            for id_ in thread.mark.ids
        }


def read_conversation(client: Client, pull: Pull) -> Conversation:
    owner, name = pull.repo.split("/")
    nodes: dict[str, list[Any]] = {"comments": [], "reviewThreads": []}
    cursors: dict[str, str] = {}
    while True:
        reply = client.graphql(QUERY, owner=owner, name=name, number=pull.number, **cursors)
        page = reply["repository"]["pullRequest"]
        for key, found in nodes.items():
            found.extend(page[key]["nodes"])
            if cursor := page[key]["pageInfo"]["endCursor"]:
                cursors[key] = cursor
        if not any(page[key]["pageInfo"]["hasNextPage"] for key in nodes):
            break
    threads = nodes["reviewThreads"]
    return Conversation(
        head=page["headRefOid"],
        comments=tuple(map(_comment, nodes["comments"])),
        replies=tuple(_comment(c) for thread in threads for c in thread["comments"]["nodes"]),
        threads=tuple(filter(None, map(_thread, threads))),
    )


def _comment(node: Any) -> Comment:
    return Comment(
        id=int(node["fullDatabaseId"]),
        url=node["url"],
        body=node["body"],
        author=(node["author"] or {}).get("login", "ghost"),
        ours=node["viewerDidAuthor"],
        by_bot=(node["author"] or {}).get("__typename") == "Bot",
    )


def _thread(node: Any) -> Thread | None:
    first = next(iter(node["comments"]["nodes"]), None)
    mark = first and first["viewerDidAuthor"] and read_mark(first["body"], ThreadMark)
    if not first or not mark:
        return None
    return Thread(
        id=node["id"],
        comment_id=first["id"],
        body=first["body"],
        mark=mark,
        resolved=node["isResolved"],
        resolver=(node["resolvedBy"] or {}).get("login", ""),
        may_toggle=node["viewerCanUnresolve" if node["isResolved"] else "viewerCanResolve"],
    )
