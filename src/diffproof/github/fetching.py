"""Bringing a pull request's commits to this machine. Diffs come from git, never from the API."""

import base64
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from diffproof.core.errors import ToolError
from diffproof.core.redaction import redact
from diffproof.github.client import Token
from diffproof.github.host import Host
from diffproof.github.pulls import COMMIT_ID, Pull
from diffproof.workspace import process
from diffproof.workspace.repository import INERT, Repository, output, require_repository

# Objects only: no ref, tag, FETCH_HEAD or submodule changes.
FETCH = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--refmap="]
FETCH += ["--no-recurse-submodules", "--no-auto-gc", "--no-prune"]
DEPTHS = ("--depth=64", "--depth=1024", "--unshallow")
TIMEOUT = 1800


class Remote(Struct, frozen=True):
    url: str  # Or the name of one of the clone's remotes.
    host: Host
    token: Token


def git_credentials(host: Host, token: str | None) -> Mapping[str, str]:
    """Variables that give one git command the token, for this host alone and on no disk."""
    quiet = {"GIT_TERMINAL_PROMPT": "0"}
    if not token:
        return quiet
    basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    # The empty value clears a header that actions/checkout left; GitHub refuses two.
    for index, value in enumerate(["", f"Authorization: Basic {basic}"], first):
        quiet[f"GIT_CONFIG_KEY_{index}"] = f"http.{host.web}/.extraHeader"
        quiet[f"GIT_CONFIG_VALUE_{index}"] = value
    return quiet | {"GIT_CONFIG_COUNT": str(first + 2), "GIT_TRACE_REDACT": "1"}


def bare_clone(folder: Path) -> Repository:
    """A place of our own for a repository's commits, empty at first."""
    if not (folder / "HEAD").exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        output(process.run(["git", "init", "--quiet", "--bare", "--template=", folder]))
    return require_repository(folder)


def is_shallow(repository: Repository) -> bool:
    return (repository.common_dir / "shallow").exists()


def fetch_pull(repository: Repository, remote: Remote, pull: Pull, *, own: bool = False) -> None:
    """Fetch both ends and their merge base. Only in our `own` clone are they given refs.

    The base repository holds a fork's commits too, under its pull ref. Asking for them by id means
    that a push in the meantime cannot change what is reviewed.
    """
    ends = {"base": pull.base, "head": pull.head}
    # With refs, the next fetch brings only what is new.
    named = [f"+{commit}:refs/pull/{pull.number}/{end}" for end, commit in ends.items()]
    for depth in DEPTHS:
        if is_connected(repository, pull):
            return
        options = [depth] if is_shallow(repository) else []
        fetched = _fetch(repository, remote, options, named if own else list(ends.values()))
        if fetched.returncode:
            reason = redact(fetched.stderr.decode(errors="replace").strip())[:500]
            raise ToolError(
                f"Cannot fetch the commits of {pull.repo}#{pull.number}: {reason}",
                "Check that the token may read the repository's contents.",
            )


def fetch_earlier(repository: Repository, remote: Remote, commit: str) -> bool:
    """Whether an earlier head can be had. After a force-push, it may be gone."""
    if not COMMIT_ID.fullmatch(commit):
        return False
    if not repository.find_commit(commit):
        _fetch(repository, remote, ["--depth=1"] if is_shallow(repository) else [], [commit])
    return repository.find_commit(commit) is not None


def is_connected(repository: Repository, pull: Pull) -> bool:
    """Whether the merge base is known for certain: no cut in the history may hide a nearer one."""
    apart = repository.attempt("rev-list", f"{pull.base}...{pull.head}", "--")
    if apart.returncode or not is_shallow(repository):
        return not apart.returncode
    cuts = (repository.common_dir / "shallow").read_bytes().split()
    return set(cuts).isdisjoint(apart.stdout.split())


def _fetch(
    repository: Repository, remote: Remote, options: Sequence[str], wanted: Sequence[str]
) -> process.Finished:
    env = {**os.environ, **git_credentials(remote.host, remote.token()), "LC_ALL": "C"}
    argv = ["git", f"--git-dir={repository.git_dir}", *INERT, *FETCH, *options, "--", remote.url]
    return process.run([*argv, *wanted], cwd=repository.root, env=env, timeout=TIMEOUT)
