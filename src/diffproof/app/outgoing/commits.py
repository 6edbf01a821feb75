"""Which commits a push would send that the remote lacks."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from msgspec import Struct

from diffproof.core.change import Target
from diffproof.core.errors import ToolError, UsageError
from diffproof.workspace import process
from diffproof.workspace.repository import Repository

ASKING_SECONDS = 10
# A local name may be `HEAD@{1 day ago}`, and any may hold what Python takes for a line break.
UPDATE = re.compile(r"(.*) ([0-9a-f]{40,64}) ([^ ]+) ([0-9a-f]{40,64})\r?")


class Update(Struct, frozen=True):
    """A line of a pre-push hook's input."""

    local_ref: str
    new: str
    remote_ref: str
    old: str  # Zeros if the remote has no such ref.


class Push(Struct, frozen=True):
    remote: str  # Its name, or else its URL.
    url: str
    updates: tuple[Update, ...]


class Outgoing(Struct, frozen=True):
    ref: str
    commits: tuple[str, ...]  # Oldest first.
    tags: tuple[str, ...]  # Objects that have a message of their own.
    target: Target


def read_push(remote: str, url: str, lines: str) -> Push:
    """Deletions send nothing, so they are left out."""
    updates = []
    for line in filter(str.strip, lines.split("\n")):
        if not (row := UPDATE.fullmatch(line)):
            raise UsageError("Its input is no list of refs.", "Pass it git's standard input.")
        updates.append(Update(*row.groups()))
    return Push(remote, url, tuple(update for update in updates if update.new.strip("0")))


def outgoing(repository: Repository, push: Push) -> list[Outgoing]:
    """One for each line of work. A commit that several refs hold is in the first alone."""
    peeled = _commits(repository, [update.new for update in push.updates])
    if not peeled:
        return []
    refs = {peeled[u.new]: u.remote_ref for u in reversed(push.updates) if u.new in peeled}
    tags = tuple(oid for oid, commit in peeled.items() if oid != commit)
    known = _remote_has(repository, push)
    found = []
    for tip in _independent(repository, list(refs)):
        stdin = "".join([f"{tip}\n", *(f"^{oid}\n" for oid in known)]).encode()
        options = ["--boundary", "--topo-order", "--reverse", "--stdin"]
        rows = repository.git("rev-list", *options, stdin=stdin).decode().split()
        commits = tuple(row for row in rows if not row.startswith("-"))
        edges = [row[1:] for row in rows if row.startswith("-")] if commits else [tip]
        base, *merged = _independent(repository, edges) or [""]
        if commits or tags:
            target = Target(kind="span", base=base, head=tip, merged=tuple(merged))
            found.append(Outgoing(refs[tip], commits, tags, target))
        known.add(tip)
        tags = ()
    return found


def _remote_has(repository: Repository, push: Push) -> set[str]:
    replaced = set(_commits(repository, [update.old for update in push.updates]).values())
    listed = repository.git("for-each-ref", "--format=%(objectname)", f"refs/remotes/{push.remote}")
    tracked = set(listed.decode().split())
    if replaced and tracked:
        return replaced | tracked
    # Tracking refs say nothing of a URL, and are wrong once a remote points somewhere new.
    with suppress(ToolError):
        argv = ["git", "ls-remote", "--heads", "--tags", "--", push.url]
        env = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
        asked = process.run(argv, cwd=repository.root, env=env, timeout=ASKING_SECONDS)
        if not asked.returncode:
            tips = {line.split()[0].decode() for line in asked.stdout.splitlines()}
            here = _commits(repository, tips)
            # A tip that we have not fetched has most likely grown from one that we track.
            return replaced | set(here.values()) | (tracked if len(here) < len(tips) else set())
    return replaced | tracked


def _commits(repository: Repository, oids: Iterable[str]) -> dict[str, str]:
    """The commit behind each object that we have, where there is one."""
    asked = list(oids)
    stdin = "".join(f"{oid}^{{commit}}\n" for oid in asked).encode()
    env = {"GIT_NO_LAZY_FETCH": "1"}
    rows = repository.git("cat-file", "--batch-check=%(objectname)", stdin=stdin, env=env)
    answers = zip(asked, rows.decode().splitlines(), strict=True)
    return {oid: commit for oid, commit in answers if " " not in commit}


def _independent(repository: Repository, commits: Sequence[str]) -> list[str]:
    """Those that none of the others holds."""
    if len(commits) < 2:
        return list(commits)
    return repository.git("merge-base", "--independent", *commits).decode().split()
