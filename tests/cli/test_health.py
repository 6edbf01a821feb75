"""`diffproof health` and `diffproof audit`."""

import json

import pytest

from diffproof.app.options import Options
from diffproof.app.project.health import health
from support.hooked import BUGGY, CLEAN, TOKEN, nothing_found, use_model
from support.model_server import Failure, ModelServer

LOGIN = "def login(password, scrypt):\n    return scrypt(password)\n"


def run(repo, *args, **options):
    done = repo.run(*args, "--output", "json", **options)
    assert done.stdout, done.stderr
    return json.loads(done.stdout) | {"exit": done.returncode}


def test_the_score_follows_its_formula_and_the_trend_its_findings(repo):
    repo.commit({"a.py": BUGGY, "b.py": CLEAN})
    first = run(repo, "health")
    assert (first["score"], first["points"], first["trend"], first["exit"]) == (66, 5, None, 0)
    spot = {"path": "a.py", "commits": 1, "authors": 1, "branches": 0, "findings": 1, "points": 5}
    assert first["hot_spots"][0] == spot
    repo.write({"a.py": CLEAN})
    second = run(repo, "health")
    assert (second["score"], second["trend"]["score"], second["trend"]["resolved"]) == (100, 66, 1)
    repo.write({"new.py": f'key = "{TOKEN}"\n'})
    text = repo.run("health").stdout
    assert all(words in text for words in ("40/100", "-60 since", "100 / (1 +", "new.py:1"))
    assert TOKEN not in text


def risks(repo):
    return [(f.rule, f.path, f.title) for f in health(repo.root, None, 10, Options()).top]


def branchy(count, branch="    if a == {}: a += 1\n", around="def f(a):\n@"):
    return around.replace("@", "".join(branch.replace("{}", str(n)) for n in range(count)))


@pytest.mark.parametrize(
    ("name", "branch", "around"),
    [
        ("a.py", "    if a == {}: a += 1\n", "def f(a):\n@"),
        ("a.ts", "if (a == {}) a++\n", "const f = (a: number) => {\n@}\n"),
        ("a.go", "if a == {} { a++ }\n", "package a\nfunc f(a int) {\n@}\n"),
        ("a.rs", "if a == {} { g(); }\n", "fn f(a: u8) {\n@}\n"),
        ("A.java", "if (a == {}) a++;\n", "class A { void f(int a) {\n@} }\n"),
    ],
)
def test_a_complex_function_is_listed_and_lowers_the_score(repo, name, branch, around):
    knot = branchy(11, branch, around)
    repo.write({name: knot, f"tests/{name}": knot, f"plain/{name}": branchy(10, branch, around)})
    [(rule, path, title)] = risks(repo)
    assert (rule, path, title[:19]) == ("health/complex-function", name, "`f` has 11 branches")
    assert health(repo.root, None, 10, Options()).score == 99


def test_comments_and_inner_functions_do_not_make_a_function_long(repo):
    inner = "    def g{}():\n        one()\n        two()\n    # why\n"
    repo.write({"a.py": branchy(60, inner, "def f(one, two):\n@")})
    repo.write({"b.py": branchy(100, "    a += {}\n")})
    assert risks(repo) == [("health/complex-function", "b.py", "`f` has 0 branches in 101 lines")]


def test_of_two_complex_functions_the_one_that_keeps_changing_is_first(repo):
    repo.commit({"calm.py": branchy(14)})
    for n in range(3):
        repo.commit({"busy.py": branchy(11) + f"b = {n}\n"})
    assert [path for _, path, _ in risks(repo)] == ["busy.py", "calm.py"]


def test_a_copy_is_one_finding_and_a_table_is_none(repo):
    steps = "step({});\n"
    repo.write({"a.js": branchy(20, steps, "@"), "b.js": branchy(20, f"  {steps}", "// b\n@")})
    repo.write({"short.js": branchy(14, steps, "@"), "table.js": "add(0);\nadd(1);\n" * 40})
    assert risks(repo) == [("health/duplicate", "b.js", "20 lines repeat a.js:1")]


