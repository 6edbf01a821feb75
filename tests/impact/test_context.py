import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffproof.core.chat import estimate_tokens
from diffproof.core.limits import MAX_READ_BYTES
from diffproof.impact.survey import Survey
from diffproof.workspace import threads

GAP = "\n" * 12
PRICES = "def net_price(item):\n    return item.price\n"
TAXED = PRICES.replace("(item)", "(item, tax)")
CALLER = "from shop.prices import net_price" + GAP + "print(net_price(thing))\n"


def shown(impact):
    return {
        (context.excerpt.path, line.strip()): context
        for context in impact.context
        for line in context.excerpt.lines
    }


def size(impact):
    return sum(
        estimate_tokens(
            f"{c.excerpt.path}: {c.why}\n"
            + "".join(f"{n}  {line}\n" for n, line in enumerate(c.excerpt.lines, c.excerpt.start))
        )
        for c in impact.context
    )


@pytest.mark.parametrize(
    ("path", "old", "new", "user", "line"),
    [
        ("p.py", PRICES, TAXED, "u.py", "total = net_price(a)"),
        ("p.ts", "export function net(a) {}\n", "export function net() {}\n", "u.tsx", "net(1);"),
        ("p.go", "func Net(a int) {}\n", "func Net() {}\n", "u.go", "var x = Net(1)"),
        ("p.rs", "fn net(a: u8) {}\n", "fn net() {}\n", "u.rs", "p::net(1);"),
        (
            "P.java",
            "class P { int net(int a) {} }",
            "class P { int net() {} }",
            "U.java",
            "p.net(1)",
        ),
        ("p.py", 'row = {"unit_price": 1}\n', 'row = {"price": 1}\n', "u.html", "{{ unit_price }}"),
        ("p.yml", "pool_size: 4\n", "pool: 4\n", "u.rb", 'config["pool_size"]'),
        ("p.py", 'add("--dry-run")\n', 'add("--pretend")\n', "u.py", "if options.dry_run: pass"),
        ("p.py", "rows[index] = None\n", "rows[index] = 0\n", "u.py", "rows[index] = None"),
        ("seed.sql", "select 1;\n", None, "Makefile", "psql -f seed.sql"),
    ],
)
def test_shows_the_untouched_use(survey, path, old, new, user, line):
    impact = survey({path: old, user: f"{line}\n"}, {path: new}).impact([path], 1000)
    assert shown(impact)[user, line].relation == "use"


def test_shows_each_relation(survey):
    steps = "".join(f"        step({n})\n" for n in range(8))
    store = f"class Store:\n    def persist(self, row):\n{steps}        return row\n"
    base = {
        "store.py": store,
        "checks.py": "def check_row(row):\n    assert row\n",
        "disk.py": "from store import Store\nclass Disk(Store):"
        + GAP
        + "    def persist(self): 0\n",
        "tests/test_store.py": "def test_it(store):\n    store.persist(1)\n",
    }
    edit = {"store.py": store.replace("return row", "return check_row(row)")}
    lines = shown(survey(base, edit).impact(["store.py"], 1000))
    assert lines["store.py", "step(0)"].relation == "enclosing"
    assert lines["checks.py", "assert row"].relation == "definition"
    assert lines["disk.py", "def persist(self): 0"].why.startswith("overrides")
    assert lines["tests/test_store.py", "store.persist(1)"].relation == "test"
    assert ("store.py", "step(7)") not in lines, "the diff shows it"


def test_follows_a_registered_key_and_the_variable_that_takes_its_value(survey):
    parser = (
        "def parse_port(text):\n    return text" + GAP + 'register("listen_port", parse_port)\n'
    )
    reader = 'def serve():\n    port = options["listen_port"]' + GAP + "    bind(port.strip())\n"
    edit = {"p.py": parser.replace("return text", "return int(text)")}
    impact = survey({"p.py": parser, "u.py": reader}, edit).impact(["p.py"], 1000)
    assert ("u.py", "bind(port.strip())") in shown(impact)


