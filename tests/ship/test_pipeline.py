import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffproof.core.errors import UsageError
from diffproof.ship.pipeline import conditions
from diffproof.ship.pipeline.reading import read_pipeline
from support.github.routes.ci import Job
from support.repos import DIFFPROOF
from support.shipping import TAX, UNFORMATTED, run_here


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
    assert ran.code == 1 and "did not finish in 0.2" in ran.text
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


def test_a_failure_in_a_pipe_fails_the_step(repo, file):
    file.write_text("steps:\n- run: false | cat\n- run: touch ran\n")
    assert run_here(repo.root, "pipeline", file).code == 1
    assert not (repo.root / "ran").exists()


@pytest.mark.parametrize(
    ("step", "said"),
    [
        (r'run: "\UFFFFFFFF"', "Not valid YAML"),
        (r'run: "\U00110000"', "Not valid YAML"),
        (r'run: "a\0"', "stands for no text"),
        (r'run: "\ud800"', "stands for no text"),
        ("- " * 5000, "nested too deeply"),
        (f"{{uses: ship, with: {{require: [{'a, ' * 200}]}}}}", "at most 100 names"),
        ("{run: a, if: 'changed [z-a]'}", "bad character range"),
        (f"{{run: a, if: changed a{'*a' * 20}b}}", "too many stars"),
        (f"{{run: a, if: {'always or ' * 200}always}}", "over 1,000 characters"),
        (f"{{{'a: b, ' * 200}}}", "at most 100 keys"),
    ],
    ids=lambda text: text[:20],
)
def test_a_strange_step_is_refused_with_its_cause(file, step, said):
    file.write_text(f"steps:\n- {step}\n")
    with pytest.raises(UsageError, match=said):
        read_pipeline(file)


@given(st.integers(0, 70), st.integers(0, 3), st.text("\\\"'[]{}&*!?:-#%0U \n\t", max_size=4))
def test_a_damaged_pipeline_is_read_or_refused(tmp_path_factory, start, length, noise):
    text = 'steps:\n- {run: "a", if: changed b, timeout: 1m}\n- uses: ship\n  with: {all: yes}\n'
    file = tmp_path_factory.getbasetemp() / "damaged.yml"
    file.write_text(text[:start] + noise + text[start + length :])
    try:
        steps = read_pipeline(file)
    except UsageError as error:
        assert error.problem.startswith(str(file)) and error.remedy
    else:
        assert steps and all(bool(step.run) != bool(step.uses) for step in steps)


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


STEPS = "steps:\n- review\n- {uses: branch, with: {message: Add tax}}\n- commit\n"


@pytest.mark.parametrize("steps", [f"{STEPS}- merge\n", "steps:\n- review\n- ship\n"])
@pytest.mark.parametrize("moment", ["Merged", "Back on"])
def test_a_pipeline_killed_after_its_merge_carries_on(desk, file, killed, steps, moment):
    file.write_text(f"{steps}- run: touch after\n")
    desk.clone.stage(UNFORMATTED)
    killed(moment, "pipeline", file, "--yes")
    ran = desk.run("pipeline", file, "--yes")
    assert ran.code == 0 and (desk.root / "after").exists(), ran.text
    assert len(desk.landed) == 1 and desk.git("branch", "--format=%(refname:short)") == "main"


def test_steps_that_passed_vouch_for_no_other_work(desk, file, killed):
    file.write_text("steps:\n- run: grep 20 shop/tax.py\n- ship\n")
    desk.clone.stage(TAX)
    killed("Opened", "pipeline", file, "--yes")
    desk.git("switch", "-qc", "other")
    assert "you are on other" in desk.run("pipeline", file, "--yes").text
    desk.git("switch", "-q", "-")
    desk.clone.stage({"shop/tax.py": "RATE = 5\n"})
    assert "files have changed" in desk.run("pipeline", file, "--yes").text
    assert "exited with 1" in desk.run("pipeline", file, "--yes", "--restart").text
    assert not desk.landed


def test_a_commit_made_after_the_push_is_merged_too(desk, file):
    more = "- pull-request\n- run: echo 2 >VERSION && git add VERSION\n- commit\n- merge\n"
    file.write_text(STEPS + more)
    desk.clone.stage(TAX)
    assert desk.run("pipeline", file, "--yes").code == 0
    assert desk.remote("show", "main:VERSION") == "2"


def test_required_checks_outlast_an_interruption(desk, file, killed):
    desk.ci.jobs["optional"] = Job(lambda _: "skipped")
    file.write_text(STEPS + "- {uses: checks, with: {require: lint}}\n- merge\n")
    desk.clone.stage(TAX)
    killed("[5/5]", "pipeline", file, "--yes")
    assert desk.run("pipeline", file, "--yes").code == 0 and desk.landed


def test_a_missing_remote_is_told_before_the_first_step(repo, file):
    file.write_text("steps:\n- run: touch ran\n- ship\n")
    assert "diffproof init" in run_here(repo.root, "pipeline", file).text
    assert not (repo.root / "ran").exists()


def test_a_step_with_no_usable_name_is_a_mistake_like_any_other(repo, file):
    file.write_text("steps:\n- run: [a, b]\n- run: a\n")
    assert "steps.yml:2: Write one value" in run_here(repo.root, "pipeline", file).text


def test_the_plan_says_what_is_deployed(repo, file):
    file.write_text("steps:\n- {uses: deploy, with: {release: 1.10}, if: success()}\n")
    assert "release=1.10" in run_here(repo.root, "pipeline", file, "--dry-run").text
