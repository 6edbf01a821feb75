"""`review --pr`: a pull request, reviewed without touching the user's checkout."""

from pathlib import Path
from urllib.parse import quote

from msgspec.structs import replace

from diffproof.app.options import Options
from diffproof.app.pulls.connection import connect
from diffproof.app.pulls.publication import Poster, publication
from diffproof.app.pulls.pull_review import read_history, review_pull
from diffproof.core.errors import UsageError
from diffproof.core.events import Emit, Event, discard
from diffproof.core.review import Review
from diffproof.github.fetching import Remote, bare_clone, fetch_pull, is_shallow
from diffproof.github.host import Host, read_reference, remote_repos
from diffproof.github.publishing import publish
from diffproof.github.pulls import get_pull, writers
from diffproof.workspace.folders import cache_folder
from diffproof.workspace.repository import Repository, find_repository


def review_pull_request(
    folder: Path, reference: str, options: Options, emit: Emit = discard, post: bool = False
) -> Review:
    """`reference` is a number or a URL."""
    clone, poster = find_repository(folder), Poster()
    with connect(options, writing=post) as client:
        host = client.host
        repo, number = read_reference(host, reference, clone)
        emit(Event("started", "fetch"))
        pull = get_pull(client, repo, number)
        remote = Remote(host.clone_url(pull.repo), host, client.token)
        # The user's clone gains objects and nothing else. A shallow one would have to be deepened.
        usable = clone and repo.lower() in map(str.lower, remote_repos(host, clone))
        repository = clone if clone and usable and not is_shallow(clone) else own_clone(host, repo)
        fetch_pull(repository, remote, pull, own=repository is not clone)
        may_write = writers(client, pull.repo)
        history = read_history(client, pull, poster.scope, may_write, repository, remote)
        emit(Event("finished", "fetch"))
        if post and history.other_reviewer:
            raise UsageError(
                f"{history.other_reviewer} already posts diffproof's review on this pull request, "
                "and a second one would repeat or contradict it.",
                "Leave out --post, or have that review run again.",
            )

        reviewed = review_pull(repository.root, pull, options, history, emit)
        if not post:
            return reviewed.review
        receipt = publish(client, publication(host, reviewed, poster))
    if receipt.state == "denied":
        raise UsageError(receipt.problems[0], "The token must be able to write to pull requests.")
    outcome = f"Posted to {receipt.url}" if receipt.url else "Nothing was posted."
    return replace(reviewed.review, notices=(*reviewed.review.notices, outcome, *receipt.problems))


def own_clone(host: Host, repo: str) -> Repository:
    name = quote(f"{host.name}/{repo.lower()}", safe="")
    return bare_clone(cache_folder(None).parent / "clones" / name)
