"""The file that `memory export` writes and `memory import` reads."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from diffproof.core.errors import UsageError, not_utf8
from diffproof.core.limits import MB
from diffproof.core.redaction import redact_all
from diffproof.store.records import FORMAT, Note

MAX_BYTES = 300 * MB
REMEDY = "Give a file that `diffproof memory export` wrote."


class Header(Struct, frozen=True):
    diffproof_memory: int  # The format.


class Export(Header, frozen=True):
    notes: list[Note]


def write(notes: Sequence[Note]) -> bytes:
    export = Export(FORMAT, redact_all(list(notes)))
    return msgspec.json.format(msgspec.json.encode(export)) + b"\n"


def read(data: bytes) -> list[Note]:
    if len(data) > MAX_BYTES:
        raise UsageError(f"The file is over {MAX_BYTES // MB} MB.", REMEDY)
    try:
        text = data.decode("utf-8-sig")
        if "\0" in text:
            raise UnicodeError
        if msgspec.json.decode(text, type=Header).diffproof_memory > FORMAT:
            raise UsageError("The file was written by a later release.", "Upgrade diffproof.")
        notes = msgspec.json.decode(text, type=Export).notes
    except UnicodeError:
        raise not_utf8("The file") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"The file is not a memory export: {error}.", REMEDY) from None
    return [replace(note, origin=note.origin or "imported") for note in notes]
