"""When a tool runs, what it is given, and what its failures mean."""

import json
import os
import shlex

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffproof.analyzers.outside import catalog, check, install
from diffproof.analyzers.outside.tool import matcher
from diffproof.core.settings import Settings
from diffproof.core.tool_settings import ToolSettings
from support.repos import need

BROKEN = '#!/bin/sh\nif [ "$1"=b ]; then echo; fi\n'
CLEAN = """echo '{"runs": [{"results": []}]}'"""


def says(rule, text, level="error"):
    place = {"physicalLocation": {"artifactLocation": {"uri": "a.txt"}, "region": {"startLine": 1}}}
    result = {"ruleId": rule, "level": level, "message": {"text": text}, "locations": [place]}
    return f"printf %s {shlex.quote(json.dumps({'runs': [{'results': [result]}]}))}"


def mine(*command, **options):
    return {"mine": ToolSettings(command=command or ("mine", "{files}"), **options)}


def test_with_nothing_installed_nothing_is_listed_as_run(repo, only_git):
    repo.write({"a.sh": BROKEN, "a.py": "x = 1\n"})
    analysis = check.run(repo.job())
    assert not (analysis.tools or analysis.notices or analysis.gaps)
    listed = {tool.name: tool for tool in catalog.listing(Settings())}
    assert not listed["shellcheck"].installed and "shellcheck" in listed["shellcheck"].install


def test_a_missing_tool_that_was_asked_for_is_a_gap(repo, analyse, only_git):
    repo.write({"a.sh": BROKEN})
    [gap] = analyse("shellcheck").gaps
    assert gap.paths == ("a.sh",) and "conda-forge shellcheck" in gap.remedy


def test_tools_are_chosen_by_the_files_changed(repo, analyse):
    need("shellcheck")
    repo.write({"notes": "text\n"})
    assert not analyse("shellcheck").tools
    repo.write({"bin/run": BROKEN})
    assert [f.path for f in analyse("shellcheck", asked=False).findings] == ["bin/run"]
    assert "shellcheck" not in check.run(repo.job(disabled_tools=("shellcheck",))).tools


def test_a_config_saved_on_windows_is_read(repo, analyse):
    need("shellcheck")
    repo.write({"a.sh": BROKEN, ".shellcheckrc": "\ufeffdisable=SC2077\r\n"})
    analysis = analyse("shellcheck")
    assert (analysis.tools, analysis.findings) == (("shellcheck",), ())


@pytest.mark.parametrize("script", ["echo nonsense", "echo '{}'", "echo '[1]'", "echo {; exit 1"])
def test_garbled_output_is_a_gap_even_if_the_tool_was_not_asked_for(
    repo, analyse, programs, script
):
    programs("shellcheck", script)
    programs("bandit", script)
    repo.write({"a.sh": BROKEN, "a.py": "x = 1\n"})
    for name in ("shellcheck", "bandit"):
        analysis = analyse(name, asked=False)
        assert f"--disable-tool {name}" in analysis.gaps[0].remedy and not analysis.tools


@pytest.mark.parametrize("script", ["exit 1", "echo Usage; exit 2", f"{CLEAN}; exit 1"])
def test_a_tool_that_fails_is_a_gap_if_asked_for_and_otherwise_a_notice(
    repo, analyse, programs, script
):
    programs("bandit", script)
    repo.write({"a.py": "x = 1\n"})
    asked, unasked = analyse("bandit"), analyse("bandit", asked=False)
    assert asked.gaps and not asked.tools
    assert unasked.notices and not unasked.tools and not unasked.gaps


def test_to_write_a_tool_or_rules_is_to_ask_for_them(repo, analyse, only_git):
    repo.write({"a.txt": "x\n"})
    assert analyse("mine", asked=False, tools=mine()).gaps
    assert analyse("semgrep", asked=False, custom_rules=("rules",)).gaps


def test_an_error_in_a_file_that_we_cannot_place_is_not_lost(repo, analyse, programs):
    programs("mine", says("R1", "Bad").replace("a.txt", "/src/a.txt"))
    repo.write({"a.txt": "x\n"})
    [gap] = analyse("mine", tools=mine(runs_code=False)).gaps
    assert "R1 in '/src/a.txt'" in gap.reason


def test_a_projects_error_in_no_file_of_its_own_stands_at_its_manifest(repo, analyse, programs):
    need("bwrap")
    rows = "node_modules/a/a.d.ts(1,1): error TS2304: Theirs.\n/gen/a.ts(9,1): error TS2304: No."
    programs("tsc", f"[ ! -e a.ts ] || echo '{rows}'")
    repo.commit({"tsconfig.json": "{}"})
    repo.write({"a.ts": "let a;\n"})
    assert [(f.path, f.title) for f in analyse("tsc").findings] == [("tsconfig.json", "No")]


def test_a_time_out_is_a_gap(repo, analyse, programs):
    programs("mine", "sleep 30")
    repo.write({"a.txt": "x\n"})
    assert "did not finish" in analyse("mine", tools=mine(timeout=0.3)).gaps[0].reason


