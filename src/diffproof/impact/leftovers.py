"""Decide which mentions of a removed thing still mean that very thing. In doubt, none does."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from diffproof.core.finding import Severity
from diffproof.impact import edits, paths, text
from diffproof.impact.breaks import Breaks
from diffproof.impact.clues import Clue
from diffproof.impact.edits import Alteration, Edit
from diffproof.impact.languages import family, language
from diffproof.impact.outline import Definition, Outline
from diffproof.impact.uses import Uses
from diffproof.workspace.tree import Match, Tree

MAX_MENTIONS = 100  # A name that is this common means many things.
# With one of these, a module or class may have names that it does not spell out.
OPEN = re.compile(r"(import |export |::)\*|def __getattr|globals\(\)|sys\.modules|setattr\(\w+, \w")
GUARDED = re.compile(r"\b(hasattr|getattr|typeof)\b|\?\.")
NO_PARENT = re.compile(r"\bclass \w+(\((object)?\))?\s*[:{]")
# Its result may come from a subclass, a coroutine or an expression body instead.
INDIRECT_RESULT = re.compile(r"\b(raise|throw)\b|^async|=>\s*[^{\s]")
CODE = ("source", "test")
CI_FILE = re.compile(r"\.(?!env).*\.ya?ml$")
# A stale path in one of these seldom breaks anything.
TOOL_SETTINGS = re.compile(r"\.(ini|cfg|toml)$|(^|/)\.?(eslint|prettier|stylelint|biome)[\w.]*$")


class Leftover(NamedTuple):
    match: Match
    severity: Severity


class Leftovers:
    def __init__(self, head: Tree, uses: Uses) -> None:
        self._head = head
        self._uses = uses
        self._outline = cache(lambda path: Outline(head, path))
        self._is_open = cache(lambda path: bool(OPEN.search(head.text(path) or "")))
        self._breaks = Breaks(head, self._outline)

    def certain(self, clue: Clue, altered: Alteration, edit: Edit) -> list[Match]:
        """The lines that no longer compile, however many there are."""
        found: list[Match] = []
        if altered.kind == "file" and clue.term == paths.module_name(altered.name):
            found = self._breaks.of_file(altered.name)
        elif altered.definition and altered.how == edits.REMOVED and clue.term == altered.name:
            found = self._breaks.of_definition(
                altered.definition, edit, self._uses.mentions[clue.term]
            )
        return self._in_code(clue.term, [m for m in found if paths.role(m.path) in CODE])

    def of(self, clue: Clue, altered: Alteration, edit: Edit) -> list[Leftover]:
        everywhere = self._uses.mentions[clue.term]
        if altered.how not in edits.LOST or len(everywhere) > MAX_MENTIONS:
            return []
        mentions = [m for m in everywhere if paths.role(m.path) in CODE]
        if altered.kind == "file" and clue.term == posixpath.basename(altered.name):
            return list(self._of_file(altered.name, mentions))
        if altered.kind == "file" and clue.term == paths.dotted(altered.name):
            return list(self._of_module(altered.name, mentions))
        if clue.term != altered.name:
            return []
        if not altered.definition:
            return list(self._of_key(altered, edit, mentions))
        if altered.how == edits.NO_RESULT:
            return list(self._of_result(altered.definition, altered.path, mentions))
        return list(self._of_definition(altered.definition, edit, mentions))

    def _in_code(self, term: str, mentions: Sequence[Match]) -> list[Match]:
        """Without comments, docstrings and excluded files."""
        likely = (m for m in mentions if not text.COMMENT.match(m.text))
        allowed = (m for m in likely if self._uses.allows(m.path))
        coded = (m._replace(text=self._outline(m.path).code(m.line)) for m in allowed)
        return [match for match in coded if term in match.text]

    def _of_definition(
        self, gone: Definition, edit: Edit, mentions: list[Match]
    ) -> Iterator[Leftover]:
        name, home = gone.name, edit.home
        if gone.local or name in edit.new.names or self._is_open(edit.path):
            return
        went_whole = gone.owner in edit.old.names and gone.owner not in edit.new.names
        if went_whole and not text.is_distinctive(name):
            return  # Its owner stands for it.
        kin = [m for m in mentions if family(m.path) in ("", family(home))]
        if not any(_could_refer(m, gone, home) for m in kin if not self._uses.is_written(m)):
            return  # The usual case, and it needs no parsing.
        left = self._in_code(name, kin)
        if self._lives_on(gone, edit, left):
            return
        others = [m for m in left if self._defines(m, name)]
        extinct = not others and not any(map(self._uses.is_written, left))
        sealed = self._is_sealed(gone, edit, left, others)
        for match in left:
            if GUARDED.search(match.text) or match in others:
                continue
            if sealed and _has_dotted_path(match, gone, home):
                yield Leftover(match, "high")
            elif ((sealed or extinct) and self._names_home(match, gone, home, others)) or (
                extinct and self._is_unmistakable(match, gone, home)
            ):
                yield Leftover(match, "medium")

    def _lives_on(self, gone: Definition, edit: Edit, left: list[Match]) -> bool:
        """Whether it is now imported, inherited, set from outside, a module, or only misparsed."""
        own = [match for match in left if match.path == edit.path]
        assigned = re.compile(rf"(?<!\bself)(?<!\bthis)\.{gone.name}\s*=[^=]")
        return (
            any(self._uses.is_written(m) or self._defines(m, gone.name) for m in own)
            or (not gone.owner and f"{paths.module_path(edit.path)}/{gone.name}" in self._modules)
            or (bool(gone.owner) and any(assigned.search(match.text) for match in left))
        )

    def _defines(self, match: Match, name: str) -> bool:
        bound = re.search(rf"\b{name}(, [\w.]+)*\s*:?=[^=]|\bas {name}\b|setattr\(", match.text)
        parsed = (d.name for d in self._outline(match.path).around(match.line))
        return bool(bound) or text.defined(match.text) == name or name in parsed

    def _is_sealed(
        self, gone: Definition, edit: Edit, left: list[Match], others: list[Match]
    ) -> bool:
        """Whether its old module or class cannot have the name from anywhere else."""
        if gone.owner:
            heads = [
                edit.new.lines[d.line - 1] for d in edit.new.definitions if d.name == gone.owner
            ]
            return any(map(NO_PARENT.search, heads))
        facts, folder = edit.new.language, posixpath.dirname(edit.path)
        if facts and facts.shares_folder:
            return not any(posixpath.dirname(match.path) == folder for match in others)
        return edit.file.status != "deleted" and not any(m.path == edit.path for m in left)

    def _names_home(self, match: Match, gone: Definition, home: str, others: list[Match]) -> bool:
        """Whether a line takes the name from its old module or class, and from no namesake's."""
        module = paths.module_name(home)
        receivers = _receivers(match.text, gone.name)
        if not gone.owner:
            # Where a function was named after its module, one mention is only the module.
            times = text.WORD.findall(match.text).count(module)
            from_home = times > (module == gone.name) and text.IMPORT.match(match.text)
            imported = from_home and paths.imports(match.path, match.text, home)
            qualified = module in receivers and self._uses.sees(match.path, home)
            return bool(imported or qualified)
        rivals = [
            title
            for m in others
            if paths.role(m.path) in ("source", paths.role(match.path))
            for d in self._outline(m.path).around(m.line)
            if d.name == gone.name
            for title in (d.owner, paths.module_name(m.path))
        ]
        return any(
            _is_called(receiver, (gone.owner, module)) and not _is_called(receiver, rivals)
            for receiver in receivers
        )

    def _is_unmistakable(self, match: Match, gone: Definition, home: str) -> bool:
        """Whether a rare name, defined nowhere else, cannot be a library's either."""
        name, facts = gone.name, language(match.path)
        wraps_a_namesake = f".{name}" in gone.node.text().partition("\n")[2]
        if not facts or not text.is_distinctive(name) or wraps_a_namesake:
            return False
        code = text.unquoted(match.text)
        receivers = set(_receivers(code, name))
        if not receivers:
            beside = posixpath.dirname(match.path) == posixpath.dirname(home)
            return facts.shares_folder and beside and not gone.owner and name in code
        imported = (line for line in self._head.lines(match.path) if text.IMPORT.match(line))
        foreign = (line for line in imported if not paths.RELATIVE.search(line))
        from_library = any(receivers.intersection(text.WORD.findall(line)) for line in foreign)
        return not from_library or self._uses.sees(match.path, home)

    def _of_result(
        self, function: Definition, home: str, mentions: list[Match]
    ) -> Iterator[Leftover]:
        """Only in the languages where no compiler would object."""
        name = function.name
        unchecked = family(home) in ("python", "javascript") and text.is_distinctive(name)
        if not unchecked or function.decorated or INDIRECT_RESULT.search(function.node.text()):
            return
        left = self._in_code(name, mentions)
        if sum(text.defined(match.text) == name for match in left) == 1:
            used = re.compile(rf"[\w)\]}}] = [\w.]*\b{name}\(|\b{name}\([^()]*\)[.\[]")
            yield from (Leftover(match, "medium") for match in left if used.search(match.text))

    def _of_key(self, altered: Alteration, edit: Edit, mentions: list[Match]) -> Iterator[Leftover]:
        """A setting that is still read, or a key that was renamed in all but one place."""
        name = altered.name
        setting = altered.kind == "setting"
        if not text.is_distinctive(name) or not (setting or _was_replaced(edit, altered)):
            return
        left = self._in_code(name, mentions)
        if len(left) != 1 or paths.role(left[0].path) != "source":
            return
        line = left[0].text
        required = re.search(rf"""\[["']{re.escape(name)}["']\](?!\s*=[^=])""", line)
        read = name in text.keys(line) or f"env.{name}" in line
        # Code that can do without a setting does not miss one job's, or a whole file's, value.
        spared = (
            setting and not required and (edit.file.status == "deleted" or CI_FILE.match(edit.home))
        )
        if read and not spared and language(left[0].path):
            yield Leftover(left[0], "medium" if required else "low")

    @cached_property
    def _modules(self) -> set[str]:
        return {
            name
            for path in self._head.files
            for name in (paths.module_path(path), posixpath.dirname(path))
        }

    def _of_module(self, old: str, mentions: list[Match]) -> Iterator[Leftover]:
        """A dotted path in a string or a setting. Imports are the type checker's to report."""
        dotted = paths.dotted(old)
        if "." not in dotted or paths.module_path(old) in self._modules:
            return
        quoted = re.compile(rf"""["' =]{re.escape(dotted)}(["':]|\.\w+["']|$)""")
        named = [m for m in mentions if quoted.search(m.text) and not text.IMPORT.match(m.text)]
        yield from (Leftover(match, "medium") for match in self._in_code(dotted, named))

    def _of_file(self, old: str, mentions: list[Match]) -> Iterator[Leftover]:
        """A path that leads to the old file, from the root or from the file that holds it."""
        name, files = posixpath.basename(old), self._head.files
        pattern = re.compile(rf"(?<![\w./-])([\w./-]*/)?{re.escape(name)}(?![\w-]|\.\w)")
        for match in mentions if "." in name else ():
            written = pattern.search(match.text)
            if not written or paths.role(match.path) != "source" or match.path.endswith("ignore"):
                continue
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(match.path), written[0]))
            meant = {beside, written[0].removeprefix("./")}
            if (
                old in meant
                and not any(path in files for path in meant)
                and self._in_code(name, [match])
            ):
                yield Leftover(match, "low" if TOOL_SETTINGS.search(match.path) else "medium")


