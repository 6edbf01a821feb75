"""Changes with known defects, one JSON object a line."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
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
    cases = []
    for case in (case for file in files for case in parse(read_file(file), str(file))):
        cases.append(case)
        if controls and case.omit:
            cases.append(replace(case, id=f"{case.id}-control", omit=(), defects=()))
    check(cases)
    return cases


def parse(text: str, name: str) -> Iterator[Case]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                case = msgspec.json.decode(line, type=Case)
                yield replace(case, language=case.language.lower())
        except (msgspec.DecodeError, RecursionError) as error:
            problem = f"Line {number} of {name} is not a case: {error}."
            raise UsageError(problem, "Write one object a line.") from None


def check(cases: Sequence[Case]) -> None:
    if not cases:
        raise UsageError("There are no cases.", "`diffproof eval mine` makes some from history.")
    [(commonest, times)] = Counter(case.id for case in cases).most_common(1)
    if times > 1:
        raise UsageError(f"Two cases have the id '{commonest}'.", "Rename one.")
    for case in cases:
        if not case.diff and not (case.repo and case.base and case.head):
            remedy = "Give `repo`, `base` and `head`, or `diff`."
            raise UsageError(f"Case {case.id} names no change.", remedy)
        if "\0" in "".join([case.repo, case.base, case.head, *case.omit, *case.files]):
            raise UsageError(f"Case {case.id} has a NUL character in a name.", "Remove it.")


def clone_of(case: Case, clones: Path) -> Path:
    owner, _, name = case.repo.rpartition("/")
    names = [case.repo, f"{owner}__{name}", f"{owner}+{name}/repo", f"{owner}+{name}", name]
    for folder in (clones / f"{stem}{suffix}" for stem in names for suffix in ("", ".git")):
        with suppress(OSError):  # Such as a name that is too long.
            if (folder / ".git").exists() or (folder / "objects").is_dir():
                return folder
    raise UsageError(
        f"There is no clone of {case.repo} in {clones}.",
        f"Clone it to {clones / case.repo}, or name the folder of clones that has it.",
    )
