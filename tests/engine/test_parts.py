"""Large changes, reruns and budgets."""

import re
from itertools import chain

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffproof.engine.packing import lot, pack
from support.model_answers import by_stage, finding, report, reviewed, ruling, rulings
from support.model_server import ModelServer

PRICED = {"openai:test": {"input_price": 3, "output_price": 15, "window": 200_000}}


def module(name, functions):
    body = "def _{0}_{1}(quantity, unit_price):\n    return quantity * unit_price + {1}  # {0}\n"
    return "\n\n".join(body.format(name, n) for n in range(functions))


@pytest.fixture
def large(repo):
    """5,000 new lines in 50 files."""
    files = {f"app/part{n % 7}/file{n}.py": module(f"file{n}", 25) + "\n\n" for n in range(50)}
    repo.write(files)
    return files


def added(requests):
    return sorted(chain(*(re.findall(r"(?m)^\+ \d+  (.*)$", request.text) for request in requests)))


def size(requests):
    return sum(len(request.text) for request in requests)


@given(st.lists(st.integers(1, 12)), st.integers(1, 30))
def test_packing_keeps_every_item_in_order_and_within_the_limit(sizes, limit):
    runs = pack(sizes, lambda size: size, lambda a, b: (lot(f"{a} {b}"),), limit)
    assert list(chain(*runs)) == sizes
    assert all(sum(run) <= limit or len(run) == 1 for run in runs)
    assert len(runs) <= 1 or sum(sizes) > limit


def test_all_of_a_large_change_is_sent_once_and_an_edit_resends_little(repo, large):
    with ModelServer(lambda _: report()) as server:

        def sent():
            server.requests.clear()
            assert reviewed(repo, None, base_url=server.url)[0].status == "passed"
            return list(server.requests)

        first, again = sent(), sent()
        path = "app/part3/file10.py"
        repo.write({path: f"LIMIT = 1\n{large[path]}"})
        edited = sent()
    assert added(first) == sorted("".join(large.values()).splitlines())
    assert all(f"{path} (added)" in request.text for request in first for path in large)
    assert (again, len(edited)) == ([], 1)
    assert size(edited) < 0.1 * size(first)


def calls_after(repo, edit, script=lambda _: report(), **settings):
    """The requests of a second review, made after an edit."""
    with ModelServer(script) as server:
        reviewed(repo, None, base_url=server.url, **settings)
        server.requests.clear()
        repo.write(edit)
        reviewed(repo, None, base_url=server.url, **settings)
    return server.requests


def test_a_new_file_resends_only_its_own_part(repo, large):
    (request,) = calls_after(repo, {"app/part3/extra.js": "let limit = 1;\n"})
    assert "=== app/part3/extra.js: added" in request.text


def test_shifted_lines_of_a_long_file_are_not_resent(repo):
    repo.write({"big.py": module("big", 400)})
    (request,) = calls_after(repo, {"big.py": f"LIMIT = 1\n{module('big', 400)}"})
    assert "+ 1  LIMIT = 1" in request.text


@pytest.mark.parametrize("objection", ["finding", "vote"])
def test_an_objection_is_asked_for_again_since_a_new_file_may_be_its_fix(repo, large, objection):
    path = "app/part0/file0.py"
    found = [finding(path=path, line=2, quote=large[path].splitlines()[1])]

    def script(request):
        objects = f"=== {path}" in request.text
        decision = "reject" if objects and objection == "vote" else "approve"
        vote = {"reason": "No migration.", "decision": decision, "confidence": 1}
        return report(*found * (objects and objection == "finding"), vote=vote)

    requests = calls_after(repo, {"zz/migrate.py": "STEP = 1\n"}, script, mode="consensus")
    assert (len(requests), sum(f"=== {path}" in r.text for r in requests)) == (6, 3)


def test_new_house_rules_resend_every_part(repo, large):
    requests = calls_after(repo, {"AGENTS.md": "Money is never a float.\n"})
    assert all(any(f"=== {path}" in r.text for r in requests) for path in large)


