import pytest

from diffproof.core.change import Target
from support.fake_secrets import noise
from support.model_answers import (
    WRONG,
    by_stage,
    finding,
    report,
    reviewed,
    ruling,
    rulings,
    stage,
)
from support.model_server import Call, Failure

TOKEN = f"ghp_{noise(36)}"


def verified(repo, challenge, *findings, **settings):
    script = by_stage(find=report(*findings or [finding()]), challenge=challenge)
    result, requests = reviewed(repo, script, mode="verified", **settings)
    return result, [request for request in requests if stage(request) == "challenge"]


def results_of(repo, *calls, **settings):
    def challenge(request):
        return rulings(ruling()) if request.tool_results else list(calls)

    return verified(repo, challenge, **settings)[1][-1].tool_results


def test_a_kept_finding_gains_evidence_and_can_be_regraded(shop):
    result, (request,) = verified(shop, rulings(ruling(severity="medium")))
    found = result.findings[0]
    assert (found.severity, found.confidence, result.status) == ("medium", 0.8, "passed")
    assert [(c.path, c.line) for c in found.evidence] == [
        ("shop/prices.py", 4),
        ("shop/cart.py", 5),
    ]
    assert request.tools == [
        *("read_file", "search_code", "find_references", "list_dir"),
        *("get_diff", "git_log", "git_blame"),
    ]


@pytest.mark.parametrize("verdict", ["refuted", "pre-existing", "intended", "hedged", "taste"])
def test_a_dropped_finding_keeps_the_reason(shop, verdict):
    result, _ = verified(shop, rulings(ruling(verdict)))
    assert result.status == "passed"
    assert f"{verdict}: The caller passes a percentage." in [f.dropped for f in result.dropped]


@pytest.mark.parametrize(
    "flaw",
    [{"trigger": ""}, {"evidence": [{"path": "shop/cart.py", "line": 5, "quote": "made()"}]}],
)
def test_keeping_takes_a_trigger_and_a_real_quote(shop, flaw):
    result, requests = verified(shop, rulings(ruling(**flaw)))
    assert (result.status, len(requests)) == ("passed", 2)
    assert any(found.dropped.startswith("unconfirmed") for found in result.dropped)

    def mended(request):
        return rulings(ruling() if "Rule on them again" in request.text else ruling(**flaw))

    assert verified(shop, mended, cache=False)[0].findings[0].confidence == 0.8


@pytest.mark.parametrize("answer", [rulings(), rulings(ruling(id="F9")), Failure(400), "Fine."])
def test_without_a_ruling_the_finding_stays_and_the_review_is_incomplete(shop, answer):
    result, _ = verified(shop, answer, finding(severity="medium"))
    assert (result.status, result.findings[0].confidence) == ("incomplete", 0.6)
    assert [gap.what for gap in result.gaps] == ["the challenge"]


def test_findings_cannot_vanish_as_duplicates_of_each_other(shop):
    other = finding(title="Totals go negative", quote="if percent > 100:")
    circle = [ruling("duplicate", id=a, duplicate_of=b) for a, b in (("F1", "F2"), ("F2", "F1"))]
    result, _ = verified(shop, rulings(*circle), finding(), other)
    assert len([found for found in result.findings if found.from_model]) == 1


def test_the_challenge_does_not_make_an_outside_claim_block(shop):
    result, _ = verified(shop, rulings(ruling(severity="critical")), finding(outside_claim=True))
    assert result.status == "passed"


def test_a_tools_finding_can_be_disputed_but_a_secret_cannot(shop):
    shop.write({"shop/tax.py": f'def _tax():\n    return RATE\n\n\nKEY = "{TOKEN}"\n'})
    against = [ruling("refuted", id=key) for key in ("F1", "T1", "T2", "T3")]
    result, _ = verified(shop, rulings(*against))
    serious = {f.category: f.disputed for f in result.findings if f.path == "shop/tax.py"}
    assert serious == {"secret": None, "correctness": "refuted: The caller passes a percentage."}


