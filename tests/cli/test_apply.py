"""Suggestions: which are offered, and what applying them does."""

from itertools import pairwise

import pytest

from support.model_server import ModelServer

BEFORE = "def last(items):\n    size = len(items)\n    return items[size - 1]\n"
WRONG, RIGHT = "    return items[size]", "    return items[size - 1]"
AFTER = BEFORE.replace(RIGHT, WRONG)


def reviewer(fixes):
    """Reports each line of `fixes` that the diff adds, with its suggestion."""

    def answer(request):
        added = [row for row in request.text.splitlines() if row.startswith("+")]
        same = {"path": "a.py", "line": 3, "severity": "high", "category": "correctness"}
        same |= {"title": "Off by one", "message": "It overruns.", "trigger": "last([1])"}
        findings = [
            same | {"quote": line, "suggestion": fix, "cause": None, "outside_claim": False}
            for line, fix in fixes.items()
            if any(row.endswith(line) for row in added)
        ]
        return {"summary": "Changes an index.", "findings": findings}

    return ModelServer(answer)


def flags(server):
    return ["--mode", "simple", "--model", "openai:test", "--base-url", server.url]


@pytest.mark.parametrize(
    ("suggestion", "offered"),
    [
        (RIGHT, True),
        (WRONG, False),
        ("    return items[size - 1", False),
        ("    return items[length - 1]", False),
        ("    return items['[REDACTED]']", False),
        (f"    size = len(items)\n{RIGHT}", False),
    ],
)
def test_only_a_sound_suggestion_is_offered(repo, suggestion, offered):
    repo.commit({"a.py": BEFORE})
    repo.write({"a.py": AFTER})
    with reviewer({WRONG: suggestion}) as server:
        (finding,) = repo.review(*flags(server))["findings"]
    assert finding["suggestion"] == (suggestion if offered else None)


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: ("\ufeff" + text.replace("\n", "\r\n").rstrip()).encode(),
        lambda text: (text + "# café\n").encode("latin-1"),
    ],
)
def test_apply_changes_only_the_suggested_lines(repo, saved):
    repo.commit({"a.py": saved(BEFORE)})
    repo.write({"a.py": saved(AFTER)})
    with reviewer({WRONG: RIGHT}) as server:
        (finding,) = repo.review(*flags(server))["findings"]
        assert f"+ {RIGHT}" in repo.run("apply", "--dry-run").stdout
        assert "--yes" in repo.run("apply").stderr
        assert (repo.root / "a.py").read_bytes() == saved(AFTER)
        done = repo.run("apply", finding["id"], "--yes", *flags(server))
    assert (done.returncode, len(server.requests)) == (0, 2)
    assert (repo.root / "a.py").read_bytes() == saved(BEFORE)


def test_apply_stops_after_two_rounds(repo):
    repo.commit({"a.py": BEFORE})
    repo.write({"a.py": AFTER})
    steps = [WRONG, *(f"    return items[size + {n}]" for n in range(1, 5))]
    with reviewer(dict(pairwise(steps))) as server:
        repo.review(*flags(server))
        assert repo.run("apply", "--yes", *flags(server)).returncode == 1
    assert "size + 2" in (repo.root / "a.py").read_text()


def test_an_empty_review_keeps_the_suggestions_of_the_one_before(repo):
    repo.commit({"a.py": BEFORE})
    repo.write({"a.py": AFTER})
    with reviewer({WRONG: RIGHT}) as server:
        repo.review(*flags(server))
    repo.review("--staged")
    assert f"+ {RIGHT}" in repo.run("apply", "--dry-run").stdout


@pytest.mark.parametrize(("path", "quote"), [("a.py", WRONG), ("lib/a.py", f"`{WRONG.strip()}`")])
def test_a_finding_survives_a_short_path_or_backticks(repo, path, quote):
    repo.write({"lib/a.py": AFTER})
    found = {"path": path, "line": 3, "quote": quote, "severity": "high", "title": "Off by one"}
    found |= {"category": "correctness", "message": "It overruns.", "trigger": "last([1])"}
    answer = {"summary": "", "findings": [found, found | {"quote": "return nothing"}]}
    with ModelServer(lambda request: answer) as server:
        report = repo.review(*flags(server))
    assert [(f["path"], f["line"]) for f in report["findings"]] == [("lib/a.py", 3)]
    assert any("misquoted the code in 1 finding" in notice for notice in report["notices"])


def test_apply_refuses_a_file_that_changed(repo):
    repo.commit({"a.py": BEFORE})
    repo.write({"a.py": AFTER})
    with reviewer({WRONG: RIGHT}) as server:
        repo.review(*flags(server))
    repo.write({"a.py": "\n" + AFTER})
    done = repo.run("apply", "--yes")
    assert (done.returncode, "has changed since the review" in done.stderr) == (2, True)
    assert (repo.root / "a.py").read_text() == "\n" + AFTER
