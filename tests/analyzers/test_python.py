import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from diffproof.analyzers.python import check, tools
from diffproof.analyzers.python.scanning import Import, imports_in
from diffproof.core.errors import ToolError
from diffproof.core.finding import Location

PRICES = "RATE = 2\n\n\ndef total(items):\n    return sum(items)\n"
RENAMED = PRICES.replace("total", "subtotal")
SHOP = {"shop/__init__.py": "", "shop/prices.py": PRICES}
CART = "class Cart:\n    def add(self, item): ...\n"


def analyse(repo, base, head, **settings):
    repo.commit(base)
    repo.write(head)
    return check.run(repo.job(**settings))


def places(analysis):
    return sorted((finding.path, finding.line) for finding in analysis.findings)


def untrusted(repo, base, head):
    repo.commit(base)
    repo.write(head)
    return check.run(replace(repo.job(), workspace=repo.workspace(untrusted=True)))


def test_a_rename_points_at_the_untouched_user_and_cites_its_cause(repo):
    base = SHOP | {"shop/cart.py": "import os\nfrom shop.prices import total\n"}
    analysis = analyse(repo, base, {"shop/prices.py": RENAMED})

    (finding,) = analysis.findings
    assert (finding.path, finding.line, finding.severity) == ("shop/cart.py", 2, "high")
    assert finding.rule == "ty/missing-module-member"
    assert finding.cause == Location("shop/prices.py", 4)
    said, removed = finding.evidence
    assert (said.kind, said.detail) == ("tool", "ty: Module `shop.prices` has no member `total`")
    assert (removed.kind, removed.side, removed.detail) == ("code", "base", "def total(items):")
    assert analysis.tools == ("ruff", "ty")


@pytest.mark.parametrize(
    ("folder", "others", "user"),
    [
        ("shop", {"shop/cart.py": "from .prices import total"}, "shop/cart.py"),
        ("shop", {"run.py": "from shop import prices; prices.total([])"}, "run.py"),
        ("shop", {"a.py": "import shop.prices as p; p.total([])"}, "a.py"),
        ("shop", {"a.py": "from shop.prices import total  # noqa"}, "a.py"),
        ("src/shop", {"tests/test_a.py": "from shop.prices import total"}, "tests/test_a.py"),
        ("backend/shop", {"scripts/a.py": "from shop.prices import total"}, "scripts/a.py"),
        (
            "libs/shop/src/shop",
            {"libs/shop/pyproject.toml": "", "apps/web/a.py": "from shop.prices import total"},
            "apps/web/a.py",
        ),
        (
            "shop",
            {"shop/api.py": "from .prices import *", "a.py": "from shop.api import total"},
            "a.py",
        ),
        ("shop", {"a.py": "from shop.prices import *; total([])"}, "a.py"),
        ("shop", {"-a b é.py": "from shop.prices import total"}, "-a b é.py"),
    ],
)
def test_users_are_found_in_any_layout(repo, folder, others, user):
    base = {f"{folder}/__init__.py": "", f"{folder}/prices.py": PRICES} | others
    analysis = analyse(repo, base, {f"{folder}/prices.py": RENAMED})
    assert [(f.path, f.cause) for f in analysis.findings] == [
        (user, Location(f"{folder}/prices.py", 4))
    ]


@pytest.mark.parametrize("user", ["src/shop/cart.py", "src/shop/cli/main.py", "tests/test_a.py"])
@pytest.mark.parametrize("packages", [[], ["src/shop/cli", "src/shop/sums"]])
def test_a_namespace_package_may_hold_a_module_of_its_own_name(repo, user, packages):
    base = {"pyproject.toml": "", "src/shop/shop.py": "", "src/shop/sums/prices.py": PRICES}
    base |= {f"{package}/__init__.py": "" for package in packages}
    base[user] = "from shop.sums.prices import total"
    assert places(analyse(repo, base, {"src/shop/sums/prices.py": RENAMED})) == [(user, 1)]


