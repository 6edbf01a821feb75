import pytest

from support.github.fixtures import broken, summary_of
from support.github.workflow import comment_event, pull_event, run_action
from support.model_server import Failure, ModelServer

PADDING = "".join(f"STEP_{n} = {n}\n" for n in range(30))
MEAN = "def mean(items):\n    return sum(items) / len(items)\n"
FIRST = "def first(items):\n    return items[0]\n"
STATS = f"{MEAN}\n\n{PADDING}\n\n{FIRST}"


def said(line, quote, title, **more):
    return {
        "path": "shop/stats.py",
        "line": line,
        "quote": quote,
        "trigger": "The list is empty.",
        "title": title,
        "message": f"{title}, and the call raises.",
        "category": "correctness",
        "severity": "high",
    } | more


DIVIDES = said(2, "return sum(items) / len(items)", "It divides by zero")
INDEXES = said(38, "return items[0]", "It indexes past the end", severity="medium")


@pytest.fixture
def model():
    """Reports whatever the test puts in `says`."""
    with ModelServer(lambda _: server.says) as server:
        server.says = {"summary": "Adds statistics.", "findings": [DIVIDES]}
        yield server


def run(event, model, **inputs):
    named = {"model": "openai:test", "base_url": model.url, "mode": "simple", "api_key": "the-key"}
    return run_action(event, **named | inputs)


def test_a_push_sends_only_what_changed_and_loses_nothing(shop, model):
    pull = shop.open_pull({"shop/stats.py": STATS})
    assert run(pull_event(pull), model).exit == 1
    assert model.requests[0].headers["authorization"] == "Bearer the-key"

    model.says = {"summary": "Adds a rate.", "findings": []}
    pull.push({"shop/tax.py": "RATE = 0.2\n"})
    assert run(pull_event(pull, "synchronize"), model).exit == 1
    assert "RATE" in model.requests[1].text and "STEP_15" not in model.requests[1].text
    assert "Adds statistics." in summary_of(pull) and "Adds a rate." in summary_of(pull)

    # A rerun on a machine with no cache asks nothing.
    assert run(pull_event(pull, "synchronize"), model).exit == 1
    assert len(model.requests) == 2

    fixed = STATS.replace("    return sum", "    if not items:\n        return 0\n    return sum")
    pull.push({"shop/stats.py": fixed})
    assert run(pull_event(pull, "synchronize"), model).exit == 0
    assert ["**Fixed**" in thread.body for thread in pull.threads] == [True]


def test_unchanged_code_gets_no_new_nit_and_no_rewording(shop, model):
    pull = shop.open_pull({"shop/stats.py": STATS})
    run(pull_event(pull), model)
    reworded = DIVIDES | {"title": "Empty input crashes", "category": "error-handling"}
    model.says = {"findings": [reworded, INDEXES]}
    pull.push({"shop/stats.py": STATS.replace("STEP_15 = 15", "STEP_15 = 150")})
    done = run(pull_event(pull, "synchronize"), model)
    assert (done.outputs["findings-count"], len(pull.threads)) == ("1", 1)
    assert "divides by zero" in done.summary and "**Fixed**" not in pull.threads[0].body

    # Asked outright, it looks afresh.
    model.says = {"findings": [DIVIDES, INDEXES]}
    run(comment_event(pull, "maintainer", "/diffproof review"), model)
    assert len(pull.threads) == 2


def test_a_finding_follows_its_code_through_a_force_push(shop, model):
    model.says = {"findings": [INDEXES]}
    pull = shop.open_pull({"shop/stats.py": STATS})
    run(pull_event(pull), model)
    model.says = {"findings": []}
    shop.push({"README": "The base moves on.\n"})
    pull.push({"shop/stats.py": f"ONE = 1\n{STATS}"}, force=True)
    run(pull_event(pull, "synchronize"), model)
    assert [note["start_line"] for note in shop.check_runs[-1]["annotations"]] == [39]
    assert ["**Fixed**" in thread.body for thread in pull.threads] == [False]


