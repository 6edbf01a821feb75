"""A model's patch: applied by us, and held for a person if it could silence a check."""

import re
from collections.abc import Sequence
from pathlib import Path

from diffproof.app.reviewing.report import POLICY_FILE
from diffproof.core.path_kinds import is_test, is_tooling
from diffproof.core.redaction import PLACEHOLDER, redact
from diffproof.ship.bench import Bench
from diffproof.ship.diagnosis import Edit
from diffproof.ship.errors import Stopped
from diffproof.workspace.files import write_whole

# Manifests are here because they hold the settings of tests and linters, and scripts too.
CONFIG = re.compile(
    r"(?i)(^|/)(\.|(GNU)?makefile|justfile|jenkinsfile|dockerfile|rakefile|gemfile|codeowners|ci/)"
    r"|\.(toml|ini|cfg|conf|ya?ml|jsonc?|xml|gradle|kts|lock|mk|sh|snap|neon|mod|txt)$"
    r"|[.-](config|conf|setup)\.\w+$"
)
SILENCER = re.compile(
    r"(?i)noqa|nolint|nosec|no ?cover|(type|pyright|ty|diffproof): *ignore"
    r"|@ts-(ignore|nocheck|expect)"
    r"|(eslint|prettier|biome|pylint|rubocop)[-: ]+(disable|ignore)|fmt: *(off|skip)|#!?\[allow"
    r"|suppress(warnings)?\b|go:build|\bpytest\b|\bassert|>>> |#\[(cfg\()?test"
)


def apply(bench: Bench, edits: Sequence[Edit]) -> str | None:
    """The commit that the edits make, or None if they change nothing."""
    tracked = set(bench.git("ls-files", "-z").split("\0"))
    held = None
    for edit in edits:
        file = bench.folder / edit.path
        if edit.path not in tracked or file.is_symlink() or not file.is_file():
            raise _unusable(f"edits {edit.path}, which is not a file of this repository")
        held = held or _needs_person(edit, _replace(file, edit))
    if held:
        saved = bench.session.folder / "proposed.patch"
        patch = bench.git(
            "diff", "--no-ext-diff", "--no-color", "--src-prefix=a/", "--dst-prefix=b/"
        )
        write_whole(saved, f"{redact(patch)}\n".encode(errors="surrogateescape"))
        raise Stopped(
            f"The model's patch {held}, so it needs a person. It was not applied.",
            f"Read it, and if you agree: git apply {saved}",
        )
    return bench.commit("Mend a failing check")


def _replace(file: Path, edit: Edit) -> str:
    """Returns the text above the edit."""
    text = file.read_bytes().decode(errors="surrogateescape")
    ending = "\r\n" if "\r\n" in text else "\n"
    old, new = (re.sub(r"\r?\n", ending, part) for part in (edit.old, edit.new))
    if text.count(old) != 1 or PLACEHOLDER in new:
        raise _unusable(f"does not fit {edit.path}")
    file.write_bytes(text.replace(old, new).encode(errors="surrogateescape"))
    return text[: text.index(old)]


def _needs_person(edit: Edit, above: str) -> str | None:
    if is_test(edit.path) or "#[cfg(test)]" in above or "#[test]" in above:
        return f"changes a test in {edit.path}"
    if is_tooling(edit.path) or CONFIG.search(edit.path) or POLICY_FILE.search(edit.path):
        return f"changes {edit.path}, which can decide what CI or a linter checks"
    start = above.rpartition("\n")[2]
    old, new = (set((start + part).splitlines()) for part in (edit.old, edit.new))
    if any(SILENCER.search(line) for line in old ^ new):
        return f"changes an assertion or silences a check in {edit.path}"
    return None


def _unusable(why: str) -> Stopped:
    return Stopped(f"The model's patch {why}. It was not applied.", "Fix the failure by hand.")