@pytest.mark.parametrize("user", ["api/src/acme/api/a.py", "sdk/src/acme/sdk/a.py"])
def test_several_projects_may_share_a_namespace(repo, user):
    base = {"api/src/acme/api/prices.py": PRICES}
    for name in ("api", "sdk"):
        base |= {f"{name}/pyproject.toml": "", f"{name}/src/acme/{name}/__init__.py": ""}
    source = ".prices" if user.startswith("api") else "acme.api.prices"
    base[user] = f"from {source} import total\nimport acme.sdk\n"
    assert places(analyse(repo, base, {"api/src/acme/api/prices.py": RENAMED})) == [(user, 1)]


@pytest.mark.parametrize(("now", "breaks"), [(RENAMED, True), ("from sums import *\n", False)])
def test_a_stub_that_was_left_as_it_was_hides_no_rename(repo, now, breaks):
    base = {"prices.py": PRICES, "prices.pyi": "def total(items: list) -> int: ...\n"}
    base |= {"sums.py": PRICES, "a.py": "from prices import total"}
    assert places(analyse(repo, base, {"prices.py": now})) == [("a.py", 1)] * breaks


SHIM = "def __getattr__(name: str):\n    if name == 'old':\n        return 1\n"


@pytest.mark.parametrize(
    ("shim", "breaks"),
    [
        (SHIM + "    raise AttributeError(f'No {name!r}')\n", True),
        (SHIM.replace("'old'", "'total'") + "    raise AttributeError(name)\n", False),
        (SHIM + "    return 2\n", False),
        (SHIM + "    return getattr(elsewhere(AttributeError), name)\n", False),
    ],
)
def test_a_modules_getattr_hides_only_the_names_that_it_may_supply(repo, shim, breaks):
    shim += "def elsewhere(error): ...\n"
    base = {"prices.py": PRICES + shim, "a.py": "from prices import total, old"}
    head = {"prices.py": RENAMED + shim, "b.py": "from prices import old"}
    assert places(analyse(repo, base, head)) == [("a.py", 1)] * breaks


@pytest.mark.parametrize(
    ("root", "module", "user", "others"),
    [
        ("src", "shop.prices", "tests/test_a.py", ["src/shop/__init__.py"]),
        ("site", "shop.prices", "site/cart/a.py", ["site/manage.py", "site/cart/__init__.py"]),
        ("function", "prices", "function/app.py", []),
        ("scripts", "prices", "scripts/run.py", ["prices.py"]),
    ],
)
def test_an_import_root_may_have_an_init_file(repo, root, module, user, others):
    home = f"{root}/{module.replace('.', '/')}.py"
    base = dict.fromkeys([f"{root}/__init__.py", *others], "")
    base |= {home: PRICES, user: f"from {module} import total"}
    assert places(analyse(repo, base, {home: RENAMED})) == [(user, 1)]
    repo.write({user: f"from {module} import subtotal"})
    assert not check.run(repo.job()).findings


@pytest.mark.parametrize("folder", ["app/db", "src", "shop"])
def test_a_file_may_be_named_after_the_library_that_it_imports(repo, folder):
    use = "import redis\nfrom redis import Redis\nredis.from_url('')\n"
    head = {f"{folder}/redis.py": use, f"{folder}/cache.py": use}
    assert not analyse(repo, {"shop/__init__.py": ""}, head).findings


@pytest.mark.parametrize("proof", [{"src/b.py": "from . import a"}, {"run.py": "import src.a"}])
def test_a_module_of_a_real_package_hides_no_library(repo, proof):
    base = {"src/__init__.py": "", "src/yaml.py": "", "src/a.py": ""} | proof
    assert not analyse(repo, base, {"src/a.py": "from yaml import load\n"}).findings


def test_a_script_sees_its_neighbours(repo):
    base = {
        "tools/prices.py": PRICES,
        "prices.py": PRICES,
        "tools/a.py": "from prices import total",
    }
    base["b.py"] = "from prices import total"
    assert places(analyse(repo, base, {"tools/prices.py": RENAMED})) == [("tools/a.py", 1)]