def test_an_outage_fixes_nothing(shop, model):
    pull = shop.open_pull({"shop/stats.py": STATS})
    run(pull_event(pull), model)
    model.says = Failure(401)
    pull.push({"shop/stats.py": STATS.replace("/ len", "// len")})
    assert run(pull_event(pull, "synchronize"), model).outputs["status"] == "incomplete"
    assert "**Fixed**" not in pull.threads[0].body
    assert shop.check_runs[-1]["conclusion"] == "failure"


@pytest.mark.parametrize(
    ("resolver", "severity", "left"),
    [("maintainer", "medium", "0"), ("visitor", "medium", "1"), ("maintainer", "high", "1")],
)
def test_a_resolved_thread_stays_quiet(shop, model, resolver, severity, left):
    model.says = {"findings": [DIVIDES | {"severity": severity}]}
    pull = shop.open_pull({"shop/stats.py": STATS})
    run(pull_event(pull), model)
    (thread,) = pull.threads
    thread.resolved_by, body = resolver, thread.body
    pull.push({"shop/stats.py": STATS.replace("STEP_0 = 0", "STEP_0 = -1")})
    assert run(pull_event(pull, "synchronize"), model).outputs["findings-count"] == left
    assert [(t.resolved_by, t.body) for t in pull.threads] == [(resolver, body)]


@pytest.mark.parametrize(
    ("suggestion", "offered"),
    [
        ("    return sum(items) / max(len(items), 1)", True),
        ("def mean(items):\n    return sum(items) / max(len(items), 1)", False),
        ("    return sum(items) / max(len(items), 1", False),
    ],
    ids=["sound", "repeats its neighbour", "does not parse"],
)
def test_only_a_sound_suggestion_is_one_click(shop, model, suggestion, offered):
    model.says = {"findings": [DIVIDES | {"suggestion": suggestion}]}
    pull = shop.open_pull({"shop/stats.py": STATS})
    run(pull_event(pull), model)
    (thread,) = pull.threads
    assert thread.place == {"path": "shop/stats.py", "line": 2, "side": "RIGHT"}
    assert thread.body.endswith(f"```suggestion\n{suggestion}\n```") == offered
    assert ("```suggestion" in thread.body) == offered


@pytest.mark.parametrize(
    "whose", [{"fork": True, "author": "visitor"}, {"author": "dependabot[bot]"}]
)
def test_an_outside_change_is_incomplete_until_a_maintainer_asks(shop, model, whose):
    model.says = {"findings": []}
    pull = shop.open_pull({"shop/stats.py": STATS}, **whose)
    done = run(pull_event(pull), model, api_key="")
    assert (done.exit, done.outputs["status"]) == (3, "incomplete")
    assert "/diffproof review" in done.summary
    assert run(pull_event(pull), model, api_key="", forks="quick").exit == 0
    assert model.requests == []

    assert run(comment_event(pull, "maintainer", "/diffproof review"), model).exit == 0
    assert len(model.requests) == 1
    check = shop.check_runs[-1]
    assert (check["head_sha"], check["conclusion"]) == (pull.head, "success")
    assert run(pull_event(pull), model, api_key="").exit == 0
    pull.push({"shop/tax.py": "RATE = 0.2\n"})
    assert run(pull_event(pull, "synchronize"), model, api_key="").exit == 3


def test_a_static_run_keeps_what_the_model_found(shop, model):
    pull = shop.open_pull({"shop/stats.py": STATS}, author="dependabot[bot]")
    run(comment_event(pull, "maintainer", "/diffproof review"), model, forks="quick")
    assert run(pull_event(pull), model, api_key="", forks="quick").exit == 1
    pull.push({"shop/stats.py": STATS.replace("STEP_0 = 0", "STEP_0 = -1")})
    assert run(pull_event(pull, "synchronize"), model, api_key="", forks="quick").exit == 1
    assert {check["conclusion"] for check in shop.check_runs} == {"failure"}


