import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

from diffproof.github.markers import MAX_BODY
from diffproof.render import markdown
from support.hostile import hostile
from support.reviews import broken_import, everything, finding, off_by_one, review, saying

GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def link(path, line):
    return f"https://example.com/{path}#L{line}"


def test_the_report_leads_with_the_verdict_and_the_gaps():
    text = markdown.render(everything())
    assert text.startswith("## ❌ diffproof: failed\n\n**1 high finding, the vote rejects")
    assert text.index("Run it again.") < text.index("#### High")
    assert GFM.render(text).count("<table>") == 3


def test_places_are_linked_only_where_they_exist():
    html = GFM.render(markdown.finding(broken_import(), link))
    assert '<a href="https://example.com/shop/cart.py#L4"><code>shop/cart.py:4</code></a>' in html
    assert 'Caused by</strong> <a href="https://example.com/shop/prices.py#L12">' in html
    assert "example.com/test_proof.py" not in markdown.finding(off_by_one(), link)


def test_a_finding_says_its_message_once_and_can_omit_its_code():
    text = markdown.finding(broken_import(), excerpt=False)
    assert text.count("has no member") == 1
    assert "import json" not in text


def test_a_report_that_fits_is_not_trimmed():
    assert markdown.render(everything(), limit=MAX_BODY) == markdown.render(everything())


def test_trimming_keeps_the_most_serious_and_counts_the_rest():
    many = [replace(off_by_one(), id=f"id{n}") for n in range(3000)]
    whole = review(broken_import(), *many, gaps=everything().gaps)
    text = markdown.render(whole, link=link, limit=MAX_BODY)
    assert len(text) <= MAX_BODY
    assert "def subtotal(items):" in text
    assert "Run it again." in text
    omitted, shortened = re.search(r"([\d,]+) more findings, the details of (\d+)", text).groups()
    assert int(shortened) == text.count("- **Medium**")
    assert int(omitted.replace(",", "")) + int(shortened) + text.count("#### Medium") == 3000


def test_one_huge_finding_does_not_hide_the_next():
    text = markdown.render(review(finding(message="word " * 9000), off_by_one()), limit=8000)
    assert "- **High** `shop/cart.py:4`" in text
    assert "the slice ends at 1" in text


@given(hostile, st.integers(400, 4000))
def test_the_limit_always_holds(words, limit):
    text = markdown.render(saying(words * 5), verbose=True, limit=limit)
    assert len(text) <= limit
    assert text.startswith("## ❌ diffproof: failed")


@given(hostile)
def test_untrusted_text_adds_no_markup(words):
    text = markdown.render(saying(words), verbose=True)
    assert "<!-- diffproof" not in text
    assert not re.search(r"(?m)^\s*::|##\[", text)
    tokens = GFM.parse(text)
    html = [token.content.strip() for token in tokens if token.type == "html_block"]
    assert html == ["<details><summary>Cost</summary>", "</details>"]
    for child in (child for token in tokens for child in token.children or ()):
        assert child.type not in ("html_inline", "image", "link_open")
        assert child.type != "text" or not re.search(r"@\w|#\d|://", child.content)