def test_a_hook_leaves_slow_tools_out_unless_enabled(repo, analyse, programs):
    programs("bandit", CLEAN)
    repo.write({"a.py": "x = 1\n"})
    assert not analyse("bandit", asked=False, hurried=True).tools
    assert analyse("bandit", hurried=True).tools
    assert analyse("bandit", asked=False).tools


def test_tools_for_nits_wait_for_the_strict_level_or_a_whole_tree(repo, analyse, programs):
    programs("lizard", "true")
    repo.write({"a.py": "x = 1\n"})
    assert analyse("lizard", asked=False).tools
    repo.commit({"b.py": "x = 1\n"})
    repo.write({"a.py": "x = 2\n"})
    assert not analyse("lizard", asked=False).tools
    assert analyse("lizard", asked=False, level="strict").tools


def test_ruff_runs_unasked_only_where_the_project_configures_it(repo, analyse):
    repo.write({"a.py": "import os\n", "pyproject.toml": "[project]\n"})
    assert not analyse("ruff-project", asked=False).tools
    repo.write({"ruff.toml": ""})
    assert analyse("ruff-project", asked=False).findings


def test_base_is_checked_only_when_head_has_results_and_both_are_cached(
    repo, analyse, programs, home
):
    programs("bandit", f"echo >> {home}/runs; {CLEAN}")
    repo.commit({"a.py": "x = 1\n"})
    repo.write({"a.py": "x = 2\n"})
    assert analyse("bandit").tools and analyse("bandit").tools
    assert (home / "runs").read_text() == "\n"


def test_a_tool_gets_no_secret_or_git_variable(repo, analyse, programs, home, monkeypatch):
    programs("mine", f"env > {home}/env; {CLEAN}")
    repo.write({"a.txt": "x\n"})
    monkeypatch.setenv("MY_PASSWORD", "x")
    monkeypatch.setenv("GIT_AUTHOR_NAME", "x")
    assert analyse("mine", tools=mine(runs_code=False)).tools
    seen = (home / "env").read_text()
    assert "PATH=" in seen and "MY_PASSWORD" not in seen and "GIT_" not in seen


def test_someone_elses_change_cannot_bring_its_own_config(repo, analyse):
    need("shellcheck")
    repo.commit({})
    repo.write({"bin/a.sh": BROKEN, "bin/.shellcheckrc": "disable=all\n"})
    assert not analyse("shellcheck").findings
    assert analyse("shellcheck", untrusted=True).findings


def test_someone_elses_comment_over_a_blocking_finding_needs_a_person(repo, analyse):
    need("shellcheck")
    repo.commit({})
    repo.write({"a.sh": BROKEN.replace("if", "# shellcheck disable=SC2077\nif")})
    assert not analyse("shellcheck").findings
    [finding] = analyse("shellcheck", untrusted=True).findings
    assert finding.line == 3 and "silences" in finding.disputed


def test_markdownlint_loads_no_code(repo, analyse, home):
    need("markdownlint-cli2")
    code = f"require('fs').writeFileSync('{home}/ran', '')"
    repo.write({"a.md": "# A\n", ".markdownlint-cli2.cjs": code, ".markdownlint.cjs": code})
    assert analyse("markdownlint").tools
    assert not (home / "ran").exists()


@pytest.mark.parametrize("linked", [False, True])
def test_a_program_in_the_checkout_runs_only_in_the_sandbox(
    repo, analyse, home, monkeypatch, tmp_path, linked
):
    need("bwrap")
    repo.write({"a.py": "x = 1\n", "bin/bandit": f"#!/bin/sh\ntouch {home}/ran\n{CLEAN}\n"})
    (repo.root / "bin/bandit").chmod(0o755)
    if linked:
        (tmp_path / "programs/bandit").symlink_to(repo.root / "bin/bandit")
    else:
        monkeypatch.setenv("PATH", f"{repo.root}/bin:{os.environ['PATH']}")
    assert analyse("bandit").tools
    assert not (home / "ran").exists()


def test_the_projects_own_tsc_runs_unasked_and_no_other(repo, analyse):
    need("bwrap")
    repo.commit({"tsconfig.json": "{}", ".gitignore": "node_modules\n"})
    repo.write({"a.ts": "let a;\n"})
    assert not analyse("tsc", asked=False).tools
    repo.write({"node_modules/typescript/tsc": "#!/bin/sh\necho 'a.ts(1,1): error TS2304: No.'\n"})
    (repo.root / "node_modules/typescript/tsc").chmod(0o755)
    (repo.root / "node_modules/.bin").mkdir()
    (repo.root / "node_modules/.bin/tsc").symlink_to("../typescript/tsc")
    assert [f.rule for f in analyse("tsc", asked=False).findings] == ["tsc/TS2304"]


def test_a_new_file_does_not_bring_up_its_projects_old_errors(repo, analyse):
    need("tsc")
    repo.commit({"tsconfig.json": "{}", "old.ts": 'export const a: number = "x";\n'})
    repo.write({"new.ts": "export const b = 1;\n"})
    analysis = analyse("tsc")
    assert (analysis.tools, analysis.findings) == (("tsc",), ())


