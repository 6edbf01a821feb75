import subprocess
from pathlib import Path

import pytest

from support.github.routes.administration import labels
from support.github.routes.merging import rules
from support.repos import Repo, need
from support.shipping import run_here

ACTIONLINT = Path(__file__).parents[2] / ".tools/bin/actionlint"
PROJECTS = {
    "python -m pytest": {"pyproject.toml": "[project]\n[tool.ruff]\n", "tests/test_a.py": ""},
    "npm run test": {"package.json": '{"scripts": {"test": "vitest"}}', "package-lock.json": "{}"},
    "go test ./...": {"go.mod": "module example.com/a\n"},
    "cargo test --workspace": {"Cargo.toml": "[package]\n"},
}


@pytest.mark.parametrize("tests", PROJECTS)
def test_the_workflows_pass_actionlint(repo, tests):
    repo.write(PROJECTS[tests])
    named = ["--action", "acme/diffproof@v1"] * ("npm" not in tests)
    done = repo.run("init", "--local", *named)
    assert done.returncode == 0, done.stderr
    assert ("switched off" in done.stdout) == (not named)
    assert f"run: {tests}\n" in (repo.root / ".github/workflows/ci.yml").read_text()
    linted = subprocess.run(
        [need(str(ACTIONLINT))], cwd=repo.root, capture_output=True, check=False
    )
    assert linted.returncode == 0, linted.stdout


def test_it_overwrites_nothing(repo):
    mine = {"readme.rst": "a", ".gitignore": "b", ".github/workflows/t.yml": "on: pull_request"}
    repo.write(mine | {"app.py": "", "requirements.txt": "Flask==3\n"})
    assert "Python with flask" in run_here(repo.root, "init", "--local").text
    assert {path: (repo.root / path).read_text() for path in mine} == mine
    assert not {"README.md", "ci.yml"} & {file.name for file in repo.root.rglob("*")}
    assert "All is in place" in run_here(repo.root, "init", "--local").text


def test_a_new_folder_becomes_a_private_repository(signed_in, tmp_path):
    folder = Repo(tmp_path / "my app")
    folder.write({"go.mod": "module example.com/a\n"})
    assert "Add --yes" in folder.run("init").stderr and not (folder.root / ".git").exists()
    ran = run_here(folder.root, "init", "--labels", "--protect", "--yes")
    assert ran.code == 0 and "diffproof push -u origin main" in ran.text, ran.text
    hosted = signed_in.repos["maintainer/my-app"]
    assert hosted.private and "size/M" in labels(hosted)
    assert (folder.root / "LICENSE").read_text().endswith(" Test\n")
    assert folder.git("remote", "get-url", "origin") == f"{hosted.url}.git"
    folder.commit({}, "Start the project")  # The new hooks pass the new files.
    folder.git("push", "-q", "--no-verify", str(hosted.bare.root), "main")
    assert run_here(folder.root, "init", "--protect", "--labels", "--yes").code == 0
    assert rules(hosted).checks == ["go"]


def test_a_repository_that_exists_is_not_taken_over(signed_in, shop, repo):
    ran = run_here(repo.root, "init", "--name", shop.name, "--yes")
    assert "exists already" in ran.text and not repo.git("remote")


def test_a_file_in_the_workflows_way_is_named(repo):
    repo.write({".github": ""})
    assert "is a file" in run_here(repo.root, "init", "--local").text
    assert repo.git("status", "--porcelain") == "?? .github"


def test_package_json_may_hold_comments_but_no_endless_nesting(repo):
    repo.write({"package.json": '{"scripts": {"//": ["Why"], "test": "vitest"}}'})
    assert "npm run test" in run_here(repo.root, "init", "--local", "--dry-run").text
    repo.write({"package.json": '{"a": ' + "[" * 100_000})
    assert "cannot be read" in run_here(repo.root, "init", "--local").text
