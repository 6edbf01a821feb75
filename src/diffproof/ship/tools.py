"""The only programs that healing runs. A log or a model can pick a row, never add a word."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from msgspec import Struct
from msgspec.structs import replace

from diffproof.core.errors import ToolError
from diffproof.ship.confining import Errand, Site, is_plain, site_at
from diffproof.ship.failures import Remedy
from diffproof.ship.session import Session

SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".vue")
PYTHON = (".py", ".pyi")


class Formatter(Struct, frozen=True):
    command: str
    suffixes: tuple[str, ...]
    sign: str  # In the log of a project that uses it.
    takes_files: bool = True


FORMATTERS = (
    Formatter(
        "ruff check --no-cache --force-exclude --fix --no-unsafe-fixes",
        PYTHON,
        r"ruff check|\[\*\] \d+ fixable",
    ),
    Formatter("ruff format --no-cache --force-exclude", PYTHON, r"ruff format|Would reformat: "),
    Formatter("black --quiet", PYTHON, r"\bblack\b|^would reformat "),
    Formatter("eslint --fix", SCRIPTS, r"\beslint\b|potentially fixable with"),
    Formatter(
        "prettier --write",
        (*SCRIPTS, ".css", ".scss", ".html", ".json", ".md", ".yml", ".yaml"),
        r"\b[Pp]rettier\b",
    ),
    Formatter("gofmt -w", (".go",), r"gofmt"),
    Formatter("cargo fmt --all", (".rs",), r"cargo fmt|rustfmt|^Diff in ", takes_files=False),
)
# None of these runs a package's install or build scripts. Poetry cannot be told so.
LOCKS = {
    "uv.lock": "uv lock --no-build",
    "package-lock.json": (
        "npm install --package-lock-only --ignore-scripts --git=git --no-audit --no-fund"
    ),
    "pnpm-lock.yaml": (
        "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts --ignore-pnpmfile"
    ),
    "Cargo.lock": "cargo update --workspace",
    "go.mod": "go mod tidy",
}
# Their config is code, or can name a program.
RUN_CODE = ("eslint", "prettier", "cargo")
SUBJECTS = {"format": "Format the code", "lock": "Refresh the lock file"}


def apply(
    session: Session, remedy: Remedy, folder: Path, changed: Sequence[str], log: str, *, own: bool
) -> None:
    """Runs in `folder`, on the files that changed and on those that the log names."""
    if remedy == "lock" and not own:
        # A lock tool has the user's registry passwords, and the branch says where they go.
        session.say("A lock file is refreshed only on a branch that is all your own work.")
        return
    tracked = session.git.run("ls-files", "-z", cwd=folder).split("\0")[:-1]
    files = list(dict.fromkeys([*tracked, *changed]))
    plain = [path for path in files if is_plain(folder, path)]
    concerned = sorted({*changed, *named_in(log, tracked)}.intersection(plain))
    errands = _locking(plain, concerned) if remedy == "lock" else _formatting(plain, concerned, log)
    with site_at(session, folder, files, own) as site:
        for command, errand in errands:
            _run(session, site, command, errand)


def named_in(log: str, paths: Sequence[str]) -> list[str]:
    """A runner prints paths in full, so any tail of a word may be one of ours."""
    words = (word.rstrip(".").split("/") for word in re.findall(r"[\w./@+-]+", log))
    known = set(paths)
    tails = (("/".join(parts[n:]) for n in range(len(parts))) for parts in words)
    found = (next((tail for tail in each if tail in known), None) for each in tails)
    return list(dict.fromkeys(filter(None, found)))


def _locking(plain: Sequence[str], concerned: Sequence[str]) -> Iterator[tuple[str, Errand]]:
    near = {parent for path in ("x", *concerned) for parent in PurePosixPath(path).parents}
    for lock in map(PurePosixPath, plain):
        if (command := LOCKS.get(lock.name)) and lock.parent in near:
            errand = _errand(command, [], [str(lock)])
            yield command, replace(errand, cwd=str(lock.parent), network=True)


def _formatting(
    plain: Sequence[str], concerned: Sequence[str], log: str
) -> Iterator[tuple[str, Errand]]:
    for formatter in FORMATTERS:
        files = [path for path in concerned if path.endswith(formatter.suffixes)]
        if files and re.search(formatter.sign, log, re.MULTILINE):
            every = [path for path in plain if path.endswith(formatter.suffixes)]
            named, edits = (files, files) if formatter.takes_files else ([], every)
            yield formatter.command, _errand(formatter.command, named, edits)


def _errand(command: str, named: Sequence[str], edits: Sequence[str]) -> Errand:
    argv = [*command.split(), *(f"./{path}" for path in named)]
    return Errand(argv=argv, edits=edits, runs_code=argv[0] in RUN_CODE)


def _run(session: Session, site: Site, command: str, errand: Errand) -> None:
    session.say(f"Running `{command}`.")
    try:
        done = site.run(errand)
    except ToolError as error:
        session.say(str(error))
        return
    if done.returncode:  # A linter fixes what it can and fails for the rest, so its edits stand.
        session.say(f"{errand.argv[0]} exited with {done.returncode}.")
        session.note((done.stdout + done.stderr).decode(errors="replace"))