def test_projects_with_the_same_package_name_stay_apart(repo):
    base = {}
    for service in ("api", "web"):
        base |= {f"{service}/app/__init__.py": "", f"{service}/app/prices.py": PRICES}
        base[f"{service}/tests/test_a.py"] = "from app.prices import total"
    assert places(analyse(repo, base, {"web/app/prices.py": RENAMED})) == [
        ("web/tests/test_a.py", 1)
    ]


def test_a_new_parameter_breaks_a_call_through_an_aliased_re_export(repo):
    base = SHOP | {
        "shop/__init__.py": "from .prices import total as cost\n",
        "a.py": "import shop\nshop.cost([])\n",
    }
    head = {"shop/prices.py": PRICES.replace("(items):", "(items, tax):")}
    (finding,) = analyse(repo, base, head).findings
    assert (finding.path, finding.rule, finding.severity) == ("a.py", "ty/missing-argument", "high")
    assert (finding.cause.line, finding.evidence[-1].side) == (4, "head")


@pytest.mark.parametrize("now", [CART.replace("add", "put"), CART.replace("item)", "item, count)")])
def test_methods_are_followed_through_instances(repo, now):
    base = {
        "cart.py": CART,
        "make.py": "from cart import Cart\nclass Big(Cart): ...\ndef make():\n    return Big()\n",
        "a.py": "from make import make\nmake().add(1)\nset().add(1)\n",
    }
    analysis = analyse(repo, base, {"cart.py": now})
    assert [(f.path, f.line, f.severity) for f in analysis.findings] == [("a.py", 2, "high")]


def test_a_new_constructor_breaks_the_callers_of_a_subclass(repo):
    base = {
        "cart.py": CART,
        "big.py": "from cart import Cart\nclass Big(Cart): ...\n",
        "a.py": "from big import Big\nBig()\n",
    }
    head = {"cart.py": CART + "    def __init__(self, owner): ...\n"}
    assert places(analyse(repo, base, head)) == [("a.py", 2)]


def test_a_constructor_handed_to_a_library_breaks_no_caller(repo):
    base = {
        "cart.py": "class Cart:\n    def __init__(self, owner):\n        self.owner = owner\n",
        "a.py": "from cart import Cart\nCart(owner=1).owner\n",
    }
    head = {"cart.py": "import attrs\n@attrs.define\nclass Cart:\n    owner: int\n"}
    assert not analyse(repo, base, head).findings


def test_annotations_alone_break_no_caller(repo):
    base = SHOP | {"a.py": "from shop.prices import total\ntotal((1, 2))\n"}
    head = {"shop/prices.py": PRICES.replace("(items):", "(items: list[int]) -> int:")}
    assert not analyse(repo, base, head).findings


def test_a_removed_star_import_is_the_cause(repo):
    base = SHOP | {
        "shop/__init__.py": "from .prices import *\nfrom .cart import *\n",
        "shop/cart.py": CART,
        "a.py": "from shop import Cart, total",
    }
    (finding,) = analyse(repo, base, {"shop/__init__.py": "from .cart import *\n"}).findings
    assert (finding.path, finding.evidence[-1].detail) == ("a.py", "from .prices import *")


def test_another_files_import_is_no_cause(repo):
    head = {"a.py": "\n", "b.py": "print(os.sep)\n"}
    (finding,) = analyse(repo, {"a.py": "import os\n", "b.py": ""}, head).findings
    assert {citation.kind for citation in finding.evidence} == {"tool"}


def test_a_linked_module_exists(repo):
    repo.write(SHOP)
    (repo.root / "shop/costs.py").symlink_to("prices.py")
    assert not analyse(repo, {}, {"a.py": "import shop.costs"}).findings


def test_a_function_made_async_leaves_its_callers_unawaited(repo):
    base = SHOP | {"a.py": "from shop.prices import total\ntotal([])\nprint(total([]).real)\n"}
    analysis = analyse(repo, base, {"shop/prices.py": PRICES.replace("def", "async def")})
    assert [(f.line, f.title, f.severity) for f in analysis.findings] == [
        (2, "Coroutine is not awaited", "high"),
        (3, "Coroutine is not awaited", "high"),
    ]


