import pytest
from msgspec.structs import replace

from diffproof.analyzers.imports import check
from diffproof.core.finding import Location

PRICES = "export const RATE = 2\nexport function total() {}\n"
RENAMED = PRICES.replace("total", "subtotal")
TSCONFIG = """{
  // Comments and trailing commas are usual here.
  "compilerOptions": {"baseUrl": "src", "paths": {"@/*": ["./*"], "@shop": ["prices.ts"],},},
}"""


def analyse(repo, base, head, **settings):
    repo.commit(base)
    repo.write(head)
    return check.run(repo.job(**settings))


def rules(analysis):
    return [(finding.path, finding.rule.removeprefix("imports/")) for finding in analysis.findings]


def test_a_rename_points_at_the_untouched_user_and_cites_its_cause(repo):
    base = {"prices.ts": PRICES, "cart.ts": "import {\n  RATE,\n  total,\n} from './prices'\n"}
    analysis = analyse(repo, base, {"prices.ts": RENAMED})

    (finding,) = analysis.findings
    assert (finding.path, finding.line, finding.severity) == ("cart.ts", 3, "high")
    assert finding.cause == Location("prices.ts", 2)
    removed = finding.evidence[-1]
    assert (removed.side, removed.detail) == ("base", "export function total() {}")
    assert analysis.tools == ("imports",)


@pytest.mark.parametrize(
    "code",
    [
        "import { total as t } from './prices.js'",
        "import type { total } from './prices'",
        "export { total } from '../src/prices'",
        "import * as ns from './prices'\nns.total()",
        "import * as ns from './prices'\nlet a: ns.total",
        "import * as ns from './prices'\nuse(ns.total)",
        "import { total } from './barrel'",
        "import { total } from '@/prices'",
        "import { total } from '@shop'",
        "import { total } from 'prices'",
        "const { total } = require('./prices')",
        "const ns = require('./prices')\nns.total()",
        "require('./prices').total()",
        "const { total } = await import('./prices')",
        "\ufeff// @ts-ignore\r\nimport { total } from './prices'\r\n",
    ],
)
def test_each_way_to_use_a_removed_export(repo, code):
    base = {
        "tsconfig.json": '{"extends": "./tsconfig.base"}',
        "tsconfig.base.json": TSCONFIG,
        "src/prices.ts": PRICES,
        "src/barrel/index.ts": "export * from '../prices'\nexport * from '.'",
        "src/a.ts": code,
    }
    (finding,) = analyse(repo, base, {"src/prices.ts": RENAMED}).findings
    assert (finding.path, finding.cause) == ("src/a.ts", Location("src/prices.ts", 2))


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("lib.ts", "export const { b: [a = 1], ...rest } = f()"),
        ("lib.ts", "export let b = 1, a = 2"),
        ("lib.ts", "export interface a {}"),
        ("lib.ts", "export type a<T> = T"),
        ("lib.ts", "export const enum a {}"),
        ("lib.ts", "export declare function a(): void"),
        ("lib.ts", "export declare const a: number"),
        ("lib.ts", "export abstract class a {}"),
        ("lib.ts", "export namespace a.b {}"),
        ("lib.ts", "export import a = b.c"),
        ("lib.ts", "export * as a from 'package'"),
        ("lib.ts", "export type { b as a } from 'package'"),
        ("lib.tsx", "@sealed export class a {}"),
        ("lib.mjs", "export async function* a() {}"),
        ("lib.js", "module.exports = { a, b: 1 }"),
        ("lib.js", "module.exports = { a() {}, 'b': 1 }"),
        ("lib.js", "exports.b = 1\nmodule.exports.a = 2"),
    ],
)
def test_each_way_to_export(repo, path, code):
    analysis = analyse(repo, {path: code}, {"use.ts": "import { a, z } from './lib'"})
    assert [finding.title for finding in analysis.findings] == ["`./lib` has no export `z`"]


def test_a_removed_default_export(repo):
    base = {"lib/index.js": "export default 1", "lib/a.js": "import b from '.'"}
    analysis = analyse(repo, base, {"lib/index.js": "export const b = 1"})
    assert rules(analysis) == [("lib/a.js", "missing-export")]


def test_a_removed_star_is_the_cause(repo):
    base = {
        "p.ts": PRICES,
        "all.ts": "\nexport * from './p'\n",
        "a.ts": "import {total} from './all'",
    }
    (finding,) = analyse(repo, base, {"all.ts": "\nexport {}\n"}).findings
    assert (finding.path, finding.cause) == ("a.ts", Location("all.ts", 2))


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("src/prices.ts", "import './prices'"),
        ("src/prices.ts", "import { total } from './prices.js'"),
        ("src/prices.ts", "export * from 'prices'"),
        ("src/prices.ts", "import p = require('./prices')"),
        ("src/prices/index.js", "const p = require('./prices')"),
        ("src/prices.tsx", "lazy(() => import('@/prices'))"),
        ("src/prices.module.css", "import styles from './prices.module.css'"),
    ],
)
def test_a_deleted_file(repo, path, code):
    base = {"tsconfig.json": TSCONFIG, path: PRICES, "src/a.ts": code, "src/prices.test.ts": ""}
    analysis = analyse(repo, base, {path: None})
    assert rules(analysis) == [("src/a.ts", "missing-file")]
    assert analysis.findings[0].cause.path == path


