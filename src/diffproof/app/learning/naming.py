"""The names under which the store knows a repository and a change."""

from diffproof.app.learning.checkouts import checkout_key
from diffproof.app.options import Options
from diffproof.core.change import Change, Target
from diffproof.core.redaction import redact, redact_all
from diffproof.store.records import Project, digest
from diffproof.workspace.folders import repository_key
from diffproof.workspace.repository import DEFAULT_BRANCHES, Repository
from diffproof.workspace.scratch import path_text

# Where patches from outside any repository go. They have a history and no memory.
NOWHERE = Project(repository_key(None), "no repository")


def project_of(repository: Repository | None, options: Options) -> Project:
    # A pull request reviewed in the user's own checkout shares that checkout's notes and feedback.
    hosted = options.store or options.interface in ("action", "server")
    if options.repository and (hosted or not repository or repository.bare):
        return Project.on_github(options.repository)
    if not repository:
        return NOWHERE
    shared = repository.common_dir
    folder = shared.parent if shared.name == ".git" else shared
    path = path_text(bytes(folder))
    name = path.rpartition("/")[2].removesuffix(".git")
    return Project(checkout_key(repository), *redact_all((name, path)))


def pull_name(number: int) -> str:
    return f"pull:{number}"


def change_name(
    repository: Repository | None, change: Change, target: Target, options: Options
) -> str:
    """It stays the same as a change is edited, staged, committed and reviewed again."""
    if options.pull_request:
        return pull_name(options.pull_request)
    if target.kind == "patch" or not repository:
        return f"patch:{digest(repr([file.path for file in change.files]))}"
    branch = _branch(repository, change, target)
    # The trunk carries one change after another, and their bases tell them apart.
    return f"branch:{redact(branch)}" if branch else f"base:{change.base or ''}"


def _branch(repository: Repository, change: Change, target: Target) -> str | None:
    """The branch that the change is on, unless that is a trunk."""
    fields = "--format=%(objectname) %(refname) %(symref:lstrip=3) %(HEAD)"
    listed = repository.attempt("for-each-ref", fields, "refs/heads", "refs/remotes/*/HEAD")
    rows = [line.split(" ", 3) for line in path_text(listed.stdout).split("\n") if line]
    trunks = {*DEFAULT_BRANCHES, *(default for _, _, default, _ in rows)}
    candidates = [
        (name != target.head, mark != "*", name in trunks, name)
        for commit, ref, _, mark in rows
        if (name := ref.removeprefix("refs/heads/")) != ref
        and (commit == change.head if change.head else mark == "*")
    ]
    best = min(candidates)[-1] if candidates else None
    return None if best in trunks else best
