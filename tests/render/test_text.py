import re
import subprocess
import sys

import click
import pytest
from hypothesis import given
from msgspec.structs import replace

from diffproof.core.finding import Citation, Excerpt
from diffproof.core.review import Coverage, Gap, Spend, Usage
from diffproof.render.text import render
from support.hostile import hostile
from support.reviews import broken_import, everything, finding, off_by_one, review, saying


def test_a_break_elsewhere_shows_its_code_and_its_cause():
    assert render(review(broken_import())).split("\n") == [
        "diffproof  staged changes - quick",
        "",
        "[HIGH] `total` is no longer in `shop.prices`",
        "  shop/cart.py:4  ty/missing-module-member - 3f9a1c2b7d10",
        "",
        "    2 | import json",
        "    3 |",
        "  > 4 | from shop.prices import total",
        "    5 |",
        "    6 | LIMIT = 20  # items",
        "",
        "  Module `shop.prices` has no member `total`.",
        "  Caused by     shop/prices.py:12",
        "                | def subtotal(items):",
        "",
        "Coverage   Reviewed 1 file. Ran ruff, ty.",
        "",
        "[FAILED] 1 high finding",
        "         1 high - score 8/10 - 0.1 s",
        "",
    ]


def test_a_clean_pass_is_three_lines_with_its_cost():
    spend = Spend(stage="find", lens="general", model="m", calls=1, input_tokens=90, priced=False)
    lines = render(review(usage=Usage(calls=1, input_tokens=90, by_stage=(spend,)))).splitlines()
    assert len(lines) == 3
    assert lines[-1] == "[PASSED] no findings - score 10/10 - 90 tokens, price unknown - 0.1 s"


def test_an_incomplete_review_gives_the_remedy_and_no_score():
    text = render(review(gaps=(Gap(what="ty", reason="it timed out", remedy="Try again."),)))
    assert "Not covered  ty: it timed out. Try again." in text
    assert text.splitlines()[-1] == "[INCOMPLETE] not covered: ty - 0.1 s"


@pytest.mark.parametrize(
    "words",
    [
        "The rename of total (1 finding)",
        "Disputed Callers may pass",
        "Failing test test_proof.py:1 | def test_full_page():",
        "Suggestion - return items[: size - 1] + return items[:size]",
        "The change adds 2 `diffproof: ignore` comments.",
        "critic reject 90% The cart breaks.",
        "Confidence in the outcome: 75%.",
        "logic: It loses data; style: It is intended",
        "0.80 (groundedness 0.90, signal to noise 0.70)",
        "0.50 (boundaries 0.50). One slip.",
        "saving about 4,200 tokens",
        "shop/prices.py 6 yes payments",
        "Skipped logo.png (binary); big.py (too large).",
        "judge judge openai:own 1 0 900 40 unknown",
    ],
)
def test_each_part_of_a_review_is_shown(words):
    assert words in " ".join(render(everything()).split())


@pytest.mark.parametrize("words", ["pre-existing", "3 uses elsewhere", "It is public", "State"])
def test_only_verbose_has_the_details(words):
    assert words in render(everything(), verbose=True)
    assert words not in render(everything())


def test_colour_and_plain_share_one_layout():
    plain = render(everything(), verbose=True, width=72)
    coloured = render(everything(), verbose=True, width=72, colour=True)
    assert plain.isascii()
    assert "\x1b" not in plain
    assert "\x1b[35mimport\x1b[0m" in coloured
    bare = click.unstyle(coloured).translate(str.maketrans("│▶·", "|>-"))
    assert re.sub(r" +\n", "\n", bare) == re.sub(r"\[([A-Z]+)\]", r" \1 ", plain)


def test_prose_wraps_but_a_path_stays_whole():
    path = "a-very/" * 12 + "long.py"
    lines = render(review(finding(message=f"See {path} " + "now " * 40)), width=60).splitlines()
    assert [line for line in lines if len(line) > 60] == [f"  {path}"]


def test_code_is_shown_exactly_whatever_its_line_ends():
    excerpt = Excerpt("a.cc", 4, ("::std::move(x);\r",))
    assert "  > 4 | ::std::move(x);\n" in render(review(finding(excerpt=excerpt)))


def test_a_line_of_the_base_revision_is_marked():
    old = Citation(kind="code", path="shop/cart.py", line=4, detail="check()", side="base")
    assert "shop/cart.py:4 (before the change)" in render(review(finding(evidence=(old,))))


def test_an_empty_suggestion_deletes_the_lines():
    text = render(review(replace(off_by_one(), suggestion="")))
    assert "Suggestion    - return items[: size - 1]\n\n" in text


def test_long_lists_are_folded_unless_verbose():
    files = [Coverage(f"f{n}.png", "skipped", f"reason {n % 50}") for n in range(10_000)]
    gaps = tuple(Gap(what=f"g{n}", reason="too large") for n in range(500))
    short = render(review(coverage=files, gaps=gaps))
    assert len(short.splitlines()) < 40
    assert "And 490 more" in short
    assert "8,000 more for other reasons" in " ".join(short.split())
    assert "f9999.png" in render(review(coverage=files), verbose=True)


@given(hostile)
@pytest.mark.parametrize("colour", [False, True])
def test_untrusted_text_cannot_drive_a_terminal_or_a_runner(colour, words):
    text = render(saying(words), verbose=True, colour=colour, width=30)
    text = re.sub(r"\x1b\[\d+m", "", text) if colour else text
    assert all(line.isprintable() for line in text.split("\n"))
    assert not re.search(r"(?m)^\s*::|##\[", text)


def test_a_report_without_code_loads_no_heavy_library():
    code = (
        "import sys; from diffproof.core.review import Review; from diffproof.render import text;"
        "clean = Review(status='passed', score=10, mode='', reasons=(), title='');"
        "text.render(clean, colour=True);"
        "sys.exit('pygments' in sys.modules or 'rich' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
