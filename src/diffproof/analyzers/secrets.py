"""Secrets that the change adds to any text file, skipped ones included."""

from collections.abc import Iterator

from msgspec.structs import replace

from diffproof.analyzers.baseline import Problem, introduced
from diffproof.analyzers.job import Job
from diffproof.analyzers.nearby import changed_text
from diffproof.core.change import FileChange
from diffproof.core.finding import Citation, Finding
from diffproof.core.review import Analysis
from diffproof.core.secrets import Secret, find_secrets
from diffproof.workspace.tree import Tree

REAL = (
    "Anyone who can read the repository or its history can use it. "
    "Load it from the environment or a secret store, and revoke it if it was ever pushed."
)
MARGIN = 5  # How far a name may stand from its value.
SAMPLE = "It is in a test or an example, so it may be made up. If it opens anything, revoke it."
REWORD = "Anyone who can read the history can use it. Reword the message."


def run(job: Job) -> Analysis:
    workspace = job.workspace
    files = [file for file in workspace.change.files if file.content == "text"]
    written = [file for file in files if file.status != "deleted"]
    head = [
        problem
        for file in written
        if _worth_reading(workspace.head, file)
        for problem in _problems(workspace.head, file.path)
    ]
    old_paths = [file.old_path for file in files if file.old_path] if head else []
    base = [problem for path in old_paths for problem in _problems(workspace.base, path)]
    findings = introduced(workspace, head, base)
    return Analysis(findings=tuple(findings), tools=("secrets",) if written else ())


def in_message(message: str, where: str) -> Iterator[Finding]:
    """Those in the message of a commit or a tag."""
    for secret in find_secrets(message):
        yield replace(_finding(secret, where), title=f"{secret.what} in a message", message=REWORD)


def _worth_reading(head: Tree, file: FileChange) -> bool:
    """Spares a large file with a small edit. A key's markers can be far from the edit."""
    if file.status == "added" or "PRIVATE KEY" in (head.text(file.path) or ""):
        return True
    return bool(find_secrets(changed_text(head, file, margin=MARGIN), file.path))


def _problems(tree: Tree, path: str) -> list[Problem]:
    secrets = find_secrets(tree.text(path) or "", path)
    return [Problem(_finding(secret, path), _subject(secret)) for secret in secrets]


def _subject(secret: Secret) -> str:
    """A test's key that is generated again in its place is no news."""
    return "" if (secret.name, secret.severity) == ("private-key", "low") else str(secret.digest)


def _finding(secret: Secret, path: str) -> Finding:
    detail = f"Matches the pattern '{secret.name}'; the value is withheld."
    return Finding(
        path=path,
        line=secret.line,
        end_line=secret.end_line,
        severity=secret.severity,
        category="secret",
        rule=f"secrets/{secret.name}",
        title=f"{secret.what} written into the repository",
        message=SAMPLE if secret.severity == "low" else REAL,
        sources=("secrets",),
        evidence=(Citation(kind="tool", path=path, line=secret.line, detail=detail),),
    )
