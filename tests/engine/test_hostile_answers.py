"""Text that once crashed or stalled a review. A stall shows as a test that never ends."""

import json

import pytest

from diffproof.engine import answers
from diffproof.engine.background import RUNTIME
from diffproof.engine.dossier import CALLED
from diffproof.engine.grounding import OUTSIDE_CLAIM
from diffproof.engine.listing import Listing, Row
from diffproof.engine.quotes import ELISION, TICKS, locate
from support.model_answers import by_stage, finding, report, reviewed, ruling, rulings
from support.model_server import Call

LONG = 500_000
STALLING = {
    "dashes after a version": (OUTSIDE_CLAIM, "1.0 " + "-" * LONG),
    "digits": (OUTSIDE_CLAIM, "9" * LONG),
    "dotted digits": (OUTSIDE_CLAIM, "1." * LONG),
    "backticks": (TICKS, "x" + "`" * LONG + "x"),
    "blank lines in a quote": (ELISION, "\n" * LONG),
    "blank lines in a manifest": (RUNTIME, "\n" * LONG),
    "one long name": (CALLED, "a" * LONG),
}


@pytest.mark.parametrize("kind", STALLING)
def test_no_expression_backtracks(kind):
    expression, text = STALLING[kind]
    assert not expression.search(text)


@pytest.mark.parametrize(
    "text",
    [
        "Version 9 of left-pad does not exist",
        "requests 3.1.0-beta.2 has not been released",
        "`actions/checkout@v9` doesn't exist",
        "Pins a non-existent Django version",
    ],
)
def test_claims_about_releases_are_still_caught(text):
    assert OUTSIDE_CLAIM.search(text)


def test_a_quote_that_repeats_a_common_line_is_looked_for_once():
    sent = Listing("a.py", "added", tuple(Row("+ ", n, "x = x") for n in range(1, 1000)))
    quote = answers.Quote(path="a.py", line=7, quote="x\n" * 50_000)
    assert locate(quote, [sent]).start == 7


def test_an_oversize_answer_is_refused():
    with pytest.raises(ValueError, match="over 200,000 characters"):
        answers.read(json.dumps(report(*[finding()] * 1000)), answers.Report)


def test_an_absurd_line_number_is_not_kept(shop):
    result, _ = reviewed(shop, report(finding(line=10**30, quote="not there")))
    assert [found.line for found in result.dropped if found.from_model] == [10**9]


def test_deeply_nested_arguments_are_an_error_for_the_model(shop):
    def challenge(request):
        if request.tool_results:
            return rulings(ruling())
        return Call("list_dir", '{"x": ' + "[" * 5000 + "]" * 5000 + "}")

    script = by_stage(find=report(finding()), challenge=challenge)
    result, requests = reviewed(shop, script, mode="verified")
    assert "nested more than" in requests[-1].tool_results[0]
    assert result.status == "failed"


def test_a_commit_from_beyond_the_calendar_can_be_blamed(shop, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_DATE", f"@{10**18} +0000")
    shop.commit({"notes.txt": "Far ahead.\n"}, "Write notes")
    shop.write({"new.py": "LIMIT = 1\n"})

    def find(request):
        return report() if request.tool_results else Call("git_blame", {"path": "notes.txt"})

    script = by_stage(find=find, judge={})
    _, requests = reviewed(shop, script, mode="agentic")
    assert any("9999-12-31 Write notes" in request.text for request in requests)
