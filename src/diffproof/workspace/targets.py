"""Each kind of target becomes two trees."""

from msgspec import Struct
from msgspec.structs import replace

from diffproof.core.change import FileChange, Target
from diffproof.workspace import patch, snapshot
from diffproof.workspace.repository import Repository
from diffproof.workspace.scratch import Scratch


class Pinned(Struct, frozen=True, kw_only=True):
    title: str
    base_tree: str  # A tree or a commit.
    head_tree: str
    base: str | None = None  # Commits, where a side is one.
    head: str | None = None
    left_out: tuple[FileChange, ...] = ()  # Changed, but in neither tree.
    partial: bool = False  # The trees hold only the lines of a patch.


def pin(repository: Repository | None, scratch: Scratch, target: Target, here: str) -> Pinned:
    if target.kind == "patch" or not repository:
        return _patch(repository, scratch, patch.tidy(target.patch), target.base, here)
    if target.kind == "commit":
        head = repository.commit(target.head)
        return _commits(repository, scratch, f"commit {head[:10]}", repository.parent(head), head)
    if target.kind == "range":
        return _range(repository, scratch, target.base, target.head)
    if target.kind == "span":
        head = repository.commit(target.head)
        start = repository.commit(target.base) if target.base else None
        span = _commits(repository, scratch, f"commits up to {head[:10]}", start, head)
        return _beyond_merge(scratch, span, target.merged)
    tree, left_out = (
        (snapshot.index_tree(repository, scratch), [])
        if target.kind == "staged"
        else snapshot.work_tree(repository, scratch)
    )
    base = repository.find_commit("HEAD")
    base_tree = base or scratch.empty_tree
    if target.kind == "staged":
        staged = Pinned(title="staged changes", base_tree=base_tree, head_tree=tree, base=base)
        return _beyond_merge(scratch, staged, target.merged)
    if target.kind == "snapshot":
        title = "the work tree"
        return Pinned(title=title, base_tree=tree, head_tree=tree, left_out=tuple(left_out))
    clean = base and not left_out and tree == _tree_of(scratch, base)
    if clean and (default := repository.default_branch()):
        return _range(repository, scratch, default, "HEAD")
    return Pinned(
        title="uncommitted work",
        base_tree=base_tree,
        head_tree=tree,
        base=base,
        left_out=tuple(left_out),
    )


def _beyond_merge(scratch: Scratch, pinned: Pinned, merged: tuple[str, ...]) -> Pinned:
    """Moves what git merges by itself into base, leaving what the person wrote."""
    if not merged or not pinned.base:
        return pinned
    # Base gets both sides of a conflict and no markers, so that a marker left behind is new.
    scratch.write_file(scratch.git_dir / "info/attributes", b"* merge=union\n")
    identity = ["-c", "user.name=diffproof", "-c", "user.email=diffproof@localhost"]
    base = pinned.base
    for other in merged:
        options = ["--write-tree", "--no-messages", "--allow-unrelated-histories"]
        tree = scratch.attempt("merge-tree", *options, base, other).stdout.partition(b"\n")[0]
        if not tree:  # Git is older than 2.38, or the history is cut short.
            return pinned
        parents = ["-p", base, "-p", other]
        base = scratch.git(*identity, "commit-tree", *parents, tree.decode()).decode().strip()
    return replace(pinned, base_tree=base, title=f"{pinned.title}, less what was merged in")


def _tree_of(scratch: Scratch, commit: str) -> str:
    return scratch.git("rev-parse", f"{commit}^{{tree}}").decode().strip()


def _range(repository: Repository, scratch: Scratch, base_ref: str, head_ref: str) -> Pinned:
    head = repository.commit(head_ref)
    base = repository.merge_base(base_ref, head)
    title = f"{head_ref} against {base_ref} (merge base {base[:10]})"
    return _commits(repository, scratch, title, base, head)


def _commits(
    repository: Repository, scratch: Scratch, title: str, base: str | None, head: str
) -> Pinned:
    if any(repository.objects.glob("pack/*.promisor")):
        # A partial clone has the blobs of its checkout, and git brings the others when it diffs.
        for other in filter(None, [base, repository.find_commit("HEAD")]):
            repository.git("diff-tree", "-r", "--shortstat", other, head)
    base_tree = base or scratch.empty_tree
    return Pinned(title=title, base_tree=base_tree, head_tree=head, base=base, head=head)


def _patch(
    repository: Repository | None, scratch: Scratch, text: bytes, onto: str, here: str
) -> Pinned:
    nothing = Pinned(title="patch", base_tree=scratch.empty_tree, head_tree=scratch.empty_tree)
    if not text.strip():
        return nothing
    paths = patch.patched_paths(scratch, text)
    head = repository.find_commit(onto or "HEAD") if repository else None
    trees = [head or scratch.empty_tree]
    if repository and not repository.bare and not onto:
        trees.insert(0, snapshot.work_tree(repository, scratch)[0])
    if fitted := patch.fit(scratch, text, trees, here):
        return replace(nothing, base_tree=fitted[0], head_tree=fitted[1], base=head)
    base_tree, head_tree = patch.from_fragments(scratch, text)
    return Pinned(
        title="patch, without the files that it applies to",
        base_tree=base_tree,
        head_tree=head_tree,
        left_out=tuple(
            FileChange(path=path, old_path=path, status="modified", skip="no lines in the patch")
            for path, has_text in paths
            if not has_text
        ),
        partial=True,
    )
