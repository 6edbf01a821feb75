"""What a trigger asks for besides a review. The Action and the server share it."""

from msgspec.structs import replace

from diffproof.app.pulls.publication import linker
from diffproof.app.pulls.pull_review import History, Reviewed
from diffproof.github.client import Client
from diffproof.github.host import Host
from diffproof.github.markers import MAX_BODY, ReplyMark
from diffproof.github.publishing import reply
from diffproof.github.pulls import Pull, remove_label
from diffproof.github.triggers import LABEL, Trigger
from diffproof.render import pull_request as bodies

HELP = f"That is not a command, and commands take no options. {bodies.COMMANDS}"


def history_for(trigger: Trigger, pull: Pull, history: History) -> History:
    """A person who asks for a review of a commit that has had one wants a fresh look.

    The other commands are about the review that there is, and pay for no new one.
    """
    command = trigger.command
    if command.name == "dismiss":  # GitHub may not list the comment yet.
        history = replace(history, dismissals={command.finding: "dismissed"} | history.dismissals)
    if command.name != "review":
        return replace(history, use="replay")
    again = trigger.cause != "change" and history.ledger and history.ledger.head == pull.head
    return replace(history, use="afresh") if again else history


def answer(host: Host, trigger: Trigger, reviewed: Reviewed) -> str:
    """The reply that a command needs, if the updated summary is not answer enough."""
    command, review = trigger.command, reviewed.review
    if command.name == "explain":
        link = linker(host, reviewed.pull)
        return bodies.explanation(review, command.finding, link, MAX_BODY - 1000)
    known = any(f.id.startswith(command.finding) for f in (*review.findings, *review.dropped))
    if command.name == "dismiss" and not known:
        return bodies.no_such_finding(review, command.finding)
    return ""


def acknowledge(client: Client, trigger: Trigger, pull: Pull, scope: str, text: str) -> None:
    if trigger.cause == "label":
        remove_label(client, pull, LABEL)
    if text:
        reply(client, pull, ReplyMark(scope, trigger.comment), text)
