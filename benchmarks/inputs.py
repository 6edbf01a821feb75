"""Real changes from a repository's recent history, staged in a copy of it."""

import re
import time

from support.github.fixtures import broken
from support.repos import Repo

# A review that reports this has really run.
FAULT, FOUND = {"fault.py": broken("not_defined")}, "not_defined"
MOST_FILES = 25


def copy(repository, folder):
    Repo(repository).git("clone", "-q", "--shared", ".", folder)
    return Repo(folder)


def changes(repository):
    """Pairs of base and head, by their size in lines."""
    repo = Repo(repository)
    return {
        20: commits(repo, 15, 25, 9),
        500: commits(repo, 400, 600, 1),
        5000: ranges(repo, 5000, 5500, 3),
    }


def changed_lines(repo, base, head, *paths):
    counts = repo.git("diff", "--shortstat", base, head, "--", *paths)
    return sum(map(int, re.findall(r"(\d+) (?:insertion|deletion)", counts)))


def commits(repo, least, most, wanted):
    """The latest commits of this many lines, nearly all of them Python, that are no sweep."""
    found = []
    for head in repo.git("rev-list", "--no-merges", "--min-parents=1", "HEAD").split():
        pair = f"{head}^", head
        if (
            least <= changed_lines(repo, *pair) <= most
            and changed_lines(repo, *pair, "*.py") >= least
            and len(repo.git("diff", "--name-only", *pair).splitlines()) <= MOST_FILES
        ):
            found.append(pair)
        if len(found) == wanted:
            return found
    raise SystemExit(f"The history lacks {wanted} commits of {least} to {most} lines of Python.")


def ranges(repo, least, most, wanted):
    """The latest runs of commits that together change this many lines, with none in common."""
    history, found = repo.git("rev-list", "--first-parent", "HEAD").split(), []
    head = base = 0
    while base < len(history) and len(found) < wanted:
        lines = changed_lines(repo, history[base], history[head])
        if lines < least:
            base += 1
        elif lines > most:
            head += 1
        else:
            found.append((history[base], history[head]))
            head = base
    if len(found) < wanted:
        raise SystemExit(f"The history lacks {wanted} ranges of {least} to {most} lines.")
    return found


def stage(repo, change, more=None):
    base, head = change
    repo.git("checkout", "-q", "--force", "--detach", head)
    repo.git("reset", "-q", "--soft", base)
    if more:
        repo.stage(more)


def settle(repo):
    """Git reads a file again and again if it is no older than the index, which slows pre-commit."""
    time.sleep(1)
    repo.git("update-index", "-q", "--refresh", "--force-write-index")


def commit(repo, change, more=None):
    """The change as one commit on its base."""
    stage(repo, change, more)
    return repo.commit({}, "Make the change")


def borrow(bare, repo, main):
    """Give a bare repository the objects of another, uncopied, and a main branch."""
    (bare.root / "objects/info/alternates").write_text(f"{repo.root}/.git/objects\n")
    bare.git("update-ref", "refs/heads/main", main)
    bare.git("symbolic-ref", "HEAD", "refs/heads/main")
