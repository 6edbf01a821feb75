"""What an event asks of us. The Action and the server both decide it here."""

import re
from typing import Any, Literal

import msgspec
from msgspec import Struct

from diffproof.core.errors import UsageError
from diffproof.github.pulls import MayWrite, Pull, read_pull

LABEL = "diffproof:review"
AUTOMATIC = ("opened", "reopened", "ready_for_review", "synchronize")
COMMENT_EVENTS = ("issue_comment", "pull_request_review_comment")
# A closed list with no options. Words after a dismissal's id are its reason, and only ever text.
COMMANDS = re.compile(
    r"/diffproof\s+(?:review|explain\s+`?(?P<explain>[0-9a-f]{6,64})`?"
    r"|dismiss\s+`?(?P<dismiss>[0-9a-f]{6,64})`?(?:[\s:,]+(?P<reason>(?![\s:,]|--).*))?)",
    re.IGNORECASE,
)
QUEUED_NUMBER = re.compile(r"/pr-(\d+)-[0-9a-f]+$")


class Command(Struct, frozen=True):
    name: Literal["review", "dismiss", "explain", "help"]
    finding: str = ""  # An id, or the start of one.
    reason: str = ""


class Trigger(Struct, frozen=True, kw_only=True):
    repo: str
    number: int
    pull: Pull | None  # None where the event lacks it; `get_pull` has it.
    cause: Literal["change", "label", "comment"] = "change"
    command: Command = Command("review")
    comment: int = 0  # The id of the comment that holds the command.


class Ignored(Struct, frozen=True):
    reason: str


def read_command(body: str) -> Command | None:
    """The command on a comment's first line. One that is not on the list asks for help."""
    line = body.strip().partition("\n")[0].strip()
    if line.lower().split()[:1] != ["/diffproof"]:
        return None
    found = COMMANDS.fullmatch(line)
    if not found:
        return Command("help")
    if found["dismiss"]:
        return Command("dismiss", found["dismiss"].lower(), (found["reason"] or "")[:200])
    return Command("explain", found["explain"].lower()) if found["explain"] else Command("review")


def read_trigger(event: str, repo: str, payload: Any, may_write: MayWrite) -> Trigger | Ignored:
    """`may_write` is asked only about someone who gave a command."""
    try:
        if event == "pull_request":
            found = _pull_request(repo, payload)
        elif event in COMMENT_EVENTS:
            found = _comment(repo, payload, may_write)
        elif event == "merge_group":
            found = _merge_group(repo, payload)
        else:
            return Ignored(f"`{event}` events start no review")
        # A field that could not be stored and read back is refused now, not after the review.
        return msgspec.json.decode(msgspec.json.encode(found), type=type(found))
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
        why = f"it has no field {error}" if isinstance(error, KeyError) else error
        raise UsageError(f"This is not a `{event}` event as GitHub sends it: {why}.") from None


def _pull_request(repo: str, payload: Any) -> Trigger | Ignored:
    # GitHub gives the number both beside the pull request and within it.
    beside = {"number": payload["number"]} if "number" in payload else {}
    pull, action = read_pull(repo, beside | payload["pull_request"]), payload["action"]
    if pull.closed:
        return Ignored("the pull request is closed")
    if action == "labeled" and payload["label"]["name"].lower() == LABEL:
        return Trigger(repo=repo, number=pull.number, pull=pull, cause="label")
    retargeted = action == "edited" and "base" in payload.get("changes", {})
    if action not in AUTOMATIC and not retargeted:
        return Ignored(f"`{action}` starts no review")
    if pull.draft:
        return Ignored("the pull request is a draft")
    return Trigger(repo=repo, number=pull.number, pull=pull)


def _comment(repo: str, payload: Any, may_write: MayWrite) -> Trigger | Ignored:
    comment, about = payload["comment"], payload.get("pull_request") or payload["issue"]
    if "issue" in payload and "pull_request" not in about:
        return Ignored("the comment is not on a pull request")
    command = read_command(comment["body"] or "")
    if payload["action"] != "created" or not command:
        return Ignored("the comment gives no new command")
    if about.get("state") == "closed":
        return Ignored("the pull request is closed")
    if not may_write(comment["user"]["login"]):
        return Ignored("commands need write access")
    return Trigger(
        repo=repo,
        number=int(about["number"]),
        pull=read_pull(repo, about) if "head" in about else None,
        cause="comment",
        command=command,
        comment=comment["id"],
    )


def _merge_group(repo: str, payload: Any) -> Trigger | Ignored:
    if payload["action"] != "checks_requested":
        return Ignored("the merge group asks for no checks")
    group = payload["merge_group"]
    found = QUEUED_NUMBER.search(group.get("head_ref", ""))
    number = int(found[1]) if found else 0
    pull = Pull(
        repo=repo, number=number, base=group["base_sha"], head=group["head_sha"], queued=True
    )
    return Trigger(repo=repo, number=number, pull=pull)
