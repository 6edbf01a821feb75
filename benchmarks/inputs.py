"""Real changes from a repository's recent history, staged in a copy of it."""

import re
import subprocess


def git(folder, *args):
    done = subprocess.run(["git", *args], cwd=folder, capture_output=True, text=True, check=True)
    return done.stdout.strip()


def copy(repository, folder):
    git(".", "clone", "-q", "--shared", str(repository), str(folder))
    git(folder, "config", "user.name", "Benchmark")
    git(folder, "config", "user.email", "benchmark@example.com")
    return folder


def changed_lines(folder, base, head, *paths):
    counts = git(folder, "diff", "--shortstat", base, head, "--", *paths)
    return sum(map(int, re.findall(r"(\d+) (?:insertion|deletion)", counts)))


def small_changes(folder, wanted):
    """The latest commits of 15 to 25 lines, nearly all of them Python."""
    found = []
    for head in git(folder, "rev-list", "--no-merges", "--min-parents=1", "origin/HEAD").split():
        base = f"{head}^"
        if (
            changed_lines(folder, base, head) <= 25
            and changed_lines(folder, base, head, "*.py") >= 15
        ):
            found.append((base, head))
        if len(found) == wanted:
            break
    return found


def change_of(folder, lines):
    """The fewest latest commits that together change this many lines."""
    for base in git(folder, "rev-list", "--first-parent", "origin/HEAD").split():
        if changed_lines(folder, base, "origin/HEAD") >= lines:
            return base, git(folder, "rev-parse", "origin/HEAD")
    raise SystemExit(f"The history has no change of {lines} lines.")


def stage(folder, base, head):
    git(folder, "checkout", "-q", "--force", "--detach", head)
    git(folder, "reset", "-q", "--soft", base)