def _could_refer(match: Match, gone: Definition, home: str) -> bool:
    line = match.text.lower()
    titles = (paths.module_name(home).lower(), gone.owner.lower() or gone.name)
    named = any(title in line for title in titles)
    return (
        named
        or text.is_distinctive(gone.name)
        or any(_is_called(r, titles) for r in _receivers(match.text, gone.name))
    )


def _receivers(line: str, name: str) -> list[str]:
    return re.findall(rf"(\w+)(?:\(\))?(?:\.|::){name}\b", line)


def _is_called(receiver: str, titles: Sequence[str]) -> bool:
    """Whether a variable is named after a class or module, as `engine` is after `SearchEngine`."""
    plain = receiver.lower().replace("_", "")
    return len(plain) > 2 and any(t.lower().replace("_", "").endswith(plain) for t in titles)


def _has_dotted_path(match: Match, gone: Definition, home: str) -> bool:
    """Whether a line has the whole path as a value, as an entry point or a plug-in table does."""
    name, dotted = gone.name, paths.dotted(home)
    value = re.search(rf"""(["']|[=:] ?){re.escape(dotted)}[.:]{name}(["']|$)""", match.text)
    # A test may name what is gone, and so may a table from old names to new ones.
    renames = re.search(rf"""{name}["']\s*[:,]\s*["']""", match.text)
    literal = "." in dotted or f":{name}" in match.text
    in_text = not language(match.path) or any(name in s for s in text.strings(match.text))
    return (
        bool(value and literal and in_text and not renames and not gone.owner)
        and paths.role(match.path) == "source"
    )


def _was_replaced(edit: Edit, altered: Alteration) -> bool:
    """Whether the line is still there, with another key in that one's place."""
    before, _, after = edit.removed[altered.base_line].partition(altered.name)
    same = re.compile(f"{re.escape(before)}{text.KEY.pattern}{re.escape(after)}")
    nearby = range(altered.line, altered.line + 10)
    return len(before + after) > 4 and any(same.fullmatch(edit.added.get(n, "")) for n in nearby)
