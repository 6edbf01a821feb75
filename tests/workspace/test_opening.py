import shutil

import pytest

from diffproof.workspace.scratch import Scratch
from diffproof.workspace.tree import Tree


def test_the_files_of_base_are_those_that_git_lists(repo):
    text = "".join(f"line {number}\n" for number in range(20))
    names = ("a.py", "a/b.py", "a-b.py", "kept.py", "now_link", "now_folder", "é.py")
    repo.commit({name: name for name in names} | {"moved.py": text})
    repo.write(dict.fromkeys(["a/b.py", "moved.py", "now_link", "now_folder"]))
    repo.write({"a.py": "", "new.py": "", "there.py": text, "now_folder/file": ""})
    (repo.root / "now_link").symlink_to("a.py")
    base = repo.workspace().base
    assert list(base.files.items()) == list(Tree(base.scratch, base.oid).files.items())


def test_an_interrupt_during_the_clean_up_leaves_nothing(monkeypatch):
    def interrupted(*args, **options):
        monkeypatch.setattr(shutil, "rmtree", remove)
        raise KeyboardInterrupt

    scratch, remove = Scratch(None), shutil.rmtree
    monkeypatch.setattr(shutil, "rmtree", interrupted)
    with pytest.raises(KeyboardInterrupt):
        scratch.close()
    assert not scratch.folder.exists()


def test_a_reader_that_an_interrupt_ended_does_not_stop_the_clean_up(repo):
    repo.write({"a.txt": "a\n"})
    workspace = repo.workspace()
    workspace.scratch._reader.kill()
    workspace.scratch._reader.wait()
    with pytest.raises(BrokenPipeError):
        workspace.head.blob("a.txt")
    workspace.scratch.close()
    assert not workspace.scratch.folder.exists()
