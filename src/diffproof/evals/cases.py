"""Changes with known defects, one JSON object a line."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from diffproof.app.setup.configuration import read_file
from diffproof.core.errors import UsageError


class Span(Struct, frozen=True, kw_only=True):
    path: str
    start: int
    end: int

    def touches(self, path: str, start: int, end: int, slack: int = 0) -> bool:
        return path == self.path and start <= self.end + slack and end >= self.start - slack


class Defect(Span, frozen=True, kw_only=True):
    kind: str = "other"
    summary: str = ""
    needs: tuple[Span, ...] = ()  # Code outside the diff that shows it.


class Case(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    defects: tuple[Defect, ...]  # Empty for a clean case.
    language: str = "other"
    repo: str = ""
    base: str = ""
    head: str = ""
    omit: tuple[str, ...] = ()
    diff: str = ""  # In place of `head`.
    files: dict[str, str] = {}  # In place of `repo` and `base`: what `diff` applies to.


def load(files: Iterable[Path], controls: bool) -> list[Case]:
    """With `controls`, each case that omits a file is followed by the whole commit, as clean."""
    cases: dict[str, Case] = {}
    for file in files:
        for number, line in enumerate(read_file(file).split("\n"), 1):
            if line.strip():
                case = _parse(line, f"Line {number} of {file}")
                if case.id in cases:
                    raise UsageError(f"Two cases have the id '{case.id}'.", "Rename one.")
                cases[case.id] = case
                if controls and case.omit:
                    control = replace(case, id=f"{case.id}-control", omit=(), defects=())
                    cases[control.id] = control
    if not cases:
        raise UsageError("There are no cases.", "`diffproof eval mine` makes some from history.")
    return list(cases.values())


def need_change(case: Case, where: str) -> None:
    if not case.diff and not (case.repo and case.base and case.head):
        raise UsageError(f"{where} names no change.", "Give `repo`, `base` and `head`, or `diff`.")


def _parse(line: str, where: str) -> Case:
    try:
        case = msgspec.json.decode(line, type=Case)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"{where} is not a case: {error}.", "Write one object a line.") from None
    need_change(case, where)
    return replace(case, language=case.language.lower())


def clone_of(case: Case, clones: Path) -> Path:
    owner, _, name = case.repo.rpartition("/")
    names = [case.repo, f"{owner}__{name}", f"{owner}+{name}/repo", f"{owner}+{name}", name]
    for folder in (clones / f"{stem}{suffix}" for stem in names for suffix in ("", ".git")):
        if (folder / ".git").exists() or (folder / "objects").is_dir():
            return folder
    raise UsageError(
        f"There is no clone of {case.repo} in {clones}.",
        f"Clone it to {clones / case.repo}, or name another folder with --clones.",
    )
