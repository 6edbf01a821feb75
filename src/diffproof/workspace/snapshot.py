"""The index and the work tree as trees, made with a copy of the index."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from diffproof.core.change import FileChange
from diffproof.core.errors import UsageError
from diffproof.core.limits import MAX_READ_BYTES
from diffproof.workspace.diff import refuse_too_many
from diffproof.workspace.repository import Repository, output
from diffproof.workspace.scratch import SNIFF_BYTES, Scratch, path_text


def index_tree(repository: Repository, scratch: Scratch) -> str:
    _copy_index(repository, scratch)
    written = scratch.attempt("write-tree", "--missing-ok")
    if b": unmerged (" in written.stderr:
        raise UsageError(
            "The index has unresolved conflicts.",
            "Resolve and `git add` them, or review the work tree without --staged.",
        )
    return output(written).decode().strip()


def work_tree(repository: Repository, scratch: Scratch) -> tuple[str, list[FileChange]]:
    """The tree that `git add --all` would give, and the changed files that it leaves out."""
    _copy_index(repository, scratch)
    # Git reads the user's files and settings, and writes to the scratch repository alone.
    env = {"GIT_INDEX_FILE": str(scratch.index), "GIT_OBJECT_DIRECTORY": str(scratch.objects)}
    inert = [*_without_filters(repository), "-c", "core.safecrlf=false", "-c", "core.compression=0"]
    options = ["-z", "-t", "--modified", "--others", "--exclude-standard"]
    rows = repository.git(*inert, "ls-files", *options, env=env).split(b"\0")[:-1]
    refuse_too_many(len(rows))
    names, left_out = [], []
    for name, is_new in {row[2:]: row.startswith(b"?") for row in rows}.items():
        if file := _unread(repository.root, name, is_new):
            left_out.append(file)
        else:
            names.append(name + b"\0")
    if names:
        # Removals go first, since a folder may have taken the place of a file.
        names.sort(key=lambda name: (repository.root / os.fsdecode(name[:-1])).is_file())
        update = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]
        repository.git(*inert, *update, stdin=b"".join(names), env=env)
    return scratch.write_tree(), left_out


def _copy_index(repository: Repository, scratch: Scratch) -> None:
    if repository.bare:
        raise UsageError("There is no work tree here.", "Name a change with --commit or --base.")
    with suppress(FileNotFoundError):  # Nothing was ever staged.
        # The copy keeps its time, by which git tells which files may have changed unseen.
        shutil.copy2(repository.index, scratch.index)
    for part in repository.git_dir.glob("sharedindex.*"):
        shutil.copy2(part, scratch.git_dir)


def _without_filters(repository: Repository) -> list[str]:
    """Options that switch off each filter program that the git config defines."""
    keys = repository.attempt("config", "-z", "--name-only", "--get-regexp", r"^filter\.").stdout
    return [part for key in os.fsdecode(keys).split("\0")[:-1] for part in ("-c", f"{key}=")]


def _unread(root: Path, name: bytes, is_new: bool) -> FileChange | None:
    """A nested repository, or a file too large to copy."""
    file, path = root / os.fsdecode(name), path_text(name).rstrip("/")
    if name.endswith(b"/"):
        return FileChange(path=path, old_path=None, status="added", content="submodule")
    if file.is_symlink() or not file.is_file() or file.stat().st_size <= MAX_READ_BYTES:
        return None
    with file.open("rb") as stream:
        binary = b"\0" in stream.read(SNIFF_BYTES)
    return FileChange(
        path=path,
        old_path=None if is_new else path,
        status="added" if is_new else "modified",
        content="binary" if binary else "oversize",
    )
