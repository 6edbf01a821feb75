"""What has been said on a pull request, by us and by others."""

from typing import Any

from msgspec import Struct

from diffproof.github.client import Client
from diffproof.github.markers import MARKER, ReplyMark, SummaryMark, ThreadMark, read_mark
from diffproof.github.pulls import MayWrite, Pull
from diffproof.github.triggers import read_command

# `viewerDidAuthor` is the one test of authorship that works for users, Apps and Actions alike.
QUERY = """query($owner: String!, $name: String!, $number: Int!, $comments: String,
                 $reviewThreads: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    headRefOid
    comments(first: 100, after: $comments) {
      pageInfo { hasNextPage endCursor }
      nodes { fullDatabaseId id url body isMinimized viewerDidAuthor author { __typename login } }
    }
    reviewThreads(first: 100, after: $reviewThreads) {
      pageInfo { hasNextPage endCursor }
      nodes {
        id isResolved resolvedBy { login } viewerCanResolve viewerCanUnresolve
        comments(first: 100) { nodes {
          fullDatabaseId id url body isMinimized viewerDidAuthor author { __typename login }
        } }
      }
    }
  } }
}"""


class Comment(Struct, frozen=True, kw_only=True):
    id: int
    node: str  # Its id for GraphQL.
    url: str
    body: str
    author: str  # As REST spells it, so that a bot is never taken for the user of its name.
    ours: bool
    folded: bool

    @property
    def by_bot(self) -> bool:
        return self.author.endswith("[bot]")

    def is_trusted(self, may_write: MayWrite) -> bool:
        """Whether its marker counts. Anyone can paste one, so only ours and a writer's do."""
        return bool(MARKER.match(self.body)) and (
            self.ours or (not self.by_bot and may_write(self.author))
        )


class Thread(Struct, frozen=True, kw_only=True):
    """The thread of a finding that we posted, or that a writer did with `--post`."""

    id: str
    comment: Comment  # The first.
    mark: ThreadMark
    resolved: bool
    resolver: str
    may_toggle: bool  # Resolving needs `contents: write`.

    @property
    def buried(self) -> bool:
        """Closed and folded away for good: if its finding comes back, it needs a new thread."""
        return self.mark.state != "open" and self.resolved and not self.may_toggle


class Conversation(Struct, frozen=True):
    head: str
    comments: tuple[Comment, ...]
    replies: tuple[Comment, ...]  # Within review threads.
    threads: tuple[Thread, ...]
    may_write: MayWrite

    def summaries(self, scope: str) -> list[tuple[Comment, SummaryMark]]:
        """Ours and those of writers, with the one that is in force first."""
        trusted = [comment for comment in self.comments if comment.is_trusted(self.may_write)]
        trusted.sort(key=lambda comment: (comment.folded, not comment.ours))
        marks = ((comment, read_mark(comment.body, SummaryMark)) for comment in trusted)
        return [(comment, mark) for comment, mark in marks if mark and mark.scope == scope]

    def other_reviewer(self, scope: str) -> str:
        """The Action or App, if any, that keeps a summary of this scope here and is not us."""
        theirs = (c for c in self.comments if c.by_bot and not c.ours)
        marks = ((c.author, read_mark(c.body, SummaryMark)) for c in theirs)
        return next((author for author, mark in marks if mark and mark.scope == scope), "")

    def answered(self, mark: ReplyMark) -> bool:
        return any(c.ours and read_mark(c.body, ReplyMark) == mark for c in self.comments)

    def dismissals(self) -> dict[str, str]:
        """Why each finding is dismissed, by the start of its id.

        The commands themselves are the record, so one holds even if its own run never happened.
        """
        found = {}
        for comment in (*self.comments, *self.replies):
            command = read_command(comment.body)
            if command and command.name == "dismiss" and self.may_write(comment.author):
                reason = f": {command.reason}" if command.reason else ""
                found[command.finding] = f"dismissed by {comment.author}{reason}"
        return found

    def resolutions(self) -> dict[str, str]:
        """The findings whose thread a maintainer resolved. An outside author can resolve too."""
        return {
            id_: f"resolved by {thread.resolver}"
            for thread in self.threads
            if thread.mark.state == "open" and thread.resolver and self.may_write(thread.resolver)
            for id_ in thread.mark.ids
        }


def read_conversation(client: Client, pull: Pull, may_write: MayWrite) -> Conversation:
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
        threads=tuple(filter(None, (_thread(node, may_write) for node in threads))),
        may_write=may_write,
    )


def _comment(node: Any) -> Comment:
    author = node["author"] or {"__typename": "User", "login": "ghost"}
    return Comment(
        id=int(node["fullDatabaseId"]),
        node=node["id"],
        url=node["url"],
        body=node["body"],
        author=author["login"] + ("[bot]" if author["__typename"] == "Bot" else ""),
        ours=node["viewerDidAuthor"],
        folded=node["isMinimized"],
    )


def _thread(node: Any, may_write: MayWrite) -> Thread | None:
    first = next(map(_comment, node["comments"]["nodes"]), None)
    mark = first and first.is_trusted(may_write) and read_mark(first.body, ThreadMark)
    if not first or not mark:
        return None
    return Thread(
        id=node["id"],
        comment=first,
        mark=mark,
        resolved=node["isResolved"],
        resolver=(node["resolvedBy"] or {}).get("login", ""),
        may_toggle=node["viewerCanUnresolve" if node["isResolved"] else "viewerCanResolve"],
    )
