"""History up to the base of the change. Nothing later is read, and no author is named."""

import re
from datetime import UTC, datetime

from diffproof.core.errors import ToolError
from diffproof.workspace.opening import Workspace

MAX_COMMITS = 10
LAST_SECOND = 253_402_300_799  # Of the year 9999. A commit can claim any date.
BLAME_ROW = re.compile(
    r"(?ms)^[0-9a-f]{40,64} \d+ (\d+).*?^author-time (\d+)$.*?^summary (.*?)$.*?^\t[^\n]*"
)


def log(workspace: Workspace, path: str) -> str:
    options = [f"-{MAX_COMMITS}", "--no-show-signature", "--no-notes", "--no-patch", "--no-color"]
    return _git(workspace, ["log", *options, "--format=%as %s%n%w(0,4,4)%b"], path).strip()


def blame(workspace: Workspace, path: str, first: int, last: int) -> dict[int, str]:
    """The date and subject of the commit behind each of some lines of base."""
    options = ["--line-porcelain", "--no-textconv", "--no-ignore-revs-file", f"-L{first},{last}"]
    return {
        int(line): f"{datetime.fromtimestamp(min(int(time), LAST_SECOND), UTC):%Y-%m-%d} {subject}"
        for line, time, subject in BLAME_ROW.findall(_git(workspace, ["blame", *options], path))
    }


def _git(workspace: Workspace, command: list[str], path: str) -> str:
    repository, commit = workspace.repository, workspace.change.base
    if not repository or not commit:
        raise ToolError("This change has no history.")
    # A partial clone would otherwise download old blobs in the middle of a review.
    env = {"GIT_LITERAL_PATHSPECS": "1", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    done = repository.attempt(*command, commit, "--", path, env=env)
    if done.returncode:
        raise ToolError("The history of that file is not available.")
    return done.stdout.decode(errors="replace")