@pytest.mark.parametrize("head", [{}, {"shop/costs.py": PRICES}])
@pytest.mark.parametrize("user", ["import shop.prices", "from shop import prices"])
def test_a_deleted_or_moved_module(repo, head, user):
    (finding,) = analyse(repo, SHOP | {"a.py": user}, head | {"shop/prices.py": None}).findings
    assert (finding.path, finding.evidence[-1].path) == ("a.py", "shop/prices.py")


def test_a_deleted_top_level_module_is_no_third_party_package(repo):
    base = {"prices.py": PRICES, "a.py": "import prices"}
    assert places(analyse(repo, base, {"prices.py": None})) == [("a.py", 1)]


def test_one_problem_seen_by_both_tools_is_one_finding(repo):
    (finding,) = analyse(repo, {}, {"a.py": "print(total)\n"}).findings
    assert (finding.rule, finding.sources) == ("ruff/undefined-name", ("ruff", "ty"))


def test_a_removed_import_is_the_cause_of_an_undefined_name(repo):
    use = "\n\ndef f():\n    return os.sep\n"
    (finding,) = analyse(repo, {"a.py": f"import os\n{use}"}, {"a.py": use}).findings
    assert (finding.line, finding.cause) == (4, Location("a.py", 1))


def test_a_missing_attribute_that_the_change_did_not_remove_is_a_lead(repo):
    analysis = analyse(repo, {"a.py": CART}, {"a.py": CART + "Cart().owner.name()\n"})
    assert not analysis.findings
    assert [lead.rule for lead in analysis.leads] == ["ty/missing-attribute"]


@pytest.mark.parametrize(
    ("others", "code"),
    [
        ({"shop/fast.pyx": ""}, "from shop import fast\nimport shop.fast"),
        ({"setup.py": "Extension('shop.native', ['n.c'])  # noqa"}, "import shop.native"),
        ({".gitignore": "secrets_here.py\n"}, "from shop.secrets_here import KEY"),
        ({}, "from shop._version import version\nfrom shop import api_pb2"),
        ({"shop/lazy.py": "def __getattr__(name): ..."}, "from shop.lazy import anything"),
        ({"shop/made.py": "globals().update(a=1)"}, "from shop.made import a"),
        ({"shop/wide.py": "from uninstalled import *"}, "from shop.wide import a"),
        ({"google/ours/__init__.py": ""}, "import google.protobuf"),
        ({"tests/data/yaml/__init__.py": ""}, "from yaml import load"),
        ({}, "from msgspec import NotInOurOwnEnvironment"),
        ({"ruff.toml": 'builtins = ["_"]'}, "print(_('a'))"),
        ({"setup.cfg": "[flake8]\r\nbuiltins =\r\n  a,\r\n  b\r\n"}, "print(a, b)"),
        ({"boot.py": "import builtins\nbuiltins.app = 1"}, "print(app)"),
        ({}, "print(a)  # noqa: F821\nprint(b)  # type: ignore[name-defined]"),
        ({}, "# ruff: noqa: F821\nprint(a)"),
    ],
)
def test_what_may_well_work_is_no_finding(repo, others, code):
    assert not analyse(repo, SHOP | others, {"a.py": code}).findings


def test_a_comment_for_another_rule_excuses_nothing(repo):
    assert places(analyse(repo, {}, {"a.py": "print(a)  # noqa: E501\n"})) == [("a.py", 1)]


@pytest.mark.parametrize(
    "head",
    [
        {"a.py": "print(a)  # noqa\n"},
        {"a.py": "print(a)  # type: ignore\n"},
        {"a.py": "print(a)  # ty: ignore\n"},
        {"a.py": "print(a)  # ruff: ignore[F821]\n"},
        {"a.py": "# ruff: noqa\nprint(a)\n"},
        {"a.py": "# /// script\n# [tool.ty.rules]\n# all = 'ignore'\n# ///\nprint(a)\n"},
        {"a.pyw": "print(a)\n"},
        {"a.py": "# type: ignore\nprint(a)\n"},
        {"a.py": "print(a)\n", "ruff.toml": 'builtins = ["a"]'},
    ],
)
def test_someone_elses_change_cannot_silence_itself(repo, head):
    assert [f.sources for f in untrusted(repo, {}, head).findings] == [("ruff", "ty")]


