import pytest
from msgspec.structs import replace

from diffproof.analyzers import syntax

CONFLICT = f"{'<' * 7} HEAD\nours\n{'=' * 7}\ntheirs\n{'>' * 7} topic\n"
BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
BROKEN = {
    "a.js": ("f(1)\n", "f(1\n"),
    "b.js": ("let a = 1;\n", "let a = ;\n"),
    "c.js": ("let a = 'x';\n", "let a = 'x;\n"),
    "a.ts": ("function f(): void {}\n", "function f(): void {\n"),
    "a.tsx": ("f(<a>it's (</a>)\n", "f(<a>it's (</a>\n"),
    "a.go": ("package a\nfunc f() {}\n", "package a\nfunc f( {}\n"),
    "a.rs": ("fn f<'a>() {}\n", "fn f<'a>() {\n"),
    "A.java": ("class A { void f() {} }\n", "class A { void f() { }\n"),
    "N.java": ("class N { int x = 1; }\n", "class N { int x = 1 }\n"),
    "b.rs": ("fn f() { let x = 1; let y = 2; }\n", "fn f() { let x = 1 let y = 2; }\n"),
    "b.go": ("package a\nfunc f() { x := 1 }\n", "package a\nfunc f() { x := }\n"),
    "d.js": ("f(a && b, c)\n", "f(a && b c)\n"),
    "b.ts": ("x = { a: 1, b: 2 }\n", "x = { a: 1 b: 2 }\n"),
    "twice.js": ("const a = 1\n", "const a = 1\nexport let { b: [a] } = c\n"),
    "twice.mjs": ("import { a } from 'a'\n", "import { a } from 'a'\nfunction a() {}\n"),
    "twice.ts": ("class A {}\n", "class A {}\nconst A = 1\n"),
    "index.ts": ("export { a } from './a'\n", "export { a } from './a'\nexport { b as a }\n"),
    "style.jsx": ("x = <a b={{ c: 1, d }} />\n", "x = <a b={{ c: 1 d }} />\n"),
    "rows.go": ("package a\nvar b = []c{{1, 2}}\n", "package a\nvar b = []c{{1 2}}\n"),
    "a.json": ('{"a": 1}\n', '{"a": 1,}\n'),
    "b.json": ('{"a": 1}\n', '{"a": 1} // why\n'),
    "tsconfig.json": ('{"a": 1, // why\n}\n', '{"a": 1 "b": 2, // why\n}\n'),
    "a.jsonl": ("{}\n{}\n", "{}\n{\n"),
    "a.yml": ("a: ${{ x }}\nb: 1\n", "a: ${{ x }}\n b: 1\n"),
    "b.yaml": ('a: "{{ x }}"\n', 'a: "{{ x }}"\nb: [\n'),
    "a.toml": ("a = 1\n", "a = 1\na = 2\n"),
}
FINE = {
    "tsconfig.base.json": '{"a": "//", /* why */ "b": [1,],}',
    "commented.json": '// why\n{"a": 1}',
    "lines.json": '{"a": 1}\n{"a": 2}\n',
    "template.json": '{"a": {{ value }}}',
    "empty.json": "\n",
    "bom.json": '\ufeff{\r\n"a": 1\r\n}\r\n',
    "deep.json": "[" * 100_000 + "]" * 100_000,
    "deep.yaml": "[" * 100_000 + "]" * 100_000,
    "deep.toml": "a = " + "[" * 5000 + "]" * 5000,
    "deep.js": "[" * 3000 + "]" * 3000,
    "dotted.toml": "a." * 200_000 + "a = 1\n",
    "spread.js": "const f = () => {\n}\n\n[...a, ...b].forEach(f)\n",
    "newer.toml": "a = {\n  b = 1,\n}\n",
    "bomb.yaml": BOMB,
    "chart/templates/a.yaml": "{{- if .Values.on }}\na: {{ .Values.a }}\n{{- end }}\n",
    "jinja.yml": "{% for a in b %}\n- a\n{% endfor %}\n",
    "tags.yaml": "a: !Ref b\nc: !!python/name:os.system\n---\nd: 1\n",
    "hugo.js": "{{/* why */}}\n{{- $a := slice\n-}}\nconst a = 1\n",
    "loop.js": "const a = [{{ range $b }} 1, {{ end }}]\n",
    "filled.js": "const a = {{ pages | tojson }};\n",
    "filled.go": "package {{ name }}\n",
    "aliases.ts": "export { a, a as b } from './a'\nnamespace N { export { a } }\n",
    "flow.js": "// @flow\nfunction f(a: ?string): {| b: 1 |} {}\n",
    "typed.js": "function f(a: string) {}\n",
    "newer.ts": "export type * from './a'\n",
    "newer.go": "package a\n\nvar a = new(1)\n",
    "newer.rs": 'unsafe extern "C" { pub safe fn f(); }\n',
    "Newer.java": "class A { A() { int x = 1; super(x); } }\n",
    "newer.js": "class A { accessor x = 1 }\n",
    "once.js": "import { a as b } from 'a'\nvar c; var c\nconst { b: a = c } = d\n{ let a }\n",
    "once.ts": "import type { A } from 'a'\nconst A = 1, B = 2\ntype B = 1\n",
    "strings.rs": 'fn f() { g("", r""); }\n',
    "tests/fixtures/a.json": "{",
    "tests/invalid.yaml": "[",
    "a.py": "def (",
    "heading.rst": f"Heading\n{'=' * 7}\n",
    "guide.md": f"```\n{CONFLICT}```\n",
    "tests/test_merge.py": f'TEXT = """\n{CONFLICT}"""\n',
}


