"""What the pages work out before a template sees it."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffproof.core.events import Event
from diffproof.core.finding import Finding, Location
from diffproof.render.phrases import BY_SUFFIX
from diffproof.server.pages import charts, diffs, formats, highlighting, trace
from diffproof.store.records import FileDiff, Happened
from support.hostile import hostile

ROWS = (
    (" ", 1, "a = 1", False),
    ("-", 2, "b = 2", False),
    ("+", 2, "b = ", False),
    ("+", 2, "3", False),
    ("+", 3, "c = 4", False),
    (" ", 4, "d = 5", False),
    (" ", 20, "e = 6", True),
)
FILE = FileDiff(path="a.py", status="modified", rows=ROWS)


def finding(path, line, end_line=None, **fields):
    words = {"rule": "r", "title": "t", "message": "m", "sources": ("s",)}
    grade = {"severity": "high", "category": "correctness"}
    return Finding(path=path, line=line, end_line=end_line or line, **words, **grade, **fields)


def text_of(marked):
    return html.unescape(re.sub(r'<span class="\w">|</span>', "", marked))


def test_lines_have_both_numbers_and_a_long_one_is_whole_again():
    lines = diffs.lines_of(FILE)
    numbers = [(1, 1), (2, None), (None, 2), (None, 3), (3, 4), (19, 20)]
    assert [(line.old, line.new) for line in lines] == numbers
    assert lines[2].text == "b = 3"


def test_every_finding_has_one_place():
    spanning, elsewhere = finding("a.py", 2, 3), finding("b.py", 9, cause=Location("a.py", 20))
    unseen = [finding("a.py", 10), finding("a.py", 0), finding("b.py", 2)]
    (file,), outside = diffs.lay_out([FILE], [spanning, elsewhere, *unseen])
    assert outside == unseen and (file.added, file.removed, file.findings) == (2, 1, 2)
    assert [(b.html.count("<code>"), b.after_gap, b.findings) for b in file.blocks] == [
        (4, False, [diffs.Placed(spanning, here=True)]),
        (1, False, []),
        (1, True, [diffs.Placed(elsewhere, here=False)]),
    ]


@given(st.sampled_from([*BY_SUFFIX, "txt"]), st.lists(hostile))
def test_colouring_keeps_each_line_as_text(suffix, texts):
    lines = [text.replace("\n", "") for text in texts]
    marked = highlighting.coloured(f"a.{suffix}", lines)
    assert [text_of(str(m)) for m in marked] == [text_of(str(p)) for p in highlighting.plain(lines)]
    assert not any(re.search(r"<(?!span class|/span>)", line) for line in marked)


@pytest.mark.parametrize(
    "lines",
    [
        ["    The end of a docstring.", '    """', "    return 1"],
        ['    """', "    return 1"],
        ["def f():", '    """', "    A whole one.", '    """', "    return 1"],
        ['    text = """', "    words", '    """', "    return 1"],
    ],
)
def test_a_hunk_may_begin_inside_a_docstring(lines):
    marked = highlighting.coloured("a.py", lines)
    assert '<span class="k">return</span>' in marked[-1]
    assert [text_of(str(line)) for line in marked] == lines


@given(hostile)
def test_prose_has_no_markup_but_code(text):
    assert not re.search(r"[<>\x1b\u202e]", re.sub("</?code>", "", str(formats.prose(text))))
    assert formats.prose("Use `a<b`.") == "Use <code>a&lt;b</code>."


def test_notes_join_their_step_and_an_unfinished_step_has_no_end():
    events = [
        Event("started", "find"),
        Event("note", "cost", "first"),
        Event("note", "find", "read_file"),
        Event("started", "judge"),
        Event("finished", "find", "No answer."),
        Event("note", "cost", "second"),
    ]
    assert trace.steps([Happened(n * 10**6, event) for n, event in enumerate(events, 7)]) == [
        trace.Step("find", 0, 4, "No answer.", ["read_file"]),
        trace.Step("cost", 1, 1, notes=["first", "second"]),
        trace.Step("judge", 3),
    ]


def test_a_chart_stacks_each_day_under_a_round_axis():
    days = ["2027-01-01", "2027-01-02"]
    chart = charts.by_day(days, {days[1]: {"passed": 6, "failed": 1}}, formats.number, 2, limit=2)
    (column,) = chart.columns
    assert (chart.ticks, chart.limit) == (["8", "4", "0"], 75)
    assert (column.x, column.label) == (75, "2 Jan: 6 passed, 1 failed")
    assert [(piece.y, piece.height) for piece in column.pieces] == [(25, 75), (12.5, 12.5)]
