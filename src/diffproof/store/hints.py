"""Small files that spare a review from opening the database. All of it can be derived again."""

from collections.abc import Sequence
from contextlib import suppress

import msgspec

from diffproof.store.access import Store
from diffproof.store.records import Rule, digest
from diffproof.workspace.files import write_whole

FOLDER = "hints"


def rules(store: Store, key: str) -> tuple[Rule, ...]:
    try:
        data = (store.folder / FOLDER / key / "rules.json").read_bytes()
        return msgspec.json.decode(data, type=tuple[Rule, ...])
    except (OSError, msgspec.DecodeError):
        return ()


def set_rules(store: Store, key: str, current: Sequence[Rule]) -> None:
    if tuple(current) != rules(store, key):
        with suppress(OSError):
            write_whole(store.subfolder(FOLDER, key) / "rules.json", msgspec.json.encode(current))


def may_have_notes(store: Store, key: str, change: str) -> bool:
    """Whether anything but this change has left a note. Others may write to a named database."""
    return bool(store.url or _writers(store, key) - {digest(change)})


def mark_notes(store: Store, key: str, change: str = "") -> None:
    # With two writers, every change has one that is not itself.
    if len(_writers(store, key)) < 2:
        with suppress(OSError):
            (store.subfolder(FOLDER, key) / f"{digest(change)}.wrote").touch(mode=0o600)


def _writers(store: Store, key: str) -> set[str]:
    try:
        return {file.stem for file in (store.folder / FOLDER / key).glob("*.wrote")}
    except OSError:
        return set()
