"""One run of the Action: read the event, review, report to the runner, publish."""

import os
import tempfile
from functools import partial

from diffproof.action import dry_run, runner
from diffproof.action.inputs import Inputs, read_inputs
from diffproof.app import line_coverage, pull_commands
from diffproof.app.connection import reachable_host
from diffproof.app.publication import linker, publication
from diffproof.app.pull_request import own_clone
from diffproof.app.pull_review import History, Reviewed, read_history, review_pull
from diffproof.core.errors import DiffproofError, UsageError
from diffproof.core.gate import EXIT_CODES
from diffproof.core.review import Review
from diffproof.github.client import Client
from diffproof.github.errors import Denied
from diffproof.github.fetching import Remote, fetch_pull
from diffproof.github.host import Host, configured_host, remote_repos
from diffproof.github.publishing import Publication, publish
from diffproof.github.pulls import MayWrite, Pull, get_pull, writers
from diffproof.github.triggers import Ignored, Trigger, read_trigger
from diffproof.render import markdown, safe, sarif
from diffproof.render.pull_request import verdict
from diffproof.workspace.repository import Repository, find_repository

NOTHING = {"findings-count": 0, "score": "", "cost-usd": 0, "review-url": ""}


def run(dry: bool) -> int:
    advisory = False
    try:
        inputs = read_inputs()
        advisory = inputs.poster.advisory
        if not dry and not inputs.token:
            raise UsageError("The Action has no token.", "Set the `github-token` input.")
        host = configured_host() if dry else reachable_host(inputs.options)
        with Client(host, lambda: inputs.token) as client:
            code = _handle(inputs, host, None if dry else client)
    except DiffproofError as error:
        runner.set_outputs(NOTHING | {"status": "incomplete", "gate": "fail"})
        runner.add_summary(f"## diffproof could not finish\n\n{safe.markdown(str(error))}")
        runner.announce("error", str(error))
        if isinstance(error, UsageError):
            raise
        code = EXIT_CODES["incomplete"]
    return 0 if advisory else code


def _handle(inputs: Inputs, host: Host, client: Client | None) -> int:
    """A dry run has no client."""
    may_write = writers(client, inputs.repo) if client else dry_run.writers(inputs.payload)
    trigger = read_trigger(inputs.event, inputs.repo, inputs.payload, may_write)
    if isinstance(trigger, Ignored):
        return _skip(trigger.reason)
    pull = trigger.pull or (
        get_pull(client, trigger.repo, trigger.number)
        if client
        else dry_run.local_pull(inputs.workspace, trigger)
    )
    if trigger.command.name == "help":
        _acknowledge(inputs, client, trigger, pull, pull_commands.HELP)
        return _skip("the comment is not one of the commands")

    reviewed = _review(inputs, host, client, trigger, pull, may_write)
    review, post = reviewed.review, publication(host, reviewed, inputs.poster)
    link = linker(host, pull)
    runner.add_summary(markdown.render(review, link=link, limit=runner.SUMMARY_LIMIT))
    url = _publish(client, post)
    _acknowledge(inputs, client, trigger, pull, pull_commands.answer(host, trigger, reviewed))
    runner.log(f"diffproof {verdict(review)} {url}".rstrip())
    runner.set_outputs(_outputs(review) | {"review-url": url})
    return EXIT_CODES[review.status]


def _review(
    inputs: Inputs,
    host: Host,
    client: Client | None,
    trigger: Trigger,
    pull: Pull,
    may_write: MayWrite,
) -> Reviewed:
    checkout = _checkout(inputs, host)
    repository = checkout or own_clone(host, pull.repo)
    has_origin = checkout and not checkout.attempt("remote", "get-url", "origin").returncode
    remote = Remote(
        "origin" if has_origin else host.clone_url(pull.repo), host, lambda: inputs.token
    )
    history = History()
    if client:
        fetch_pull(repository, remote, pull, own=not checkout)
        history = read_history(client, pull, inputs.poster.scope, may_write, repository, remote)
    else:
        dry_run.find_commits(repository, remote, pull)
    checks = []
    if report := inputs.coverage_report:
        tested = (checkout.find_commit("HEAD") if checkout else None) or pull.head
        checks.append(partial(line_coverage.check, report, inputs.min_coverage, tested))
    return review_pull(
        repository.root,
        pull,
        inputs.options,
        pull_commands.history_for(trigger, pull, history),
        # Only `issue_comment` runs in the base repository's own right, with its secrets.
        static_only=pull.outside and inputs.event != "issue_comment",
        static_is_enough=inputs.quick_forks,
        checks=checks,
    )


def _checkout(inputs: Inputs, host: Host) -> Repository | None:
    """The workspace's repository, unless the workflow checked out none, or another one."""
    found = find_repository(inputs.workspace) if inputs.workspace.is_dir() else None
    names = [name.lower() for name in remote_repos(host, found)] if found else []
    return None if names and inputs.repo.lower() not in names else found


def _publish(client: Client | None, post: Publication) -> str:
    receipt = publish(client, post) if client else None
    if not receipt:
        dry_run.show(post)
    elif receipt.state == "stale":
        runner.announce("notice", "Nothing was posted: the pull request has a newer commit.")
        return ""
    for problem in receipt.problems if receipt and not post.pull.outside else ():
        runner.announce("warning", problem)
    if not receipt or receipt.problems:
        for note in post.check.annotations:
            runner.annotate(note)
    return receipt.url if receipt else ""


def _acknowledge(
    inputs: Inputs, client: Client | None, trigger: Trigger, pull: Pull, text: str
) -> None:
    try:
        if client:
            pull_commands.acknowledge(client, trigger, pull, inputs.poster.scope, text)
        elif text:
            runner.log(f"Would reply:\n\n{text}\n")
    except Denied:
        runner.add_summary(text)


def _outputs(review: Review) -> dict[str, object]:
    outputs: dict[str, object] = {
        "status": review.status,
        "findings-count": len(review.findings),
        "score": f"{review.score:g}",
        "gate": "fail" if EXIT_CODES[review.status] else "pass",
        "cost-usd": f"{review.usage.cost_usd:.4f}",
    }
    if folder := os.environ.get("RUNNER_TEMP"):
        with tempfile.NamedTemporaryFile(suffix=".sarif", dir=folder, delete=False) as file:
            file.write(sarif.render(review).encode())
        outputs["sarif-file"] = file.name
    return outputs


def _skip(reason: str) -> int:
    runner.log(f"Nothing was reviewed: {reason}.")
    runner.add_summary(
        f"## diffproof: skipped\n\n{safe.inline(f'Nothing was reviewed: {reason}.')}"
    )
    runner.set_outputs(NOTHING | {"status": "skipped", "gate": "pass"})
    return 0
