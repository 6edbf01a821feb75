"""What every part of a change is told: the file list, the stack and the house rules."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from diffproof.core.chat import estimate_tokens
from diffproof.core.redaction import redact
from diffproof.engine.brief import Brief
from diffproof.engine.listing import status_of
from diffproof.engine.prose import clipped, fenced, joined, one_line
from diffproof.workspace.syntax import language_of

GUIDES = ("REVIEW.md", "AGENTS.md", "CLAUDE.md")
ROOT_GUIDES = (*GUIDES, ".github/copilot-instructions.md")
MANIFESTS = (
    *("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "package.json", "go.mod"),
    *("Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts", "Gemfile", "composer.json"),
)
FRAMEWORK = re.compile(
    r"(?i)(?<![\w-])(django|flask|fastapi|sqlalchemy|pydantic|pytest|react|vue|svelte|angular"
    r"|express|nestjs|prisma|typescript|jest|vitest|gin-gonic|gorm|tokio|axum|actix|serde"
    r"|springframework|hibernate|junit|rails|laravel|symfony)\b"
)
# Which features of the language the code may use.
RUNTIME = re.compile(
    r"""(?m)^[ \t]*((?:requires-python|python_requires|rust-version|edition)"""
    r""" ?= ?["'][^"'\n]{1,30}["']"""
    r"""|go \d[\d.]*$|"node": ?"[^"\n]{1,30}")"""
)


def overview(brief: Brief, tokens: int) -> str:
    """The same for all parts. It has no line counts, so that an edit leaves it as it was."""
    change = brief.workspace.change
    stack = stack_of(brief, [file.path for file in change.reviewable()])
    description = clipped(redact(change.description), tokens // 5)
    notes = clipped("\n".join(f"- {one_line(redact(note))}" for note in brief.notes), tokens // 4)
    files = "\n".join(
        one_line(f"{file.path} ({status_of(file)}{', not shown' if file.skip else ''})")
        for file in change.files
    )
    room = tokens - estimate_tokens(stack + description + notes)
    return joined(
        fenced("Stack", stack),
        fenced("What the author says about the change", description),
        fenced("Notes from earlier reviews of this project", notes),
        fenced("Every file in the change", clipped(files, room)),
    )


def guides(brief: Brief, paths: Sequence[str]) -> dict[str, str]:
    """The instruction files that apply to some paths, outermost first, without copies."""
    folders = sorted({folder for path in paths for folder in PurePosixPath(path).parents[:-1]})
    nested = (f"{folder}/{name}" for folder in folders for name in GUIDES)
    found: dict[str, str] = {}
    for path in [*ROOT_GUIDES, *nested]:
        text = redact(brief.workspace.policy.text(path) or "", path).strip()
        if text and text not in found.values() and not brief.excluded(path):
            found[path] = text
    return found


def stack_of(brief: Brief, paths: Sequence[str]) -> str:
    folders = {folder for path in paths for folder in PurePosixPath(path).parents}
    head = brief.workspace.head
    manifests = sorted(str(folder / name) for folder in folders for name in MANIFESTS)
    text = "\n".join(
        head.text(path) or ""
        for path in manifests
        if path in head.files and not brief.excluded(path)
    )
    languages = sorted({language for path in paths if (language := language_of(path))})
    frameworks = sorted({name.lower() for name in FRAMEWORK.findall(text)})
    runtimes = sorted(set(RUNTIME.findall(text)))[:5]
    return ", ".join(dict.fromkeys([*languages, *runtimes, *frameworks]))
