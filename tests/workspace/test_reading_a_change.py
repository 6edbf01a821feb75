"""Whatever the repository and its settings, the change that we read is the one that git lists."""

import os

import pytest

from support.repos import Repo

CLEAN = "def f():\n    return 1\n"
BUGGY = "def f():\n    return missing\n"


def places(report):
    return [(f["path"], f["line"]) for f in report["findings"] if f["severity"] != "info"]


def covered(report):
    return {file["path"]: (file["state"], file["reason"]) for file in report["coverage"]}


def snapshot(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize("target", [(), ("--staged",)])
@pytest.mark.parametrize(
    "setting",
    [
        "diff.external=/bin/true",
        "diff.noprefix=true",
        "diff.mnemonicPrefix=true",
        "color.ui=always",
        "diff.context=50",
        "diff.interHunkContext=50",
        "diff.relative=true",
        "diff.renames=false",
        "core.quotePath=false",
        "core.splitIndex=true",
        "core.autocrlf=true",
        "status.showUntrackedFiles=no",
        "grep.patternType=fixed",
    ],
)
def test_no_git_setting_changes_the_result(repo, setting, target):
    repo.git("config", "--global", *setting.split("="))
    repo.commit({"a.py": CLEAN})
    repo.stage({"a.py": BUGGY})
    report = repo.review(*target)
    assert (report["exit"], places(report)) == (1, [("a.py", 2)])


@pytest.mark.parametrize("name", ["a b.py", 'a"b.py', "größe.py", "a\tb.py", "-a.py", ":(x)*.py"])
def test_odd_names_are_reviewed_under_their_real_name(repo, name):
    repo.commit({"README": "x\n"})
    repo.write({name: BUGGY})
    assert places(repo.review()) == [(name, 2)]


def test_a_name_that_is_not_utf8_is_reviewed(repo):
    repo.write({os.fsdecode(b"caf\xe9.py"): BUGGY})
    assert places(repo.review()) == [("caf\\xe9.py", 2)]


def test_content_decides_what_is_binary(repo):
    repo.commit({".gitattributes": "*.py -diff\n*.png diff\n", "a.py": CLEAN})
    repo.write({"a.py": BUGGY, "logo.png": b"\x89PNG\0\1"})
    report = repo.review()
    assert places(report) == [("a.py", 2)]
    assert covered(report)["logo.png"] == ("skipped", "binary")


@pytest.mark.parametrize("target", [(), ("--staged",), ("--commit", "HEAD")])
def test_no_filter_or_hook_runs(repo, tmp_path, target):
    repo.commit({".gitattributes": "*.py filter=spy diff=spy\n", "a.py": CLEAN})
    repo.commit({"a.py": BUGGY})
    repo.stage({"b.py": BUGGY})
    repo.write({"a.py": BUGGY + "\n"})
    spy = f"touch {tmp_path}/ran; cat"
    for key in ("filter.spy.clean", "filter.spy.smudge", "diff.spy.textconv", "core.fsmonitor"):
        repo.git("config", key, spy)
    repo.git("config", "filter.spy.required", "true")
    assert repo.review(*target)["status"] == "failed"
    assert not (tmp_path / "ran").exists()


def test_a_working_tree_encoding_is_read_as_git_stores_it(repo):
    repo.commit({".gitattributes": "*.py working-tree-encoding=UTF-16\n"})
    repo.write({"a.py": BUGGY.encode("utf-16")})
    assert places(repo.review()) == [("a.py", 2)]


@pytest.mark.parametrize(
    "content",
    [
        b"# caf\xe9\ndef f():\n    return missing\n",
        b"# x\r\ndef f():\r\n    return missing\r\n",
        b"x = 1\ry = 2\ndef f():\n    return missing\n",
        b"\xef\xbb\xbf# x\ndef f():\n    return missing",
        "# a\u2028b\x0c\ndef f():\n    return missing\n".encode(),
    ],
)
def test_lines_are_counted_as_git_counts_them(repo, content):
    repo.write({"a.py": content})
    assert places(repo.review()) == [("a.py", 3)]


def test_autocrlf_does_not_make_every_line_new(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.commit({"a.txt": "a\r\nb\r\nc\r\n"})
    repo.write({"a.txt": "a\r\nB\r\nc\r\n"})
    assert repo.workspace().change.files[0].added_lines() == [2]


@pytest.mark.parametrize("target", [(), ("--staged",)])
def test_a_repository_with_no_commit(repo, target):
    assert repo.review(*target)["status"] == "skipped"
    repo.stage({"a.py": BUGGY})
    assert places(repo.review(*target)) == [("a.py", 2)]


def test_every_kind_of_change_is_in_coverage(repo):
    first = repo.commit({"old.py": CLEAN, "gone.txt": "x\n", "was_file": "y\n", "tool.sh": "ls\n"})
    repo.git("mv", "old.py", "new.py")
    repo.write({"gone.txt": None, "logo.png": b"\0", "was_file": None, "empty.py": ""})
    repo.write({"was_file/now_folder.txt": "z\n"})
    (repo.root / "link").symlink_to("/etc/passwd")
    (repo.root / "tool.sh").chmod(0o755)
    Repo.create(repo.root / "nested")
    (repo.root / "module").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{first},module")
    assert covered(repo.review()) == {
        "empty.py": ("reviewed", None),
        "gone.txt": ("reviewed", "deleted"),
        "link": ("skipped", "symbolic link"),
        "logo.png": ("skipped", "binary"),
        "module": ("skipped", "submodule"),
        "nested": ("skipped", "submodule"),
        "new.py": ("reviewed", "renamed from old.py"),
        "tool.sh": ("reviewed", None),
        "was_file": ("reviewed", "deleted"),
        "was_file/now_folder.txt": ("reviewed", None),
    }


def test_a_file_that_was_binary_or_a_link_is_reviewed_whole(repo):
    (repo.root / "b.py").symlink_to("a.py")
    repo.commit({"a.py": b"\0"})
    repo.write({"b.py": None})
    repo.write({"a.py": BUGGY, "b.py": BUGGY})
    assert [file.added_lines() for file in repo.workspace().change.files] == [[1, 2], [1, 2]]


def test_untracked_files_are_reviewed_and_ignored_ones_are_not(repo):
    repo.commit({".gitignore": "build/\n"})
    repo.write({"new.py": BUGGY, "build/out.py": BUGGY})
    assert list(covered(repo.review())) == ["new.py"]


def test_the_index_is_reviewed_and_nothing_is_written(repo):
    repo.commit({"a.py": CLEAN, "ruff.toml": "fix = true\n"})
    repo.stage({"a.py": "import os\n" + BUGGY})
    repo.write({"a.py": "import os\n" + CLEAN, "untracked.py": "import sys\n"})
    before = snapshot(repo.root)
    assert ("a.py", 3) in places(repo.review("--staged"))
    assert repo.review()["status"] == "passed"
    assert snapshot(repo.root) == before


def test_the_index_that_a_hook_is_given_is_the_one_reviewed(repo, tmp_path):
    repo.commit({"a.py": CLEAN})
    repo.write({"a.py": BUGGY})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_INDEX_FILE", str(tmp_path / "other-index"))
        repo.git("add", "a.py")
        assert repo.review("--staged")["status"] == "failed"
    assert repo.review("--staged")["status"] == "skipped"


@pytest.mark.parametrize("target", [(), ("--base", "main")])
def test_the_merge_base_comes_from_the_remote(repo, target):
    stale = repo.commit({"a.py": CLEAN})
    theirs = repo.commit({"theirs.py": BUGGY})
    repo.git("update-ref", "refs/remotes/origin/main", theirs)
    repo.git("switch", "-qc", "feature")
    repo.git("branch", "-f", "main", stale)
    repo.commit({"mine.py": CLEAN})
    report = repo.review(*target)
    assert list(covered(report)) == ["mine.py"]
    assert theirs[:10] in repo.run("review", *target).stdout


def test_a_range_leaves_out_uncommitted_work(repo):
    base = repo.commit({"a.py": CLEAN})
    repo.commit({"b.py": CLEAN})
    repo.write({"b.py": BUGGY})
    assert repo.review("--base", base)["status"] == "passed"


def test_old_lint_is_not_reported(repo):
    old = "".join(f"def f{n}():\n    return missing{n}\n" for n in range(200))
    repo.commit({"a.py": old})
    repo.write({"a.py": "def new():\n    return unknown\n" + old})
    assert places(repo.review()) == [("a.py", 2)]


def test_moved_code_keeps_its_old_problems(repo):
    repo.commit({"a.py": BUGGY + "\n\ndef g(text):\n    return eval(text)\n", "c.py": "x = 1\n"})
    repo.write({"a.py": "y = 2\n", "b.py": BUGGY, "c.py": "def h(text):\n    return eval(text)\n"})
    assert places(repo.review()) == []


def test_words_about_tokens_are_not_secrets(repo):
    rows = [f'    ("model-{n}", {n}000),  # max tokens: "context-window-{n}"\n' for n in range(13)]
    repo.write({"limits.py": "LIMITS = [\n" + "".join(rows) + "]\n"})
    assert places(repo.review()) == []


@pytest.mark.parametrize("path", ["requirements.txt", "NOTES.md", "poetry.lock", "docs/a.txt"])
def test_ignores_do_not_hide_secrets(repo, path):
    repo.commit({".diffproof.toml": 'ignore = ["docs/"]\n'})
    repo.write({path: "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hL3nR5" + "\n"})
    assert places(repo.review()) == [(path, 1)]


def test_only_tools_that_ran_are_listed(repo):
    repo.write({"notes.txt": "hello\n"})
    tools = repo.review()["tools"]
    assert "secrets" in tools
    assert not {"ruff", "ty", "semgrep", "shellcheck"} & set(tools)


def test_a_path_narrows_the_review_but_not_what_it_knows(repo):
    use = "from lib.a import {0}\n\n{0}()\n"
    repo.commit({"lib/a.py": CLEAN, "app.py": use.format("f"), "other.py": use.format("f")})
    repo.write({"lib/a.py": CLEAN.replace("f()", "g()"), "app.py": use.format("g") + "oops\n"})
    report = repo.review("lib")
    assert (list(covered(report)), places(report)) == (["lib/a.py"], [("other.py", 1)])


def test_a_linked_worktree_and_a_subfolder(repo, tmp_path):
    repo.commit({"pkg/a.py": CLEAN})
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    inside = Repo(tmp_path / "linked/pkg")
    inside.write({"a.py": BUGGY})
    assert places(inside.review("a.py")) == [("pkg/a.py", 2)]


def test_a_sha256_repository(tmp_path):
    repo = Repo.create(tmp_path / "repo", "--object-format=sha256")
    repo.commit({"a.py": BUGGY})
    assert places(repo.review("--commit", "HEAD")) == [("a.py", 2)]


def test_a_partial_clone(repo, tmp_path):
    repo.commit({"a.py": CLEAN})
    repo.commit({"a.py": BUGGY})
    repo.commit({"a.py": CLEAN + "\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", f"file://{repo.root}", str(tmp_path / "thin"))
    assert places(Repo(tmp_path / "thin").review("--commit", "HEAD~")) == [("a.py", 2)]


def test_a_shallow_commit_is_not_taken_for_a_root(repo, tmp_path):
    repo.commit({"a.py": BUGGY})
    repo.commit({"b.py": CLEAN})
    repo.git("clone", "-q", "--depth=1", f"file://{repo.root}", str(tmp_path / "shallow"))
    done = Repo(tmp_path / "shallow").run("review", "--commit", "HEAD")
    assert (done.returncode, "--deepen" in done.stderr) == (2, True)


def test_conflicts_in_the_work_tree_are_found(repo):
    repo.commit({"a.txt": "one\n"})
    repo.git("switch", "-qc", "other")
    repo.commit({"a.txt": "two\n"})
    repo.git("switch", "-q", "main")
    repo.commit({"a.txt": "three\n"})
    repo.git("merge", "other", check=False)
    assert places(repo.review()) == [("a.txt", 1)]
    assert "unresolved conflicts" in repo.run("review", "--staged").stderr