@pytest.mark.parametrize("window", [6000, 32_000])
def test_a_model_without_tools_rules_on_prefetched_evidence(shop, window):
    models = {"openai:test": {"tools": False, "window": window}}
    result, (request,) = verified(shop, rulings(ruling()), models=models, context_tokens=0)
    assert (request.tools, result.findings[0].confidence) == ([], 0.8)
    assert f"- 4      {WRONG} / 100" in request.text


def test_the_tools_read_the_reviewed_revisions(shop):
    events = []
    old, search, uses, folder, diff, blame = results_of(
        shop,
        Call("read_file", {"path": "./shop/prices.py", "start_line": 4, "revision": "base"}),
        Call("search_code", {"pattern": "(?i)SUM\\(", "path": "shop"}),
        Call("find_references", {"name": "discounted"}),
        Call("list_dir", {"path": "."}),
        Call("get_diff", {"path": "shop/prices.py"}),
        Call("git_blame", {"path": "shop/prices.py", "start_line": 3, "end_line": 9}),
        emit=events.append,
    )
    assert f"4      {WRONG} / 100" in old and "too much" not in old
    assert "=== shop/cart.py: matches\n5      return sum(" in search
    assert "shop/cart.py" in uses and "\nshop/\n" in folder and f"+ 4      {WRONG}" in diff
    assert "Add percentage discounts\n4  this change" in blame
    assert ("note", "challenge: editor") in [
        (e.kind, e.step) for e in events if "list_dir" in e.detail
    ]


def test_history_stops_at_the_reviewed_change(shop):
    head = shop.commit({}, "Break discounts")
    shop.commit({"shop/prices.py": "FIXED = 1\n"}, "Fix the discount bug")
    call = Call("git_log", {"path": "shop/prices.py"})
    (log,) = results_of(shop, call, target=Target(kind="commit", head=head))
    assert "Add percentage discounts" in log and "Fix" not in log


def test_the_tools_show_no_secret_and_no_excluded_file(shop):
    (shop.root / "link").symlink_to(shop.root / "local.txt")
    hidden = {"own/plan.py": "MARKER = 'withheld'\n", "key.py": f'KEY = "{TOKEN}"\n'}
    shop.write(hidden | {".gitignore": "local.txt\n", "local.txt": "withheld\n"})
    reads = [Call("read_file", {"path": p}) for p in (*hidden, "link", "local.txt", ".git/config")]
    searches = [
        Call("search_code", {"pattern": f"withheld|{TOKEN[:6]}"}),
        Call("find_references", {"name": "MARKER"}),
        Call("get_diff", {"path": "own/plan.py"}),
        Call("get_diff", {"path": "key.py"}),
    ]
    read = results_of(shop, *reads, ignore=["own/"], cache=False)
    searched = results_of(shop, *searches, ignore=["own/"], cache=False)
    assert [text.startswith("## Error") for text in read] == [True, False, True, True, True]
    assert searched[0] == "Nothing found."
    assert not any(word in text for text in read + searched for word in ("withheld", TOKEN[4:20]))


def test_bad_calls_are_answered_as_errors(shop):
    results = results_of(
        shop,
        Call("shell", {"command": "ls"}),
        Call("read_file", "{not json"),
        Call("read_file", {"path": 3}),
        Call("search_code", {"pattern": "("}),
        Call("search_code", {"pattern": "x", "path": "../.."}),
        Call("git_log", {"path": "--all"}),
    )
    assert all("Error" in text and "/tmp" not in text for text in results), results


def test_turns_and_output_are_capped(shop):
    shop.stage({"long.txt": f"{'word ' * 70}\n" * 3000})
    shop.git("commit", "-qm", "Add words", "long.txt")

    def challenge(request):
        read = Call("read_file", {"path": "long.txt"})
        return read if request.may_call_tools else rulings(ruling())

    result, requests = verified(shop, challenge)
    assert (len(requests), result.findings[0].confidence) == (6, 0.8)
    assert all(len(text) < 7500 and "There is more" in text for text in requests[-1].tool_results)