@pytest.mark.parametrize("window", [4096, 8192])
def test_an_oversize_file_is_split_to_fit_a_small_window(repo, window):
    repo.commit({"AGENTS.md": "Keep functions small.\n" * 2000})
    repo.write({"big.py": module("big", 150)})
    result, requests = reviewed(repo, report(), models={"openai:test": {"window": window}})
    assert (result.status, added(requests)) == ("passed", sorted(module("big", 150).splitlines()))
    assert all(len(request.text) / 3.5 + request.max_output <= window for request in requests)
    assert "AGENTS.md is long, so the model read only its start." in result.notices


def test_a_test_is_reviewed_beside_its_subject(repo, large):
    repo.write({"tests/test_file10.py": "def test_it():\n    assert 10\n"})
    _, requests = reviewed(repo, report())
    (request,) = (
        request for request in requests if "=== tests/test_file10.py: added" in request.text
    )
    assert "=== app/part3/file10.py: added" in request.text


def test_after_a_fix_the_other_parts_keep_their_findings_without_a_call(repo, large):
    paths = ["app/part0/file0.py", "app/part6/file6.py"]
    quotes = {path: large[path].splitlines()[1] for path in paths}

    def find(request):
        shown = [path for path in paths if f"+ 2  {quotes[path]}\n" in request.text]
        return report(*(finding(path=path, line=2, quote=quotes[path]) for path in shown))

    def challenge(request):
        path = re.search(r"F1 (\S+):2", request.text)[1]
        return rulings(ruling(evidence=[{"path": path, "line": 2, "quote": quotes[path]}]))

    with ModelServer(by_stage(find=find, challenge=challenge)) as server:
        before, _ = reviewed(repo, None, base_url=server.url, mode="verified")
        repo.write({paths[0]: large[paths[0]].replace("+ 0 ", "- 0 ")})
        after, _ = reviewed(repo, None, base_url=server.url, mode="verified")
    assert [found.path for found in before.findings] == paths
    assert (after.findings, after.usage.calls) == (before.findings[1:], 1)


def test_a_second_push_is_not_passed_on_the_answer_to_the_first(shop):
    def script(request):
        return report(finding(quote="> 1000")) if "> 1000" in request.text else report()

    with ModelServer(script) as server:
        first, _ = reviewed(shop, None, base_url=server.url)
        shop.write(
            {"shop/prices.py": (shop.root / "shop/prices.py").read_text().replace("100", "1000")}
        )
        second, _ = reviewed(shop, None, base_url=server.url)
    assert (first.status, second.status) == ("passed", "failed")


def test_over_budget_the_riskiest_files_come_first_and_the_rest_are_named(repo, large):
    repo.write({"zz/billing.py": "def _refund(password):\n    return password\n"})
    risky = finding(path="zz/billing.py", line=2, quote="return password", severity="medium")
    kept = ruling(evidence=[{"path": "zz/billing.py", "line": 2, "quote": "return password"}])

    def find(request):
        return report(risky) if "=== zz/billing.py" in request.text else report()

    script = by_stage(find=find, challenge=rulings(kept))
    settings = {"mode": "verified", "models": PRICED, "cache": False}
    result, requests = reviewed(repo, script, budget_usd=0.3, concurrency=1, **settings)
    (gap,) = result.gaps
    assert "=== zz/billing.py" in requests[0].text
    assert (result.status, result.findings[0].confidence) == ("incomplete", 0.8)
    assert {file.path for file in result.coverage if file.state == "skipped"} == set(gap.paths)
    assert result.usage.cost_usd <= 0.3
    enough = float(re.search(r"--budget (\d+\.\d+)", gap.remedy)[1])
    assert reviewed(repo, script, budget_usd=enough, **settings)[0].status == "passed"


def test_the_token_cap_that_is_named_covers_the_change(repo, large):
    (gap,) = reviewed(repo, report(), token_cap=70_000, cache=False)[0].gaps
    enough = int(re.search(r"token_cap = (\d+)", gap.remedy)[1])
    assert reviewed(repo, report(), token_cap=enough, cache=False)[0].status == "passed"