def found(repo):
    return [(f.path, f.rule, f.severity) for f in syntax.run(repo.job()).findings]


def test_a_file_that_stops_parsing_blocks(repo):
    repo.commit({path: good for path, (good, _) in BROKEN.items()})
    repo.write({path: bad for path, (_, bad) in BROKEN.items()})
    assert found(repo) == [(path, "syntax/broken", "high") for path in sorted(BROKEN)]


def test_a_file_that_was_already_broken_is_not_news(repo):
    repo.commit({path: bad for path, (_, bad) in BROKEN.items()})
    repo.write({path: f"\n{bad}" for path, (_, bad) in BROKEN.items()})
    assert found(repo) == []


def test_dialects_templates_and_fixtures_are_left_alone(repo):
    repo.write(FINE | {path: good for path, (good, _) in BROKEN.items()})
    assert found(repo) == []


def test_a_gap_in_the_grammar_does_not_hide_a_sure_fault(repo):
    repo.commit({"a.ts": FINE["newer.ts"]})
    repo.write({"a.ts": FINE["newer.ts"] + "function f() {\n"})
    assert found(repo) == [("a.ts", "syntax/broken", "high")]


def test_the_fault_has_its_line(repo):
    repo.write({"a.json": '{\n"a": 1\n"b": 2\n}', "a.toml": "a = 1\nb =\n", "a.yml": "a: 1\n b: 2"})
    assert [f.line for f in syntax.run(repo.job()).findings] == [3, 2, 2]


@pytest.mark.parametrize("path", ["a.py", "a.json", "README.md", "package-lock.json"])
def test_a_conflict_is_one_finding(repo, path):
    repo.write({path: "1\n" + CONFLICT})
    [finding] = syntax.run(repo.job()).findings
    assert (finding.rule, finding.line, finding.end_line) == ("syntax/conflict-marker", 2, 6)


def test_a_conflict_inside_an_old_fence_is_real(repo):
    repo.commit({"a.md": "```\nours\n```\n"})
    repo.write({"a.md": f"```\n{CONFLICT}```\n"})
    assert found(repo) == [("a.md", "syntax/conflict-marker", "high")]


def test_a_patch_without_its_files_is_parsed_only_where_it_is_whole(repo):
    patch = (
        b"--- a/old.json\n+++ b/old.json\n@@ -5 +5 @@\n-1\n+[\n"
        b"--- /dev/null\n+++ b/new.json\n@@ -0,0 +1 @@\n+[\n"
    )
    job = replace(repo.job(), workspace=repo.workspace(kind="patch", patch=patch))
    assert [finding.path for finding in syntax.run(job).findings] == ["new.json"]
