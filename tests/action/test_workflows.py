import re
import subprocess
from pathlib import Path

import pytest
import yaml

from support.repos import need

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted(ROOT.glob("examples/workflows/*.yml"))
WORKFLOWS = sorted([*EXAMPLES, *ROOT.glob(".github/workflows/*.yml")])
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


@pytest.mark.parametrize(
    "argv",
    [["actionlint"], ["zizmor", "--offline", "--strict-collection", ROOT / "action.yml"]],
    ids=lambda argv: argv[0],
)
def test_the_linters_pass(argv):
    program = need(str(ROOT / ".tools/bin" / argv[0]))
    done = subprocess.run([program, *argv[1:], *WORKFLOWS], capture_output=True, check=False)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


def test_other_actions_are_pinned_by_commit():
    texts = [file.read_text() for file in [*WORKFLOWS, ROOT / "action.yml"]]
    used = [name for text in texts for name in re.findall(r"uses: (\S+)", text)]
    assert [name for name in used if not re.search(r"@[0-9a-f]{40}$|/diffproof@|^\./", name)] == []
    assert not any("pull_request_target" in text for text in texts)


@pytest.mark.parametrize("file", EXAMPLES, ids=lambda file: file.name)
def test_a_new_base_is_reviewed_and_a_new_title_cancels_nothing(file):
    workflow = yaml.safe_load(file.read_text())
    assert "edited" in workflow[True]["pull_request"]["types"]  # YAML reads `on` as true.
    assert "github.event.changes.base" in workflow["jobs"]["review"]["if"]
    assert "concurrency" not in workflow


def test_every_input_reaches_the_command_and_the_manual():
    review = next(step for step in ACTION["runs"]["steps"] if step.get("id") == "review")
    source = (ROOT / "src/diffproof/action/inputs.py").read_text()
    manual = (ROOT / "docs/action.md").read_text()
    for name in ACTION["inputs"]:
        assert (
            review["env"][f"INPUT_{name.upper().replace('-', '_')}"] == f"${{{{ inputs.{name} }}}}"
        )
        assert f'"{name}"' in source
    assert [n for n in [*ACTION["inputs"], *ACTION["outputs"]] if f"`{n}`" not in manual] == []


@pytest.mark.parametrize("file", WORKFLOWS, ids=lambda file: file.name)
def test_the_examples_use_inputs_that_exist(file):
    steps = [s for job in yaml.safe_load(file.read_text())["jobs"].values() for s in job["steps"]]
    ours = [step for step in steps if "/diffproof@" in step.get("uses", "")]
    assert {name for step in ours for name in step.get("with", ())} <= set(ACTION["inputs"])
