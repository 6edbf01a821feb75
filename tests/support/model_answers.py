"""A small shop with a planted regression, and what a scripted model can say about it."""

import re

from diffproof.app.options import Options
from diffproof.app.review import review
from diffproof.core.change import Target
from support.model_server import ModelServer

PRICES = """\
def discounted(price, percent):
    if percent > 100:
        raise ValueError("too much")
    return price - price * percent / 100
"""
CART = """\
from shop.prices import discounted


def total(prices, percent):
    return sum(discounted(price, percent) for price in prices)
"""
SHOP = {"shop/__init__.py": "", "shop/prices.py": PRICES, "shop/cart.py": CART}
WRONG = "return price - price * percent"
CALLER = "return sum(discounted(price, percent) for price in prices)"
REGRESSION = {"shop/prices.py": PRICES.replace(" / 100", "")}


def finding(**fields):
    return {
        "path": "shop/prices.py",
        "line": 4,
        "quote": WRONG,
        "cause": None,
        "trigger": "discounted(100, 10) gives -900",
        "message": "The percentage is no longer divided by 100.",
        "title": "Percentage used as a fraction",
        "category": "correctness",
        "severity": "high",
        "outside_claim": False,
        "suggestion": None,
    } | fields


def report(*findings, **fields):
    return {"summary": "Changes the discount.", "findings": list(findings)} | fields


def ruling(verdict="keep", **fields):
    return {
        "id": "F1",
        "evidence": [{"path": "shop/cart.py", "line": 5, "quote": CALLER}],
        "reason": "The caller passes a percentage.",
        "trigger": "total([100], 10)",
        "verdict": verdict,
    } | fields


def rulings(*given):
    return {"rulings": list(given)}


def marks(mark, comment="Sound."):
    names = ("correctness", "groundedness", "actionability", "signal_to_noise")
    return {"comment": comment} | dict.fromkeys(names, mark)


def stage(request):
    """Which stage is asking, by the answer that it wants."""
    fields = {"findings": "find", "rulings": "challenge", "test": "prove", "groups": "enhance"}
    return next((fields[name] for name in request.schema["properties"] if name in fields), "judge")


def lens(request):
    return re.search(r"## Your lens: (\S+)", request.text)[1]


def by_stage(**outcomes):
    """A script with an outcome, or a function of the request, for each stage."""

    def script(request):
        outcome = outcomes[stage(request)]
        return outcome(request) if callable(outcome) else outcome

    return script


def reviewed(repo, script, target=None, emit=lambda event: None, **settings):
    """A review through the application, and the requests that it made."""
    with ModelServer(script if callable(script) else lambda _: script) as server:
        flags = {"model": "openai:test", "base_url": server.url, "mode": "simple"} | settings
        return review(repo.root, target or Target(), Options(flags=flags), emit), server.requests
