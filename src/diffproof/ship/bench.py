"""A work tree of our own, where commits are made and rebased out of the user's way."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from diffproof.core.wording import some
from diffproof.ship.errors import Failure, Stopped
from diffproof.ship.session import Session

# Hooks expect the user's own folder, with its installed tools.
QUIET = ["-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false"]
QUIET += ["-c", "rerere.enabled=false", "-c", "rebase.updateRefs=false"]


class Bench:
    def __init__(self, session: Session, folder: Path) -> None:
        self.session, self.folder = session, folder

    def git(self, *args: str) -> str:
        return self.session.git.run(*QUIET, *args, cwd=self.folder)

    def commit(self, subject: str) -> str | None:
        """Edits to tracked files, or None if there are none."""
        self.git("add", "--update")
        if not self.git("diff", "--cached", "--name-only"):
            return None
        self.git("commit", "--quiet", "-m", styled(self.session, subject))
        return self.git("rev-parse", "HEAD")


def styled(session: Session, subject: str) -> str:
    conventional = session.settings.conventional_commits
    return f"chore: {subject[0].lower()}{subject[1:]}" if conventional else subject


@contextmanager
def bench_at(session: Session, commit: str) -> Iterator[Bench]:
    folder = session.folder / "bench"
    _clear(session, folder)  # A run that was killed left it.
    session.git.run(*QUIET, "worktree", "add", "--quiet", "-ff", "--detach", str(folder), commit)
    try:
        yield Bench(session, folder)
    finally:
        _clear(session, folder)


def rebased(session: Session, commit: str, onto: str) -> str:
    """`onto` is a branch of the remote. A conflict changes nothing."""
    name = f"{session.git.remote}/{onto}"
    with bench_at(session, commit) as bench:
        try:
            bench.git("rebase", "--quiet", "--no-autosquash", session.git.tracking_ref(onto))
        except Failure:
            if not (paths := bench.git("diff", "--name-only", "--diff-filter=U").splitlines()):
                raise
            raise Stopped(
                f"The branch conflicts with {name} in {some(paths)}. Nothing was rebased.",
                f"Run `git rebase {name}`, resolve the conflicts, then run `diffproof ship`.",
            ) from None
        session.say(f"Rebased onto {name}.")
        return bench.git("rev-parse", "HEAD")


def _clear(session: Session, folder: Path) -> None:
    if folder.exists():
        with suppress(Failure):
            session.git.run("worktree", "remove", "--force", "--force", str(folder))
        shutil.rmtree(folder, ignore_errors=True)
