"""`review --issue`: a review, written to a GitHub issue."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from diffproof.app.options import Options
from diffproof.app.pulls.connection import connect
from diffproof.core.errors import UsageError
from diffproof.core.review import Review
from diffproof.github.host import remote_repos
from diffproof.github.markers import MAX_BODY
from diffproof.render import markdown
from diffproof.render.pull_request import verdict
from diffproof.workspace.repository import find_repository


@contextmanager
def open_issue(folder: Path, which: str) -> Iterator[Callable[[Review], str]]:
    """Gives a function that posts a review and returns its address. `which` is "new" or a number.

    What could stop the posting is checked first, so that no review is paid for in vain.
    """
    chosen = re.fullmatch(r"new|#?([0-9]{1,10})", which.strip().lower())
    if not chosen:
        raise UsageError(f"'{which}' does not name an issue.", "Give `new` or its number.")
    with connect(Options(), writing=True) as client:
        clone = find_repository(folder)
        repos = remote_repos(client.host, clone) if clone else []
        if not repos:
            raise UsageError(
                f"--issue writes to this clone's repository, and this folder is not a clone of "
                f"one on {client.host.name}.",
                "Run it in a clone of the repository that should get the issue.",
            )
        issues = f"/repos/{repos[0]}/issues"

        def post(review: Review) -> str:
            body = {"body": markdown.render(review, limit=MAX_BODY)}
            if chosen[1]:
                posted = client.write("POST", f"{issues}/{int(chosen[1])}/comments", body)
            else:
                title = f"diffproof {verdict(review)}"
                posted = client.write("POST", issues, body | {"title": title})
            return str(posted["html_url"])

        yield post
