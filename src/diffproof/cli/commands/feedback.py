"""`diffproof feedback`"""

from contextlib import closing
from pathlib import Path

import click

from diffproof.app.learning import feedback
from diffproof.app.learning.naming import project_of
from diffproof.app.options import Options
from diffproof.cli.display import say, say_json, say_table
from diffproof.cli.options import json_option
from diffproof.core.errors import UsageError, unknown_name
from diffproof.store.access import Store
from diffproof.store.records import VERDICTS, Project, day_of
from diffproof.workspace.repository import require_repository


@click.command()
@click.argument(
    "words", nargs=-1, required=True, metavar="ID accepted|rejected|modified | list | rules"
)
@click.option("--comment", "--reason", default="", help="Why, for whoever reads the list.")
@json_option
def command(words: tuple[str, ...], comment: str, output: str) -> None:
    """Say whether a finding was right, so that later reviews weigh its rule.

    A rule with five verdicts or more, most of them `rejected`, has its confidence lowered. Secrets
    and security findings never do. To hide one finding, use `diffproof dismiss`.
    """
    project = project_of(require_repository(Path.cwd()), Options())
    with closing(Store.local()) as store:
        match words:
            case ("list",):
                _list(store, project, output)
            case ("rules",):
                _rules(store, project, output)
            case (typed, word):
                verdict = next((known for known in VERDICTS if known == word.lower()), None)
                if not verdict:
                    raise unknown_name("verdict", word, VERDICTS)
                given = feedback.give(store, project, typed, verdict, comment)
                if output == "json":
                    say_json(given)
                else:
                    say(f"Recorded {given.finding} as {verdict}: {given.title}")
            case _:
                raise UsageError(
                    "That is not a way to give feedback.",
                    "Give ID and accepted, rejected or modified; or `list`; or `rules`.",
                )


def _list(store: Store, project: Project, output: str) -> None:
    given = feedback.listed(store, project)
    if output == "json":
        say_json(given)
    elif given:
        rows = [(f.finding, f.verdict, day_of(f.at), f.rule, f.path, f.comment) for f in given]
        say_table(("Id", "Verdict", "Day", "Rule", "File", "Comment"), rows)
    else:
        say("No feedback yet. Give some with `diffproof feedback ID accepted|rejected|modified`.")


def _rules(store: Store, project: Project, output: str) -> None:
    rules = feedback.rules(store, project)
    if output == "json":
        say_json(rules)
    elif rules:
        rows = [(r.rule, r.kind, f"{r.rejected} of {r.samples}", f"x {r.weight:g}") for r in rules]
        say_table(("Rule", "Kind", "Rejected", "Confidence"), rows)
    else:
        say("No rules yet. One needs verdicts on five findings of a kind, most of them alike.")
