import shutil

from support.repos import Repo


def notes(repo):
    return repo.run("memory", "list").stdout


def test_notes_follow_the_project_and_not_the_path(repo, tmp_path):
    repo.run("memory", "add", "Prices are in cents")
    repo.commit({"a.py": "x = 1\n"})
    assert "cents" in notes(repo)
    repo.git("clone", "-q", "--bare", ".", str(tmp_path / "remote"))

    shutil.rmtree(repo.root)
    Repo.create(repo.root).commit({"b.js": "let y\n"})
    assert "cents" not in notes(repo)

    shutil.rmtree(repo.root)
    Repo(tmp_path).git("clone", "-q", "remote", str(repo.root))
    assert "cents" in notes(repo)
