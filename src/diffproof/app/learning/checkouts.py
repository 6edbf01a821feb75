"""Tell a repository from an unrelated one that once stood at the same path."""

from contextlib import suppress

import msgspec

from diffproof.workspace.files import write_whole
from diffproof.workspace.folders import data_folder, repository_key
from diffproof.workspace.repository import Repository


def checkout_key(repository: Repository) -> str:
    """Stays the same for a fresh clone of the same project, and when its history is rewritten."""
    place = repository_key(repository)
    file = data_folder() / "checkouts" / f"{place}.json"
    known: list[tuple[str, str]] = []  # Of each repository seen here: its root and its last HEAD.
    with suppress(OSError, msgspec.DecodeError):
        known = msgspec.json.decode(file.read_bytes(), type=list[tuple[str, str]])
    asked = "\n".join(["HEAD", *(commit for pair in known for commit in pair)]).encode()
    rows = repository.git("cat-file", "--batch-check=%(objectname)", stdin=asked).decode()
    head, *present = [None if " " in row else row for row in rows.splitlines()]
    number = next((n for n, pair in enumerate(known) if {*pair} & {*present}), len(known))
    if head and [last for _, last in known[number : number + 1]] != [head]:
        root = known[number][0] if number < len(known) else _root(repository, head)
        known[number : number + 1] = [(root, head)]
        with suppress(OSError):
            write_whole(file, msgspec.json.encode(known))
    return f"{place}-{number}" if number else place


def _root(repository: Repository, head: str) -> str:
    return repository.git("rev-list", "--first-parent", "--max-parents=0", head).decode().strip()
