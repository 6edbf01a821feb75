"""Sample findings and reviews."""

from msgspec import Struct
from msgspec.structs import replace

from diffproof.core import gate
from diffproof.core.finding import Citation, Excerpt, Finding, Location
from diffproof.core.impact import Altered
from diffproof.core.review import (
    Coverage,
    Deliberation,
    Disagreement,
    FileRisk,
    Gap,
    Review,
    Scorecard,
    Spend,
    Usage,
    Vote,
)
from diffproof.core.settings import Settings

FIXED = {"status", "severity", "category", "kind", "side", "state", "decision"}


def finding(**changes):
    """A high finding from a tool, in shop/cart.py."""
    plain = Finding(
        id="3f9a1c2b7d10",
        path="shop/cart.py",
        line=4,
        end_line=changes.get("line", 4),
        severity="high",
        category="correctness",
        rule="ty/missing-module-member",
        title="`total` is no longer in `shop.prices`",
        message="Module `shop.prices` has no member `total`.",
        sources=("ty",),
    )
    return replace(plain, **changes)


def review(*findings, **changes):
    """A review of one file, with the verdict that the gate gives it."""
    coverage = changes.pop("coverage", (Coverage("shop/prices.py", "reviewed"),))
    said = changes.get("deliberation", Deliberation())
    verdict = gate.decide(findings, coverage, changes.get("gaps", ()), said, Settings())
    plain = Review(
        status=verdict.status,
        score=verdict.score,
        reasons=verdict.reasons,
        mode="quick",
        title="staged changes",
        findings=findings,
        coverage=tuple(coverage),
        tools=("ruff", "ty"),
        seconds=0.1,
    )
    return replace(plain, **changes)


def broken_import():
    """A finding in an untouched file, with its cause."""
    lines = ("import json", "", "from shop.prices import total", "", "LIMIT = 20  # items")
    return finding(
        excerpt=Excerpt("shop/cart.py", 2, lines),
        cause=Location("shop/prices.py", 12),
        evidence=(
            Citation(kind="tool", path="shop/cart.py", line=4, detail=finding().message),
            Citation(kind="code", path="shop/prices.py", line=12, detail="def subtotal(items):"),
        ),
    )


def off_by_one():
    """A model's finding, with a failing test and a suggestion."""
    lines = ("def page(items, size):", '    """The first page."""', "    return items[: size - 1]")
    test = "def test_full_page():\n    assert page([1, 2], 2) == [1, 2]\n"
    return finding(
        id="b41e07c9aa52",
        path="shop/paging.py",
        line=10,
        severity="medium",
        rule="model/correctness",
        title="Each page loses its last item",
        message="With `size` 2 and two items, the slice ends at 1, so the second is never shown.",
        suggestion="    return items[:size]\n",
        sources=("logic",),
        confidence=1.0,
        excerpt=Excerpt("shop/paging.py", 8, lines),
        evidence=(Citation(kind="test", path="test_proof.py", line=1, detail=test),),
    )


def everything():
    """A review with something in every field."""
    gap = finding(
        id="77d2e5f0c3b8",
        path="shop/prices.py",
        line=12,
        severity="info",
        category="testing",
        rule="impact/test-gap",
        title="No test mentions `subtotal`",
        message="It is public, and it changed.",
    )
    spends = (
        Spend(
            stage="find",
            lens="logic",
            model="openai:big",
            calls=1,
            input_tokens=5200,
            output_tokens=310,
            cost_usd=0.02,
        ),
        Spend(
            stage="judge",
            lens="judge",
            model="openai:own",
            calls=1,
            input_tokens=900,
            output_tokens=40,
            priced=False,
        ),
    )
    return review(
        replace(broken_import(), group="The rename of total"),
        replace(off_by_one(), disputed="Callers may pass the size plus one."),
        gap,
        mode="agentic",
        model="openai:big",
        dropped=(finding(title="Rounding may differ", dropped="pre-existing"),),
        coverage=(
            Coverage("shop/prices.py", "reviewed"),
            Coverage("logo.png", "skipped", "binary"),
            Coverage("big.py", "skipped", "too large"),
        ),
        gaps=(
            Gap(
                what="the security lens",
                reason="timed out",
                remedy="Run it again.",
                paths=("big.py",),
            ),
        ),
        notices=("The change edits REVIEW.md, which guides reviews.",),
        ignores_added=2,
        impact=(
            Altered(
                name="total",
                kind="function",
                path="shop/prices.py",
                line=12,
                how="removed",
                uses=(Location("shop/cart.py", 4),),
                use_count=3,
            ),
        ),
        deliberation=_deliberation(),
        usage=Usage(calls=2, input_tokens=6100, output_tokens=350, cost_usd=0.02, by_stage=spends),
    )


def _deliberation():
    positions = {"logic": "It loses data.", "style": "It is intended."}
    return Deliberation(
        summary="Renames total and adds paging.",
        votes=(
            Vote(lens="advocate", decision="approve", confidence=0.4, reason="It is small."),
            Vote(lens="critic", decision="reject", confidence=0.9, reason="The cart breaks."),
        ),
        judge=Scorecard(by="openai:own", scores={"groundedness": 0.9, "signal_to_noise": 0.7}),
        checklists=(Scorecard(by="checklist", scores={"boundaries": 0.5}, comment="One slip."),),
        disagreements=(
            Disagreement(path="shop/paging.py", line=10, title="Short page", positions=positions),
        ),
        confidence=0.75,
        risks=(FileRisk(path="shop/prices.py", score=6, reasons=("payments",), escalated=True),),
        tokens_saved=4200,
    )


def saying(words):
    """A review with the same text in every field that the change or a model can fill."""

    def fill(value):
        if isinstance(value, Struct):
            free = (name for name in value.__struct_fields__ if name not in FIXED)
            return replace(value, **{name: fill(getattr(value, name)) for name in free})
        if isinstance(value, dict):
            return {words + key: fill(item) for key, item in value.items()}
        if isinstance(value, tuple):
            return tuple(map(fill, value))
        return words if isinstance(value, str) else value

    return fill(everything())
