"""Each tool on its fixture: an old problem that stays quiet, and new ones that are reported.

A fixture with a `sample` stands in for a program that cannot be installed or needs the network.
"""

import shlex
import tomllib
from pathlib import Path

import pytest

from diffproof.analyzers.outside import catalog
from diffproof.core.settings import Settings
from support.repos import need

FIXTURES = Path(__file__).with_name("fixtures")
# These two run against stand-ins for their services in test_dependencies.py.
NAMES = [name for name in catalog.names(Settings()) if name not in ("npm-audit", "osv-scanner")]
STAND_IN = """
for arg; do case $arg in --report*=*.sarif) exec >"${{arg#*=}}";; esac; done
if grep -rqs {trigger} .; then printf %s {sample}; else printf %s {clean}; fi
"""


@pytest.mark.parametrize("name", NAMES)
def test_only_new_problems_are_reported(name, repo, analyse, programs):
    fixture = tomllib.loads((FIXTURES / f"{name}.toml").read_text())
    program = catalog.load(name, Settings()).program
    if sample := fixture.get("stand_in"):
        programs(program, STAND_IN.format(**{k: shlex.quote(v) for k, v in sample.items()}))
    elif program != "ruff":
        need(program)
    repo.commit(fixture["base"])
    repo.write(fixture["head"])
    status = repo.git("status", "--porcelain", "--ignored")
    analysis = analyse(name)
    assert (analysis.gaps, analysis.tools) == ((), (name,))
    found = [f for f in analysis.findings if f.category != "style" or fixture.get("with_style")]
    rows = [f"{f.path}:{f.line} {f.rule} {f.severity} {f.category}" for f in found]
    assert sorted(rows) == fixture["expected"]
    assert repo.git("status", "--porcelain", "--ignored") == status


@pytest.mark.parametrize("name", catalog.names(Settings()))
def test_a_data_file_starts_with_its_program_and_is_documented(name):
    tool = catalog.load(name, Settings())
    assert (catalog.FOLDER / f"{name}.toml").read_text().startswith(f'program = "{tool.program}"')
    assert catalog.how_to_get(tool)
    assert f"| `{name}` |" in (FIXTURES.parents[3] / "docs/tools.md").read_text()
