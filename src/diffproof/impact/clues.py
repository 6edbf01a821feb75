"""The terms by which other code may depend on the change to a file."""

import posixpath
from typing import Literal

from msgspec import Struct

from diffproof.impact import edits, paths
from diffproof.impact.edits import Alteration, Edit
from diffproof.impact.languages import family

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

# symbol: a name that `home` defines.  member: the same, reached through a receiver.
# string: a key, in quotes or not.  callee: its definition is what matters.
# line: a whole line of code.  word: anything else.
Form = Literal["symbol", "member", "string", "callee", "line", "word"]


class Clue(Struct, frozen=True):
    term: str
    form: Form
    weight: float
    home: str  # The path by which other files import it.
    about: str  # What follows "uses" in the reason given to the model.
    alteration: Alteration | None = None


def direct(edit: Edit, scale: float = 1) -> list[Clue]:
    """A clue for each thing that the edit alters."""
    return [
        Clue(term, form, WEIGHTS[altered.how] * share * scale, edit.home, altered.summary, altered)
        for altered in edit.alterations
        for term, form, share in _terms(edit, altered)
        if len(term) > 1
    ]


def _terms(edit: Edit, altered: Alteration) -> list[tuple[str, Form, float]]:
    name, facts, definition = altered.name, edit.new.language, altered.definition
    if altered.kind == "file":
        return _file_terms(name, edit)
    if not definition or not facts:
        return [(name, "string", 0.6)]
    if altered.owner and name in (*facts.constructors, altered.owner):
        return [(altered.owner, "symbol", 1)]
    if name.startswith("__") and name.endswith("__"):
        return [(altered.owner, "symbol", 0.4)]
    if name == "exports":
        return [(paths.module_name(edit.path), "symbol", 1)]
    return [(name, "member" if altered.owner else "symbol", 0.4 if definition.local else 1)]


def _file_terms(old: str, edit: Edit) -> list[tuple[str, Form, float]]:
    """A file is known by its name, and a module also by its name in imports and its dotted path."""
    terms: list[tuple[str, Form, float]] = [(posixpath.basename(old), "string", 1)]
    if edit.old.language:
        moved = edit.path != old and paths.module_name(old) == paths.module_name(edit.path)
        terms.append((paths.module_name(old), "symbol", 0.5 if moved else 1))
    if family(old) in ("python", "java") and "." in paths.dotted(old):
        terms.append((paths.dotted(old), "string", 1))
    return terms
