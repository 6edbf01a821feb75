"""Check a commit message as git will store it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from diffproof.analyzers import secrets
from diffproof.app.options import Options
from diffproof.app.setup.configuration import load, read_file
from diffproof.core.errors import UsageError, not_utf8
from diffproof.core.finding import Category, Citation, Finding, Severity, by_importance
from diffproof.core.gate import decide
from diffproof.core.limits import MAX_PATCH_BYTES, MB
from diffproof.core.redaction import redact_all
from diffproof.core.review import Coverage, Deliberation, Review
from diffproof.core.settings import Settings
from diffproof.workspace.policy import Folder
from diffproof.workspace.repository import Repository, find_repository

MAX_SUBJECT = 72
EMPTY = "message/empty"
TYPES = "build, chore, ci, docs, feat, fix, perf, refactor, revert, style, test"
PREFIX = r"(\w+)(\([^()\n]+\))?!?:\s+(?=\S)"
SCISSORS = r"(?m)^(\S+) -{24} >8 -{24}$"
AUTO_COMMENTS = tuple("#;@!$%^&|:")
BY_GIT = (
    r"Merge (branch|tag|commit|remote-tracking|pull request|[0-9a-f]{7}|\S+:|.* into )"
    r'|(Revert|Reapply) "|(fixup|squash|amend)! |Squashed commit'
)
FILLER = {
    *("wip", "fix", "fixes", "fixed", "bug", "bugs", "bugfix", "update", "updates", "updated"),
    *("change", "changes", "changed", "stuff", "things", "misc", "minor", "small", "some", "more"),
    *("tmp", "temp", "test", "commit", "save", "work", "done", "oops", "again", "it", "the", "a"),
    *("code", "file", "files", "asdf", "foo", "x", "various", "tweaks", "edit", "edits"),
}


def review_message(folder: Path, file: Path, options: Options) -> Review:
    if file.stat().st_size > MAX_PATCH_BYTES:
        raise UsageError(f"{file} is over {MAX_PATCH_BYTES // MB} MB.", "Name a message's file.")
    text = read_file(file)
    if "\0" in text:
        raise not_utf8(str(file))
    repository = find_repository(folder)
    policy = Folder(repository.root if repository else folder.resolve())
    settings = load(policy, repository, options).settings
    message = _cleaned(repository, text)
    found = [*secrets.in_message(message, file.name), *_wording(message, file.name, settings)]
    coverage = (Coverage(file.name, "reviewed"),)
    verdict = decide(found, coverage, (), Deliberation(), settings)
    review = Review(
        status=verdict.status,
        score=verdict.score,
        mode="quick",
        reasons=verdict.reasons,
        title="commit message",
        findings=tuple(sorted(found, key=by_importance)),
        coverage=coverage,
        tools=("message", "secrets"),
    )
    return redact_all(review)


def _cleaned(repository: Repository | None, text: str) -> str:
    """What git keeps. With no editor that is every line, as in `-m "#12 Fix the total"`."""
    keys = r"^(core\.comment(char|string)|commit\.cleanup)$"
    listed = repository.attempt("config", "--get-regexp", keys).stdout if repository else b""
    rows = (row.partition(" ") for row in listed.decode(errors="replace").splitlines())
    config = {key.partition(".")[0]: value for key, _, value in rows}
    cleanup, prefix = config.get("commit", "default"), config.get("core", "#")
    edited = os.environ.get("GIT_EDITOR") != ":"  # How git tells a hook that no editor opens.
    if edited:
        text = re.split(SCISSORS, text, maxsplit=1)[0]
    if cleanup != "strip" and not (cleanup == "default" and edited):
        return text
    if prefix == "auto":
        last = text.rstrip().rpartition("\n")[2]
        prefix = last[0] if last.startswith(AUTO_COMMENTS) else "#"
    # Blanked, so that the other lines keep their numbers.
    return "\n".join("" if line.startswith(prefix) else line for line in text.split("\n"))


def _wording(message: str, path: str, settings: Settings) -> Iterator[Finding]:
    written = ((n, line.strip()) for n, line in enumerate(message.split("\n"), 1) if line.strip())
    line, subject = next((x for x in written if not x[1].startswith("Signed-off-by:")), (1, ""))

    def finding(rule: str, severity: Severity, title: str, advice: str) -> Finding:
        category: Category = "style" if severity == "low" else "correctness"
        quote = Citation(kind="code", path=path, line=line, detail=subject)
        return Finding(
            path=path,
            line=line,
            end_line=line,
            severity=severity,
            category=category,
            rule=rule,
            title=title,
            message=advice,
            sources=("message",),
            evidence=(quote,) if subject else (),
        )

    if not subject:
        yield finding(EMPTY, "high", "The message is empty", "Say what changes, and why.")
    if not subject or re.match(BY_GIT, subject):
        return
    prefix = re.match(PREFIX, subject)
    typed = prefix if prefix and prefix[1].lower() in TYPES.split(", ") else None
    if settings.conventional_commits and not typed:
        advice = f"Write `type(scope): summary`, with a type from: {TYPES}."
        yield finding("message/conventional", "high", "Not a Conventional Commit", advice)
    if settings.level == "soft":
        return
    if FILLER.issuperset(re.findall(r"\w+", subject[typed.end() if typed else 0 :].lower())):
        yield finding("message/vague", "medium", "The subject is vague", "Name what changes.")
    if len(subject) > MAX_SUBJECT:
        title = f"The subject has {len(subject)} characters; logs cut it at {MAX_SUBJECT}"
        yield finding("message/long-subject", "low", title, "Move the detail to the body.")
