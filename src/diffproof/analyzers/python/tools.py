"""Run ruff and ty where nothing of the user's can reach them: no config, variable or virtualenv."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from diffproof.analyzers.python.rules import RUFF, RULES, TY
from diffproof.core.errors import ToolError
from diffproof.workspace import process
from diffproof.workspace.scratch import Scratch

T = TypeVar("T")

TOOLS = ("ruff", "ty")
PYTHON = "3.14"
# Code for any version of Python 3 is welcome, though the tools are told of one.
OTHER_VERSION = re.compile(r"\bPython 3\.\d+")
RUFF_OPTIONS = [
    *("--isolated", "--no-cache", "--no-fix", "--ignore-noqa", "--output-format=json"),
    f"--target-version=py{PYTHON.replace('.', '')}",
    f"--select={','.join(rule.code for rule in RUFF.values() if rule.code)}",
]
TY_OPTIONS = [
    *(f"--config-file={os.devnull}", "--project=.", "--output-format=gitlab"),
    *(f"--python-version={PYTHON}", "--python-platform=all", "--no-respect-ignore-files"),
    "--config=analysis.respect-type-ignore-comments=false",
    *("--ignore=all", *(f"--error={name}" for name in TY)),
]
# Ty's words for a file that it could not check.
TY_FAILURES = ("io", "panic")


class Diagnostic(Struct, frozen=True, order=True):
    path: str
    line: int
    end_line: int
    rule: str
    message: str


Pending = Callable[[], list[Diagnostic]]


class _Cell(Struct):
    row: int


class _RuffRow(Struct):
    name: str
    message: str
    filename: str
    location: _Cell
    end_location: _Cell


class _Point(Struct):
    line: int


class _Span(Struct):
    begin: _Point
    end: _Point


class _Place(Struct):
    path: str
    positions: _Span


class _TyRow(Struct):
    check_name: str
    description: str
    location: _Place


def binary(tool: str) -> Path:
    """The copy that was installed with us, whatever is on PATH."""
    beside = Path(sys.executable).with_name(tool)
    if sys.prefix != sys.base_prefix and beside.is_file():
        return beside
    try:
        return Path(getattr(import_module(tool), f"find_{tool}_bin")())
    except (ImportError, FileNotFoundError) as error:
        raise ToolError(f"{tool} is not installed.", "Reinstall diffproof.") from error


def identity() -> object:
    """Changes when the tools or their options do."""
    return [RUFF_OPTIONS, TY_OPTIONS, *(binary(tool).stat().st_mtime_ns for tool in TOOLS)]


def ruff(scratch: Scratch, folder: Path, paths: Sequence[str]) -> Pending:
    rows = _start("ruff", RUFF_OPTIONS, scratch, folder, paths, list[_RuffRow])
    return lambda: _of_ruff(rows(), folder)


def _of_ruff(rows: Sequence[_RuffRow], folder: Path) -> list[Diagnostic]:
    found = []
    for row in rows:
        rule, path = f"ruff/{row.name}", row.filename.removeprefix(f"{folder}/")
        if rule not in RULES:
            raise ToolError(f"ruff could not check {path}: {row.message}")
        if not OTHER_VERSION.search(row.message):
            found.append(
                Diagnostic(path, row.location.row, row.end_location.row, rule, row.message)
            )
    return found


def ty(
    scratch: Scratch, folder: Path, paths: Sequence[str], roots: Sequence[str], infer: bool
) -> Pending:
    # Left alone, ty would take the packages that are installed beside it.
    empty = scratch.folder / "no-packages"
    scratch.write_file(empty / f"lib/python{PYTHON}/site-packages/.keep", b"")
    present = [f"./{root}" for root in roots if (folder / root).is_dir()]
    search = f"--config=environment.root={msgspec.json.encode(present).decode()}"
    returns = f'--config=analysis.return-type-inference="{"always" if infer else "never"}"'
    options = [*TY_OPTIONS, f"--python={empty}", search, returns]
    rows = _start("ty", options, scratch, folder, paths, list[_TyRow])
    return lambda: _of_ty(rows())


def _of_ty(rows: Sequence[_TyRow]) -> list[Diagnostic]:
    found = []
    for row in rows:
        rule, span = f"ty/{row.check_name}", row.location.positions
        message = row.description.removeprefix(f"{row.check_name}: ")
        if row.check_name in TY_FAILURES:
            raise ToolError(f"ty could not check a file: {message[:300]}")
        if rule in RULES:
            found.append(
                Diagnostic(row.location.path, span.begin.line, span.end.line, rule, message)
            )
    return found


def _start(
    tool: str,
    options: Sequence[str],
    scratch: Scratch,
    folder: Path,
    paths: Sequence[str],
    kind: type[T],
) -> Callable[[], T]:
    # A whole tree's names do not fit on a command line, so they go in a file, one a line.
    listing = folder / f"{os.urandom(8).hex()}.txt"
    scratch.write_file(listing, "".join(f"./{p}\n" for p in paths if "\n" not in p).encode())
    odd = [f"./{path}" for path in paths if "\n" in path]
    argv = [str(binary(tool)), "check", *options, f"@{listing}", *odd]
    finish = process.start(argv, cwd=folder, env={})
    return lambda: _answer(tool, finish(), kind)


def _answer(tool: str, done: process.Finished, kind: type[T]) -> T:
    complaint = done.stderr.decode(errors="replace").strip()[:300]
    if done.returncode not in (0, 1):
        raise ToolError(f"{tool} failed with exit code {done.returncode}. {complaint}")
    try:
        return msgspec.json.decode(done.stdout, type=kind)
    except msgspec.DecodeError as error:
        raise ToolError(f"{tool}'s output could not be read: {error}. {complaint}") from error
