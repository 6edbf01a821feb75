"""What each hook does when git runs it. Each imports only what it needs, as a commit is waiting."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from diffproof.app.hooks import BLOCKED, SETTLED
from diffproof.app.hooks.running import about_to_commit, despite_settings, stops
from diffproof.app.options import QUICK, Options
from diffproof.cli.display import Display, say
from diffproof.core.errors import DiffproofError, UsageError
from diffproof.core.review import Review
from diffproof.workspace.repository import require_repository


def run_hook(name: str, arguments: Sequence[str], mode: str | None) -> int:
    default = QUICK if name == "pre-commit" else {}
    flags = {"mode": mode} if mode else default
    options = Options(flags=flags, interface="hook", lists_impact=False)
    try:
        return RUNS[name](Path.cwd(), arguments, options)
    except (DiffproofError, OSError) as error:
        _warn(f"The {name} hook could not run. {error}")
    except Exception as error:  # noqa: BLE001 - under a hook manager, any other exit stops git
        _warn(f"The {name} hook crashed and checked nothing: {error!r}. Please report this.")
    return 0


def verdict(reviews: Sequence[Review], action: str, bypass: str) -> int:
    if any(map(stops, reviews)):
        say(f"diffproof stopped the {action}. To go ahead anyway: {bypass}", err=True)
        return BLOCKED
    if any(review.status == "incomplete" for review in reviews):
        _warn(f"The review is INCOMPLETE. The {action} goes ahead, but not all of it was checked.")
    return 0


def _pre_commit(folder: Path, arguments: Sequence[str], options: Options) -> int:
    from diffproof.app.review import review

    target = about_to_commit(folder)
    with Display().progress() as progress:
        result = despite_settings(
            lambda chosen: review(folder, target, chosen, progress.emit), options, _warn
        )
    return _report([result], "commit", "git commit --no-verify")


def _commit_msg(folder: Path, arguments: Sequence[str], options: Options) -> int:
    from diffproof.app.commits.commit_message import EMPTY, review_message

    file = _message_file(arguments)
    result = despite_settings(lambda chosen: review_message(folder, file, chosen), options, _warn)
    if [finding.rule for finding in result.findings] == [EMPTY]:
        return 0  # It is how people call a commit off, and git sees to that.
    if code := _report([result], "commit", "git commit --no-verify"):
        say(f"To edit your message: git commit --edit --file {file}", err=True)
    return code


def _prepare_commit_msg(folder: Path, arguments: Sequence[str], options: Options) -> int:
    if any(arguments[1:]) or os.environ.get("PRE_COMMIT_COMMIT_MSG_SOURCE"):
        return 0
    from diffproof.app.commits.drafting import draft_message

    file = _message_file(arguments)
    with Display().progress() as progress:
        message = draft_message(folder, options, progress.emit)
    if message:
        file.write_bytes(f"{message}\n".encode() + file.read_bytes())
    return 0


def _pre_push(folder: Path, arguments: Sequence[str], options: Options) -> int:
    from diffproof.app.outgoing.commits import read_push

    push = read_push(*(_given_by_git(arguments) if arguments else _given_by_framework(folder)))
    settled = os.environ.get(SETTLED, "").split()
    push = replace(push, updates=tuple(u for u in push.updates if u.new not in settled))
    if "*" in settled or not push.updates:
        return 0
    from diffproof.app.outgoing.review import review_push

    with Display().progress() as progress:
        reviews = despite_settings(
            lambda chosen: review_push(folder, push, chosen, progress.emit), options, _warn
        )
    return _report(reviews, "push", "diffproof push --no-review")


def _given_by_git(arguments: Sequence[str]) -> tuple[str, str, str]:
    return arguments[0], arguments[-1], sys.stdin.buffer.read().decode(errors="replace")


def _given_by_framework(folder: Path) -> tuple[str, str, str]:
    """The pre-commit framework keeps git's input, and tells of the first ref alone."""
    names = ("REMOTE_NAME", "REMOTE_URL", "LOCAL_BRANCH", "REMOTE_BRANCH", "TO_REF", "FROM_REF")
    remote, url, local, ref, new, old = (os.environ.get(f"PRE_COMMIT_{n}", "") for n in names)
    if not (new or local):
        raise UsageError("It was not told what is pushed.", 'Pass it the arguments: "$@".')
    new = new or require_repository(folder).commit(local)
    return remote, url, f"{local} {new} {ref or 'HEAD'} {old or '0' * len(new)}"


def _message_file(arguments: Sequence[str]) -> Path:
    if not arguments:
        raise UsageError("It was not told the message's file.", 'Pass it the arguments: "$@".')
    return Path(arguments[0])


def _report(reviews: Sequence[Review], action: str, bypass: str) -> int:
    """A clean review prints nothing."""
    for review in reviews:
        if review.findings or review.status not in ("passed", "skipped"):
            Display().report(review)
    return verdict(reviews, action, bypass)


def _warn(text: str) -> None:
    say(f"diffproof: WARNING: {text}", err=True)


RUNS: dict[str, Callable[[Path, Sequence[str], Options], int]] = {
    "pre-commit": _pre_commit,
    "prepare-commit-msg": _prepare_commit_msg,
    "commit-msg": _commit_msg,
    "pre-push": _pre_push,
}