def test_a_moved_file_loses_its_neighbours_but_keeps_its_old_faults(repo):
    code = "import './prices'\nimport './never'\n"
    analysis = analyse(repo, {"prices.ts": PRICES, "a.ts": code}, {"a.ts": None, "b/a.ts": code})
    assert [(finding.path, finding.line) for finding in analysis.findings] == [("b/a.ts", 1)]


def test_a_redirected_alias_breaks_its_users(repo):
    base = {"tsconfig.json": TSCONFIG, "src/prices.ts": PRICES, "src/a.ts": "import '@/prices'"}
    analysis = analyse(repo, base, {"tsconfig.json": TSCONFIG.replace('"./*"', '"lib/*"')})
    assert rules(analysis) == [("src/a.ts", "missing-file")]


@pytest.mark.parametrize(
    ("others", "code"),
    [
        ({}, "import a from 'package'\nimport b from 'node:fs'\nimport c from '../../outside'"),
        ({}, "import a from './logo.svg?url'\nimport b from 'raw!./b'"),
        ({}, "import a from './dist/a'\nimport type { B } from './$types'"),
        ({}, "// import './a'\nconst text = \"require('./b')\"\nrequire('./' + name)"),
        ({}, "try { require('./optional') } catch {}\nimport('./optional').catch(f)"),
        ({}, "// @ts-expect-error\nimport a from './a'"),
        ({".gitignore": "/out/\nlocal.js\n"}, "import './out/a.js'\nimport './local'"),
        ({"b.json": "{}", "c.vue": ""}, "import { b } from './b'\nimport c from './c.vue'"),
        ({"b/package.json": "{}"}, "import { b } from './b'"),
        ({"b.ios.js": "export const b = 1"}, "import { b } from './b'"),
        ({"b.d.ts": "declare const b: 1"}, "import c, { b } from './b'"),
        ({"b.ts": "export * from 'package'"}, "import { b } from './b'"),
        ({"b.ts": "export = make()"}, "import { b } from './b'"),
        ({"b.js": "module.exports = make()"}, "const { b } = require('./b')"),
        ({"b.js": "module.exports = { ...c }"}, "const { b } = require('./b')"),
        ({"b.js": "Object.assign(exports, c)"}, "import c, { b } from './b'"),
        ({"b.js": "exports[name] = 1"}, "const { b } = require('./b')"),
        ({"b.js": "exports.a = 1"}, "const b = require('./b')\nb.c = f\nb.c()"),
        ({"b.js": "// @flow\nexport opaque type B = 1"}, "import { B } from './b'"),
        ({"b.ts": PRICES}, "import * as ns from './b'\nif (ns.feature) f()"),
        ({"b.ts": PRICES}, "import * as ns from './b'\nrows.map((ns) => ns.other())"),
        ({"b.ts": PRICES}, "import('./b').then(f)"),
        ({"tsconfig.json": TSCONFIG}, "import a from 'react'"),
        ({"tsconfig.json": "{broken"}, "import a from '@/a'"),
        ({"tsconfig.json": '{"compilerOptions": {"rootDirs": ["g"]}}'}, "import './a'"),
    ],
)
def test_silent_when_unsure(repo, others, code):
    assert not analyse(repo, others, {"use.ts": code}).findings


def test_silent_behind_a_symbolic_link(repo):
    (repo.root / "shared").symlink_to("elsewhere")
    assert not analyse(repo, {}, {"use.ts": "import './shared/a'"}).findings


def test_someone_elses_change_cannot_silence_itself(repo):
    repo.commit({})
    repo.write({".gitignore": "a.js", "use.ts": "// @ts-ignore\nimport './a'"})
    analysis = check.run(replace(repo.job(), workspace=repo.workspace(untrusted=True)))
    assert rules(analysis) == [("use.ts", "missing-file")]


def test_it_lists_itself_only_when_it_ran(repo):
    assert analyse(repo, {}, {"a.py": ""}).tools == ()
    assert analyse(repo, {}, {"a.ts": "import './b'"}, disabled_tools=("imports",)).tools == ()


def test_syntax_that_we_cannot_parse_hides_no_rename_elsewhere_in_its_file(repo):
    unparsed = "type Use = {\n  <T>(a: T): [T]\n  <T = undefined>(): [T]\n}\n"
    lib = unparsed + "// See total.\nexport const total = 1\nexport const rate = total\n"
    repo.commit({"lib.ts": lib, "a.ts": "import { total, rate } from './lib'\n"})
    repo.write({"lib.ts": lib.replace("const total", "const sum")})
    job = repo.job()
    assert job.workspace.head.syntax("lib.ts").find(kind="ERROR")
    assert [found.title for found in check.run(job).findings] == ["`./lib` has no export `total`"]


@pytest.mark.parametrize(
    "line", ["exports.every((e) => e)", "exports = list", "// export * from 'a'"]
)
def test_code_that_only_looks_like_an_export_hides_no_rename(repo, line):
    other = f"function f(exports, list) {{\n  {line}\n}}\n"
    base = {"prices.ts": PRICES + other, "a.ts": "import { total } from './prices'\n"}
    assert rules(analyse(repo, base, {"prices.ts": RENAMED + other})) == [
        ("a.ts", "missing-export")
    ]
