"""Proof, with real pytest in real bubblewrap."""

import sys

import pytest

from support.model_answers import PRICES, by_stage, finding, marks, report, reviewed
from support.model_server import Call
from support.repos import need

TESTS = {"command": f"{sys.executable} -m pytest -q -p no:cacheprovider {{target}}"}


@pytest.fixture(autouse=True)
def sandbox():
    need("bwrap")


def written(check, name="discounted", path="test_proof.py"):
    code = (
        f'from shop.prices import {name}\n\n\ndef test_it():\n    assert {check}, "wrong price"\n'
    )
    return {"reason": "", "test": {"path": path, "code": code, "failure_text": "wrong price"}}


def proved(repo, answer, claim=None, tests=TESTS):
    script = by_stage(find=report(claim or finding()), prove=answer)
    result, requests = reviewed(repo, script, prove=True, tests=tests)
    return result, next(found for found in result.findings if found.from_model), requests


def test_a_planted_regression_is_proven(shop):
    result, found, _ = proved(shop, written("discounted(100, 10) == 90"))
    assert (result.status, found.confidence, found.evidence[-1].kind) == ("failed", 1, "test")
    assert "discounted(100, 10) == 90" in found.evidence[-1].detail
    assert shop.git("status", "--short") == " M shop/prices.py"


@pytest.mark.parametrize(
    ("check", "why"),
    [("discounted(100, 0) == 100", "passes"), ("discounted(100, -5) == 100", "before this change")],
)
def test_a_false_or_old_claim_is_not_proven_but_disputed(shop, check, why):
    result, found, _ = proved(shop, written(check))
    assert (result.status, found.confidence) == ("needs_human", 0.6)
    assert why in found.disputed


@pytest.mark.parametrize(
    "answer",
    [
        written("discounted(100) == 90"),  # A TypeError, though pytest echoes the message.
        written("discounted(100, 10) == 90", path="shop/cart.py"),
        written("discounted(100, 10) == 90", path="../test_proof.py"),
    ],
)
def test_a_broken_test_shows_nothing_and_is_asked_for_once_more(shop, answer):
    result, found, requests = proved(shop, answer)
    assert (found.confidence, found.disputed, len(requests)) == (0.6, None, 3)
    assert result.notices[-1].startswith("Not proven at shop/prices.py:4")


def test_new_code_is_proven_although_its_test_cannot_run_on_base(shop):
    shop.write({"shop/prices.py": PRICES + "\n\ndef half(price):\n    return price * 2\n"})
    claim = finding(line=8, quote="return price * 2")
    assert proved(shop, written("half(4) == 2", "half"), claim)[1].confidence == 1


def test_old_code_is_not_proven_by_a_test_that_cannot_run_on_base(shop):
    shop.write({"shop/prices.py": PRICES.replace(" / 100", "") + "\n\nTEN = 10\n"})
    answer = written("discounted(100, TEN) == 90", "TEN, discounted")
    assert proved(shop, answer)[1].confidence == 0.6


@pytest.mark.parametrize("tests", [{}, {"command": "no-such-runner {target}"}])
def test_proof_that_was_asked_for_and_cannot_run_is_a_gap(shop, tests):
    result, found, _ = proved(shop, written("discounted(100, 10) == 90"), tests=tests)
    assert ([gap.what for gap in result.gaps], found.confidence) == (["the proof"], 0.6)


def test_agents_can_run_existing_tests(shop):
    shop.write({"test_shop.py": written("discounted(100, 10) == 90")["test"]["code"]})

    def explore(request):
        run = Call("run_tests", {"target": "test_shop.py::test_it"})
        return report() if request.tool_results or "lens: correctness" not in request.text else run

    script = by_stage(find=explore, judge=marks(1))
    _, requests = reviewed(shop, script, mode="agentic", tests=TESTS)
    (output,) = [text for request in requests for text in request.tool_results]
    assert "Failed." in output and "assert -900 == 90" in output
