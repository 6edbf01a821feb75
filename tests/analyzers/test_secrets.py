from diffproof.analyzers import secrets
from support.fake_secrets import noise, private_key

TOKEN, ROTATED = "ghp_" + noise(36), "ghp_" + noise(36, seed=1)


def found(repo, **settings):
    return [(f.path, f.line, f.severity) for f in secrets.run(repo.job(**settings)).findings]


def test_skipped_files_are_checked_and_the_finding_withholds_the_secret(repo):
    paths = [".env", "big.txt", "dist/a.min.js", "ignored.py", "yarn.lock"]
    repo.write(dict.fromkeys(paths, f"\nA={TOKEN}\n") | {"big.txt": f"{'a ' * 2**21}\n{TOKEN}"})
    assert found(repo, ignore=("ignored.py",)) == [(path, 2, "critical") for path in paths]
    analysis = secrets.run(repo.job())
    assert analysis.tools == ("secrets",)
    assert TOKEN[4:12] not in repr(analysis)


def test_a_moved_secret_is_not_new(repo):
    repo.commit({"a.py": f"a = '{TOKEN}'\n", "b.py": "b = 1\n"})
    repo.write({"a.py": None, "b.py": f"b = 1\nc = Client('{TOKEN}')\n"})
    assert found(repo) == []


def test_a_rotated_secret_is_new(repo):
    repo.commit({"a.py": f"a = '{TOKEN}'\n", "id_rsa": private_key()})
    repo.write({"a.py": f"a = '{ROTATED}'\n", "id_rsa": private_key(seed=1)})
    assert found(repo) == [("a.py", 1, "critical"), ("id_rsa", 2, "critical")]


def test_a_key_for_tests_that_is_generated_again_is_not_new(repo):
    repo.commit({"tests/a.key": private_key()})
    repo.write({"tests/a.key": private_key(seed=1)})
    assert found(repo) == []


def test_an_old_secret_beside_an_edit_is_not_new(repo):
    repo.commit({"a.py": f"a = '{TOKEN}'\n"})
    repo.write({"a.py": f"import os\na = '{TOKEN}'\n"})
    assert found(repo) == []


def test_test_credentials_do_not_block_but_a_providers_key_does(repo):
    repo.write({"tests/a.py": f"password = '{noise(20)}'\n'{TOKEN}'", "tests/a.key": private_key()})
    assert found(repo) == [("tests/a.key", 2, "low"), ("tests/a.py", 2, "critical")]
