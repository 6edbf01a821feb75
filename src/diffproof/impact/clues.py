"""The terms by which other code may depend on the change to a file."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from diffproof.impact import edits, paths, text
from diffproof.impact.edits import Alteration, Edit
from diffproof.impact.outline import CALLABLE

# How likely the other code that names a thing is to break, by what happened to it.
WEIGHTS = {
    edits.REMOVED: 1.0,
    edits.RENAMED: 1.0,
    edits.SIGNATURE: 1.0,
    edits.NO_RESULT: 1.0,
    edits.RETURNS: 0.8,
    edits.RAISES: 0.7,
    edits.VALUE: 0.5,
    edits.BODY: 0.5,
    edits.MEMBERS: 0.4,
    edits.ADDED: 0.15,
}
ROLE_WEIGHTS = {"source": 1.0, "test": 0.1, "docs": 0.1, "record": 0.0}
MAX_HINTS = 60  # For one file.
CALL = re.compile(r"\b([A-Za-z_]\w*)(?:!|<[^()]*>)?\(")
DEFAULT_EXPORT = re.compile(r"\s*(export default|module\.exports\s*=)")

# symbol: a name that `home` defines.  member: the same, reached through a receiver.
# string: a key, in quotes or not.  callee: its definition is what matters.  word: anything else.
Form = Literal["symbol", "member", "string", "callee", "word"]


class Clue(Struct, frozen=True):
    term: str
    form: Form
    weight: float
    home: str  # The path by which other files import it.
    about: str  # What follows "uses" in the reason given to the model.
    alteration: Alteration | None = None


def direct(edit: Edit) -> list[Clue]:
    """A clue for each thing that the edit alters."""
    scale = ROLE_WEIGHTS[paths.role(edit.path)]
    home = edit.file.old_path or edit.path
    found = []
    for altered in edit.alterations if scale else ():
        weight = scale * WEIGHTS[altered.how]
        about = f"{altered.label} ({altered.how})"
        for term, form, share in _terms(edit, altered):
            if text.is_name(term):
                found.append(Clue(term, form, weight * share, home, about, altered))
    return found


def _terms(edit: Edit, altered: Alteration) -> list[tuple[str, Form, float]]:
    name, facts, definition = altered.name, edit.new.language, altered.definition
    if altered.kind == "file":
        same_name = altered.how == edits.RENAMED and paths.module_name(name) == paths.module_name(
            edit.path
        )
        terms: list[tuple[str, Form, float]] = [(posixpath.basename(name), "string", 1)]
        return terms + (
            [(paths.module_name(name), "symbol", 0.5 if same_name else 1)] if facts else []
        )
    if not definition or not facts:
        return [(name, "string", 0.6)]
    if altered.owner and name in (*facts.constructors, altered.owner):
        return [(altered.owner, "symbol", 1)]
    if name.startswith("__") and name.endswith("__"):
        return [(altered.owner, "symbol", 0.4)]
    if name == "exports":
        return [(paths.module_name(edit.path), "symbol", 1)]
    return [(name, "member" if altered.owner else "symbol", 0.4 if definition.local else 1)]


def hints(edit: Edit, siblings: Sequence[str]) -> list[Clue]:
    """Weaker clues, from the changed lines and what stands beside them."""
    scale = ROLE_WEIGHTS[paths.role(edit.path)]
    if scale < 1:
        return []
    best: dict[tuple[str, bool], Clue] = {}
    for term, form, weight, about in (
        *_relatives(edit),
        *_registrations(edit),
        *_neighbours(edit),
        *_file_names(edit, siblings),
        *_changed_strings(edit),
        *_changed_words(edit),
    ):
        key = term, form == "callee"
        if text.is_name(term) and (key not in best or best[key].weight < weight):
            best[key] = Clue(term, form, weight, edit.path, about)
    return sorted(best.values(), key=lambda clue: (-clue.weight, clue.term))[:MAX_HINTS]


Hint = tuple[str, Form, float, str]


def _relatives(edit: Edit) -> Iterator[Hint]:
    """The class of what is altered, and the name under which a module's one export is known."""
    for altered in edit.alterations:
        if altered.owner:
            reshaped = altered.kind == "field" and altered.how in (edits.ADDED, edits.REMOVED)
            about = f"{altered.owner}, in which {altered.name} differs ({altered.how})"
            yield altered.owner, "symbol", 0.35 if reshaped else 0.15, about
    if edit.new.language and any(map(DEFAULT_EXPORT.match, edit.new.lines)):
        yield paths.module_name(edit.path), "symbol", 0.3, f"what {edit.path} exports"


