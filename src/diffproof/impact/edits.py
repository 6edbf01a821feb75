"""What the change to one file alters, from the outlines of its two revisions."""

import re
from functools import cached_property

from msgspec import Struct

from diffproof.core.change import FileChange
from diffproof.core.path_kinds import is_test
from diffproof.core.patterns import lazy
from diffproof.impact import text
from diffproof.impact.languages import Language, family
from diffproof.impact.outline import CALLABLE, Definition, Outline, result, signature
from diffproof.workspace.opening import Workspace

REMOVED, RENAMED, ADDED = "removed", "renamed", "added"
SIGNATURE, RETURNS, RAISES = "signature changed", "returns differently", "raises differently"
NO_RESULT = "no longer returns a value"
BODY, VALUE, MEMBERS = "body changed", "value changed", "declaration changed"
LOST = (REMOVED, RENAMED, NO_RESULT)  # What other code had from it is gone.
INLINE_TESTS = "#[cfg(test)]"
# The name on the left of a line of YAML, TOML, JSON, INI, .env or .properties.
SETTING = lazy(r"""(?:export |- )?["']?([A-Za-z_][\w.-]*\w)["']?\s*[:=]""")
SETTINGS_FILE = lazy(r"\.(ya?ml|toml|json|ini|cfg|conf|properties)$|(^|/)\.env[^/]*$")


class Alteration(Struct, frozen=True, kw_only=True):
    name: str
    kind: str
    how: str
    path: str
    line: int  # At head.
    base_line: int = 0  # Of what was removed.
    owner: str = ""
    definition: Definition | None = None  # At head, unless it was removed.

    @property
    def label(self) -> str:
        name = f"{self.owner}.{self.name}" if self.owner else self.name
        if self.kind in ("string", "setting"):
            return f'"{name}"'
        return f"{name}()" if self.kind in CALLABLE else name

    @property
    def summary(self) -> str:
        return f"{self.label} ({self.how})"


class Edit:
    """The change to one file. Nothing is parsed until it is needed."""

    def __init__(self, workspace: Workspace, file: FileChange) -> None:
        self.file = file
        self.path = file.path
        self.home = file.old_path or file.path  # The path by which untouched code knows it.
        self.old = Outline(workspace.base, file.old_path or "", file.removals)
        self.new = Outline(workspace.head, file.path, file.additions)

    @cached_property
    def removed(self) -> dict[int, str]:
        """The code on the removed lines, by their numbers at base."""
        return _code(self.old, self.file.removed_lines())

    @cached_property
    def added(self) -> dict[int, str]:
        return _code(self.new, self.file.added_lines())

    @cached_property
    def written(self) -> frozenset[int]:
        return frozenset(self.file.added_lines())

    @property
    def touches_tests(self) -> bool:
        if family(self.path) == "rust" and INLINE_TESTS in self.new.lines:
            return max(self.written, default=0) > self.new.lines.index(INLINE_TESTS)
        return is_test(self.path)

    @property
    def takes_away(self) -> bool:
        """Whether anything can be lost. This needs no parse."""
        return self.file.status in ("deleted", "renamed") or any(self.file.removals)

    def line_at_head(self, line: int) -> int:
        return max(min(self.file.line_at_head(line), len(self.new.lines)), 1)

    @cached_property
    def alterations(self) -> list[Alteration]:
        found = []
        if self.file.old_path and self.file.status in ("deleted", "renamed"):
            how = REMOVED if self.file.status == "deleted" else RENAMED
            name = self.file.old_path
            found.append(Alteration(name=name, kind="file", how=how, path=self.path, line=1))
        return found + self._definitions() + self._strings()

    @cached_property
    def headings(self) -> set[tuple[str, int]]:
        """Where the altered definitions are named at head. Such a line is no use of the name."""
        standing = (a for a in self.alterations if a.definition and a.how != REMOVED)
        return {(altered.name, altered.line) for altered in standing}

    def _definitions(self) -> list[Alteration]:
        if not self.new.language or not (self.removed or self.added):
            return []
        touched = _touched(self.old, self.removed) | _touched(self.new, self.added)
        before, after = _by_name(self.old), _by_name(self.new)
        found = []
        for key in touched:
            old, new = before.get(key, []), after.get(key, [])
            one = next((d for d in new if not self.written.isdisjoint(d.lines)), (new or old)[0])
            found.append(
                Alteration(
                    name=one.name,
                    kind=one.kind,
                    how=self._how(old, new, self.new.language),
                    path=self.path,
                    line=one.line if new else self.line_at_head(one.line),
                    base_line=old[0].line if old else 0,
                    owner=one.owner,
                    definition=one,
                )
            )
        return sorted(found, key=lambda altered: (altered.line, altered.name, altered.owner))

    def _how(self, old: list[Definition], new: list[Definition], facts: Language) -> str:
        """Each side is a list, since a name may be overloaded, or assigned more than once."""
        if not old or not new:
            return REMOVED if old else ADDED
        if new[0].kind not in CALLABLE:
            return MEMBERS if new[0].kind == "class" else VALUE
        was, now = ([result(d, facts) for d in side] for side in (old, new))
        if all(shapes for _, shapes in was) and not any(shapes for _, shapes in now):
            return NO_RESULT
        if list(map(signature, old)) != list(map(signature, new)):
            return SIGNATURE
        if was != now:
            return RETURNS
        raised, raises = (
            {error for d in side for error in re.findall(facts.raises, d.node.text())}
            for side in (old, new)
        )
        return BODY if raised == raises else RAISES

    def _strings(self) -> list[Alteration]:
        """The keys and settings that the file no longer has."""
        settings = bool(SETTINGS_FILE.search(self.path))
        if not settings and not self.new.language:
            return []
        gone: dict[str, Alteration] = {}
        if not any(_keys(line, settings) for line in self.removed.values()):
            return []
        kept = {key for line in self.new.lines for key in _keys(line, settings)}
        for number, line in self.removed.items():
            for key in _keys(line, settings):
                if key not in kept and key not in gone:
                    named = settings and (found := SETTING.match(line)) and found[1] == key
                    gone[key] = Alteration(
                        name=key,
                        kind="setting" if named else "string",
                        how=REMOVED,
                        path=self.path,
                        line=self.line_at_head(number),
                        base_line=number,
                    )
        return list(gone.values())


def _keys(line: str, settings: bool) -> list[str]:
    named = SETTING.match(line.strip()) if settings else None
    return ([named[1]] if named and text.is_name(named[1]) else []) + text.keys(line)


def _code(outline: Outline, numbers: list[int]) -> dict[int, str]:
    lines = ((n, outline.code(n)) for n in numbers if n <= len(outline.lines))
    return {number: code for number, code in lines if code}


def _touched(outline: Outline, lines: dict[int, str]) -> set[tuple[str, str]]:
    """A class or object counts only for its own lines: a change to a member is the member's."""
    touched = set()
    for line in lines:
        around = outline.around(line)
        for definition in around:
            if definition.kind in CALLABLE or definition is around[-1] or definition.line == line:
                touched.add((definition.owner, definition.name))
    return touched


def _by_name(outline: Outline) -> dict[tuple[str, str], list[Definition]]:
    found: dict[tuple[str, str], list[Definition]] = {}
    for definition in outline.definitions:
        found.setdefault((definition.owner, definition.name), []).append(definition)
    return found
