"""Weaker clues, from the changed lines and what stands beside them."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from diffproof.impact import edits, paths, text
from diffproof.impact.clues import WEIGHTS, Clue, Form, direct
from diffproof.impact.edits import Alteration, Edit
from diffproof.impact.languages import family
from diffproof.impact.outline import CALLABLE

MAX_HINTS = 80  # For one file.
MAX_TWINS = 10
TWIN_LENGTHS = range(16, 100)
CALL = re.compile(r"\b([A-Za-z_]\w*)(?:!|<[^()]*>)?\(")
FIELD = re.compile(r"[\w)\]]\.([A-Za-z_]\w{4,})\b(?!\()")
REGISTRATION = re.compile(
    r"""["']([\w./:-]+)["']\]?\s*(?:,|:|=>?)\s*(?:\w+\.)?(\w+)\s*(?:[,;)}]|$)"""
)
DEFAULT_EXPORT = re.compile(r"\s*(export default|module\.exports\s*=)")

Hint = tuple[str, Form, float, str]  # A clue's term, form, weight and words.


def hints(edit: Edit, siblings: Sequence[str]) -> list[Clue]:
    """`siblings` are files like a new one, from its folder."""
    if paths.role(edit.path) != "source":
        return direct(edit, 0.2) if paths.is_test_support(edit.path) else []
    changed = {a.name: a for a in edit.alterations if a.definition and a.how != edits.ADDED}
    best: dict[tuple[str, bool], Clue] = {}
    for term, form, weight, about in (
        *_owners(edit),
        *_wrappers(edit, changed),
        *_registrations(edit, changed),
        *_neighbours(edit),
        *_file_names(edit, siblings),
        *_changed_strings(edit),
        *_changed_words(edit),
        *_calls(edit),
        *_twins(edit),
        *_surroundings(edit),
    ):
        key = term, form == "callee"
        if text.is_name(term) and (key not in best or best[key].weight < weight):
            best[key] = Clue(term, form, weight, edit.path, about)
    return sorted(best.values(), key=lambda clue: (-clue.weight, clue.term))[:MAX_HINTS]


def _owners(edit: Edit) -> Iterator[Hint]:
    """The class of what is altered, and the name under which a module's one export is known."""
    for altered in edit.alterations:
        if altered.owner:
            reshaped = altered.kind == "field" and altered.how in (edits.ADDED, edits.REMOVED)
            about = f"{altered.owner}, the owner of {altered.name} ({altered.how})"
            yield altered.owner, "symbol", 0.35 if reshaped else 0.15, about
    if edit.new.language and any(map(DEFAULT_EXPORT.match, edit.new.lines)):
        yield paths.module_name(edit.path), "symbol", 0.3, f"what {edit.path} exports"


def _wrappers(edit: Edit, changed: dict[str, Alteration]) -> Iterator[Hint]:
    """An untouched function of the same file passes a change on to its own callers."""
    users: dict[str, list[tuple[str, Form]]] = {}
    for number, line in enumerate(edit.new.lines if changed else (), 1):
        for name in sorted(changed.keys() & text.WORD.findall(line)):
            outer = next((d for d in edit.new.around(number) if d.kind in CALLABLE), None)
            if outer and outer.name not in changed and not outer.name.startswith("__"):
                users.setdefault(name, []).append(
                    (outer.name, "member" if outer.owner else "symbol")
                )
    for name, wrappers in users.items():
        weight = WEIGHTS[changed[name].how] * 0.3 / len(wrappers)
        for wrapper, form in wrappers if weight >= 0.05 else ():
            yield wrapper, form, weight, f"{wrapper}(), which uses {changed[name].summary}"


