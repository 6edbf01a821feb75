"""One run of the Action: read the event, review, report to the runner, publish."""

import os
import tempfile
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from diffproof.action import dry_run, runner
from diffproof.action.event import Asked, fetch, hears_commands, open_event
from diffproof.action.inputs import read_inputs
from diffproof.app.pulls import pull_commands
from diffproof.app.pulls.publication import linker, publication
from diffproof.app.pulls.pull_review import History, Reviewed, read_history, review_pull
from diffproof.app.reviewing import line_coverage
from diffproof.core.errors import DiffproofError, UsageError
from diffproof.core.gate import EXIT_CODES
from diffproof.core.redaction import redact
from diffproof.core.review import Review
from diffproof.github.checks import Check, conclude
from diffproof.github.client import Client
from diffproof.github.errors import Denied, GitHubError
from diffproof.github.fetching import Remote
from diffproof.github.publishing import Publication, publish
from diffproof.github.triggers import Ignored
from diffproof.render import markdown, safe, sarif
from diffproof.render.pull_request import verdict
from diffproof.workspace.repository import Repository

NOTHING = {"findings-count": 0, "score": "", "cost-usd": 0, "review-url": ""}


def run(dry: bool) -> int:
    advisory = False
    try:
        inputs = read_inputs()
        advisory = inputs.poster.advisory
        with open_event(inputs, dry) as asked:
            code = _skip(asked.reason) if isinstance(asked, Ignored) else _handle(asked)
    except DiffproofError as error:
        runner.set_outputs(NOTHING | {"status": "incomplete", "gate": "fail"})
        runner.add_summary(_unfinished(error))
        runner.announce("error", str(error))
        if isinstance(error, UsageError):
            raise
        code = EXIT_CODES["incomplete"]
    return 0 if advisory else code


def _handle(asked: Asked) -> int:
    if asked.trigger.command.name == "help":
        _acknowledge(asked, pull_commands.HELP)
        return _skip("the comment is not one of the commands")
    try:
        reviewed, url = _review_and_publish(asked)
    except DiffproofError as error:
        _fail_check(asked, error)
        raise
    _acknowledge(asked, pull_commands.answer(asked.host, asked.trigger, reviewed))
    runner.log(f"diffproof {verdict(reviewed.review)} {url}".rstrip())
    runner.set_outputs(_outputs(reviewed.review) | {"review-url": url})
    return EXIT_CODES[reviewed.review.status]


def _review_and_publish(asked: Asked) -> tuple[Reviewed, str]:
    repository, remote = fetch(asked)
    reviewed, link = _review(asked, repository, remote), linker(asked.host, asked.pull)
    # First, so that the review is not lost if GitHub is down.
    runner.add_summary(markdown.render(reviewed.review, link=link, limit=runner.SUMMARY_LIMIT))
    if asked.trigger.command.name == "explain":  # A question changes nothing.
        return reviewed, ""
    poster = replace(asked.inputs.poster, commands=hears_commands(asked, repository))
    return reviewed, _publish(asked.client, publication(asked.host, reviewed, poster))


def _fail_check(asked: Asked, error: DiffproofError) -> None:
    """Or an earlier pass would stand, and neither an advisory nor a comment's job shows it."""
    if asked.client and asked.trigger.command.name != "explain":
        poster, title = asked.inputs.poster, "incomplete: the review could not finish"
        check = Check(
            name=poster.name, conclusion="failure", title=title, summary=_unfinished(error)
        )
        with suppress(GitHubError):
            conclude(asked.client, asked.pull, poster.scope, check)


def _unfinished(error: DiffproofError) -> str:
    return f"## diffproof could not finish\n\n{safe.markdown(redact(str(error))[:2000])}"


def _review(asked: Asked, repository: Repository, remote: Remote) -> Reviewed:
    inputs, pull = asked.inputs, asked.pull
    history = History()
    if asked.client:
        scope = inputs.poster.scope
        history = read_history(asked.client, pull, scope, asked.may_write, repository, remote)
    checks = []
    if report := inputs.coverage_report:
        tested = repository.find_commit("HEAD") or pull.head
        checks.append(partial(line_coverage.check, report, inputs.min_coverage, tested))
    return review_pull(
        repository.root,
        pull,
        inputs.options,
        pull_commands.history_for(asked.trigger, pull, history),
        # Only `issue_comment` runs in the base repository's own right, with its secrets.
        static_only=pull.outside and inputs.event != "issue_comment",
        static_is_enough=pull.outside and inputs.quick_forks,
        checks=checks,
        checks_only=inputs.coverage_only,
    )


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


def _acknowledge(asked: Asked, text: str) -> None:
    scope = asked.inputs.poster.scope
    try:
        if asked.client:
            pull_commands.acknowledge(asked.client, asked.trigger, asked.pull, scope, text)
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
