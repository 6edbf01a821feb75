"""The failures that we know, and what cures each. The first row that matches decides."""

import re
from typing import Literal

from msgspec import Struct

Remedy = Literal["rerun", "rebase", "format", "lock", "patch", "none"]
MAX_READ = 100_000  # Characters. A hook can print any amount before git gives its reason.


class Known(Struct, frozen=True):
    name: str
    pattern: str
    cause: str
    remedy: Remedy
    advice: str  # For the user, when there is no remedy or it did not help.


NETWORK = Known(
    "network error",
    r"could not resolve host|connection (reset|refused|timed out)|failed to connect|no answer from"
    r"|GitHub answered 5\d\d|returned error: 5\d\d|remote end hung up|\b(ECONNRESET|ETIMEDOUT)\b"
    r"|EAI_AGAIN|temporary failure in name resolution|TLS handshake timeout"
    r"|50[234] (bad gateway|service unavailable|gateway time-?out)",
    "The network or a server failed.",
    "rerun",
    "Check the connection, then try again.",
)
RATE_LIMIT = Known(
    "rate limit",
    r"rate limit (is spent|exceeded)|secondary rate limit|429 too many requests|toomanyrequests",
    "A rate limit is spent.",
    "rerun",
    "Try again later.",
)

# What git and GitHub's API answer.
OF_CALLS = (
    Known(
        "not signed in",
        r"GitHub answered 401|authentication failed|could not read username|\(publickey\)",
        "You are not signed in to GitHub.",
        "none",
        "Run `diffproof login`, or set GITHUB_TOKEN.",
    ),
    RATE_LIMIT,
    Known(
        "missing scope",
        r"without .{0,20}(scope|permission)|resource not accessible|required scopes"
        r"|permission to \S+ denied|returned error: 403",
        "The token may not do this.",
        "none",
        "Use one that may write contents, pull requests, actions and workflows.",
    ),
    Known(
        "no remote",
        r"does not appear to be a git repository|repository (\S+ )?not found|no such remote",
        "No remote of this checkout leads to a repository on GitHub.",
        "none",
        "Run `diffproof init` to create one. For Enterprise, set GITHUB_API_URL.",
    ),
    Known(
        "no upstream",
        r"has no upstream branch",
        "The branch has not been pushed.",
        "none",
        "Run `diffproof ship`, which reviews and pushes it.",
    ),
    Known(
        "protected branch",
        r"\bGH0(06|13)\b|protected branch|rule violations|approving review",
        "The branch's rules forbid this.",
        "none",
        "Meet the rules; diffproof never bypasses them.",
    ),
    Known(
        "rejected push",
        r"\[rejected\].{0,600}\((fetch first|non-fast-forward|stale info)\)"
        r"|cannot lock ref .{0,300} is at",
        "The remote branch has commits that yours lacks.",
        "rebase",
        "Run `diffproof ship` to take them in.",
    ),
    Known(
        "merge conflict",
        r"^CONFLICT \(|has merge conflicts",
        "The changes conflict.",
        "none",
        "Rebase by hand and resolve the conflicts, then run `diffproof ship`.",
    ),
    Known(
        "nothing to commit",
        r"nothing to commit|no changes added to commit|no commits between",
        "There is nothing to ship.",
        "none",
        "Stage changes with `git add`, or add --all.",
    ),
    Known(
        "pull request exists",
        r"a pull request already exists",
        "The branch has a pull request already.",
        "rerun",
        "Find it with `diffproof status`.",
    ),
    Known(
        "missing workflow",
        r"404 to POST \S+/dispatches|does not have 'workflow_dispatch'",
        "The workflow is missing or cannot be started by hand.",
        "none",
        "It needs `on: workflow_dispatch`, and to be on the default branch.",
    ),
    Known(
        "git is locked",
        r"unable to create '.{0,1000}\.lock': file exists",
        "Another git command is running, or one left its lock behind.",
        "rerun",
        "If none is running, delete the .lock file that git names.",
    ),
    NETWORK,
)

# What a log says. Anyone can write there, so no row does more than a fixed, reviewed edit.
OF_LOGS = (
    Known(
        "missing secret",
        r"input required and not supplied|secret \S+ (is )?(required|not (set|found))"
        r"|\w_(token|key|secret|password)\W? (is )?(not set|missing|empty|required)|ENEEDAUTH",
        "A secret that the job needs is not set.",
        "none",
        "Add it on GitHub, under Settings, Secrets and variables, Actions.",
    ),
    Known(
        "stale lock file",
        r"lock ?file.{0,60}(needs to be updated|out of date|not up.to.date)"
        r"|package-lock\.json.{0,60}in sync|ERR_PNPM_OUTDATED_LOCKFILE|missing go\.sum entry"
        r"|updates to go\.mod needed|changed significantly since poetry\.lock"
        r"|cannot update the lock file",
        "The lock file does not match the dependencies.",
        "lock",
        "Refresh the lock file, and ship it.",
    ),
    Known(
        "formatter or lint failure",
        r"would (be )?reformat|fixable with the .--fix|code style issues found|^Diff in \S+\.rs"
        r"|is not (properly formatted|.?gofmt)|^Run .*\b(gofmt|ruff (check|format)|eslint)\b",
        "A formatter or linter objects.",
        "format",
        "Correct what it reports, and ship that.",
    ),
    Known(
        "flaky runner",
        r"runner has received a shutdown signal|lost communication with the server"
        r"|job was not acquired by runner|no space left on device",
        "The runner failed, not the code.",
        "rerun",
        "Rerun the job later.",
    ),
    RATE_LIMIT,
    NETWORK,
)
BY_NAME = {known.name: known for known in (*OF_CALLS, *OF_LOGS)}


def recognise(output: str, table: tuple[Known, ...]) -> Known | None:
    end = output[-MAX_READ:]
    return next((known for known in table if re.search(f"(?im){known.pattern}", end)), None)
