"""A finding's id, from one head of a pull request to the next."""

import pytest
from msgspec.structs import replace

from diffproof.app.options import Options
from diffproof.app.pulls.pull_review import History, review_pull
from diffproof.app.reviewing.identity import identified
from diffproof.core.change import Target
from diffproof.core.finding import Finding
from diffproof.github.pulls import Pull
from diffproof.workspace.opening import open_workspace

PADDING = "".join(f"STEP_{n} = {n}\n" for n in range(9))
BUG = f"def f():\n    return alpha\n\n\n{PADDING}"
ONE, TWO = "AKIA" + "Q3ZK7T2MWX5RB4LN", "AKIA" + "W5RB4LNQ3ZK7T2MX"


def key(body):
    edge = "-----{} RSA PRIVATE" + " KEY-----\n"
    return (
        edge.format("BEGIN")
        + "b3BlbnNzaC1rZXkt" * 4
        + f"\n{body * 4}" * 4
        + "\n"
        + edge.format("END")
    )


def left_open(repo, first, *pushes):
    """The lines of the findings that are open at the end, if the first finding was dismissed."""
    base, history = repo.commit({"README": ""}), History()
    for files in (first, *pushes):
        pull = Pull(repo="acme/shop", number=1, base=base, head=repo.commit(files))
        reviewed = review_pull(repo.root, pull, Options(), history)
        dismissals = history.dismissals or {reviewed.review.findings[0].id: "dismissed"}
        history = History(trail=reviewed.trail, dismissals=dismissals)
    return [finding.line for finding in reviewed.review.findings]


def test_a_dismissal_outlasts_an_edit_to_a_line_of_very_many_comments(repo):
    def script(call):
        return {"a.js": f'const key = "{ONE}";\n' + f"{call}();/* a */" * 3000 + "\n"}

    assert left_open(repo, script("f"), script("g")) == []


def test_a_dismissal_follows_renames_and_comments_and_outlasts_a_syntax_error(repo):
    renamed = BUG.replace("def f", "def g")
    commented = renamed.replace("alpha", "alpha  # It's injected.")
    pushes = [{"a.py": None, "b.py": BUG}, {"b.py": renamed}, {"b.py": f"{renamed}def oops(:\n"}]
    assert left_open(repo, {"a.py": BUG}, *pushes, {"b.py": commented}) == []


@pytest.mark.parametrize(
    ("path", "before", "after", "lines"),
    [
        ("a.py", BUG, BUG.replace("alpha", "beta"), [2]),
        ("a.py", "x = alpha, '# a'\n", "x = alpha, '# b'\n", [1]),
        ("a.py", "x = 1\nx = alpha\n", "x = alpha\ny = 2\nx = 1\nx = alpha\n", [1]),
        ("a.py", f"KEY = '{ONE}'\n", f"KEY = '{ONE}'  # Revoked.\n", []),
        ("a.py", f"KEY = '{ONE}'\n", f"KEY = '{TWO}'\n", [1]),
        ("a.py", f"x = 1  # {ONE}\n", f"x = 1  # {TWO}\n", [1]),
        ("a.sh", f"KEY={ONE}\n", f"KEY={ONE} # Revoked.\n", []),
        ("a.pem", key("MIIEpAIBAAKCAQ7x"), key("MIIEowIBAAKCAQ3z"), [2]),
    ],
    ids=["name", "string", "twin", "same key", "other key", "in a comment", "shell", "private key"],
)
def test_a_dismissal_hides_nothing_else(repo, path, before, after, lines):
    assert left_open(repo, {path: before}, {path: after}) == lines


def test_of_a_models_categories_only_those_that_differ_in_kind_change_the_id(repo):
    repo.commit({"README": ""})
    repo.write({"a.py": BUG})
    place = {"path": "a.py", "line": 2, "end_line": 2, "severity": "high", "category": "style"}
    found = Finding(**place, rule="", title="", message="", sources=())
    with open_workspace(repo.root, Target()) as workspace:
        ids = [
            identified(workspace.head, [replace(found, category=name, rule=f"model/{name}")])[0].id
            for name in ("correctness", "error-handling", "concurrency", "security")
        ]
    assert ids[0] == ids[1] == ids[2] != ids[3]