@pytest.mark.parametrize(("comment", "lines"), [("", [2]), ("  # type: ignore", [])])
def test_a_line_whose_types_were_waived_is_not_held_to_new_ones(repo, comment, lines):
    size = "def size(a: {}) -> None: ...\n"
    base = {"lib.py": size.format("int"), "a.py": f"from lib import size\nsize(1){comment}\n"}
    analysis = analyse(repo, base, {"lib.py": size.format("list[int]").replace("a:", "b:")})
    assert [finding.line for finding in analysis.findings] == lines


def test_python_that_a_test_only_reads_is_not_held_to_run(repo):
    read = ["tests/data/cases/a.py", "tests/fixtures/b.py", "tests/lint/sample.py"]
    files = dict.fromkeys([*read, "tests/lint/helper.py"], "print(absent)\n")
    analysis = analyse(repo, {}, files | {"tests/test_a.py": "from lint import helper\nabsent()\n"})
    assert places(analysis) == [("tests/lint/helper.py", 1), ("tests/test_a.py", 2)]


def test_a_fixture_that_another_file_breaks_is_reported(repo):
    base = SHOP | {"tests/fixtures/a.py": "from shop.prices import total\n"}
    assert places(analyse(repo, base, {"shop/prices.py": RENAMED})) == [("tests/fixtures/a.py", 1)]


def test_someone_elses_test_may_be_wrong_on_purpose(repo):
    assert not untrusted(repo, {}, {"tests/test_a.py": "print(absent)  # noqa: F821\n"}).findings


OLD = "def old(a):\n    print(a, a, a)\n    old(1, 2)\n    return missing\n"


@pytest.mark.parametrize(
    "head",
    [
        {"a.py": f"import os\n\n\n{OLD}"},
        {"a.py": None, "b/c.py": OLD},
        {"a.py": "x = 1\n", "b.py": f"import os\nimport re\n{OLD}"},
        {"a.py": OLD.replace("old", "new")},
        {"a.py": "if True:\n" + "".join(f"    {line}\n" for line in OLD.splitlines())},
    ],
)
def test_old_problems_stay_old_when_code_moves(repo, head):
    assert not analyse(repo, {"a.py": OLD}, head).findings


def test_a_second_use_of_an_undefined_name_is_new(repo):
    assert places(analyse(repo, {"a.py": OLD}, {"a.py": OLD + "print(missing)\n"})) == [("a.py", 5)]


@pytest.mark.parametrize(
    "content",
    [
        b"a = 1\r\nprint(b)\r\n",
        b"\xef\xbb\xbfa = 1\nprint(b)\n",
        b"a = 1\rc = 2\rd = 3\nprint(b)\n",
        b"caf\xe9 = '\xe8'  # coding: latin-1\nprint(b, caf\xe9)\n",
        "a = '\f\u2028'\nprint(b)".encode(),
    ],
)
def test_lines_are_gits_lines(repo, content):
    assert places(analyse(repo, {}, {"a.py": content})) == [("a.py", 2)]


def test_broken_syntax_is_one_finding_and_blames_no_importer(repo):
    base = SHOP | {"a.py": "from shop.prices import total"}
    analysis = analyse(repo, base, {"shop/prices.py": "RATE = '''2\ndef total(:\n"})
    assert [(f.path, f.rule) for f in analysis.findings] == [
        ("shop/prices.py", "ruff/invalid-syntax")
    ]


def test_a_file_that_never_parsed_is_named_and_not_blamed(repo):
    analysis = analyse(repo, {"a.py": "print 'a'\n"}, {"a.py": "print 'b'\nprint 'a'\n"})
    assert not analysis.findings
    assert "a.py" in analysis.notices[0]


