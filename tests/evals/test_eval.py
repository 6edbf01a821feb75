import json
from xml.etree import ElementTree

import pytest

from diffproof.evals.measures import measure
from diffproof.evals.results import DefectOutcome, Outcome
from support.model_server import ModelServer

LIBRARY = "def total(items):\n    return sum(items)\n"
CALLER = "from lib import total\n\nprint(total([1]))\n"
RENAME = "--- a/lib.py\n+++ b/lib.py\n@@ -1,2 +1,2 @@\n-def total(items):\n+def added(items):\n"
RENAME += "     return sum(items)\n"
BROKEN = {"path": "lib.py", "start": 1, "end": 1, "kind": "broken-caller"}
BROKEN |= {"needs": [{"path": "app.py", "start": 1, "end": 3}]}


@pytest.fixture
def corpus(repo):
    """A broken caller, which `quick` finds, and a wrong sum, which it cannot."""
    base = repo.commit({"lib.py": LIBRARY, "app.py": CALLER})
    both = {"lib.py": LIBRARY, "app.py": CALLER}
    head = repo.commit({path: text.replace("total", "added") for path, text in both.items()})
    wrong = repo.commit({"lib.py": "def added(items):\n    return sum(items) + 1\n"})
    logic = {"path": "lib.py", "start": 2, "end": 2, "kind": "logic"}
    cases = [
        {"id": "x", "base": base, "head": head, "omit": ["app.py"], "defects": [BROKEN]},
        {"id": "sum", "base": head, "head": wrong, "defects": [logic]},
    ]
    lines = [json.dumps(case | {"repo": "owner/repo", "language": "Python"}) for case in cases]
    repo.write({"cases.jsonl": "\ufeff" + "\r\n\r\n".join(lines)})
    return ("cases.jsonl", "--clones", repo.root.parent)


def counts(done, group="all"):
    rates = json.loads(done.stdout)["measures"][group]["rates"]
    return {name: (rate["hits"], rate["total"]) for name, rate in rates.items() if name != "f1"}


def test_run_reports_rates_by_language_and_kind(repo, corpus):
    done = repo.run("eval", "run", *corpus, "--output", "json", "--chart", "chart.svg")
    assert counts(done) == {
        "precision": (1, 1),
        "recall": (1, 2),
        "false_blocks": (0, 1),
        "false_alarms": (0, 1),
        "needs_shown": (1, 1),
    }
    assert counts(done, "language: python") == counts(done)
    assert counts(done, "kind: logic") == {"recall": (0, 1)}
    assert "50%" in "".join(ElementTree.parse(repo.root / "chart.svg").getroot().itertext())


def test_a_case_can_carry_its_own_diff(repo):
    files = {"lib.py": LIBRARY, "app.py": CALLER}
    case = {"id": "own", "diff": RENAME, "files": files, "defects": [BROKEN]}
    repo.write({"cases.jsonl": json.dumps(case)})
    assert counts(repo.run("eval", "run", "cases.jsonl", "--output", "json"))["recall"] == (1, 1)


def test_compare_exits_1_on_a_regression(repo, corpus):
    repo.run("eval", "run", *corpus, "--save", "good.json")
    repo.run("eval", "run", *corpus, "--save", "bad.json", "--disable-tool", "ty,impact")
    worse = repo.run("eval", "compare", "good.json", "bad.json")
    assert (worse.returncode, "recall went from 50% to 0%" in worse.stdout) == (1, True)
    better = repo.run("eval", "compare", "bad.json", "quick", "--cases", *corpus)
    assert (better.returncode, "Now found: x" in better.stdout) == (0, True)
    lossy = repo.run("eval", "compare", "good.json", "bad.json", "--chart", "bad.json")
    assert (lossy.returncode, "would overwrite bad.json" in lossy.stderr) == (2, True)


def test_a_model_can_judge_the_matches(repo, corpus):
    with ModelServer(lambda request: {"matches": ["unknown"]}) as server:
        judge = ["--judge", "openai:j", "--model", "openai:j", "--base-url", server.url]
        done = repo.run("eval", "run", *corpus, "--quick", *judge, "--output", "json")
    assert (counts(done)["recall"], len(server.requests)) == ((0, 2), 1)


def test_incomplete_reviews_are_not_a_clean_run(repo, corpus):
    done = repo.run("eval", "run", *corpus, "--mode", "simple", "--output", "json")
    assert (done.returncode, json.loads(done.stdout)["measures"]["all"]["incomplete"]) == (3, 3)


def test_mine_labels_a_commit_by_its_later_fix(repo):
    repo.commit({"a.py": "x = 1\n"})
    faulty = repo.commit({"a.py": "x = 1\ny = z\n"}, "Add y")
    repo.commit({"a.py": "w = 0\nx = 1\ny = z\n"}, "Add w")
    repo.commit({"a.py": "w = 0\nx = 1\ny = x\n"}, "Fix y")
    repo.write({"cases.jsonl": repo.run("eval", "mine").stdout})
    cases = map(json.loads, (repo.root / "cases.jsonl").read_text().splitlines())
    assert [(c["head"], d["start"]) for c in cases for d in c["defects"]] == [(faulty, 2)]
    assert counts(repo.run("eval", "run", "cases.jsonl", "--output", "json"))["recall"] == (1, 1)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("{", "Line 1 of cases.jsonl"),
        ('{"id": "a", "defects": []}', "names no change"),
        ('{"id": "a", "defects": [], "repo": "o/n", "base": "a", "head": "b"}', "no clone of o/n"),
        ('{"id": "a", "defects": [], "diff": "x", "files": {"../a": ""}}', "outside a work tree"),
        ('{"id": "a", "defects": [], "diff": "x", "files": {"a": "", "a/b": ""}}', "'a/b' cannot"),
        ('{"id": "a", "defects": [], "diff": "x", "files": {".": ""}}', "'.' cannot"),
        ('{"id": "a", "defects": [], "diff": "x", "files": {"\\u0000": ""}}', "NUL"),
        ('{"id": "a", "defects": [], "repo": ".", "base": "\\u0000", "head": "b"}', "NUL"),
        (json.dumps({"id": "a", "defects": [], "diff": "x", "repo": "n" * 300}), "no clone"),
        (
            '{"id": "a-control", "defects": [], "diff": "x"}\n'
            '{"id": "a", "defects": [], "diff": "x", "omit": ["b"]}',
            "Two cases have the id 'a-control'",
        ),
    ],
)
def test_bad_cases_name_the_cause(repo, line, words):
    repo.write({"cases.jsonl": line})
    done = repo.run("eval", "run", "cases.jsonl")
    assert (done.returncode, words in done.stderr) == (2, True)


def test_intervals_are_wilsons():
    defects = tuple(DefectOutcome(kind="k", found=n < 8, shown=None) for n in range(10))
    spent = {"tokens": 0, "cost_usd": 0, "seconds": 0, "complete": True}
    outcome = Outcome(id="a", language="go", status="passed", defects=defects, findings=(), **spent)
    recall = measure([outcome]).rates["recall"]
    assert (round(recall.low, 3), round(recall.high, 3)) == (0.490, 0.943)
