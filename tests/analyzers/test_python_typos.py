import pytest

from diffproof.analyzers.python import check

CART = "class Cart:\n    def total(self): ...\n    def show(self):\n        return self.totl()\n"
SAVE = "async def save():\n    return 1\n"


def severities(repo, base, head):
    repo.commit(base)
    repo.write(head)
    return [finding.severity for finding in check.run(repo.job()).findings]


@pytest.mark.parametrize(
    ("others", "code", "severity"),
    [
        ({}, CART, "high"),
        ({"b.py": "class Other:\n    def totl(self): ...\n"}, CART, "high"),
        ({}, CART + "def fill(row):\n    setattr(row, row.key, 1)\n", "high"),
        ({}, CART.replace("totl", "compute"), "medium"),
        (
            {"b.py": "class Basket:\n    def __init__(self):\n        self.items = []\n"},
            "from b import Basket\nclass Cart(Basket):\n    def f(self):\n        len(self.itmes)",
            "high",
        ),
        ({}, "import os\nos.getcwdd()", "high"),
        ({}, "from os.path import joinn", "high"),
        ({}, "import logging\nprint(logging.DEBG)", "high"),
    ],
)
def test_a_typo_is_a_finding(repo, others, code, severity):
    assert severities(repo, others, {"a.py": code}) == [severity]


@pytest.mark.parametrize(
    ("others", "code"),
    [
        ({}, CART.replace("Cart", "CartMixin")),
        ({}, "import library\n" + CART.replace("Cart", "Cart(library.Model)")),
        ({}, "import library\n@library.model\n" + CART),
        ({}, CART + "    def load(self, key):\n        setattr(self, key, 1)\n"),
        ({}, CART + "    def load(self, row):\n        self.__dict__.update(row)\n"),
        ({"b.py": "from a import Cart\nclass Big(Cart):\n    def totl(self): ...\n"}, CART),
        ({"b.py": "import a, lib\nclass Big(\n    a.Cart,\n    lib.View,\n): ...\n"}, CART),
        ({"b.py": "def fit(cart):\n    cart.totl = print\n"}, CART),
        ({}, CART.replace("totl()", "request")),
        ({}, "import os, sys, ast\nprint(os.getcwdu, sys.maxint, sys.frozen, ast.Str)"),
        ({}, "import os, signal\nprint(os.startfile, signal.SIGUSR3)"),
        ({}, "from itertools import izip_longest"),
        ({}, "import os, six\nif six.PY2:\n    os.getcwdd()"),
        ({}, "try:\n    from os.path import joinn\nexcept ImportError:\n    pass"),
        ({}, "import antigravity\nantigravity.geohashh()"),
    ],
)
def test_a_name_that_may_exist_is_no_finding(repo, others, code):
    assert severities(repo, others, {"a.py": code}) == []


def test_an_old_typo_is_not_blamed_on_the_change(repo):
    assert severities(repo, {"a.py": CART}, {"a.py": CART.replace("return", "yield")}) == []


@pytest.mark.parametrize(
    ("was", "now", "expected"),
    [
        (SAVE, "def save():\n    return 1\n", ["high"]),
        (SAVE, "def save():\n    print(1)\n", ["high"]),
        (SAVE, "import db\ndef save():\n    return db.write()\n", []),
        (SAVE, "import db\n@db.in_thread\ndef save():\n    return 1\n", []),
        ("def save():\n    return x.y\n", "def save() -> int: ...\n", ["medium"]),
    ],
)
def test_awaiting_what_is_no_longer_async(repo, was, now, expected):
    base = {"a.py": was, "b.py": "from a import save\nasync def f():\n    await save()\n"}
    assert severities(repo, base, {"a.py": now}) == expected
