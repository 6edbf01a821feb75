"""The user's checkout, and the few things that we do to it."""

import os
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec import Struct

from diffproof.core.errors import UsageError
from diffproof.ship.errors import Failure
from diffproof.workspace.repository import Repository

LOCATION = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
UNFINISHED = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class Checkout(Struct, frozen=True):
    repository: Repository
    remote: str
    credentials: Callable[[], Mapping[str, str]]

    def run(self, *args: str, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
        """With the user's hooks and settings, and their terminal, where a key may be unlocked."""
        # Under a git alias, these would send a command meant for `cwd` to the user's own files.
        inherited = {k: v for k, v in os.environ.items() if not (cwd and k in LOCATION)}
        done = subprocess.run(
            ["git", *args],
            cwd=cwd or self.repository.root,
            env={**inherited, "LANGUAGE": "en", **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        if done.returncode:
            said = (done.stdout + done.stderr).decode(errors="replace").strip()
            command = next(word for word in args if word[0] != "-" and "=" not in word)
            raise Failure(f"`git {command}` failed.", said)
        return os.fsdecode(done.stdout).rstrip("\n")

    def read(self, *args: str) -> str:
        """Writes nothing, not even the index's timestamps. A failure reads as no output."""
        found = self.repository.attempt(*args)
        return "" if found.returncode else found.stdout.decode(errors="replace").rstrip("\n")

    def paths(self, command: str, *args: str) -> list[str]:
        return os.fsdecode(self.repository.git(command, "-z", *args)).split("\0")[:-1]

    def branch(self) -> str | None:
        return self.read("symbolic-ref", "-q", "HEAD").removeprefix("refs/heads/") or None

    def current(self) -> str:
        """The branch, once nothing is left half done on it."""
        if problem := self.unfinished():
            raise UsageError(problem)
        return self.branch() or ""

    def local(self, branch: str) -> str | None:
        return self.repository.find_commit(f"refs/heads/{branch}")

    def tracked(self, branch: str) -> str | None:
        """Where the remote's branch was when we last looked."""
        return self.repository.find_commit(self.tracking_ref(branch))

    def tracking_ref(self, branch: str) -> str:
        return f"refs/remotes/{self.remote}/{branch}"

    def guess_default(self) -> str:
        return guess_default(self.repository)

    def holds(self, commit: str, ancestor: str) -> bool:
        return not self.repository.attempt(
            "merge-base", "--is-ancestor", ancestor, commit
        ).returncode

    def staged(self) -> list[str]:
        return self.paths("diff", "--cached", "--name-only", "--no-renames")

    def unstaged(self) -> list[str]:
        rows = self.paths("status", "--porcelain", "--no-renames", "--untracked-files=all")
        return [row[3:] for row in rows if row[1] != " "]

    def changed(self, base: str, commit: str) -> list[str]:
        return self.paths("diff", "--name-only", "--no-renames", f"{base}...{commit}", "--")

    def unfinished(self) -> str | None:
        """What the user must finish before anything else is done here."""
        for name, operation in UNFINISHED.items():
            if (self.repository.git_dir / name).exists():
                return f"A {operation} is in progress. Finish it, or run `git {operation} --abort`."
        if self.read("ls-files", "--unmerged"):
            return "Some files have conflicts. Resolve them, then `git add` them."
        return None if self.branch() else "HEAD is on no branch. Run `git switch -c NAME`."

    def fetch(self, branch: str) -> str | None:
        """The remote's tip of a branch, or None if it has no such branch."""
        options = ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"]
        refspec = f"+refs/heads/{branch}:{self.tracking_ref(branch)}"
        try:
            self.run("fetch", *options, "--", self.remote, refspec, env=self.credentials())
        except Failure as failure:
            if "couldn't find remote ref" not in failure.output:
                raise
            return None
        return self.tracked(branch)

    def switch(self, branch: str, commit: str) -> None:
        """Git carries staged and unstaged work across, and refuses if it would touch any."""
        self.run("checkout", "--quiet", "--no-overwrite-ignore", "-B", branch, commit, "--")

    def checked_out(self, branch: str) -> str:
        """The work tree that is on a branch. Before git 2.44, `switch` would move it regardless."""
        return self.read("for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}")

    def all_mine(self, base: str, commit: str) -> bool:
        me = self.read("var", "GIT_AUTHOR_IDENT").partition("<")[2].partition(">")[0]
        authors = self.repository.git("log", "--format=%ae", f"{base}..{commit}", "--")
        return set(authors.decode(errors="replace").lower().splitlines()) <= {me.lower()}


def remote_urls(repository: Repository) -> dict[str, str]:
    """As configured, before any `insteadOf`, with `origin` first."""
    urls = dict(reversed(repository.remotes()))  # The first URL of each.
    return dict(sorted(urls.items(), key=lambda row: (row[0] != "origin", row[0])))


def guess_default(repository: Repository) -> str:
    """The default branch, for when GitHub is not to be asked."""
    current = repository.attempt("branch", "--show-current").stdout.decode(errors="replace")
    found = repository.default_branch() or current.strip() or "main"
    remote, _, rest = found.partition("/")
    return rest if rest and remote in remote_urls(repository) else found
