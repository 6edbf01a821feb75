"""The user's repository. We only ever read it."""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from diffproof.core.errors import ToolError, UsageError
from diffproof.workspace import process

# Settings under which reading would run a program or write beside the index.
INERT = ["-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}"]
INERT += ["-c", "core.splitIndex=false", "--no-optional-locks"]
DEFAULT_BRANCHES = ("HEAD", "main", "master", "trunk", "develop")


def output(finished: process.Finished) -> bytes:
    """What git printed, or an error in its own words."""
    if finished.returncode:
        reason = finished.stderr.decode(errors="replace").strip()
        raise ToolError(f"git failed: {reason[:500]}")
    return finished.stdout


class Repository(Struct, frozen=True, kw_only=True):
    root: Path  # The work tree; for a bare repository, the git folder.
    git_dir: Path
    common_dir: Path  # Shared by all its worktrees, so this is its identity.
    index: Path  # Inside a hook, the one that git is about to commit.
    objects: Path
    object_format: str
    bare: bool

    def attempt(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> process.Finished:
        location = {"GIT_DIR": str(self.git_dir), "GIT_INDEX_FILE": str(self.index)}
        if not self.bare:
            location["GIT_WORK_TREE"] = str(self.root)
        full = {**os.environ, **location, "LC_ALL": "C", **(env or {})}
        return process.run(["git", *INERT, *args], cwd=self.root, env=full, stdin=stdin)

    def git(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        return output(self.attempt(*args, stdin=stdin, env=env))

    def find_commit(self, ref: str) -> str | None:
        found = self.attempt("rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        return None if found.returncode else found.stdout.decode().strip()

    def commit(self, ref: str) -> str:
        if found := self.find_commit(ref):
            return found
        raise UsageError(
            f"'{ref}' is not a commit in this repository.",
            "Check the spelling with `git branch --all`, or run `git fetch`.",
        )

    def parent(self, commit: str) -> str | None:
        """The first parent as the commit records it, so that a shallow clone cannot hide it."""
        second_line = self.git("cat-file", "commit", commit).split(b"\n")[1]
        if not second_line.startswith(b"parent "):
            return None
        if found := self.find_commit(second_line.split()[1].decode()):
            return found
        raise UsageError(
            f"The parent of {commit[:10]} is not in this shallow clone.",
            "Run `git fetch --deepen=1`.",
        )

    def remotes(self) -> list[tuple[str, str]]:
        """Each name with each of its URLs, as configured, before any `insteadOf`."""
        listed = self.attempt("config", "--get-regexp", r"^remote\..*\.url$").stdout
        rows = [line.partition(" ") for line in listed.decode(errors="replace").splitlines()]
        return [(key.removeprefix("remote.").removesuffix(".url"), url) for key, _, url in rows]

    def default_branch(self) -> str | None:
        """The branch that work is merged into, as a remote has it if there is one."""
        refs = [f"refs/remotes/{r}/{b}" for r in ("upstream", "origin") for b in DEFAULT_BRANCHES]
        refs += [f"refs/remotes/*/{branch}" for branch in DEFAULT_BRANCHES]
        refs += [f"refs/heads/{branch}" for branch in DEFAULT_BRANCHES[1:]]
        listed = self.git("for-each-ref", "--format=%(refname) %(symref)", *refs)
        # A remote's HEAD stands for the branch that it points at.
        rows = [line.split() for line in listed.decode(errors="replace").splitlines()]
        found = (row[-1] for ref in refs for row in rows if Path(row[0]).match(ref))
        return next((name.split("/", 2)[2] for name in found), None)

    def merge_base(self, base: str, head: str) -> str:
        """Where `head` left `base`. A stale local branch gives way to what the remote has."""
        tips = [self.commit(base)]
        if base != "HEAD" and self.find_commit(f"refs/heads/{base}"):
            remote = self.find_commit(f"{base}@{{upstream}}") or self.find_commit(f"origin/{base}")
            tips += [remote] if remote else []
        found = self.attempt("merge-base", head, *tips)
        if found.returncode:
            raise UsageError(
                f"'{base}' and {head[:10]} share no history.",
                "In a shallow clone, run `git fetch --unshallow`.",
            )
        return found.stdout.decode().strip()


def find_repository(folder: Path) -> Repository | None:
    """The repository around a folder, honouring the `GIT_*` variables that a hook receives."""
    questions = ["--git-dir", "--git-common-dir", "--git-path", "index", "--git-path", "objects"]
    questions += ["--show-object-format", "--is-inside-work-tree", "--show-cdup"]
    argv = ["git", "rev-parse", "--path-format=absolute", *questions]
    found = process.run(argv, cwd=folder, env={**os.environ, "LC_ALL": "C"})
    if b"not a git repository" in found.stderr:
        return None
    answers = os.fsdecode(output(found)).split("\n")
    git_dir, common_dir, index, objects, object_format, inside, up = answers[:7]
    bare = inside != "true"
    return Repository(
        root=Path(git_dir) if bare else (folder.resolve() / up).resolve(),
        git_dir=Path(git_dir),
        common_dir=Path(common_dir),
        index=Path(index),
        objects=Path(objects),
        object_format=object_format,
        bare=bare,
    )


def require_repository(folder: Path) -> Repository:
    if repository := find_repository(folder):
        return repository
    raise UsageError(
        f"{folder} is not in a git repository.", "Change to a repository, or run `git init`."
    )
