"""`diffproof apply`"""

from pathlib import Path

import click

from diffproof.app.commits.apply import MAX_ROUNDS, apply, offered
from diffproof.app.options import Options
from diffproof.app.reviewing.suggestions import suggested_lines
from diffproof.cli.display import Display, confirm, display_options, say
from diffproof.cli.options import review_options, yes_option
from diffproof.core.finding import Finding
from diffproof.core.wording import count, some


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--dry-run", is_flag=True, help="Show the suggestions and change nothing.")
@yes_option
@review_options
@display_options
def command(
    ids: tuple[str, ...], dry_run: bool, yes: bool, options: Options, display: Display
) -> int:
    """Apply suggestions from the last review, and review the patched lines.

    Without an ID it offers each one. If the new review has suggestions too, they are offered in a
    second and last round.
    """
    folder, result = Path.cwd(), None
    for _ in range(MAX_ROUNDS):
        fixes = offered(folder, () if result else ids)
        for finding in fixes.overlapping:
            say(f"Leaving out {finding.id}: another suggestion edits the same lines.", err=True)
        if not fixes.findings and not result:
            say("The last review has no suggestions.", err=True)
        chosen = [finding for finding in fixes.findings if _accepted(finding, dry_run, yes)]
        if not chosen:
            break
        with display.progress() as progress:
            result = apply(folder, chosen, options, progress.emit)
        edited = some(sorted({finding.path for finding in chosen}))
        say(f"Applied {count(len(chosen), 'suggestion')}. Not yet staged: {edited}.", err=True)
    return display.report(result) if result else 0


def _accepted(finding: Finding, dry_run: bool, yes: bool) -> bool:
    excerpt = finding.excerpt
    numbered = enumerate(excerpt.lines, excerpt.start) if excerpt else ()
    old = [text for number, text in numbered if finding.line <= number <= finding.end_line]
    lines = [f"{finding.path}:{finding.line}  {finding.title}  ({finding.id})"]
    lines += [f"- {text}" for text in old] + [f"+ {text}" for text in suggested_lines(finding)]
    say("\n".join(lines), err=not dry_run)
    return not dry_run and confirm("Apply it?", yes)
