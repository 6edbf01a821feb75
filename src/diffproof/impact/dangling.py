"""Untouched code that still relies on what the change took away."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from diffproof.core.finding import Citation, Finding, Location, Severity, by_importance
from diffproof.impact import edits, paths, text
from diffproof.impact.clues import Clue
from diffproof.impact.edits import Alteration, Edit
from diffproof.impact.languages import family, language
from diffproof.impact.outline import Outline
from diffproof.impact.uses import Uses
from diffproof.workspace.opening import Workspace
from diffproof.workspace.tree import Match

MAX_PLACES = 3  # A name that is left in more files was not meant to go away.
MAX_MENTIONS = 60
CONFIDENCES: dict[Severity, float] = {"high": 0.9, "medium": 0.7, "low": 0.5}
# With one of these, a module may have names that it does not spell out.
OPEN_MODULE = re.compile(r"import \*|def __getattr__|export \*|::\*;|globals\(\)|sys\.modules")
GUARDED = re.compile(r"\b(hasattr|getattr|typeof)\b")

Verdict = tuple[Match, Severity]


def findings(
    workspace: Workspace, clues: Sequence[Clue], changed: Mapping[str, Edit], uses: Uses
) -> list[Finding]:
    check = _Check(workspace, changed, uses)
    found = [
        _finding(workspace, changed[altered.path], altered, match, severity)
        for clue in clues
        if (altered := clue.alteration) and paths.role(altered.path) == "source"
        for match, severity in check.leftovers(clue, altered)
    ]
    by_place: dict[tuple[str, int], Finding] = {}
    for finding in sorted(found, key=by_importance):
        by_place.setdefault((finding.path, finding.line), finding)
    return list(by_place.values())


class _Check:
    def __init__(self, workspace: Workspace, changed: Mapping[str, Edit], uses: Uses) -> None:
        self._head = workspace.head
        self._changed = changed
        self._uses = uses
        self._outline = cache(lambda path: Outline(workspace.head, path))

    def leftovers(self, clue: Clue, altered: Alteration) -> list[Verdict]:
        """The first such line of each file."""
        if altered.how not in (edits.REMOVED, edits.RENAMED, edits.NO_RESULT):
            return []
        mentions = [
            m for m in self._uses.mentions(clue.term) if paths.role(m.path) in ("source", "test")
        ]
        if altered.kind == "file":
            verdicts = self._of_file(clue, altered, mentions)
        elif clue.term != altered.name or len(mentions) > MAX_MENTIONS:
            return []
        elif altered.how == edits.NO_RESULT:
            verdicts = self._of_result(altered, mentions)
        elif altered.definition:
            verdicts = self._of_definition(clue, altered, mentions)
        else:
            verdicts = self._of_key(altered, mentions)
        first: dict[str, Verdict] = {}
        for match, severity in verdicts:
            if not self._uses.is_written(match):
                first.setdefault(match.path, (match, severity))
        return list(first.values()) if len(first) <= MAX_PLACES else []

    def _in_code(self, term: str, mentions: Sequence[Match]) -> list[Match]:
        """Without comments, docstrings and excluded files."""
        likely = (
            m for m in mentions if not text.COMMENT.match(m.text) and self._uses.allows(m.path)
        )
        coded = (m._replace(text=self._outline(m.path).code(m.line)) for m in likely)
        return [match for match in coded if term in match.text]

    def _of_definition(
        self, clue: Clue, altered: Alteration, mentions: list[Match]
    ) -> Iterator[Verdict]:
        name, edit = altered.name, self._changed[altered.path]
        if (altered.definition and altered.definition.local) or name in edit.new.names:
            return
        left = self._in_code(name, mentions)
        still_here = any(match.path == altered.path for match in left)
        is_open = OPEN_MODULE.search(self._head.text(altered.path) or "")
        if not altered.owner and not still_here and not is_open:
            yield from ((m, "high") for m in left if _names_by_path(m, clue.home, name))
        # If the change itself writes the name, or anything else defines it, then it lives on.
        if any(self._uses.is_written(m) or self._defines(m, name) for m in left):
            return
        for match in left:
            if not GUARDED.search(match.text) and self._refers(match, clue, altered):
                yield match, "medium"

    def _defines(self, match: Match, name: str) -> bool:
        bound = re.search(rf"\b{name}\s*:?=[^=]|\bas {name}\b|setattr\(", match.text)
        return bool(bound) or name in self._outline(match.path).names

    def _refers(self, match: Match, clue: Clue, altered: Alteration) -> bool:
        """Whether a line means the removed thing, and not another of the same name."""
        name, line = altered.name, match.text
        sees = self._uses.sees(match.path, clue.home)
        if language(match.path) and family(match.path) != family(clue.home):
            return False
        if not altered.owner:
            bare = text.STRING.sub("", line)
            module = re.escape(paths.module_name(clue.home))
            qualified = re.search(rf"\b{module}(\.|::){name}\b", line)
            imported = (
                name in bare and paths.imports(match.path, line, clue.home) and module in line
            )
            plain = text.is_distinctive(name) and re.search(rf"(?<![\w.:]){name}\b", bare)
            facts = language(clue.home)
            beside = posixpath.dirname(match.path) == posixpath.dirname(clue.home)
            shared = facts and facts.shares_folder and beside and plain
            return bool(sees and (qualified or imported or shared))
        receivers = re.findall(rf"(\w*)(?:\(\))?(?:\.|::){name}\b", line)
        homes = (altered.owner.lower(), paths.module_name(clue.home).lower())
        named = any(
            len(r) > 2 and home.endswith(r.lower().strip("_")) for r in receivers for home in homes
        )
        return named or bool(
            receivers and text.is_distinctive(name) and (sees or language(match.path))
        )

    def _of_result(self, altered: Alteration, mentions: list[Match]) -> Iterator[Verdict]:
        """Only where nothing but a `return` gives a result, and no compiler would object."""
        name, definition = altered.name, altered.definition
        if family(altered.path) not in ("python", "javascript") or not definition:
            return
        body = definition.node.text()
        if (
            not text.is_distinctive(name)
            or re.search(r"=>\s*[^{\s]|\braise\b|\bthrow\b|^async", body)
            or definition.lines.start < altered.line
        ):
            return
        left = self._in_code(name, mentions)
        if sum(text.defined(match.text) == name for match in left) == 1:
            used = re.compile(rf"[\w)\]}}] = [\w.]*\b{name}\(|\b{name}\([^()]*\)[.\[]")
            yield from ((match, "medium") for match in left if used.search(match.text))

    def _of_key(self, altered: Alteration, mentions: list[Match]) -> Iterator[Verdict]:
        """A setting that is still read, or a key that was renamed in all but one place."""
        name = altered.name
        if not text.is_distinctive(name):
            return
        left = self._in_code(name, mentions)
        if len(left) != 1 or paths.role(left[0].path) != "source":
            return
        match = left[0]
        if altered.kind == "setting":
            required = re.search(rf"""\[["']{re.escape(name)}["']\](?!\s*=[^=])""", match.text)
            if required and language(match.path):
                yield match, "medium"
        elif name in text.keys(match.text) and _was_replaced(self._changed[altered.path], altered):
            yield match, "low"

    def _of_file(self, clue: Clue, altered: Alteration, mentions: list[Match]) -> Iterator[Verdict]:
        old = altered.name
        if clue.form == "symbol":
            module = paths.module_path(old)
            dotted = module.removeprefix("src/").replace("/", ".")
            quoted = re.compile(rf"""["' =]{re.escape(dotted)}(["':]|\.\w+["']|$)""")
            candidates = [
                m
                for m in mentions
                if "." in dotted and quoted.search(m.text) and not text.IMPORT.match(m.text)
            ]
            if candidates and not any(
                paths.module_path(path) == module or path.startswith(f"{module}/")
                for path in self._head.files
            ):
                yield from ((match, "medium") for match in self._in_code(dotted, candidates))
            return
        pattern = re.compile(rf"(?<![\w./-])([\w./-]*/)?{re.escape(clue.term)}(?![\w-]|\.\w)")
        for match in mentions:
            written = pattern.search(match.text)
            if not written or paths.role(match.path) != "source" or match.path.endswith("ignore"):
                continue
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(match.path), written[0]))
            from_root = written[0].removeprefix("./")
            present = beside in self._head.files or from_root in self._head.files
            if old in (beside, from_root) and not present and "." in clue.term:
                yield from ((m, "medium") for m in self._in_code(clue.term, [match]))