def test_a_busy_file_that_no_test_names_is_listed(repo):
    names = ("alone", "named", "paired")
    for n in range(5, 10):
        repo.commit(
            {f"{name}.js": branchy(n, f"function {name}{{}}() {{ }}\n", "@") for name in names}
        )
    repo.write({"tests/all.js": "named1(); named2()\n", "paired.test.js": "run()\n"})
    assert [(rule, path) for rule, path, _ in risks(repo)] == [("health/untested", "alone.js")]


def test_a_path_narrows_what_is_checked_but_not_what_can_be_imported(repo):
    repo.commit({"lib.py": CLEAN + BUGGY, "app/a.py": "from lib import total, gone\n"})
    repo.commit({"apple.py": BUGGY})
    report = run(repo, "health", "app")
    assert ([f["title"] for f in report["top"]], report["files"]) == (
        ["The module has no `gone`"],
        1,
    )
    assert len(run(repo, "health", "--top", "2")["top"]) == 2
    assert repo.run("health", "typo").returncode == 2


def test_what_was_not_checked_gets_no_praise(repo):
    assert run(repo, "health")["score"] is None
    repo.write({"a.py": CLEAN.encode("utf-16"), "b.py": CLEAN})
    done = repo.run("health")
    assert (done.returncode, "incomplete" in done.stdout) == (3, True)


def test_the_limit_on_changed_files_does_not_apply(repo, monkeypatch):
    repo.commit({f"{n}.txt": "text\n" for n in range(7)})
    for module in ("workspace.diff", "app.project.whole"):
        monkeypatch.setattr(f"diffproof.{module}.MAX_CHANGED_FILES", 3)
    assert health(repo.root, None, 10, Options()).files == 7


def test_an_audit_with_no_model_says_so(repo):
    repo.commit({"a.py": BUGGY})
    done = repo.run("audit")
    assert (done.returncode, "No model read any file" in done.stdout) == (1, True)


def test_a_model_reads_the_riskiest_files_and_the_rest_are_named(repo):
    repo.commit({"a.py": CLEAN, "auth.py": LOGIN, "tests/test_auth.py": LOGIN, "z.py": "z = 1\n"})
    with ModelServer(nothing_found) as server:
        report = run(repo, "audit", "--max-files", "1", env=use_model(server))
    assert (report["model_read"], len(report["model_unread"])) == (["auth.py"], 3)
    assert [("scrypt" in r.text, "z = 1" in r.text) for r in server.requests] == [(True, False)]


def test_the_caps_decide_how_much_is_read(repo):
    repo.commit({f"m{n}.py": "".join(f"v{i} = {n}\n" for i in range(1000)) for n in range(20)})
    with ModelServer(nothing_found) as server:
        report = run(repo, "audit", env=use_model(server) | {"DIFFPROOF_TOKEN_CAP": "250000"})
    assert 1 < len(report["model_read"]) < 20
    assert report["review"]["gaps"] == []


def test_a_file_that_the_model_failed_on_is_not_called_read(repo):
    repo.commit({"auth.py": LOGIN})
    with ModelServer(lambda request: Failure(401)) as server:
        report = run(repo, "audit", env=use_model(server))
    assert (report["exit"], report["model_read"], report["model_unread"]) == (3, [], ["auth.py"])


def test_the_default_budget_is_enough_for_the_files_that_are_chosen(repo, home):
    repo.commit({f"p{n}/m.py": "".join(f"v{i} = {n}\n" for i in range(1500)) for n in range(20)})
    prices = '[models."openai:test"]\ninput_price = 3\noutput_price = 15\n'
    repo.write({home / ".config/diffproof/config.toml": prices})
    with ModelServer(nothing_found) as server:
        report = run(repo, "audit", env=use_model(server))
    assert 0 < len(report["model_read"]) < 20
    assert (report["review"]["gaps"], report["review"]["usage"]["cost_usd"] > 0) == ([], True)