def _registrations(edit: Edit, changed: dict[str, Alteration]) -> Iterator[Hint]:
    """The key under which something is registered: `add("key", function)`, or a decorator's."""
    pairs = [
        (key, changed[name])
        for line in (edit.new.lines if changed else ())
        for key, name in REGISTRATION.findall(line[: text.MAX_COLUMNS])
        if name in changed
    ]
    for altered in changed.values():
        if altered.definition and altered.how != edits.REMOVED:
            above = edit.new.lines[altered.definition.lines.start - 1 : altered.line - 1]
            pairs += [(key, altered) for line in above for key in text.keys(line)[:1]]
    for key, altered in pairs:
        # Code that goes by the key meets what the function does, not how it is called.
        lines = altered.definition.lines if altered.definition else ()
        heading_only = edit.written.intersection(lines) == {altered.line}
        weight = WEIGHTS[altered.how] * (0.2 if heading_only and len(lines) > 1 else 0.6)
        yield key, "string", weight, f'"{key}", the key of {altered.summary}'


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
    """Code that lists the siblings of a new file may have to list it too."""
    folder, name = posixpath.split(edit.path)
    if not edit.new.language:
        yield name, "string", 0.3, f"{name}, which changed"
    package = posixpath.basename(folder) if family(edit.path) == "python" else ""
    for sibling in siblings:
        base_name = posixpath.basename(sibling)
        stem = base_name.partition(".")[0]
        about = f"{base_name}, a sibling of the new {name}"
        yield f"{package}.{stem}" if package else stem, "string", 0.12, about


def _changed_strings(edit: Edit) -> Iterator[Hint]:
    old, new = (
        Counter(key for line in side.values() for key in text.keys(line))
        for side in (edit.removed, edit.added)
    )
    for key in old | new:
        weight = 0.4 if old[key] > new[key] else 0.3 if new[key] > old[key] else 0.15
        about = f'"{key}", which is on a changed line'
        yield key, "string", weight, about
        if "-" in key:  # A flag is read back under a name that code can spell.
            first, *rest = key.split("-")
            yield key.replace("-", "_"), "word", weight * 0.6, about
            yield first + "".join(map(str.title, rest)), "word", weight * 0.6, about


def _changed_words(edit: Edit) -> Iterator[Hint]:
    """Plain words are left out: they are everywhere, and searching for them is slow."""
    old, new = (Counter(_names(edit, side)) for side in (edit.removed, edit.added))
    for term, form in old | new:
        if old[term, form] > new[term, form]:
            weight = 0.15 if new[term, form] else 0.25
            yield term, form, weight, f"{term}, which the change took off a line"
        else:
            yield term, form, 0.1, f"{term}, which is on a changed line"


def _names(edit: Edit, lines: dict[int, str]) -> Iterator[tuple[str, Form]]:
    for line in lines.values():
        code = text.unquoted(line) if edit.new.language else line
        rare = [word for word in text.words(code) if text.is_distinctive(word) or len(word) > 8]
        yield from ((term, "word") for term in (*rare, *text.chains(code)))
        if edit.new.language and not text.IMPORT.match(code):
            yield from ((name, "member") for name in FIELD.findall(code) if name not in rare)


def _twins(edit: Edit) -> Iterator[Hint]:
    """A copy of a line that had to change may have to change too."""
    kept = set(edit.added.values())
    lines = {
        code: number
        for number, code in edit.removed.items()
        if len(code) in TWIN_LENGTHS and code.isprintable() and code not in kept
        if text.words(code) and not text.IMPORT.match(code)
    }
    for code, number in list(lines.items())[:MAX_TWINS]:
        place = f"{edit.path}:{edit.line_at_head(number)}"
        yield code, "line", 0.3, f"the same code as the change replaced at {place}"


def _calls(edit: Edit) -> Iterator[Hint]:
    called = {name for line in edit.removed.values() for name in _called(edit, line)}
    for line in edit.added.values():
        for name in _called(edit, line):
            yield name, "callee", 0.15 if name in called else 0.2, f"{name}, which new code calls"


def _called(edit: Edit, line: str) -> list[str]:
    names = CALL.findall(text.unquoted(line)) if edit.new.language else []
    rare = [n for n in names if len(n) > 6 or n in edit.new.names or text.is_distinctive(n)]
    return [name for name in rare if name != text.defined(line)]


def _surroundings(edit: Edit) -> Iterator[Hint]:
    """The keys and calls next to each hunk, and on the lines that open the blocks around it."""
    lines = edit.new.lines
    for hunk in edit.file.hunks if lines else ():
        start = min(hunk.new_start, len(lines))
        beside = range(max(start - 6, 1), min(hunk.new_end + 2, len(lines) + 1))
        for number in {*beside, *text.openers(lines, start)[:3]} - edit.written:
            code = edit.new.code(number)
            for key in text.keys(code):
                yield key, "string", 0.12, f'"{key}", which is beside a changed line'
            for name in _called(edit, code):
                yield name, "callee", 0.05, f"{name}, which is called beside a changed line"
