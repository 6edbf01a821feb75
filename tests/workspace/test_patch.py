import difflib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffproof.core.change import Target
from diffproof.core.errors import UsageError
from diffproof.workspace.opening import open_workspace
from support.repos import Repo

LIBRARY = "def total(items):\n    return sum(items)\n"
CALLER = "from lib import total\n\nprint(total([1]))\n"
LINES = st.lists(st.sampled_from(["a", "", "-- a/x", "++ b/x", "@@ -1 +1 @@", "\\ b"]), max_size=12)


@pytest.fixture
def patch(repo):
    """Renames a function that an untouched file uses. It is left applied in the work tree."""
    repo.commit({"lib.py": LIBRARY, "app.py": CALLER})
    repo.write({"lib.py": LIBRARY.replace("total", "added")})
    return repo.git("diff") + "\n"


def broken(repo, text):
    return [f["path"] for f in repo.review("--diff", "-", stdin=text)["findings"]]


def test_a_patch_that_is_applied_committed_or_neither(repo, patch):
    assert broken(repo, patch) == ["app.py"]
    repo.git("stash", "-q")
    assert broken(repo, patch) == ["app.py"]
    repo.git("stash", "pop")
    repo.commit({})
    assert broken(repo, repo.git("format-patch", "-1", "--stdout")) == ["app.py"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.rstrip("\n"),
        lambda text: f"\n\nSee this:\n{text}\n\n",
    ],
)
def test_a_patch_as_people_save_it(repo, patch, saved):
    assert broken(repo, saved(patch)) == ["app.py"]


@pytest.mark.parametrize("option", ["--no-prefix", "--color=always", "-U0"])
def test_a_patch_as_git_can_print_it(repo, patch, option):
    assert broken(repo, repo.git("diff", option)) == ["app.py"]


def test_a_patch_made_in_a_subfolder(repo):
    repo.commit({"shop/a.py": "x = 1\n"})
    repo.write({"shop/a.py": "x = y\n"})
    inside = Repo(repo.root / "shop")
    assert broken(inside, inside.git("diff", "--relative")) == ["shop/a.py"]


def test_a_stale_patch_never_passes(repo, patch):
    repo.commit({"lib.py": "def total(items):\n    return 0\n"})
    assert repo.review("--diff", "-", stdin=patch)["status"] == "incomplete"


def test_a_patch_without_its_repository(tmp_path):
    key = "AKIA" + "Q3ZK7T2MWX5RB4LN"
    text = (
        f"--- a/a.py\n+++ b/a.py\n@@ -40,2 +40,3 @@\n     a = b\n+    key = '{key}'\n     c = d\n"
    )
    report = Repo(tmp_path).review("--diff", "-", stdin=text)
    assert [(f["line"], f["category"]) for f in report["findings"]] == [(41, "secret")]
    assert report["coverage"][0]["reason"] == "only the lines in the patch"


def test_an_empty_patch_is_nothing_to_review(repo):
    assert repo.review("--diff", "-")["status"] == "skipped"


@pytest.mark.parametrize(
    "text",
    [
        "hello\n",
        "diff --git a/a b/a\n+r\n--- /dev/null\n+++ b/a\n@@ -0,0 +1 @@\n+k\n",
        "--- a/a.py\n+++ b/a.py\n@@ -1,5 +1,5 @@\n-a\n+b\n",
        "--- a/../../a.py\n+++ b/../../a.py\n@@ -1 +1 @@\n-a\n+b\n",
        "--- a/a.py\n+++ b/a.py\n@@ -999999999 +999999999 @@\n-a\n+b\n",
    ],
)
def test_a_malformed_patch_is_a_usage_error(repo, text):
    done = repo.run("review", "--diff", "-", stdin=text)
    assert (done.returncode, done.stdout) == (2, "")
    assert "patch" in done.stderr
    assert "Traceback" not in done.stderr


def unified(old, new, context=3):
    lines = difflib.unified_diff(old, new, "a/f.txt", "b/f.txt", n=context, lineterm="")
    return "".join(f"{line}\n" for line in lines).encode()


@given(LINES, LINES)
def test_fragments_hold_each_line_at_its_true_number(tmp_path_factory, old, new):
    target = Target(kind="patch", patch=unified(["top", *old], ["first", *new], context=99))
    with open_workspace(tmp_path_factory.mktemp("empty"), target) as workspace:
        assert workspace.base.lines("f.txt") == ["top", *old]
        assert workspace.head.lines("f.txt") == ["first", *new]
        (file,) = workspace.change.files
    for number, text in enumerate(["first", *new], 1):
        if at_base := file.line_at_base(number):
            assert (["top", *old][at_base - 1], file.line_at_head(at_base)) == (text, number)


@given(LINES, LINES, st.integers(0, 80), st.binary(max_size=4))
def test_a_damaged_patch_is_read_or_refused(tmp_path_factory, old, new, place, noise):
    text = unified(old, new)
    target = Target(kind="patch", patch=text[:place] + noise + text[place + 2 :])
    try:
        with open_workspace(tmp_path_factory.mktemp("empty"), target) as workspace:
            assert len(workspace.change.files) <= 2
    except UsageError as error:
        assert error.remedy