def test_a_new_file_leads_to_the_list_of_its_siblings(survey):
    base = {"app/hooks/audit.py": "", "app/conf.py": 'HOOKS = ["app.hooks.audit"]\n'}
    impact = survey(base, {"app/hooks/trace.py": "x = 1\n"}).impact(["app/hooks/trace.py"], 1000)
    assert ("app/conf.py", 'HOOKS = ["app.hooks.audit"]') in shown(impact)


def test_an_importer_comes_before_a_namesake(survey):
    namesake = "from other.prices import net_price" + GAP + "print(net_price(thing))\n"
    base = {"shop/prices.py": PRICES, "a/one.py": namesake, "z/two.py": CALLER}
    impact = survey(base, {"shop/prices.py": TAXED}).impact(["shop/prices.py"], 1000)
    assert impact.context[0].excerpt.path == "z/two.py"


def test_a_common_name_leaves_room_for_a_rare_one_and_its_cut_is_told(survey):
    old = PRICES + GAP + "def rare_fee(a):\n    pass\n"
    base = {"shop/prices.py": old, "z.py": "rare_fee(1)\n"}
    base |= {f"user{n}.py": CALLER for n in range(30)}
    edit = {"shop/prices.py": old.replace("(item)", "()").replace("(a)", "()")}
    impact = survey(base, edit).impact(["shop/prices.py"], 200)
    assert ("z.py", "rare_fee(1)") in shown(impact)
    (cut,) = impact.cut
    assert cut.startswith("net_price: ") and cut.endswith(" of 60 uses shown")


def test_every_budget_is_kept_and_no_line_comes_twice(survey):
    base = {"shop/prices.py": PRICES, "dense.py": "net_price('é')\nx = 1\n\n" * 40}
    found = survey(base | {f"user{n}.py": CALLER for n in range(20)}, {"shop/prices.py": TAXED})

    @given(st.integers(0, 1500))
    def check(tokens):
        for impact in (
            found.impact(["shop/prices.py"], tokens),
            found.references("net_price", tokens),
        ):
            assert size(impact) <= tokens
            excerpts = [context.excerpt for context in impact.context]
            lines = [(e.path, n) for e in excerpts for n in range(e.start, e.end + 1)]
            assert len(lines) == len(set(lines))
            assert impact.context or tokens < 100

    check()


def test_a_chunk_does_not_depend_on_an_unrelated_edit_or_on_threads(survey, repo):
    base = {"shop/prices.py": PRICES, "user.py": CALLER, "mail.py": "def send_mail(): pass\n"}
    alone = survey(base, {"shop/prices.py": TAXED}).impact(["shop/prices.py"], 500)
    repo.write({"mail.py": "def send_mail(to): pass\n"})
    both = Survey(repo.workspace(), lambda path: None)
    both.analysis()
    assert alone.context
    assert threads.each(lambda _: both.impact(["shop/prices.py"], 500), range(4)) == [alone] * 4


def test_excluded_files_are_never_shown(survey):
    base = {"shop/prices.py": PRICES, "user.py": CALLER, "private/a.py": CALLER}
    base |= {"vendor/b.py": CALLER, "c.py": "# @generated\n" + CALLER}
    found = survey(base, {"shop/prices.py": TAXED}, ignore=("private/",))
    impact = found.impact(["shop/prices.py"], 4000)
    assert {c.excerpt.path for c in impact.context} == {"user.py"}
    assert {use.path for altered in impact.altered for use in altered.uses} == {"user.py"}
    referring = {c.excerpt.path for c in found.references("net_price", 4000).context}
    assert referring == {"user.py", "shop/prices.py"}


def test_a_secret_is_not_repeated_as_a_key(survey):
    secret = "q7Zr" + "T9vLw2" + "Xk4Pb8Nd"
    line = f'db_password = "{secret}"\n'
    found = survey({"a.py": line, "b.py": line}, {"a.py": 'db_password = read("db_key")\n'})
    assert found.impact(["a.py"], 1000).context
    assert secret not in repr((found.impact(["a.py"], 1000), found.altered(), found.analysis()))


