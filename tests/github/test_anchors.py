import random

import pytest

from diffproof.core.change import FileChange, Hunk
from diffproof.core.finding import Finding, Location
from diffproof.github.anchors import Anchor, anchor
from support.github.routes.pulls import check_anchor


def finding(path, line, end_line, cause=None):
    words = dict.fromkeys(("rule", "title", "message"), "")
    kind = {"severity": "high", "category": "correctness", "sources": ()}
    return Finding(path=path, line=line, end_line=end_line, cause=cause, **words, **kind)


def changed(*hunks, status="modified"):
    return {"a": FileChange(path="a", old_path="a", status=status, hunks=hunks)}


TWO_HUNKS = changed(Hunk(10, 11, 10, 11), Hunk(18, 19, 18, 19))


@pytest.mark.parametrize(
    ("found", "files", "expected"),
    [
        (finding("a", 40, 40), TWO_HUNKS, None),
        (finding("a", 40, 40, Location("a", 18)), TWO_HUNKS, Anchor("a", 18, 18)),
        (finding("a", 10, 18), TWO_HUNKS, Anchor("a", 10, 13)),
        (
            finding("b", 1, 1, Location("a", 5)),
            changed(Hunk(5, 8, 5, 5)),
            Anchor("a", 5, 5, "LEFT"),
        ),
        (
            finding("b", 1, 1, Location("a", 1)),
            changed(Hunk(1, 9, 1, 1), status="deleted"),
            Anchor("a", 1, 1, "LEFT"),
        ),
        (finding("b", 1, 1, Location("a", 1)), changed(status="renamed"), None),
    ],
    ids=["outside", "at its cause", "two hunks", "removed lines", "deleted file", "pure rename"],
)
def test_where_a_comment_stands(found, files, expected):
    assert anchor(found, files) == expected


def test_every_anchor_is_within_one_hunk_of_gits_own_diff(shop):
    chance, old = random.Random(1), [f"line {n}\n" for n in range(120)]
    edits = (chance.choices(["", f"new {x}", f"{x}more {x}", x], [1, 1, 1, 20])[0] for x in old)
    new = "".join(edits)
    shop.push({"a": "".join(old)})
    pull = shop.open_pull({"a": new})
    with shop.bare:
        workspace = shop.bare.workspace(kind="range", base=pull.base, head=pull.head)
        files = {file.path: file for file in workspace.change.files}
    last = new.count("\n")
    lines = range(1, last + 1, 2)
    found = [finding("a", n, min(n + chance.randrange(12), last)) for n in lines]
    found += [finding("b", 1, 1, Location("a", hunk.new_start)) for hunk in files["a"].hunks]
    anchors = [at for f in found if (at := anchor(f, files))]
    assert len(anchors) > 40
    for at in anchors:
        span = {"start_line": at.start, "start_side": at.side} if at.start < at.line else {}
        check_anchor(pull, pull.head, {"path": "a", "line": at.line, "side": at.side, **span})