def test_a_fresh_look_sets_findings_aside_only_if_it_works(shop, model):
    pull = shop.open_pull({"shop/stats.py": STATS})
    run(pull_event(pull), model)
    model.says = Failure(401)
    done = run(comment_event(pull, "maintainer", "/diffproof review"), model)
    assert "`api-key`" in done.summary and "--env-file" not in done.summary
    model.says = {"findings": []}
    pull.push({"shop/tax.py": "RATE = 0.2\n"})
    assert run(pull_event(pull, "synchronize"), model).exit == 1
    assert run(comment_event(pull, "maintainer", "/diffproof review"), model).exit == 0
    assert "**Withdrawn**" in pull.threads[0].body


def test_harmless_edits_fix_nothing(shop, model):
    pull = shop.open_pull({"shop/stats.py": STATS})
    run(pull_event(pull), model)
    model.says = {"findings": []}
    edited = STATS.replace("def mean", "def average").replace("len(items)", "len(items)  # Hm.")
    pull.push({"shop/stats.py": None, "shop/maths.py": f"# Statistics.\n{edited}"})
    assert run(pull_event(pull, "synchronize"), model).exit == 1
    assert ["**Fixed**" in thread.body for thread in pull.threads] == [False]


def test_a_dismissal_outlasts_a_new_category_unless_that_is_security(shop, model):
    pull = shop.open_pull({"shop/stats.py": STATS})
    run(pull_event(pull), model)
    finding = shop.check_runs[-1]["annotations"][0]["message"].split()[-1]
    assert run(comment_event(pull, "maintainer", f"/diffproof dismiss {finding}"), model).exit == 0
    model.says = {"findings": [DIVIDES | {"category": "error-handling"}]}
    pull.push({"shop/stats.py": STATS.replace("STEP_0 = 0", "STEP_0 = -1")})
    assert run(pull_event(pull, "synchronize"), model).exit == 0
    assert len(pull.threads) == 1
    model.says = {"findings": [DIVIDES | {"category": "security"}]}
    assert run(comment_event(pull, "maintainer", "/diffproof review"), model).exit == 1


@pytest.mark.parametrize("inputs", [{}, {"mode": "quick"}])
def test_explain_and_dismiss_start_no_review(shop, model, inputs):
    pull = shop.open_pull({"shop/stats.py": STATS}, draft=True)
    for command in ("explain", "dismiss", "dismiss"):
        run(comment_event(pull, "maintainer", f"/diffproof {command} abcdef"), model, **inputs)
    assert model.requests == []
    assert [check["conclusion"] for check in shop.check_runs] == ["failure"]


def test_the_default_mode_keeps_a_finding_through_a_push(shop):
    def script(request):
        if "rulings" not in request.schema["properties"]:
            return {"findings": [DIVIDES] if request.number == 0 else []}
        quote = {key: DIVIDES[key] for key in ("path", "line", "quote")}
        ruling = {"verdict": "keep", "reason": "It does.", "trigger": "[]", "evidence": [quote]}
        return {"rulings": [ruling | {"id": "F1"}]}

    pull = shop.open_pull({"shop/stats.py": STATS})
    with ModelServer(script) as model:
        assert run(pull_event(pull), model, mode="").outputs["status"] == "failed"
        pull.push({"shop/tax.py": "RATE = 0.2\n"})
        assert run(pull_event(pull, "synchronize"), model, mode="").outputs["status"] == "failed"
    assert (len(model.requests), len(pull.threads)) == (3, 1)


def test_one_repositorys_settings_and_decisions_stay_its_own(github, shop, model):
    files = {"shop/new.py": broken("alpha")}
    lax = github.create_repo("acme/lax", {".diffproof.toml": 'ignore = ["shop/"]\n'})
    shared = {"XDG_CACHE_HOME": github.folder / "cache", "XDG_DATA_HOME": github.folder / "data"}
    model.says = {"findings": []}
    assert run(pull_event(lax.open_pull(files)), model, env=shared).exit == 0
    assert run(pull_event(shop.open_pull(files)), model, env=shared).exit == 1