def test_history_counts_only_up_to_base(repo):
    def commit(n, *paths):
        return repo.commit(dict.fromkeys(paths, f"print(width, height, {n})\n"))

    for n in range(3):
        base = commit(n, "a.py", "before.py")
    head = repo.commit({"a.py": "print(width * height)\n"})
    for n in range(5):
        commit(n, "a.py", "after.py")
    repo.git("checkout", "-q", head)
    workspace = repo.workspace(kind="range", base=base, head=head)
    (context,) = Survey(workspace, lambda path: None).impact(["a.py"], 1000).context
    assert context.excerpt.path == "before.py"


def test_shows_a_file_that_usually_changes_too(survey, repo):
    for n in range(4):
        repo.commit({"a.py": f"draw(wide, {n})\n", "b.py": f"size = wide * {n}\n"})
    (context,) = survey({}, {"a.py": "draw(wide)\n"}).impact(["a.py"], 1000).context
    assert (context.excerpt.path, context.relation) == ("b.py", "co-change")


@pytest.mark.parametrize("name", ["net_price", "net_price()", " prices.net_price", "p::net_price"])
def test_references_put_the_definition_first(survey, name):
    found = survey({"shop/prices.py": PRICES, "a.py": CALLER}, {}).references(name, 1000)
    assert found.context[0].relation == "definition"
    assert ("a.py", "print(net_price(thing))") in shown(found)


@pytest.mark.parametrize("name", ["", "(", ".*", "a\nb", "\\E[", "missing", "x" * 100_000, "é\0"])
def test_references_take_any_text_as_text(survey, name):
    assert survey({"a.py": CALLER}, {}).references(name, 1000).context == ()


def test_a_name_may_be_a_keyword_of_another_language(survey):
    base = {"a.rs": "impl A { fn public(&self) {} }\n", "b.rs": "a.public();\n"}
    impact = survey(base, {"a.rs": "impl A {}\n"}).impact(["a.rs"], 1000)
    assert ("b.rs", "a.public();") in shown(impact)


def test_files_that_cannot_be_shown_are_passed_over(survey, repo):
    (repo.root / "link.py").symlink_to("user.py")
    base = {"shop/prices.py": PRICES, "user.py": CALLER, "image.bin": b"\0net_price(1)\n"}
    base["huge.py"] = "net_price(1)\n" + "# padding\n" * (MAX_READ_BYTES // 10)
    impact = survey(base, {"shop/prices.py": TAXED}).impact(["shop/prices.py"], 1000)
    assert {context.excerpt.path for context in impact.context} == {"user.py"}


def test_deeply_nested_code_is_surveyed(survey):
    nested = "function outer(a) {\n" + "go(() => {\n" * 1200 + "x = 1;\n" + "});\n" * 1200 + "}\n"
    found = survey({"a.js": nested, "b.js": "outer(1);\n"}, {"a.js": nested.replace("= 1", "= 2")})
    assert ("b.js", "outer(1);") in shown(found.impact(["a.js"], 1000))


def test_a_namesake_is_not_called_a_use(survey):
    engine = "class Engine:\n    def start(self):\n        return 1\n"
    base = {
        "engine.py": engine,
        "user.py": "from engine import Engine" + GAP + "Engine().start()\n",
        "timer.py": "thread.start()\n",
        "slices.py": "print(start)\n",
    }
    edit = {"engine.py": engine.replace("(self)", "(self, now)")}
    lines = shown(survey(base, edit).impact(["engine.py"], 1000))
    assert lines["user.py", "Engine().start()"].why == "uses Engine.start() (signature changed)"
    assert lines["timer.py", "thread.start()"].why == "may only share a name with Engine.start()"
    assert lines["slices.py", "print(start)"].why == "only shares a name with Engine.start()"
