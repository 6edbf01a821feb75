"""A throwaway bare repository that borrows the user's objects.

Whatever is reviewed becomes a tree here, so nothing is written to the user's repository. It has no
config, attributes or hooks, so no git setting can change what we read.
"""

import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec import Struct

from diffproof.core.errors import ToolError
from diffproof.core.limits import MAX_READ_BYTES
from diffproof.workspace import forks, process
from diffproof.workspace.repository import Repository, output

SNIFF_BYTES = 8000  # As far as git looks for a NUL byte.
AT_ONCE = 32  # Blobs asked for in one go.
PIPE_BYTES = 65_536
EMPTY_TREES = {
    "sha1": "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "sha256": "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
}
CONFIG = """\
[core]
repositoryformatversion = 1
bare = true
attributesFile = {devnull}
bigFileThreshold = {limit}
compression = 0
deltaBaseCacheLimit = 8m
[extensions]
objectFormat = {object_format}
"""


class Entry(Struct, frozen=True):
    """A path's place in a tree. Mode 000000 means that it is absent."""

    mode: str
    oid: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


class Blob(Struct, frozen=True):
    size: int
    data: bytes  # Of an oversize blob, only the start.

    @property
    def binary(self) -> bool:
        return b"\0" in self.data[:SNIFF_BYTES]

    @property
    def oversize(self) -> bool:
        return self.size > MAX_READ_BYTES


def path_text(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")


class Scratch:
    def __init__(self, repository: Repository | None) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="diffproof-")).resolve()
        self.git_dir = self.folder / "git"
        self.index = self.git_dir / "index"
        self.objects = self.git_dir / "objects"
        self._lock = threading.Lock()
        self._reader: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._copies = ExitStack()
        self._env = process.without_git_variables() | {
            "GIT_DIR": str(self.git_dir),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "LC_ALL": "C",
        }
        object_format = repository.object_format if repository else "sha1"
        self.empty_tree = EMPTY_TREES[object_format]
        (self.objects / "info").mkdir(parents=True)
        (self.git_dir / "refs").mkdir()
        (self.git_dir / "HEAD").write_text("ref: refs/heads/none\n")
        (self.git_dir / "config").write_text(
            CONFIG.format(devnull=os.devnull, limit=MAX_READ_BYTES, object_format=object_format)
        )
        if repository:
            (self.objects / "info/alternates").write_bytes(bytes(repository.objects) + b"\n")

    def attempt(self, *args: str, stdin: bytes = b"") -> process.Finished:
        return process.run(["git", *args], cwd=self.git_dir, env=self._env, stdin=stdin)

    def git(self, *args: str, stdin: bytes = b"") -> bytes:
        return output(self.attempt(*args, stdin=stdin))

    def blob(self, oid: str) -> Blob:
        return next(self.blobs([oid]))

    def blobs(self, oids: Sequence[str]) -> Iterator[Blob]:
        """Asking for several at once spares a wait for each."""
        done = 0
        while done < len(oids):
            with self._lock:
                batch = list(self._read(oids[done : done + AT_ONCE]))
            done += len(batch)
            yield from batch

    def _read(self, oids: Sequence[str]) -> Iterator[Blob]:
        """Ends early after an oversize blob, the rest of which is not worth waiting for."""
        self._check_open()
        reader = self._reader = self._reader or self._start_reader()
        assert reader.stdin and reader.stdout
        reader.stdin.write("".join(f"{oid}\n" for oid in oids).encode())
        reader.stdin.flush()
        for oid in oids:
            header = reader.stdout.readline().split()
            if len(header) != 3:
                self._stop_reader()
                raise ToolError(
                    f"Object {oid[:10]} is missing from the repository.",
                    "In a partial clone, run `git fetch --refetch --no-filter`.",
                )
            size = int(header[2])
            if size > MAX_READ_BYTES:
                yield Blob(size, reader.stdout.read(SNIFF_BYTES))
                self._stop_reader()
                return
            yield Blob(size, reader.stdout.read(size))
            reader.stdout.read(1)

    def store(self, data: bytes) -> Entry:
        oid = self.git("hash-object", "-w", "--stdin", stdin=data).decode().strip()
        return Entry("100644", oid)

    def graft(self, tree: str, entries: Iterable[tuple[str, Entry]]) -> str:
        """A copy of a tree with some paths replaced, added or removed."""
        self.git("read-tree", tree)
        records = "".join(f"{entry.mode} {entry.oid}\t{path}\0" for path, entry in entries)
        self.git("update-index", "-z", "--index-info", stdin=records.encode())
        return self.write_tree()

    def write_tree(self) -> str:
        return self.git("write-tree", "--missing-ok").decode().strip()

    def write_file(self, path: Path, data: bytes) -> None:
        """Write below `folder`, unless an interrupt has already removed it."""
        with self._lock:
            self._check_open()
            if not path.parent.is_dir():
                path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)

    def fork(self, job: Callable[[], bytes]) -> Callable[[], bytes] | None:
        """As `forks.start`, for a job that reads from here. It ends when this is closed."""

        def with_own_reader() -> bytes:
            self._reader = None
            answer = job()
            self._stop_reader()
            return answer

        return forks.start(with_own_reader, self._copies)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            try:
                self._copies.close()
                self._stop_reader()
                shutil.rmtree(self.folder, ignore_errors=True)
            finally:  # An interrupt may cut that short, or another thread add a folder meanwhile.
                shutil.rmtree(self.folder, ignore_errors=True)

    def _check_open(self) -> None:
        if self._closed:
            raise ToolError("The review has ended.")

    def _start_reader(self) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        argv = ["git", "cat-file", "--batch"]
        return subprocess.Popen(
            argv, PIPE_BYTES, env=self._env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )

    def _stop_reader(self) -> None:
        if self._reader:
            # Ctrl-C ends it too, perhaps with a question still in the buffer.
            with suppress(BrokenPipeError), self._reader:
                self._reader.kill()
            self._reader = None
