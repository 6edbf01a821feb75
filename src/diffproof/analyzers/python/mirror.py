"""A folder with just enough of a revision for the tools to judge some of its files.

A module that is left out reads as unknown to ty, which then says nothing about it.
"""

import re
import tempfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from msgspec import Struct

from diffproof.analyzers.python.modules import Modules, ancestors
from diffproof.analyzers.python.scanning import base_words, words_in
from diffproof.core.path_kinds import is_test_case
from diffproof.workspace.bodies import Body, hollowed
from diffproof.workspace.scratch import Scratch
from diffproof.workspace.tree import UNSAFE_PATH, Tree

TEST_NAMED = re.compile(r"test(?<!def test)\w*")  # Other than where it is defined.
# Comments that no option stops ty from obeying. A script's own block can hold its settings.
TY_ORDERS = re.compile(r"#\s*(ty:\s*ignore|/// script)")
# Bytes that are not UTF-8 become letters, so that a Latin-1 name stays a name.
STRAY_BYTES = {0xDC00 + byte: 0x100 + byte % 0x80 for byte in range(0x80, 0x100)}
# Inferring what functions return can make ty many times slower, so it stops at this much of them.
MAX_INFERRED_BYTES = 600_000

# The files that ty checks, each with the sorted lines that matter; None if all do.
Focus = Mapping[str, Sequence[int] | None]


class Mirror(Struct, frozen=True):
    texts: dict[str, str]  # By path.
    hollow: dict[str, list[Body]]  # For each file that ty checks, the bodies that are left out.
    infer: bool  # Whether ty works out what functions with no annotation return.


def around(
    modules: Modules,
    focus: Focus,
    others: Iterable[str] = (),
    without: Collection[str] = (),
    infer: bool | None = None,
) -> Mirror:
    """The files in focus, the others, and what they need. By default, size decides `infer`."""
    tree = modules.tree

    @cache
    def spare(path: str, inferring: bool) -> list[Body]:
        return _spare(tree, path, focus.get(path, ()), inferring)

    @cache
    def text(path: str, inferring: bool) -> str:
        def may_be_used(body: Body) -> bool:
            return body.name in named or not is_test_case(path, body.name)

        return hollowed(source(tree, path), spare(path, inferring), may_be_used)

    tree.load(focus)
    named = {name for path in focus for name in TEST_NAMED.findall(tree.text(path) or "")}
    words = words_in(text(path, infer is not False) for path in focus)
    present = needed(modules, focus, others, words).difference(without)
    if infer is None:
        infer = sum(_to_infer(tree, path) for path in present) <= MAX_INFERRED_BYTES
    hollow = {path: spare(path, infer) for path in focus}
    return Mirror({path: text(path, infer) for path in present}, hollow, infer)


def read_ahead(modules: Modules, paths: Collection[str]) -> None:
    """Do early the part of `around` that the focus does not decide."""
    for path in needed(modules, paths, (), set()):
        modules.tree.bodies(path)


def _spare(tree: Tree, path: str, lines: Sequence[int] | None, infer: bool) -> list[Body]:
    """The function bodies that are not in focus and tell ty nothing about other code."""
    if lines is None or "\ufffd" in (tree.text(path) or ""):
        return []
    return [
        body
        for body in tree.bodies(path)
        if not body.defines and not body.holds(lines)
        if is_test_case(path, body.name) or not _tells_result(body, infer)
    ]


def _to_infer(tree: Tree, path: str) -> int:
    """The size of the functions that have callers and do not say what they return."""
    bare = (body for body in tree.bodies(path) if not body.annotated)
    return sum(len(body.text) for body in bare if not is_test_case(path, body.name))


def _tells_result(body: Body, infer: bool) -> bool:
    return "yield" in body.text or (infer and not body.annotated)


def needed(
    modules: Modules, checked: Collection[str], others: Iterable[str], words: set[str]
) -> set[str]:
    """These files, what they import, and what that re-exports to them or inherits from."""
    found: set[str] = set()
    homes: set[str] = set()
    pending = {*checked, *others}
    while pending:
        found |= pending
        modules.tree.load(pending)
        reached: set[str] = set()
        for path in pending:
            reached |= modules.read_by(path) if path in checked else _lent(modules, path, words)
            packages = set(ancestors(path)) - homes
            homes |= packages
            reached.update(file for home in packages for file in modules.files_at.get(home, ()))
        pending = reached - found
    return found


def _lent(modules: Modules, path: str, words: set[str]) -> set[str]:
    wanted = {"*", *base_words(modules.tree.text(path) or "")}
    imports = (i for i in modules.imports(path) if i.bound in wanted or i.bound in words)
    return {file for each in imports for file in modules.files_of(path, each)}


def source(tree: Tree, path: str) -> str:
    """A file's text, fit to be written as UTF-8, which is all that the tools read."""
    text = tree.text(path) or ""
    if "\ufffd" in text and (blob := tree.blob(path)):
        return blob.data.decode("utf-8-sig", "surrogateescape").translate(STRAY_BYTES)
    return text


def write(scratch: Scratch, texts: Mapping[str, str]) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="python-", dir=scratch.folder))
    for path, text in texts.items():
        if not UNSAFE_PATH.search(path):
            scratch.write_file(folder / path, TY_ORDERS.sub("#", text).encode())
    return folder


def git_line(tree: Tree, path: str, line: int) -> int:
    """Python ends a line at a lone CR, and git does not."""
    lines = tree.lines(path)
    if "\r" in (tree.text(path) or ""):
        for number, text in enumerate(lines, 1):
            line -= text.count("\r") + 1
            if line <= 0:
                return number
        return len(lines)
    return max(1, min(line, len(lines)))
