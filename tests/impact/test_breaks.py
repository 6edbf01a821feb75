import pytest

PARSE = "package shop\n\nfunc Parse() {}\n"
GO = {"go.mod": "module x.test/shop/v2\n", "shop.go": PARSE}
GO_EDIT = {"shop.go": PARSE.replace("Parse", "Read")}
GO_USER = 'package u\n\nimport "x.test/shop/v2"\n\nfunc f() {\n\tshop.Parse()\n}\n'
RUST = {
    "Cargo.toml": '[package]\nname = "my-shop"\n',
    "src/lib.rs": "pub mod util;\nmod u;\n",
    "src/util.rs": "pub fn parse() {}\n",
}
RUST_EDIT = {"src/util.rs": "pub fn read() {}\n"}
UTIL = "package a;\npublic class Util {\n  public static int parse() { return 1; }\n}\n"
JAVA, JAVA_EDIT = {"a/Util.java": UTIL}, {"a/Util.java": UTIL.replace("parse", "read")}
JAVA_USER = "package b;\nimport a.Util;\nclass U { int n = Util.parse(); }\n"


def blocking(survey, base, edits):
    return [f for f in survey(base, edits).analysis().findings if f.severity == "high"]


def test_a_wide_break_shows_a_few_uses_and_counts_them_all(survey):
    user = GO_USER.replace("\tshop.Parse()\n", "\tshop.Parse()\n" * 10)
    found = blocking(survey, GO | {f"u{n}/u.go": user for n in range(12)}, GO_EDIT)
    assert [f.line for f in found] == [6, 6, 6]
    assert found[0].message.endswith("120 lines in 12 files will not compile.")


@pytest.mark.parametrize(
    ("base", "edits", "user", "code"),
    [
        (GO, GO_EDIT, "u/u.go", GO_USER.replace("import ", "import s ").replace("shop.P", "s.P")),
        (GO, GO_EDIT, "u.go", "package shop\n\nfunc f() {\n\tParse()\n}\n"),
        (GO, {"shop.go": None, "b/b.go": "package b\nfunc Parse() { go f() }"}, "u/u.go", GO_USER),
        (RUST, RUST_EDIT, "src/u.rs", "fn f() { crate::util::parse(); }"),
        (RUST, RUST_EDIT, "src/u.rs", "use super::util;\nfn f() { util::parse(); }"),
        (RUST, RUST_EDIT, "src/u.rs", "use crate::{\n    a::b,\n    util::{c, parse},\n};"),
        (RUST, RUST_EDIT, "tests/u.rs", "use my_shop::util::parse;"),
        (RUST, {"src/util.rs": None}, "src/lib.rs", "mod util;"),
        (
            RUST,
            {"src/util.rs": None, "src/lib.rs": "mod u;"},
            "src/u.rs",
            "use crate::util::parse;",
        ),
        (JAVA, JAVA_EDIT, "b/U.java", JAVA_USER),
        (JAVA, JAVA_EDIT, "b/U.java", "package b;\nimport static a.Util.parse;\n"),
        (JAVA, JAVA_EDIT, "a/U.java", "package a;\nclass U { int n = Util.parse(); }"),
    ],
)
def test_a_use_that_cannot_compile_blocks(survey, base, edits, user, code):
    assert [f.path for f in blocking(survey, base | {user: code}, edits)] == [user]


@pytest.mark.parametrize(
    ("base", "edits"),
    [
        (GO | {"u/u.go": GO_USER}, GO_EDIT | {"b.go": PARSE}),
        (GO | {"u/u.go": GO_USER}, GO_EDIT | {"b.go": "package shop\nvar (\n\tA, Parse = f()\n)"}),
        (GO | {"u/u.go": GO_USER.replace("x.test", "other.test")}, GO_EDIT),
        (GO | {"u/u.go": GO_USER, "u/go.mod": "module u\n"}, GO_EDIT),
        (GO | {"u/u.go": GO_USER.replace("\tshop.", "\tshop := shop.New()\n\tshop.")}, GO_EDIT),
        (GO | {"u/u.go": GO_USER.replace("shop.Parse()", "/*\nshop.Parse()\n*/")}, GO_EDIT),
        (GO | {"u.go": "package shop\ntype P interface {\n\tParse()\n}\n"}, GO_EDIT),
        (
            {"a.go": "package a\nfunc min() {}\n", "b.go": "package a\nvar n = min(1, 2)\n"},
            {"a.go": "package a\n"},
        ),
        (RUST | {"src/u.rs": "use other::util;\nfn f() { util::parse(); }"}, RUST_EDIT),
        (RUST | {"src/u.rs": "use crate::util::parse;"}, {"src/util.rs": "pub use b::parse;"}),
        (RUST | {"src/u.rs": "use crate::util::parse;"}, {"src/util.rs": "pub use b::*;"}),
        (RUST | {"src/u.rs": "use crate::util::parse;"}, {"src/util.rs": "make!(parse);"}),
        (RUST, {"src/util.rs": None, "src/util/mod.rs": RUST["src/util.rs"]}),
        (RUST, {"src/util.rs": None, "src/lib.rs": '#[path = "b.rs"]\nmod util;\n'}),
        (JAVA | {"b/U.java": JAVA_USER.replace("a.Util", "other.Util")}, JAVA_EDIT),
        (JAVA | {"b/U.java": JAVA_USER}, {"a/Util.java": "package a;\nclass Util extends B {}"}),
    ],
)
def test_a_use_that_may_still_compile_does_not(survey, base, edits):
    assert blocking(survey, base, edits) == []
