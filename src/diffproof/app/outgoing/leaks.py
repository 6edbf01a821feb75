"""Secrets that a push would publish although its last commit does not hold them."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from diffproof.analyzers import secrets
from diffproof.app.outgoing.commits import Outgoing
from diffproof.app.reviewing.request import Request
from diffproof.app.reviewing.triage import triage
from diffproof.core.finding import Finding
from diffproof.core.secrets import find_secrets
from diffproof.workspace.scratch import Scratch
from diffproof.workspace.tree import Tree, decode

BATCH = 200  # Commits whose patches are held at once.
COMMIT = re.compile(r"(?m)^([0-9a-f]{40,64})\n")
FILE = re.compile(r'(?m)^diff --(?>git .* "?b/|cc "?)(.*?)"?\n')
ADDED_OR_NEAR = re.compile(r"(?m)^[+ ]+(.*)")
STILL_THERE = (
    "It is gone from the last commit, but a push publishes every commit. "
    "Take it out of {commit} with `git rebase -i`, and revoke it if it was ever shared."
)


def leaks(request: Request, outgoing: Outgoing, reported: Iterable[Finding]) -> list[Finding]:
    """`reported` are the findings on the last commit, which are not repeated."""
    scratch, head = request.workspace.scratch, request.workspace.head
    seen = {_digest(head, finding) for finding in reported if finding.category == "secret"}
    found = list(_in_messages(scratch, [*outgoing.commits, *outgoing.tags]))
    earlier = outgoing.commits if len(outgoing.commits) > 1 else ()
    for commit in _suspects(scratch, earlier):
        tree = Tree(scratch, commit)
        for finding in _added_by(request, tree):
            if (digest := _digest(tree, finding)) not in seen:
                seen.add(digest)
                found.append(_placed(finding, commit[:10]))
    return found


def _in_messages(scratch: Scratch, oids: Sequence[str]) -> Iterator[Finding]:
    for oid in oids:
        message = decode(scratch.blob(oid).data).partition("\n\n")[2]
        yield from secrets.in_message(message, f"message of {oid[:10]}")


def _suspects(scratch: Scratch, commits: Sequence[str]) -> Iterator[str]:
    """A first look, at patches alone: a first push can hold many thousands of commits."""
    options = ["--stdin", "--root", "-r", "-M", "--cc", "-U1"]
    for start in range(0, len(commits), BATCH):
        stdin = "".join(f"{commit}\n" for commit in commits[start : start + BATCH]).encode()
        patches = decode(scratch.git("diff-tree", *options, stdin=stdin))
        for commit, patch in _sections(COMMIT, patches):
            files = _sections(FILE, patch)
            if any(find_secrets("\n".join(ADDED_OR_NEAR.findall(t)), p) for p, t in files):
                yield commit


def _sections(heading: re.Pattern[str], text: str) -> Iterator[tuple[str, str]]:
    pieces = heading.split(text)
    return zip(pieces[1::2], pieces[2::2], strict=True)


def _added_by(request: Request, commit: Tree) -> list[Finding]:
    """Less those that are dismissed, ignored or mere samples."""
    scratch = commit.scratch
    parents = scratch.git("rev-parse", f"{commit.oid}^@").decode().split()
    base = Tree(scratch, parents[0] if parents else scratch.empty_tree)
    then = request.about(request.workspace.between(base, commit))
    findings = triage(then, secrets.run(then.job()).findings)[0]
    merged_in = [Tree(scratch, parent) for parent in parents[1:]]
    return [
        finding
        for finding in findings
        if not finding.dropped and finding.severity != "low"
        if not any(_digest(commit, finding) in _digests(t, finding.path) for t in merged_in)
    ]


def _digests(tree: Tree, path: str) -> set[int]:
    return {secret.digest for secret in find_secrets(tree.text(path) or "", path)}


def _digest(tree: Tree, finding: Finding) -> int | None:
    found = find_secrets(tree.text(finding.path) or "", finding.path)
    here = [secret for secret in found if secret.line == finding.line]
    named = [secret for secret in here if finding.rule == f"secrets/{secret.name}"]
    return next((secret.digest for secret in named or here), None)


def _placed(finding: Finding, commit: str) -> Finding:
    """At COMMIT:PATH, which `git show` understands."""
    path = f"{commit}:{finding.path}"
    return replace(
        finding,
        path=path,
        title=f"{finding.title} by commit {commit}",
        message=STILL_THERE.format(commit=commit),
        evidence=tuple(replace(citation, path=path) for citation in finding.evidence),
        excerpt=None,
    )