def test_no_config_or_variable_changes_the_result(repo, monkeypatch, home):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    monkeypatch.setenv("VIRTUAL_ENV", str(home))
    monkeypatch.setenv("RUFF_OUTPUT_FILE", str(home / "out"))
    config = "[tool.ruff]\nfix = true\nexclude = ['*']\n[tool.ty.src]\nexclude = ['build']\n"
    code = "import os\nprint(a is 'x')\n"
    analysis = analyse(repo, {"pyproject.toml": config}, {"build/a.py": code})
    assert {f.sources for f in analysis.findings} == {("ruff", "ty"), ("ruff",)}
    assert (repo.root / "build/a.py").read_text() == code


@pytest.mark.parametrize(("disabled", "ran"), [("ruff", "ty"), ("ty", "ruff")])
def test_a_disabled_tool_does_not_run(repo, disabled, ran):
    analysis = analyse(repo, {}, {"a.py": "print(a)\n"}, disabled_tools=(disabled,))
    assert analysis.tools == analysis.findings[0].sources == (ran,)


def test_nothing_runs_without_python(repo):
    assert analyse(repo, {}, {"a.txt": "print(a)\n"}).tools == ()


@pytest.mark.parametrize("script", ["exit 101", "echo not json", "exit 0", "kill -9 $$"])
def test_a_tool_that_fails_is_never_clean(repo, monkeypatch, tmp_path, script):
    broken = tmp_path / "broken"
    broken.write_text(f"#!/bin/sh\n{script}\n")
    broken.chmod(0o755)
    monkeypatch.setattr(tools, "binary", lambda tool: broken)
    with pytest.raises(ToolError):
        analyse(repo, {}, {"a.py": "a = 1\n"})


def test_with_no_use_for_leads_only_a_finding_calls_for_base(repo, monkeypatch):
    runs = []
    real = tools.ty
    monkeypatch.setattr(tools, "ty", lambda *a, **k: runs.append(1) or real(*a, **k))
    repo.commit({"a.py": CART})
    repo.write({"a.py": CART + "Cart().owner.name()\n"})
    assert not check.run(replace(repo.job(), wants_leads=False)).leads
    assert len(runs) == 1
    repo.write({"a.py": CART + "Cart().owner.name()\nprint(missing)\n"})
    findings = check.run(replace(repo.job(), wants_leads=False)).findings
    assert findings and findings == check.run(repo.job()).findings


def test_base_is_analysed_only_for_candidates_and_only_once(repo, monkeypatch):
    runs = []
    real = tools.ty
    monkeypatch.setattr(tools, "ty", lambda *a, **k: runs.append(1) or real(*a, **k))
    analyse(repo, {"a.py": "a = 1\n"}, {"a.py": "a = 2\n"})
    assert len(runs) == 1
    repo.write({"a.py": "a = b\n"})
    assert check.run(repo.job()) == check.run(repo.job())
    assert len(runs) == 4


def test_of_a_patch_alone_only_new_files_are_checked(repo):
    patch = (
        "--- a/old.py\n+++ b/old.py\n@@ -5 +5 @@\n-    return a\n+    return b\n"
        "--- /dev/null\n+++ b/new.py\n@@ -0,0 +1,3 @@\n"
        "+from old import f\n+from .other import g\n+print(c)\n"
    )
    repo.commit({})
    job = replace(repo.job(), workspace=repo.workspace(kind="patch", patch=patch.encode()))
    assert places(check.run(job)) == [("new.py", 3)]


NAMES = st.from_regex(r"x[a-z_]{0,6}", fullmatch=True)


@given(NAMES, st.lists(NAMES, min_size=1), st.sampled_from([", ", ",\n ", ",  # a (b), c\n "]))
def test_every_imported_name_is_read(module, names, separator):
    text = f"if a:\n    from .{module} import ({separator.join(names)})\nb = (c, d)\n"
    assert imports_in(text) == [Import(f".{module}", name, name) for name in names]


