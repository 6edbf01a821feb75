import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffproof.github.markers import ReplyMark, SummaryMark, marked, read_mark, unmarked
from diffproof.github.triggers import Command, Trigger, read_command, read_trigger
from support.github.description import load, need_descriptions


def test_which_of_githubs_example_events_start_a_review():
    need_descriptions()
    started = {
        (event, payload["action"])
        for event, payloads in load("payloads.json").items()
        for payload in payloads
        if isinstance(read_trigger(event, "a/b", payload, lambda _: True), Trigger)
    }
    actions = ("opened", "reopened", "ready_for_review", "synchronize")
    assert started == {*(("pull_request", a) for a in actions), ("merge_group", "checks_requested")}


@pytest.mark.parametrize(
    ("body", "command"),
    [
        ("/diffproof review", Command("review")),
        ("\r\n /Diffproof  Review \r\nThank you.", Command("review")),
        ("/diffproof explain `3F9A1C2B7D10`", Command("explain", "3f9a1c2b7d10")),
        ("/diffproof dismiss 3f9a1c", Command("dismiss", "3f9a1c")),
        ("/diffproof dismiss 3f9a1c: by design", Command("dismiss", "3f9a1c", "by design")),
        ("/diffproof dismiss 3f9a1c  --model x", Command("help")),
        ("/diffproof dismiss 3", Command("help")),
        ("/diffproof review --mode quick", Command("help")),
        ("/diffproof", Command("help")),
        ("> /diffproof review", None),
        ("Try\n/diffproof review", None),
        ("/diffproofs review", None),
        ("", None),
    ],
)
def test_commands(body, command):
    assert read_command(body) == command


@given(st.text("ab ->\n<!"), st.text("ab ->\n<!"))
def test_a_marker_reads_back_only_at_the_start_and_as_its_kind(scope, text):
    body = marked(SummaryMark(scope), text)
    assert read_mark(body, SummaryMark) == SummaryMark(scope)
    assert unmarked(body) == text.lstrip()
    assert read_mark(f"> {body}", SummaryMark) is None
    assert read_mark(body, ReplyMark) is None


@given(st.text("AeJx=+/0"))
def test_a_damaged_marker_is_no_marker(packed):
    assert read_mark(f"<!-- diffproof:summary {packed} -->", SummaryMark) is None
