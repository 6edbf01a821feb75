import pytest

from diffproof.core.finding import Location

BACKEND = "class CouchBackend:\n    pass\n"
RENAMED = {"app/couch.py": "class SofaBackend:\n    pass\n"}
ENGINE = "class SearchEngine:\n    def __init__(self):\n        self.slots = {}\n"
NO_SLOTS = {"core.py": ENGINE.replace("self.slots = {}", "pass")}
POOL = "class Pool:\n    def __init__(self):\n        self.slots = []\n"
FLUSH = "def flush_output(log):\n    log.flush()\n    return log.text\n"
GO = "package p\n\nfunc parseHeader() {}\n"


def found(survey, base, edits, rule="impact/dangling"):
    return [f for f in survey(base, edits).analysis().findings if f.rule.startswith(rule)]


def test_a_dotted_path_that_leads_nowhere_cites_both_places(survey):
    table = 'ALIASES = {\n    "couch": "app.couch:CouchBackend",\n}\n'
    (finding,) = found(survey, {"app/couch.py": BACKEND, "app/table.py": table}, RENAMED)
    assert (finding.path, finding.line, finding.severity) == ("app/table.py", 2, "high")
    assert finding.cause == Location("app/couch.py", 1)
    assert [(c.path, c.side, c.detail) for c in finding.evidence] == [
        ("app/table.py", "head", '"couch": "app.couch:CouchBackend",'),
        ("app/couch.py", "base", "class CouchBackend:"),
    ]


@pytest.mark.parametrize(
    ("base", "edits", "user", "line", "severity"),
    [
        ({"app/couch.py": BACKEND}, RENAMED, "setup.cfg", "db = app.couch:CouchBackend", "high"),
        (
            {"app/couch.py": BACKEND},
            RENAMED,
            "u.py",
            "from app.couch import CouchBackend",
            "medium",
        ),
        ({"core.py": ENGINE, "pool.py": POOL}, NO_SLOTS, "u.py", "len(engine.slots)", "medium"),
        ({"app/hook.py": "x = 1\n"}, {"app/hook.py": None}, "u.py", 'load("app.hook")', "medium"),
        ({"bin/go.sh": "ls\n"}, {"bin/go.sh": None}, "Dockerfile", "RUN ./bin/go.sh", "medium"),
        ({"a.yml": "pool_size: 1\n"}, {"a.yml": "pool: 1\n"}, "u.py", 'c["pool_size"]', "medium"),
        (
            {"a.rs": 'arg("no-pager");'},
            {"a.rs": 'arg("plain");'},
            "u.rs",
            'has("no-pager");',
            "low",
        ),
        ({"p.go": GO}, {"p.go": "package p\n"}, "u.go", "var h = parseHeader()", "medium"),
        (
            {"a.py": FLUSH},
            {"a.py": FLUSH.replace("return ", "")},
            "u.py",
            "t = flush_output(x)",
            "medium",
        ),
    ],
)
def test_reports_what_is_left_behind(survey, base, edits, user, line, severity):
    findings = found(survey, base | {user: f"{line}\n"}, edits)
    assert [(f.path, f.line, f.severity) for f in findings] == [(user, 1, severity)]


@pytest.mark.parametrize(
    ("user", "content"),
    [
        ("CHANGELOG.md", 'Removed "app.couch.CouchBackend".'),
        ("docs/conf.py", 'LINKS = ["app.couch.CouchBackend"]'),
        ("app/migrations/0001.py", 'model = "app.couch.CouchBackend"'),
        ("vendor/a.py", 'load("app.couch.CouchBackend")'),
        ("u.py", 'x = 1  # "app.couch.CouchBackend"'),
        ("u.py", '"""Once\n"app.couch.CouchBackend"\n"""'),
        ("u.py", 'MOVED = {"app.couch.CouchBackend": "app.couch.SofaBackend"}'),
        ("u.py", "class CouchBackend: pass\nCouchBackend()"),
        ("u.py", "import library\nlibrary.CouchBackend()"),
        ("u.py", "from library import CouchBackend\nCouchBackend()"),
        ("u.py", 'from app import couch\ngetattr(couch, "CouchBackend", None)'),
        ("u.js", "db.CouchBackend();"),
    ],
)
def test_a_mention_that_is_no_use_is_not_reported(survey, user, content):
    assert found(survey, {"app/couch.py": BACKEND, user: f"{content}\n"}, RENAMED) == []


@pytest.mark.parametrize(
    "edits",
    [
        {"app/couch.py": "from app.db import CouchBackend\n", "app/db.py": BACKEND},
        {"app/couch.py": "from app.db import *\n", "app/db.py": BACKEND},
        {"app/couch.py": "def __getattr__(name):\n    return 1\n"},
        {"app/couch.py": None, "app/couch/__init__.py": BACKEND},
    ],
)
def test_a_name_that_its_module_still_offers_is_not_reported(survey, edits):
    base = {"app/couch.py": BACKEND, "u.py": 'load("app.couch.CouchBackend")\n'}
    assert found(survey, base, edits) == []


def test_another_class_may_have_a_member_of_the_same_name(survey):
    base = {"core.py": ENGINE, "pool.py": POOL, "u.py": "len(pool.slots) + len(thing.slots)\n"}
    assert found(survey, base, NO_SLOTS) == []


def test_a_member_may_move_to_a_parent_class(survey):
    child = "class SearchEngine(Pool):\n    pass\n"
    base = {"core.py": ENGINE, "pool.py": POOL, "u.py": "len(engine.slots)\n"}
    assert found(survey, base, {"core.py": child}) == []


@pytest.mark.parametrize(
    ("base", "core"),
    [
        ({"setup.py": "engine.slots = {}\n"}, NO_SLOTS["core.py"]),
        ({}, ENGINE.replace("self.slots = {}", "self.slots, self.size = {}, 0")),
        ({}, ENGINE.replace("(self):", "(self:")),
    ],
)
def test_a_member_that_is_set_some_other_way_is_not_reported(survey, base, core):
    base |= {"core.py": ENGINE, "u.py": "len(engine.slots)\n"}
    assert found(survey, base, {"core.py": core}) == []


@pytest.mark.parametrize(
    ("path", "edit", "line", "expected"),
    [
        (".cirrus.yml", None, 'os.getenv("SHOP_HOME")', []),
        (".github/workflows/a.yml", "env:\n", 'os.getenv("SHOP_HOME")', []),
        ("deploy.yml", None, 'os.environ["SHOP_HOME"]', ["medium"]),
        ("deploy.yml", "env:\n", 'os.getenv("SHOP_HOME")', ["low"]),
    ],
)
def test_an_optional_setting_may_go_with_its_file_or_job(survey, path, edit, line, expected):
    base = {path: "env:\n  SHOP_HOME: /opt\n", "u.py": f"{line}\n"}
    assert [f.severity for f in found(survey, base, {path: edit})] == expected


@pytest.mark.parametrize(("name", "findings"), [("Plan", 0), ("diagnose", 1)])
def test_a_module_is_not_the_function_that_was_named_after_it(survey, name, findings):
    kept = "class Plan:\n    pass\n"
    base = {"app/diagnose.py": f"{kept}def diagnose():\n    pass\n"}
    base["u.py"] = f"from app.diagnose import {name}\n"
    assert len(found(survey, base, {"app/diagnose.py": kept})) == findings


def test_a_plain_member_of_a_removed_object_is_not_sought_in_others(survey):
    base = {"a.js": "const vendorOptions = {\n  next: true,\n};\n", "u.js": "go(options.next);\n"}
    assert found(survey, base, {"a.js": "\n"}) == []
