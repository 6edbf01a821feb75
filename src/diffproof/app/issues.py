"""`review --issue`: a review, written to a GitHub issue."""

import re
from pathlib import Path

from diffproof.app.connection import connect
from diffproof.app.options import Options
from diffproof.core.errors import UsageError
from diffproof.core.redaction import redact_all
from diffproof.core.review import Review
from diffproof.github.host import repo_of_clone
from diffproof.github.markers import MAX_BODY
from diffproof.render import markdown
from diffproof.render.pull_request import verdict
from diffproof.workspace.repository import find_repository


def post_to_issue(folder: Path, review: Review, which: str) -> str:
    """Open an issue (`which` is "new") or comment on one by number. Returns the address."""
    chosen = re.fullmatch(r"new|#?([0-9]{1,10})", which.strip().lower())
    if not chosen:
        raise UsageError(f"'{which}' does not name an issue.", "Give `new` or its number.")
    review = redact_all(review)
    body = {"body": markdown.render(review, limit=MAX_BODY)}
    with connect(Options(), writing=True) as client:
        issues = f"/repos/{repo_of_clone(client.host, find_repository(folder))}/issues"
        if chosen[1]:
            posted = client.write("POST", f"{issues}/{int(chosen[1])}/comments", body)
        else:
            posted = client.write("POST", issues, body | {"title": f"diffproof {verdict(review)}"})
    return str(posted["html_url"])
