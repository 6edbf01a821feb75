import re

import pytest
from hypothesis import given, settings
from markdown_it import MarkdownIt

from diffproof.render import safe
from support.hostile import hostile

GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"])
ACTIVE = re.compile(r"@\w|#\d|GH-\d|://|www\.")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[2Jgone", r"\x1b[2Jgone"),
        ("bad\rgood", r"bad\rgood"),
        ("one\r\ntwo\tthree", "one\ntwo\tthree"),
        ("user\u202eadmin", r"user\u202eadmin"),
        ("caf\udce9", r"caf\udce9"),
        ("a\n  ::add-mask::b", "a\n  : :add-mask::b"),
        ("see ##[error]b", "see # #[error]b"),
        ("std::vec, café, 漢字", "std::vec, café, 漢字"),
    ],
)
def test_what_a_terminal_would_obey_is_shown(text, shown):
    assert safe.terminal(text) == shown


def test_a_name_stays_on_one_line_with_its_spaces():
    assert safe.name("a  b\n::error::.py") == r"a  b\n::error::.py"


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("Call `f(*a, **b)` first", "Call <code>f(*a, **b)</code> first"),
        ("Use ``a`b``", "Use <code>a`b</code>"),
        ("Ask @octocat (see #12).", "Ask <code>@octocat</code> (see <code>#12</code>)."),
        ("a <b> & __init__ in snake_case", "a &lt;b&gt; &amp; __init__ in snake_case"),
        ("1. [x](y) costs $5", "1. [x](y) costs $5"),
        ("one ` tick", "one ` tick"),
    ],
)
def test_markdown_reads_as_it_was_written(text, html):
    assert GFM.render(safe.markdown(text)) == f"<p>{html}</p>\n"


def test_fenced_code_stays_code_but_cannot_become_a_suggestion():
    html = GFM.render(safe.markdown("Try:\n```suggestion\nif a:\n    b()\n```\nDone."))
    assert html == "<p>Try:</p>\n<pre><code>if a:\n    b()\n</code></pre>\n<p>Done.</p>\n"


@settings(max_examples=600)
@given(hostile)
def test_markdown_holds_only_text_and_code(text):
    source = safe.markdown(text)
    assert "<!-- diffproof" not in source
    for block in GFM.parse(source):
        assert block.type in ("paragraph_open", "paragraph_close", "inline", "fence")
        for token in block.children or ():
            assert token.type in ("text", "code_inline", "softbreak")
            assert token.type != "text" or not ACTIVE.search(token.content)


@settings(max_examples=300)
@given(hostile)
def test_a_cell_stays_in_its_column(text):
    tokens = GFM.parse(f"| a | b |\n| - | - |\n| {safe.cell(text)} | end |")
    assert [token.content for token in tokens if token.type == "inline"][3:] == ["end"]


@given(hostile)
def test_code_cannot_close_its_own_quotes(text):
    assert [token.type for token in GFM.parse(safe.fence(text))] == ["fence"]
    _, line, _ = GFM.parse(safe.code(text))
    assert [token.type for token in line.children] == ["code_inline"]
