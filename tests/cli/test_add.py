import json

from support.hooked import BUGGY, CLEAN, lenses_asked, nothing_found, use_model
from support.model_server import ModelServer
from support.repos import diffproof


def test_only_the_named_files_are_reviewed(repo):
    repo.stage({"earlier.py": BUGGY})
    repo.write({"src/a.py": CLEAN, "src/b.py": BUGGY})
    done = diffproof("add", "a*.py", "--output", "json", cwd=repo.root / "src")
    assert [file["path"] for file in json.loads(done.stdout)["coverage"]] == ["src/a.py"]
    assert (done.returncode, repo.run("add", "-A").returncode) == (0, 1)
    assert "src/b.py" in repo.git("diff", "--cached", "--name-only")


def test_a_model_looks_at_correctness_and_security(repo):
    repo.write({"a.py": CLEAN})
    with ModelServer(nothing_found) as server:
        assert repo.run("add", "a.py", env=use_model(server)).returncode == 0
    assert lenses_asked(server) == ["correctness", "security"]


def test_a_wrong_name_is_an_error_and_an_unchanged_file_is_not(repo):
    repo.commit({"a.py": CLEAN})
    assert [repo.run("add", name).returncode for name in ("typo.py", "a.py")] == [2, 0]
