"""One revision, read as raw blobs: no filter runs and no symlink is followed."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from diffproof.core.finding import Excerpt
from diffproof.core.limits import MAX_SOURCE_BYTES
from diffproof.core.redaction import PLACEHOLDER, redact
from diffproof.workspace import syntax
from diffproof.workspace.bodies import Body, bodies_in, reached_by, stripped
from diffproof.workspace.repository import output
from diffproof.workspace.scratch import Blob, Entry, Scratch, path_text

if TYPE_CHECKING:
    from ast_grep_py import SgNode

LISTING_ROW = re.compile(r"(100\d+) blob (\w+)\t([^\0]+)\0")
# Git refuses to write these names, but a crafted tree can hold them.
UNSAFE_PATH = re.compile(r"(^|/)(\.\.|\.git|)(/|$)", re.IGNORECASE)
GREP_ROW = re.compile(r"[0-9a-f]+:([^\0]+)\0(\d+)\0\ufeff?(.*)\n")
MAX_EXCERPT_COLUMNS = 400


class Match(NamedTuple):
    path: str
    line: int
    text: str  # What matched, or its whole line if that was asked for. Not redacted.


def decode(data: bytes) -> str:
    """Text with the lines that git counts: CRLF becomes LF, and a lone CR ends nothing."""
    return data.decode(errors="replace").removeprefix("\ufeff").replace("\r\n", "\n")


def split_lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def any_of(words: Iterable[str], depth: int = 3) -> str:
    """A pattern for `search`. Words are grouped by their first letters, so that few are tried."""
    ordered = sorted(words)
    if len(ordered) == 1 or not depth:
        return f"(?:{'|'.join(map(re.escape, ordered))})"
    branches = [
        re.escape(first) + any_of((word[1:] for word in group), depth - 1)
        for first, group in groupby(ordered, key=lambda word: word[:1])
    ]
    return f"(?:{'|'.join(branches)})"


class _Content:
    def __init__(self, text: str | None) -> None:
        self.text = text

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text or "")

    @cached_property
    def bodies(self) -> list[Body]:
        return list(bodies_in(self.text or ""))


# By blob, since base and head have most of their files in common.
_CONTENTS: WeakKeyDictionary[Scratch, dict[str, _Content]] = WeakKeyDictionary()


class Tree:
    """Safe to share between threads. A file that is absent, binary or oversize has no text."""

    def __init__(self, scratch: Scratch, oid: str) -> None:
        self.scratch = scratch
        self.oid = oid
        self._contents = _CONTENTS.setdefault(scratch, {})
        self._shown: dict[str, list[str]] = {}
        self._roots: dict[tuple[str, tuple[Body, ...]], SgNode | None] = {}

    @cached_property
    def files(self) -> dict[str, Entry]:
        """Every regular file, by path."""
        listing = path_text(self.scratch.git("ls-tree", "-r", "-z", self.oid))
        return {path: Entry(mode, oid) for mode, oid, path in LISTING_ROW.findall(listing)}

    def under(self, folder: str) -> list[str]:
        return [path for path in self.files if path.startswith(f"{folder}/")]

    def blob(self, path: str) -> Blob | None:
        entry = self.files.get(path)
        return self.scratch.blob(entry.oid) if entry else None

    def load(self, paths: Iterable[str]) -> None:
        """Read ahead the text of several files, which is quicker than one by one."""
        oids = {self.files[path].oid for path in paths if path in self.files}
        for _ in self.read([oid for oid in oids if oid not in self._contents]):
            pass

    def read(self, oids: list[str]) -> Iterator[Blob]:
        """Blobs, whose text is then at hand."""
        for oid, blob in zip(oids, self.scratch.blobs(oids), strict=True):
            readable = not blob.binary and not blob.oversize
            self._contents.setdefault(oid, _Content(decode(blob.data) if readable else None))
            yield blob

    def _content(self, path: str) -> _Content:
        if not (entry := self.files.get(path)):
            return _Content(None)
        if entry.oid not in self._contents:
            self.load([path])
        return self._contents[entry.oid]

    def text(self, path: str) -> str | None:
        return self._content(path).text

    def lines(self, path: str) -> list[str]:
        return self._content(path).lines

    def shown(self, path: str) -> list[str]:
        """The lines as a person or a model may see them.

        The file is redacted whole, because a slice could start in the middle of a private key.
        """
        if path not in self._shown:
            safe = redact(text := self.text(path) or "", path)
            # Of two threads the first wins, or the second would undo `conceal`.
            self._shown.setdefault(path, [*self.lines(path)] if safe == text else split_lines(safe))
        return self._shown[path]

    def conceal(self, path: str, start: int, end: int) -> None:
        """Keep lines out of every excerpt and prompt, for a secret that our patterns miss."""
        lines = self.shown(path)
        lines[start - 1 : end] = [PLACEHOLDER] * len(lines[start - 1 : end])

    def is_concealed(self, path: str, line: int) -> bool:
        return self._shown.get(path, [])[line - 1 : line] == [PLACEHOLDER]

    def excerpt(self, path: str, start: int, end: int) -> Excerpt:
        start = max(start, 1)
        lines = self.shown(path)[start - 1 : end]
        width = MAX_EXCERPT_COLUMNS
        return Excerpt(path, start, tuple(x if len(x) <= width else f"{x[:width]}…" for x in lines))

    def syntax(self, path: str) -> "SgNode | None":
        """The root of the file's syntax tree, for a language that we parse."""
        return self._parse(path, ())

    def sketch(self, path: str, edits: Sequence[range]) -> "SgNode | None":
        """The same, but Python functions away from these lines may be stripped."""
        lines = reached_by(edits)
        return self._parse(path, tuple(body for body in self.bodies(path) if not body.holds(lines)))

    def bodies(self, path: str) -> list[Body]:
        return self._content(path).bodies if syntax.language_of(path) == "python" else []

    def _parse(self, path: str, hollow: tuple[Body, ...]) -> "SgNode | None":
        if (path, hollow) not in self._roots:
            language = syntax.language_of(path)
            text = (self.text(path) or "") if language else ""
            parsed = language and 0 < len(text) <= MAX_SOURCE_BYTES
            root = syntax.parse(stripped(text, hollow), language) if language and parsed else None
            self._roots[path, hollow] = root
        return self._roots[path, hollow]

    def symbols(self, path: str) -> dict[int, str]:
        """The function or class around each line that is in one."""
        root, language = self.syntax(path), syntax.language_of(path)
        return syntax.symbols_by_line(root, language) if root and language else {}

    def search(
        self, pattern: str, pathspecs: Sequence[str] = (), *, whole_lines: bool = False
    ) -> list[Match]:
        """Every match of a Perl-style expression in the text files, from one `git grep`."""
        options = ["-I", "-n", "-z", "-P", "-f", "-", *([] if whole_lines else ["-o"])]
        found = self.scratch.attempt(
            "grep", *options, self.oid, "--", *pathspecs, stdin=pattern.encode()
        )
        if found.returncode == 1 and not found.stderr:
            return []
        rows = GREP_ROW.findall(path_text(output(found)))
        return [Match(path, int(line), text.removesuffix("\r")) for path, line, text in rows]

    def export(self, folder: Path, paths: Iterable[str]) -> None:
        """Write files byte for byte into a folder below the scratch folder, for a tool to read."""
        for path in paths:
            blob = self.blob(path)
            if blob and not blob.oversize and not UNSAFE_PATH.search(path):
                self.scratch.write_file(folder / path, blob.data)
                if self.files[path].mode == "100755":
                    (folder / path).chmod(0o755)

    def edited(self, contents: Mapping[str, bytes]) -> "Tree":
        """This revision with some files replaced or added. Not for two threads at once."""
        entries = [(path, self.scratch.store(data)) for path, data in contents.items()]
        return Tree(self.scratch, self.scratch.graft(self.oid, entries))
