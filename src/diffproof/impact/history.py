"""Files that have changed together before."""

from collections import Counter

from diffproof.workspace.opening import Workspace
from diffproof.workspace.scratch import path_text

COMMITS = 400
MAX_FILES = 15  # A larger commit says little of any pair in it.


class History:
    """Only the file names of commits up to base are read: nothing later, and no message."""

    def __init__(self, workspace: Workspace) -> None:
        self._commits: dict[str, list[list[str]]] = {}
        for commit in _commits(workspace):
            for path in commit if len(commit) <= MAX_FILES else ():
                self._commits.setdefault(path, []).append(commit)

    def partners(self, path: str) -> list[tuple[str, int, int]]:
        """Each file that changed with this one at least twice: how often, and out of how many."""
        commits = self._commits.get(path, [])
        counts = Counter(other for commit in commits for other in commit if other != path)
        return [(other, n, len(commits)) for other, n in counts.most_common() if n > 1]


def _commits(workspace: Workspace) -> list[list[str]]:
    if not workspace.repository or not workspace.change.base:
        return []
    options = [f"--max-count={COMMITS}", "--min-parents=1", "--max-parents=1"]
    listed = workspace.repository.attempt("rev-list", *options, workspace.change.base, "--")
    # In a partial clone this stops at the first missing tree, and we make do with what it gave.
    rows = workspace.scratch.attempt("diff-tree", "--stdin", "-r", "-z", stdin=listed.stdout).stdout
    commits: list[list[str]] = []
    fields = iter(path_text(rows).split("\0")[:-1])
    for field in fields:
        if field.startswith(":"):
            commits[-1].append(next(fields, ""))
        else:
            commits.append([])
    return commits
