import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffproof.core.finding import SEVERITIES, Finding
from diffproof.core.gate import decide
from diffproof.core.review import Coverage, Deliberation, Gap, Scorecard, Vote
from diffproof.core.settings import Settings

REVIEWED = [Coverage("a.py", "reviewed")]
GAP = Gap(what="ty", reason="crashed")


def finding(severity, confidence=0.9, category="correctness", disputed=None):
    place = {"path": "a.py", "line": 1, "end_line": 1, "rule": "r/r", "sources": ("r",)}
    grade = {"severity": severity, "confidence": confidence, "category": category}
    return Finding(**place, **grade, title="t", message="m", disputed=disputed)


def verdict(findings=(), coverage=REVIEWED, gaps=(), holds=(), **said):
    return decide(findings, coverage, gaps, Deliberation(**said), Settings(), holds)


def votes(**weights):
    return tuple(Vote(lens=d, decision=d, confidence=c, reason="") for d, c in weights.items())


@pytest.mark.parametrize(
    ("case", "status", "score"),
    [
        ({}, "passed", 10),
        ({"findings": [finding("high")]}, "failed", 8),
        ({"findings": [finding("critical", 0.6)]}, "failed", 8),
        ({"findings": [finding("high", 0.3)]}, "passed", 10),
        ({"findings": [finding("medium")] * 4}, "passed", 6),
        ({"findings": [finding("medium")] * 5}, "failed", 5),
        ({"findings": [finding("low")] * 30}, "passed", 8),
        ({"findings": [finding("low", category="style"), finding("info")]}, "passed", 10),
        ({"findings": [finding("high", disputed="no")]}, "needs_human", 8),
        ({"findings": [finding("high", disputed="no")], "gaps": [GAP]}, "incomplete", 8),
        ({"coverage": [Coverage("a.png", "skipped", "binary")]}, "skipped", 10),
        ({"coverage": [], "findings": [finding("critical")]}, "failed", 8),
        ({"judge": Scorecard(by="j", scores={"a": 0.5, "b": 0.6})}, "needs_human", 10),
        ({"votes": votes(approve=0.9, reject=0.3)}, "passed", 10),
        ({"votes": votes(approve=0.3, reject=0.9)}, "failed", 10),
        ({"votes": votes(approve=0.8, reject=0.7)}, "needs_human", 10),
        ({"votes": votes(abstain=1)}, "needs_human", 10),
        ({"holds": ["a new ignore"]}, "needs_human", 10),
    ],
)
def test_rows(case, status, score):
    result = verdict(**case)
    assert (result.status, result.score) == (status, score)


def test_every_reason_is_reported():
    reasons = verdict([finding("high")], gaps=[GAP], holds=["look"]).reasons
    assert reasons == ("1 high finding", "not covered: ty", "look")


FINDINGS = st.builds(
    finding, st.sampled_from(SEVERITIES), st.floats(0, 1), disputed=st.sampled_from([None, "no"])
)


@given(st.lists(FINDINGS, max_size=12))
def test_a_gap_never_passes(findings):
    assert verdict(findings, gaps=[GAP]).status in ("failed", "incomplete")


@given(st.lists(FINDINGS, max_size=12), FINDINGS)
def test_another_finding_never_helps(findings, extra):
    before, after = verdict(findings), verdict([extra, *findings])
    assert 0 <= after.score <= before.score <= 10
    assert before.status == "passed" or after.status != "passed"
