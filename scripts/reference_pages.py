"""Write the reference pages for commands and settings from the code. A test checks for drift."""

import json
import re
from pathlib import Path

import click
import msgspec

from diffproof.cli.main import diffproof
from diffproof.core.config import DEFAULTS, KEYS, TABLES
from diffproof.core.settings import CAPS, USER_ONLY, describe

DOCS = Path(__file__).parent.parent / "docs"
GENERATED = re.compile(r"(?s)(?<=<!-- generated -->\n).*(?=<!-- end -->)")


def commands():
    root = click.Context(diffproof, info_name="diffproof")
    review = diffproof.get_command(root, "review")
    return "".join(_command(root, {param.name for param in review.params}))


def _command(ctx, review_flags):
    command = ctx.command
    usage = " ".join([ctx.command_path, *command.collect_usage_pieces(ctx)])
    yield f"\n## {ctx.command_path}\n\n    {usage}\n\n{_paragraphs(command.help)}\n"
    options = [p for p in command.params if isinstance(p, click.Option) and not p.hidden]
    if ctx.info_name != "review" and any(option.name == "quick" for option in options):
        shared = review_flags - {"output", "plain", "verbose", "advisory", "pr", "base", "post"}
        options = [option for option in options if option.name not in shared]
        yield "\nTakes the settings flags of [`review`](#diffproof-review).\n"
    if options:
        yield "\n| Option | Meaning |\n|---|---|\n"
    for flag, meaning in (option.get_help_record(ctx) for option in options):
        yield f"| `{_cell(flag)}` | {_cell(meaning)} |\n"
    for name in command.list_commands(ctx) if isinstance(command, click.Group) else ():
        inner = command.get_command(ctx, name)
        if not inner.hidden:
            yield from _command(click.Context(inner, ctx, name), review_flags)


def settings():
    defaults = msgspec.to_builtins(DEFAULTS)
    rows = ["| Setting | Default | A repository | Meaning |", "|---|---|---|---|"]
    for key in KEYS:
        unset = key in TABLES or defaults[key] in (None, ())
        default = "" if unset else f"`{json.dumps(defaults[key])}`"
        may = "cannot set" if key in USER_ONLY else "can lower" if key in CAPS else "can set"
        rows.append(f"| `{key}` | {default} | {may} | {_cell(describe(key))} |")
    return "\n".join(rows) + "\n"


def _paragraphs(text):
    return "\n".join(line.strip() for line in (text or "").replace("\b", "").strip().splitlines())


def _cell(text):
    return " ".join(text.split()).replace("|", r"\|")


def pages():
    parts = {DOCS / "cli.md": commands(), DOCS / "configuration.md": settings()}
    return {
        page: GENERATED.sub(lambda _, t=text: t, page.read_text()) for page, text in parts.items()
    }


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text)