def _names_by_path(match: Match, home: str, name: str) -> bool:
    """Whether a line has the full dotted path as a string, as an entry point or a table would."""
    dotted = paths.module_path(home).removeprefix("src/").replace("/", ".")
    pattern = rf"""(["']|= ?){re.escape(dotted)}[.:]{name}(["']|$)"""
    # A test may well name what is gone, and so may a table of old names.
    current = paths.role(match.path) == "source" and not re.search(
        rf"""{name}["']\s*:\s*["']""", match.text
    )
    return "." in dotted + match.text and current and bool(re.search(pattern, match.text))


def _was_replaced(edit: Edit, altered: Alteration) -> bool:
    """Whether the line is still there, with another string in that one's place."""
    before, _, after = edit.removed[altered.base_line].partition(altered.name)
    return len(before + after) > 4 and any(
        line.startswith(before)
        and line.endswith(after)
        and text.KEY.fullmatch(line[len(before) : len(line) - len(after)])
        for number in range(altered.line, altered.line + 10)
        if (line := edit.added.get(number))
    )


def _finding(
    workspace: Workspace, edit: Edit, altered: Alteration, match: Match, severity: Severity
) -> Finding:
    old_path, base_line = edit.file.old_path or edit.path, altered.base_line or 1
    was = workspace.base.excerpt(old_path, base_line, base_line).lines
    still = workspace.head.excerpt(match.path, match.line, match.line).lines
    name = altered.label.strip('"')
    if altered.how == edits.NO_RESULT:
        rule, title = "impact/dangling-result", f"{name} no longer returns the value used here"
        message = f"The change makes `{name}` in {edit.path} return nothing, but this line still uses its result."
    else:
        rule, title = "impact/dangling-name", f"{name} was {altered.how} but is still used here"
        where = "" if altered.kind == "file" else f" from {old_path}"
        message = f"The change {altered.how} `{name}`{where}, but this line still refers to it."
    return Finding(
        path=match.path,
        line=match.line,
        end_line=match.line,
        severity=severity,
        category="correctness",
        rule=rule,
        title=title,
        message=message,
        sources=("impact",),
        confidence=CONFIDENCES[severity],
        evidence=(
            Citation(kind="code", path=match.path, line=match.line, detail="".join(still).strip()),
            Citation(
                kind="code", path=old_path, line=base_line, detail="".join(was).strip(), side="base"
            ),
        ),
        cause=Location(edit.path, altered.line),
    )