def _registrations(edit: Edit) -> Iterator[Hint]:
    """The key under which a changed function is registered, as in `register("key", function)`."""
    changed = {a.name: a for a in edit.alterations if a.kind in CALLABLE and a.how != edits.ADDED}
    for line in edit.new.lines if changed else ():
        if keys := text.keys(line):
            for name in sorted(changed.keys() & text.words(text.STRING.sub("", line))):
                if f"{name}(" not in line:
                    altered = changed[name]
                    about = f'"{keys[0]}", the key of {altered.label} ({altered.how})'
                    yield keys[0], "string", WEIGHTS[altered.how] * 0.6, about


def _neighbours(edit: Edit) -> Iterator[Hint]:
    """Code that lists the siblings of a new member may have to list it too."""
    new = {a.definition for a in edit.alterations if a.how == edits.ADDED}
    members = [d for d in edit.new.definitions if not d.local] if new else []
    for pair in pairwise(members):
        for one, other in (pair, pair[::-1]):
            alike = (one.owner, one.kind) == (other.owner, other.kind)
            if one in new and other not in new and alike:
                about = f"{other.name}, a sibling of the new {one.name}"
                weight = 0.08 if one.kind in CALLABLE else 0.2
                yield other.name, "member" if other.owner else "symbol", weight, about


def _file_names(edit: Edit, siblings: Sequence[str]) -> Iterator[Hint]:
    name = posixpath.basename(edit.path)
    if not edit.new.language:
        yield name, "string", 0.3, f"{name}, which changed"
    if edit.file.status == "added":
        package = posixpath.basename(posixpath.dirname(edit.path))
        for sibling in siblings:
            stem = paths.module_name(sibling)
            about = f"{posixpath.basename(sibling)}, a sibling of the new {name}"
            dotted = package and edit.new.language and edit.new.language.family == "python"
            yield f"{package}.{stem}" if dotted else stem, "string", 0.12, about


def _changed_strings(edit: Edit) -> Iterator[Hint]:
    old, new = (
        Counter(
            key for line in side.values() if not text.IMPORT.match(line) for key in text.keys(line)
        )
        for side in (edit.removed, edit.added)
    )
    for key in old | new:
        weight = 0.4 if old[key] > new[key] else 0.3 if new[key] > old[key] else 0.2
        yield key, "string", weight, f'"{key}", which is on a changed line'
    for hunk in edit.file.hunks:
        for line in edit.new.lines[max(hunk.new_start - 3, 0) : hunk.new_end + 1]:
            for key in (
                [] if text.IMPORT.match(line) or text.COMMENT.match(line) else text.keys(line)
            ):
                yield key, "string", 0.12, f'"{key}", which is beside a changed line'


def _changed_words(edit: Edit) -> Iterator[Hint]:
    """Plain words are left out: they are everywhere, and searching for them is slow."""
    old, new = (
        [
            text.STRING.sub('""', line[: text.MAX_COLUMNS]) if edit.new.language else line
            for line in side.values()
        ]
        for side in (edit.removed, edit.added)
    )
    before, after = (Counter(term for line in side for term in _names(line)) for side in (old, new))
    for term in before | after:
        if before[term] > after[term]:
            yield (
                term,
                "word",
                0.15 if after[term] else 0.25,
                f"{term}, which the change took off a line",
            )
        else:
            yield term, "word", 0.1, f"{term}, which is on a changed line"
    called = {name for line in old for name in CALL.findall(line)}
    for line in new if edit.new.language else ():
        for name in CALL.findall(line):
            if name != text.defined(line) and (
                len(name) > 6 or name in edit.new.names or text.is_distinctive(name)
            ):
                yield (
                    name,
                    "callee",
                    0.12 if name in called else 0.2,
                    f"{name}, which new code calls",
                )


def _names(line: str) -> list[str]:
    rare = [word for word in text.words(line) if text.is_distinctive(word) or len(word) > 8]
    return rare + text.chains(line)
