"""Whatever a tool prints, it is a whole report or it is refused."""

import json
import re

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffproof.analyzers.outside import catalog, formats
from diffproof.analyzers.outside.grading import Result, graded
from diffproof.core.settings import Settings

REPORTS = {
    "bandit": """{"runs": [{"tool": {"driver": {"rules": [{"id": "B1"}]}}, "results": [{
        "ruleIndex": 0, "level": "error", "message": {"text": "Bad"},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": "a"},
        "region": {"startLine": 2}}}]}]}]}""",
    "clippy": '{"reason": "compiler-message", "message": {"level": "error", "message": "Bad",'
    ' "code": null, "spans": [{"is_primary": true, "file_name": "a", "line_start": 2,'
    ' "line_end": 2, "label": null}]}}\n{"reason": "build-finished", "success": false}',
    "osv-scanner": """{"results": [{"source": {"path": "a"}, "packages": [{
        "package": {"name": "p", "version": "1", "ecosystem": "PyPI"},
        "vulnerabilities": [{"id": "X", "summary": "Bad"}],
        "groups": [{"ids": ["X"], "max_severity": "7.5"}]}]}]}""",
    "npm-audit": """{"vulnerabilities": {"p": {"via": ["q",
        {"title": "Bad", "range": "<2", "url": "x/GHSA-1", "severity": "high"}]}}}""",
    "trivy-vuln": """{"SchemaVersion": 2, "Results": [{"Target": "a", "Vulnerabilities": [{
        "VulnerabilityID": "X", "PkgName": "p", "InstalledVersion": "1", "Severity": "HIGH"}]}]}""",
    "cpd": '<pmd-cpd><duplication lines="9"><file path="a" line="2" endline="10"/></duplication>'
    "</pmd-cpd>",
    "shellcheck": "a:2:1: error: Bad [SC2077]",
    "tsc": "a(2,1): error TS2304: Bad",
}
DEEP = "[" * 100_000 + "]" * 100_000
ODD = ["null", "true", "-1", "1.5", "9" * 400, '""', '"nan"', "[]", "{}", "[[]]", DEEP, ""]
VALUE = r'"[^"]*"|\d+|true|false|null'


def read(name, output):
    """With the exit code that the tool has when it finds something."""
    tool = catalog.load(name, Settings())
    return graded(tool, formats.read(tool, output, tool.exit_codes[-1]))


def whole_or_refused(name, output):
    try:
        results = read(name, output)
    except ValueError:
        return
    assert msgspec.json.decode(msgspec.json.encode(results), type=list[Result]) == results
    assert results or name == "trivy-vuln"  # Its clean report just leaves the list out.


@pytest.mark.parametrize("name", REPORTS)
def test_any_value_in_any_place_is_read_or_refused(name):
    report = REPORTS[name]
    assert len(read(name, report)) == 1
    for value in re.finditer(VALUE, report):
        for odd in ODD:
            whole_or_refused(name, report[: value.start()] + odd + report[value.end() :])


@pytest.mark.parametrize("name", REPORTS)
@given(start=st.integers(0, 400), length=st.integers(0, 400), noise=st.text(max_size=3))
def test_a_report_with_a_piece_missing_is_never_clean(name, start, length, noise):
    report = REPORTS[name]
    start %= len(report)
    whole_or_refused(name, report[:start] + noise + report[start + length :])


@pytest.mark.parametrize("runs", [[], {}, "", [{}], [{"results": None}], [{"results": {}}]])
def test_sarif_in_which_no_analysis_ran_is_not_clean(runs):
    with pytest.raises(ValueError, match=r"no run|another shape|Expected `array`"):
        read("semgrep", json.dumps({"runs": runs}))


@pytest.mark.parametrize(
    ("name", "start", "piece"),
    [
        ("actionlint", "", "a:1:1: a [ "),
        ("shellcheck", "", "a:1:1: a: "),
        ("lizard", "", "a:1: warning: "),
        ("markdownlint", "a:1 MD", "1"),
    ],
)
def test_a_long_line_does_not_make_a_row_backtrack(name, start, piece):
    with pytest.raises(ValueError, match="neither silence"):
        read(name, start + piece * (2_000_000 // len(piece)))


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("golangci-lint", "x() //nolint nolint"),
        ("gitleaks", "key = 1 # gitleaks:gitleaks:allowallow"),
        ("pmd", "x(); // NONOPMDPMD"),
        ("pmd", '@SuppressWarnings("all")'),
        ("tsc", "// @ts-expect-error"),
        ("shellcheck", "# shellcheck shell=sh disable=SC2077"),
    ],
)
def test_taking_out_a_comment_that_silences_a_tool_leaves_no_other(name, line):
    pragma = catalog.load(name, Settings()).pragma
    assert re.search(pragma, line) and not re.search(pragma, re.sub(pragma, " ", line))


@pytest.mark.parametrize(
    ("name", "piece"),
    [("pmd", "@SuppressWarnings(PMD"), ("clippy", "#[allow("), ("shellcheck", "shellcheck ")],
)
def test_a_long_line_does_not_make_a_pragma_backtrack(name, piece):
    assert not re.search(catalog.load(name, Settings()).pragma, piece * 100_000)