BOX = "class Box:\n    def __init__(self, a): ...\n"
WIDER_BOX = BOX.replace("a)", "a, b)")


@pytest.mark.parametrize(
    "user",
    [
        "from box import Box\n\ndef make() -> None:\n    Box(1)\n",
        "from box import Box as Crate\n\ndef make() -> None:\n    Crate(1)\n",
        "import box as b\n\ndef make() -> None:\n    b.Box(1)\n",
        "from box import *\n\ndef make() -> None:\n    Box(1)\n",
        "from box import Box\nclass B(Box):\n def __init__(self) -> None:\n  super().__init__(1)\n",
    ],
)
@pytest.mark.parametrize("edit", ["", "extra = 1\n"])
def test_an_untouched_function_is_checked_if_it_uses_what_changed(repo, user, edit):
    base = {"box.py": BOX, "user.py": user}
    analysis = analyse(repo, base, {"box.py": WIDER_BOX, "user.py": user + edit})
    assert places(analysis) == [("user.py", 4)]


def test_an_untouched_function_loses_a_name_that_a_loop_bound(repo):
    use = "\n\ndef show() -> None:\n    print(last)\n"
    analysis = analyse(repo, {"a.py": "for last in [1]: pass" + use}, {"a.py": "pass" + use})
    assert [(f.line, f.severity, f.sources) for f in analysis.findings] == [
        (4, "high", ("ruff", "ty"))
    ]


def test_what_untouched_functions_tell_about_other_code_is_kept(repo):
    feed = (
        "class Feed:\n"
        "    def open(self) -> None:\n        self.rows = []\n\n"
        "    async def read(self) -> object:\n        yield 1\n\n"
        "    def row(self) -> None: ...\n"
    )
    uses = "\n    def use(self) -> None:\n        self.read()\n        print(self.rows)\n"
    analysis = analyse(repo, {"feed.py": feed}, {"feed.py": feed + uses})
    assert not analysis.findings and not analysis.leads


LOAD = "def load(a) -> list[int] | None:\n    return [a]\n"


@pytest.mark.parametrize("others", [0, 5])
@pytest.mark.parametrize(
    ("path", "user"),
    [
        ("a.py", "from lib import load\nget = load\ndef f() -> None:\n    get(1)\n"),
        ("a.py", "import lib\nstore = lib\ndef f() -> None:\n    store.load(1)\n"),
        ("a.py", "from lib import load  as  get\n\ndef f() -> None:\n    get(1)\n"),
        ("a.py", "import os; from lib import load\n\ndef f() -> None:\n    load(1)\n"),
        ("test_a.py", "from lib import load\nget = load\ndef test_f():\n    get(1)\n"),
        ("test_a.py", "from lib import load\n\ndef test_f():\n    load(1)\n"),
    ],
)
def test_a_function_that_became_async_is_followed_to_its_call(repo, path, user, others):
    more = {f"other{n}.py": "a = 1\n" for n in range(others)}
    analysis = analyse(repo, {"lib.py": LOAD, path: user}, {"lib.py": f"async {LOAD}"} | more)
    assert [(f.path, f.line, f.title) for f in analysis.findings] == [
        (path, 4, "Coroutine is not awaited")
    ]


def test_a_stub_without_a_constructor_says_nothing_of_its_arguments(repo):
    base = {"box.py": BOX, "box.pyi": "class Box: ...\n"}
    assert not analyse(repo, base, {"a.py": "from box import Box\nBox(a=1)\n"}).findings


def test_an_example_may_show_an_expression_for_its_own_sake(repo):
    head = dict.fromkeys(["typing-examples/a.py", "app/a.py"], "a = 1\na.real\n")
    assert places(analyse(repo, {}, head)) == [("app/a.py", 2)]


@pytest.mark.parametrize("folder", ["snapshots", "corpus", "templates", "fixtures"])
def test_a_products_own_folder_is_not_taken_for_test_data(repo, folder):
    path = f"app/{folder}/a.py"
    assert places(analyse(repo, {}, {path: "print(absent)\n"})) == [(path, 1)]
