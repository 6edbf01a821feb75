import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffproof.ship.pipeline import conditions
from support.repos import DIFFPROOF
from support.shipping import UNFORMATTED, run_here


@pytest.fixture
def file(tmp_path):
    return tmp_path / "steps.yml"


def test_commands_and_built_in_steps_ship_a_change(desk, file):
    file.write_text(
        """\
steps:
  - run: ruff format --no-cache --check .
    heal: true
    if: changed *.py
  - uses: branch
    with: {message: Add tax}
  - commit
  - pull-request
  - labels
  - merge
""".replace("ruff", DIFFPROOF.removesuffix("diffproof") + "ruff")
    )
    desk.clone.stage(UNFORMATTED)
    ran = desk.run("pipeline", file, "--yes")
    assert ran.code == 0, ran.text
    assert desk.remote("log", "--format=%s", f"{desk.first}..refs/pull/1/head") == "Add tax"
    assert desk.remote("show", "main:shop/tax.py") == "RATE = 20"


def test_a_pipeline_cannot_commit_or_push_on_the_default_branch(desk, file):
    desk.clone.commit({"a.txt": "a\n"})
    desk.clone.stage({"b.txt": "b\n"})
    file.write_text("steps:\n- commit\n- {uses: push, if: always}\n")
    ran = desk.run("pipeline", file)
    assert ran.code == 1 and ran.text.count("is the default branch") == 2 and not desk.landed


def test_conditions_and_time_outs(repo, file):
    repo.commit({"a.txt": "a\n"})
    file.write_bytes(
        b"\xef\xbb\xbf"
        + b"""\
Steps:
  - {name: optional, run: exit 1, continue-on-error: Yes}
  - {run: touch one, if: optional failed and branch m*}
  - {run: touch no, if: not branch main or env UNSET_VARIABLE}
  - {name: slow, run: sleep 30, timeout: 0.2s}
  - {run: touch no}
  - {run: touch no, if: branch main}
  - {run: touch two, if: failure}
""".replace(b"\n", b"\r\n")
    )
    ran = run_here(repo.root, "pipeline", file)
    assert ran.code == 1 and "did not finish" in ran.text
    assert repo.git("status", "--porcelain") == "?? one\n?? two"


def test_every_mistake_is_told_with_its_line_before_anything_runs(repo, file):
    file.write_text(
        """\
steps:
  - run: touch ran
  - uses: comit
  - run: a
    timout: 3
  - run: b
    if: __import__('os').system('touch ran')
  - run: ! grep x y
  - {uses: deploy, heal: true}
  - {run: c, if: later passed, timeout: soon}
"""
    )
    ran = run_here(repo.root, "pipeline", file)
    lines = [int(line.split(":")[1]) for line in ran.text.splitlines()]
    assert ran.code == 2 and lines == [3, 5, 7, 8, 9, 10, 10]
    assert "Did you mean 'commit'" in ran.text and not (repo.root / "ran").exists()
    file.write_text("steps:\n\t- run: a\n")
    assert "steps.yml:2: Not valid YAML" in run_here(repo.root, "pipeline", file).text


def test_a_models_patch_for_a_command_is_only_shown(repo, file, model):
    repo.commit({"shop/tax.py": "RATE = 5\n"})
    repo.write({"shop/tax.py": "RATE = 20\n"})
    file.write_text("steps:\n- {run: grep 21 shop/tax.py, heal: true}\n")
    ran = run_here(repo.root, "pipeline", file)
    assert ran.code == 1 and "It would edit shop/tax.py" in ran.text
    assert (repo.root / "shop/tax.py").read_text() == "RATE = 20\n"


def test_a_killed_pipeline_carries_on(repo, file):
    repo.commit({"a.txt": "a\n"})
    file.write_text("steps:\n- run: echo x >>count\n- run: test -e go || kill -9 $PPID\n")
    assert (
        subprocess.run([DIFFPROOF, "pipeline", file], cwd=repo.root, check=False).returncode == -9
    )
    repo.write({"go": ""})
    assert run_here(repo.root, "pipeline", file).code == 0
    assert (repo.root / "count").read_text() == "x\n"


@given(
    st.lists(
        st.sampled_from(
            [*["not", "and", "or", "a", "failed", "env", "changed"], "'", "!", "[", "\\\\"]
        )
    )
)
def test_a_condition_is_refused_or_can_be_decided(words):
    try:
        condition = conditions.parse(" ".join(words), ["a"])
    except ValueError:
        return
    assert conditions.holds(condition, conditions.Facts("main", ["a"], {}, False)) in (True, False)
