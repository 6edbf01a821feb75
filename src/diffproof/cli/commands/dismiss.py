"""`diffproof dismiss`"""

from pathlib import Path

import click
import msgspec

from diffproof.app.learning import dismissals
from diffproof.app.reviewing import last_review
from diffproof.cli.display import say, say_json, say_table
from diffproof.cli.options import json_option
from diffproof.core.errors import UsageError
from diffproof.workspace.policy import Folder
from diffproof.workspace.repository import require_repository


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="ID | list | remove ID")
@click.option("--reason", default="", help="Why the finding does not apply.")
@json_option
def command(words: tuple[str, ...], reason: str, output: str) -> None:
    """Rule out a finding of the last review, for the whole team.

    This writes a small file under .diffproof/dismissals. Commit it to share it.
    """
    repository = require_repository(Path.cwd())
    root, policy = repository.root, Folder(repository.root)
    as_json = output == "json"
    match words:
        case ("list",):
            _list(policy, output)
        case ("remove", typed):
            found = last_review.complete_id(typed, dismissals.dismissed_ids(policy), "dismissals")
            dismissals.remove(root, found)
            say_json({"id": found}) if as_json else say(f"{found} is no longer dismissed.")
        case (typed,) if typed != "remove":
            finding = last_review.load(repository).finding(typed)
            file = dismissals.write(root, finding, reason).relative_to(root)
            if as_json:
                say_json({"id": finding.id, "file": str(file)})
            else:
                say(f"Dismissed {finding.id}: {finding.title}\nCommit {file} to share it.")
        case _:
            raise UsageError("That is not a way to dismiss.", "Give ID, `list` or `remove ID`.")


def _list(policy: Folder, output: str) -> None:
    found = {i: d for i in dismissals.dismissed_ids(policy) if (d := dismissals.read(policy, i))}
    if output == "json":
        say_json([{"id": i} | msgspec.structs.asdict(d) for i, d in found.items()])
    elif found:
        rows = [(i, d.path, d.rule, d.reason) for i, d in found.items()]
        say_table(("Id", "File", "Rule", "Reason"), rows)
    else:
        say("Nothing is dismissed.")
