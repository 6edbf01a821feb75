"""Open a target for review."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from operator import itemgetter
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from diffproof.core.change import Change, FileChange, Target
from diffproof.core.errors import UsageError
from diffproof.workspace.diff import Pair, changed_files, changed_pairs, files_of
from diffproof.workspace.policy import Folder, Policy
from diffproof.workspace.repository import Repository, find_repository, require_repository
from diffproof.workspace.scratch import Entry, Scratch
from diffproof.workspace.targets import Pinned, pin
from diffproof.workspace.tree import Tree


class Workspace(Struct, frozen=True, kw_only=True):
    """A change with both of its revisions, which differ in exactly the change's files."""

    change: Change
    base: Tree
    head: Tree
    policy: Policy
    untrusted: bool
    repository: Repository | None  # None for a patch reviewed outside any repository.
    scratch: Scratch  # Its `folder` is for tools' files, and goes when the review ends.

    @property
    def trusted_tree(self) -> Tree:
        """Where to look for excuses: someone else's change cannot vouch for itself."""
        return self.base if self.untrusted else self.head

    def between(self, base: Tree, head: Tree) -> "Workspace":
        """The same repository with another change, such as a suggestion applied to head."""
        files = tuple(changed_files(self.scratch, base.oid, head.oid))
        return replace(self, base=base, head=head, change=replace(self.change, files=files))


@contextmanager
def open_workspace(folder: Path, target: Target) -> Iterator[Workspace]:
    repository = find_repository(folder) if target.kind == "patch" else require_repository(folder)
    root = repository.root if repository else folder.resolve()
    paths = [_inside(root, folder, path) for path in target.paths]
    with closing(Scratch(repository)) as scratch:
        here = folder.resolve().relative_to(root).parts if root in folder.resolve().parents else ()
        pinned = pin(repository, scratch, target, "/".join(here))
        base, head = _narrow(scratch, pinned, paths, target.omit)
        files = _files(scratch, pinned, base, head, paths)
        # The tip, not the merge base: branching from an old commit must not bring back old policy.
        ranged = repository and target.untrusted and target.kind == "range"
        tip = repository.commit(target.base) if repository and ranged else pinned.base_tree
        theirs = base if base.oid == tip else Tree(scratch, tip)
        _check_paths(root, paths, files, head)
        yield Workspace(
            change=Change(
                title=pinned.title + (f", in {', '.join(paths)}" if any(paths) else ""),
                base=pinned.base,
                head=pinned.head,
                files=files,
                description=target.description,
            ),
            base=base,
            head=head,
            policy=theirs if target.untrusted else Folder(root),
            untrusted=target.untrusted,
            repository=repository,
            scratch=scratch,
        )


def _inside(root: Path, folder: Path, path: str) -> str:
    """A path as the user typed it, from the root of the repository; "" is the root."""
    typed = Path(os.path.normpath(folder.resolve() / path))
    full = typed if typed.is_relative_to(root) else typed.resolve()
    if not full.is_relative_to(root):
        raise UsageError(f"'{path}' is outside {root}.", "Run diffproof in its repository.")
    return "/".join(full.relative_to(root).parts)


def _within(path: str, paths: list[str]) -> bool:
    return not paths or any(not p or path == p or path.startswith(f"{p}/") for p in paths)


def _narrow(
    scratch: Scratch, pinned: Pinned, paths: list[str], omit: tuple[str, ...]
) -> tuple[Tree, Tree]:
    """Changes outside the paths move into base, so they are neither reviewed nor missed."""
    base, head = pinned.base_tree, pinned.head_tree
    if omit:
        pairs = changed_pairs(scratch, base, head)
        head = scratch.graft(head, [(pair.path, pair.old) for pair in pairs if pair.path in omit])
    if any(paths):
        pairs = changed_pairs(scratch, base, head, "-M")
        kept = {
            path
            for pair in pairs
            if _within(pair.path, paths) or _within(pair.old_path, paths)
            for path in (pair.path, pair.old_path)
        }
        every = changed_pairs(scratch, base, head)
        base = scratch.graft(base, [(p.path, p.new) for p in every if p.path not in kept])
    return Tree(scratch, base), Tree(scratch, head)


def _files(
    scratch: Scratch, pinned: Pinned, base: Tree, head: Tree, paths: list[str]
) -> tuple[FileChange, ...]:
    pairs = changed_pairs(scratch, base.oid, head.oid, "-M")
    files = {file.path: file for file in files_of(scratch, base.oid, head.oid, pairs, head.read)}
    base.files = _before(head.files, pairs)
    if pinned.partial:
        files = {path: replace(file, partial=True) for path, file in files.items()}
    files |= {file.path: file for file in pinned.left_out if _within(file.path, paths)}
    return tuple(files[path] for path in sorted(files))


def _before(listing: dict[str, Entry], pairs: list[Pair]) -> dict[str, Entry]:
    """The files of base, which are quicker to work out than to list."""
    changed = {pair.path for pair in pairs}
    same = [item for item in listing.items() if item[0] not in changed]
    return dict(
        sorted([*same, *((p.old_path, p.old) for p in pairs if p.old.is_file)], key=itemgetter(0))
    )


def _check_paths(root: Path, paths: list[str], files: tuple[FileChange, ...], head: Tree) -> None:
    """A mistyped path must not pass as a review with nothing in it."""
    for path in paths:
        known = [*head.files, *(name for file in files for name in (file.path, file.old_path))]
        if path and not any(name and _within(name, [path]) for name in known):
            hint = "Git ignores it, or it is empty." if os.path.lexists(root / path) else ""
            raise UsageError(
                f"No file under review matches '{path}'.",
                hint or "Check the path; to name a revision, use --commit or --base.",
            )