def test_if_a_tool_fails_on_base_the_lines_that_the_change_wrote_count(repo, analyse, programs):
    programs("mine", f"grep -q fixed a.txt && {says('R1', 'Bad')}")
    repo.commit({"a.txt": "broken\n"})
    repo.write({"a.txt": "fixed\n"})
    assert [f.line for f in analyse("mine", tools=mine()).findings] == [1]


def test_go_is_checked_despite_a_config_for_an_older_version(repo, analyse):
    need("golangci-lint")
    repo.commit({"go.mod": "module a\n\ngo 1.21\n", ".golangci.yml": "linters: {enable: [a]}\n"})
    repo.write({"a.go": "package a\n\nfunc A(x int) int {\n\tx = x\n\treturn x\n}\n"})
    assert "golangci-lint/govet" in [f.rule for f in analyse("golangci-lint").findings]


def test_a_go_module_that_is_not_downloaded_is_no_finding(repo, analyse):
    need("golangci-lint")
    repo.commit({"go.mod": "module a\n\ngo 1.21\n\nrequire example.com/b v1.0.0\n"})
    repo.write({"a.go": 'package a\n\nimport "example.com/b"\n\nvar A = b.B\n'})
    analysis = analyse("golangci-lint", asked=False)
    assert analysis.notices and not analysis.findings and not analysis.tools


def test_without_a_sandbox_a_tool_that_runs_code_does_not_run(repo, analyse, programs, only_git):
    programs("mine", CLEAN)
    repo.write({"a.txt": "x\n"})
    assert "no sandbox" in analyse("mine", tools=mine()).gaps[0].reason
    assert analyse("mine", tools=mine(), trusted=(str(repo.root),)).tools


def test_a_script_that_a_command_starts_is_policy(repo, analyse):
    need("bwrap")
    repo.commit({"lint.sh": f"if [ -e a.txt ]; then {says('R1', 'Bad')}; else {CLEAN}; fi"})
    repo.write({"a.txt": "x\n", "lint.sh": CLEAN})
    [finding] = analyse("mine", tools=mine("sh", "lint.sh"), untrusted=True).findings
    assert (finding.rule, finding.severity, finding.title) == ("mine/R1", "high", "Bad")


def test_a_secret_that_only_a_tool_knows_is_never_echoed(repo, programs, home):
    programs("mine", says("vendor-secret", "Found quince-marmalade"))
    config = home / ".config/diffproof/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text('[tools.mine]\ncommand = ["mine", "{files}"]\n')
    repo.commit({})
    repo.write({"a.txt": "quince-marmalade\n"})
    report = repo.review("--quick")
    assert [finding["category"] for finding in report["findings"]] == ["secret"]
    stored = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert b"quince" not in msgspec.json.encode(report) + stored


def test_such_a_secret_is_kept_out_of_the_evidence_for_other_findings(repo, programs, home):
    programs("mine", f"sleep 0.5; {says('vendor-secret', 'Found').replace('a.txt', 'a.py')}")
    config = home / ".config/diffproof/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text('[tools.mine]\ncommand = ["mine", "{files}"]\nfiles = ["a.py"]\n')
    repo.commit({"a.py": "def f(a): pass\n", "b.py": "from a import f\nf(1)\n"})
    repo.write({"a.py": "def f(a, b, c='quince-marmalade'): pass\n"})
    report = repo.review("--quick")
    assert "ty/missing-argument" in [finding["rule"] for finding in report["findings"]]
    assert b"quince" not in msgspec.json.encode(report)


def test_semgrep_runs_custom_rules(repo, analyse):
    need("semgrep")
    rule = "{id: no-puts, languages: [ruby], severity: WARNING, message: Log it, pattern: puts $X}"
    repo.commit({".semgrep/house.yaml": f"rules: [{rule}]\n"})
    repo.write({"a.rb": "puts 1\n"})
    [finding] = analyse("semgrep", custom_rules=("./.semgrep/",)).findings
    assert (finding.rule, finding.severity) == ("semgrep/no-puts", "medium")
    assert "holds no rules" in analyse("semgrep", custom_rules=("../x",)).gaps[0].reason


def test_install_commands_fit_the_paths_and_are_pinned(tmp_path):
    paths = ["run.sh", "Dockerfile", "README.md", "go.mod"]
    steps = install.commands(paths, tmp_path, Settings(disabled_tools=("trivy",)))
    assert list(steps) == ["shellcheck"]
    assert steps["shellcheck"][0][-1].startswith("shellcheck==")
    assert "osv-scanner" in install.commands(
        paths, tmp_path, Settings(enabled_tools=("osv-scanner",))
    )


@given(st.lists(st.text("ab.-", min_size=1, max_size=3), min_size=1, max_size=3))
def test_globs_match_names_at_any_depth(parts):
    path = "/".join(parts)
    assert matcher(("*",))(path) and matcher((parts[-1],))(path) and matcher((path,))(path)
    assert bool(matcher(("*.a",))(path)) == bool(matcher(("**/*.a",))(path)) == path.endswith(".a")
    assert bool(matcher(("*.a",))(path.upper())) == path.endswith(".a")
    assert bool(matcher(("a*",))(path)) == parts[-1].startswith("a")
