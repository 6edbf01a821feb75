from pathlib import PurePosixPath

import pytest

TOTAL = "def total():\n    return 1\n"
CHECKOUT = "def checkout():\n    return total()\n"
TESTS = {"py": "tests/test_x.py", "go": "x_test.go", "ts": "x.test.ts", "rs": "tests/x.rs"}


def gaps_in(survey, base, edits):
    return [f for f in survey(base, edits).analysis().findings if f.rule == "impact/test-gap"]


def functions(*names):
    return "".join(f"def {name}():\n    return 1\n" for name in names)


def with_tested_neighbours(paths):
    files = {"tests/test_x.py": ""}
    for path in map(PurePosixPath, paths):
        files |= {str(path.with_stem("x")): "", TESTS[path.suffix[1:]]: ""}
    return files


def test_a_public_function_that_no_test_names_is_a_gap(survey):
    source = functions("tested", "missed", "_inner") + "@route\n" + functions("handler")
    base = {"a.py": source, "tests/test_a.py": "def test_it():\n    tested()\n"}
    (gap,) = gaps_in(survey, base, {"a.py": source.replace("1", "2")})
    assert (gap.line, gap.severity, gap.category) == (3, "info", "testing")
    assert gap.message.endswith("Functions beside it that tests call: 1 of 1.")


@pytest.mark.parametrize(
    ("path", "test", "gaps"),
    [
        ("tests/test_cart.py", "add(); drop(); clear(); save(); load()", 1),
        ("tests/test_cart.py", "add(); drop(); clear(); save()", 1),
        ("tests/test_shop.py", "from cart import *\nadd(); drop(); clear(); save()", 1),
        ("tests/test_cart.py", "add(); drop(); clear()", 0),
        ("tests/test_cart.py", 'run("shop add drop clear save load")', 0),
        ("tests/test_files.py", "add(); drop(); clear(); save(); load()", 0),
    ],
)
def test_a_missing_name_counts_only_where_tests_call_the_others(survey, path, test, gaps):
    source = functions("add", "drop", "clear", "save", "load")
    base = {"cart.py": source, path: test}
    assert len(gaps_in(survey, base, {"cart.py": source + TOTAL})) == gaps


@pytest.mark.parametrize(
    ("tests", "gaps"),
    [(["test_cart.py", "test_tax.py"], 1), (["test_cart.py"], 0), (["cart.spec.ts"], 0), ([], 0)],
)
def test_a_new_module_is_a_gap_where_each_module_has_tests(survey, tests, gaps):
    base = dict.fromkeys(["shop/__init__.py", "shop/cart.py", "shop/tax.py"], "")
    base |= {f"tests/{name}": "" for name in tests}
    assert len(gaps_in(survey, base, {"shop/sums.py": functions("total", "mean")})) == gaps


@pytest.mark.parametrize(("test", "gaps"), [("index.test.ts", 1), ("test.ts", 1), ("types.ts", 0)])
def test_a_module_may_be_a_folder(survey, test, gaps):
    base = {"src/cart/index.ts": "", f"src/cart/{test}": "", "src/version.ts": ""}
    assert len(gaps_in(survey, base, {"src/sum/index.ts": "export function total() {}\n"})) == gaps


def test_gaps_are_few(survey):
    edits = {f"part{n}/a.py": functions(f"func{n}") for n in range(5)}
    assert len(gaps_in(survey, with_tested_neighbours(edits), edits)) == 3


@pytest.mark.parametrize(
    "edits",
    [
        {"a.py": functions("add") + TOTAL.replace("():", "() -> int:")},
        {"a.py": functions("add"), "b.py": TOTAL},
    ],
)
def test_an_annotation_or_a_move_needs_no_test(survey, edits):
    base = {"a.py": functions("add") + TOTAL, "tests/test_a.py": "add()\n"}
    assert gaps_in(survey, base, edits) == []


@pytest.mark.parametrize(
    ("base", "edits", "gaps"),
    [
        ({}, {"a.py": TOTAL}, 1),
        ({"web/cart.py": CHECKOUT}, {"a.py": TOTAL}, 1),
        ({}, {"a.go": "package a\nfunc (c Cart) Total() {}\n"}, 1),
        ({}, {"a.rs": "pub struct Cart;\nimpl Cart {\n    pub fn total() {}\n}\n"}, 1),
        ({}, {"a.ts": "export function total() {}\n"}, 1),
        ({}, {"a.py": TOTAL, "tests/test_x.py": "x = 1\n"}, 0),
        ({"web/cart.py": CHECKOUT, "tests/test_x.py": "checkout()\n"}, {"a.py": TOTAL}, 0),
        ({"web/cart.py": CHECKOUT, "tests/test_cart.py": ""}, {"a.py": TOTAL}, 0),
        ({}, {"scripts/a.py": TOTAL, "shop/_a.py": TOTAL.replace("total", "other")}, 0),
        ({}, {"a.py": '__all__ = ["other"]\n' + TOTAL}, 0),
        ({}, {"internal/a/a.go": "package a\nfunc Total() {}\n"}, 0),
        ({}, {"a.go": "package main\nfunc Total() {}\n"}, 0),
        ({}, {"a.go": "package a\nfunc (c cart) Total() {}\n"}, 0),
        ({}, {"a.rs": "struct Cart;\nimpl Cart {\n    pub fn total() {}\n}\n"}, 0),
        ({}, {"a.rs": "#[doc(hidden)]\npub fn total() {}\n"}, 0),
        ({}, {"a.rs": "/// ```\n/// total();\n/// ```\npub fn total() {}\n"}, 0),
        ({}, {"a.ts": "/** @internal */\nexport function total() {}\n"}, 0),
        ({"src/lib.rs": "mod a;\n"}, {"src/a.rs": "pub fn total() {}\n"}, 0),
        ({"src/lib.rs": "mod a;\npub use a::*;\n"}, {"src/a.rs": "pub fn total() {}\n"}, 1),
        ({}, {"www/a.ts": "export function total() {}\n"}, 0),
    ],
)
def test_a_gap_is_public_api_that_tests_do_not_reach(survey, base, edits, gaps):
    assert len(gaps_in(survey, with_tested_neighbours(edits) | base, edits)) == gaps
