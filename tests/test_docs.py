"""The docs match the product."""

import re
import runpy
import shlex
from pathlib import Path

import click
import pytest

from diffproof.cli.main import diffproof

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EACH_PAGE = pytest.mark.parametrize("page", PAGES, ids=[page.name for page in PAGES])
COMMAND = re.compile(r"(?m)^diffproof ((?:(?! [#|>])[^\n\\])*)")


def test_the_reference_pages_have_not_drifted():
    fresh = runpy.run_path(ROOT / "scripts/reference_pages.py")["pages"]()
    assert [page.name for page, text in fresh.items() if page.read_text() != text] == [], (
        "make docs"
    )


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@EACH_PAGE
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@EACH_PAGE
def test_examples_use_real_commands_and_flags(page):
    for block in re.findall(r"(?s)```sh\n(.*?)```", page.read_text()):
        for line in COMMAND.findall(block):
            words, context = shlex.split(line), click.Context(diffproof)
            command = diffproof
            while isinstance(command, click.Group) and words and not words[0].startswith("-"):
                command = command.get_command(context, words.pop(0))
                assert command, line
            known = {flag for param in command.params for flag in param.opts + param.secondary_opts}
            used = {word.partition("=")[0] for word in words if word.startswith("--")}
            assert command.context_settings.get("ignore_unknown_options") or used <= known, line
