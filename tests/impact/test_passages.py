import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from diffproof.impact.passages import MAX_LINES, passages

CART = """\
import math


class Cart:
    limit = 3

    # In cents.
    @property
    def total(self):
        def rounded(price):
            return math.ceil(price)
        return sum(map(rounded, self.prices))
"""


def split(repo, path, text):
    repo.write({path: text})
    return [tuple(passage) for passage in passages(repo.workspace().head, path)]


@pytest.mark.parametrize("text", [CART, "\ufeff" + CART.replace("\n", "\r\n")])
def test_a_method_keeps_its_comment_and_its_inner_function(repo, text):
    assert split(repo, "cart.py", text) == [("", 1, 1), ("Cart", 4, 5), ("Cart.total", 7, 12)]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.ts", "const a = 1\n/** Adds. */\nexport const add = (b) => {\n}\n", ("add", 2, 4)),
        ("a.go", "package a\n// Sums.\nfunc (c *Cart) Total() {\n}\n", ("Cart.Total", 2, 4)),
        ("a.rs", "impl Cart {\n#[inline]\nfn total() {\n}\n}\n", ("Cart.total", 2, 4)),
        ("A.java", "class Cart {\n@Override\nint total() {\n}\n}\n", ("Cart.total", 2, 4)),
        ("a.rb", "require 'x'\n# Sums.\ndef total\nend\n", ("total", 2, 4)),
    ],
)
def test_other_languages(repo, path, text, expected):
    assert split(repo, path, text)[-1] == expected


def test_every_line_with_a_word_is_in_one_short_passage(repo):
    head = repo.workspace().head
    pieces = [*CART.splitlines(), "x = 1\n" * 70, "\r", "'''", "def f(:", "}", "function g() {"]

    @settings(suppress_health_check=list(HealthCheck), max_examples=25)
    @given(st.lists(st.sampled_from(pieces), max_size=30), st.sampled_from(["py", "js", "rb"]))
    def check(lines, kind):
        path = f"a.{kind}"
        tree = head.edited({path: "\n".join(lines).encode()})
        spans = [range(p.line, p.end_line + 1) for p in passages(tree, path)]
        covered = [line for span in spans for line in span]
        assert covered == sorted(set(covered))
        assert all(len(span) <= MAX_LINES for span in spans)
        worded = {n for n, line in enumerate(tree.lines(path), 1) if re.search(r"\w", line)}
        assert worded <= set(covered)

    check()
