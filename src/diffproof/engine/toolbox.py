"""The tools of a model. They read the reviewed revisions through git, and write nothing."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import groupby, islice
from typing import Any

from msgspec import Struct

from diffproof.core.change import FileChange
from diffproof.core.chat import Tool, ToolCall, estimate_tokens
from diffproof.core.errors import DiffproofError, ToolError
from diffproof.core.json_answer import decode
from diffproof.core.redaction import redact
from diffproof.engine import history, listing
from diffproof.engine.answers import schema_of
from diffproof.engine.brief import Brief
from diffproof.engine.listing import Listing, Row, Side
from diffproof.engine.prose import clipped, fenced, one_line
from diffproof.workspace.testing import TestRunner
from diffproof.workspace.tree import Tree

MAX_LINES, MAX_MATCHES, MAX_BLAMED, MAX_SIMILAR = 200, 40, 30, 5
Result = str | list[Listing]


class AtPath(Struct, frozen=True):
    path: str


class FromLine(AtPath, frozen=True):
    start_line: int | None = None


class Lines(FromLine, frozen=True):
    end_line: int | None = None


class Reading(Lines, frozen=True):
    revision: Side | None = None


class Searching(Struct, frozen=True):
    pattern: str
    path: str | None = None


class Named(Struct, frozen=True):
    name: str


class Query(Struct, frozen=True):
    query: str


class Target(Struct, frozen=True):
    target: str


SIGNATURES: dict[str, tuple[type, str]] = {
    "read_file": (Reading, "Lines of a file after the change (head), or before it (base)."),
    "search_code": (
        Searching,
        "Lines at head that match a Perl-style regex, under a path or glob.",
    ),
    "find_references": (Named, "The definition and the uses of a name at head."),
    "list_dir": (AtPath, 'The entries of a folder; "." is the root.'),
    "get_diff": (FromLine, "The diff of any changed file."),
    "git_log": (AtPath, "The latest commits to a file before this change."),
    "git_blame": (Lines, "The commit that last touched each of some lines."),
    "semantic_search": (Query, "Code that is close in meaning to a description."),
    "run_tests": (Target, "Run an existing test file at head, in a sandbox."),
}


class Toolbox:
    """One conversation's tools. `sent` gathers the code that it has seen."""

    def __init__(
        self, brief: Brief, sent: Iterable[Listing], tests: TestRunner | None = None
    ) -> None:
        self.sent = list(sent)
        self._brief = brief
        self._workspace = brief.workspace
        self._tests = tests
        absent = {
            "semantic_search": not brief.search,
            "run_tests": not tests or tests.unavailable(),
        }
        self.tools = tuple(
            Tool(name, description, schema_of(shape))
            for name, (shape, description) in SIGNATURES.items()
            if not absent.get(name)
        )

    def call(self, call: ToolCall, tokens: int) -> str:
        """The result within a budget. Whatever is wrong with a call is told to the model."""
        names = [tool.name for tool in self.tools]
        if call.name not in names:
            return f"Error: there is no such tool. Choose from: {', '.join(names)}."
        shape, _ = SIGNATURES[call.name]
        run: Callable[[Any], Result] = getattr(self, f"_{call.name}")
        try:
            result = run(decode(call.arguments, shape))
        except (DiffproofError, ValueError) as error:
            return fenced("Error", clipped(redact(str(error)), tokens))
        if isinstance(result, str):
            return fenced("Result", clipped(redact(result), tokens)) or "Nothing found."
        allowed = [item for item in result if not self._brief.excluded(item.path)]
        shown = _first_rows(allowed, tokens)
        self.sent += shown
        more = "\nThere is more: narrow the request, or start at a later line." * (shown != allowed)
        return fenced("Result", listing.text_of(shown)) + more or "Nothing found."

    def _read_file(self, given: Reading) -> Result:
        side = given.revision or "head"
        tree = self._workspace.base if side == "base" else self._workspace.head
        path = self._file(given.path, tree)
        total = len(tree.lines(path))
        first = max(given.start_line or 1, 1)
        last = min(given.end_line or total, first + MAX_LINES - 1, total)
        note = f"{'old version, ' * (side == 'base')}{total} lines in all"
        return [listing.of_excerpt(tree.excerpt(path, first, max(last, 0)), note, side)]

    def _search_code(self, given: Searching) -> Result:
        head = self._workspace.head
        if not given.pattern.strip() or "\n" in given.pattern:
            raise ToolError("The pattern must be one line.")
        once_a_line = f"^(?=.*?(?:{given.pattern}))."
        try:
            matches = head.search(once_a_line, [_normal(given.path)] if given.path else [])
        except ToolError as error:  # Git's own words can name the scratch folder.
            raise ToolError("The pattern or the path is not valid.") from error
        # A match on a redacted line would let the model guess the secret a letter at a time.
        visible = (
            (path, line)
            for path, found in groupby(matches, key=lambda match: match.path)
            if not self._brief.excluded(path)
            for _, line, _ in found
            if head.shown(path)[line - 1 : line] == head.lines(path)[line - 1 : line]
        )
        places = list(islice(visible, MAX_MATCHES + 1))
        note = "matches" + f", of more than {MAX_MATCHES} in all" * (len(places) > MAX_MATCHES)
        rows: dict[str, list[Row]] = defaultdict(list)
        for path, line in places[:MAX_MATCHES]:
            rows[path] += listing.of_excerpt(head.excerpt(path, line, line), note).rows
        return [Listing(path, note, tuple(found)) for path, found in rows.items()]

    def _find_references(self, given: Named) -> Result:
        impact = self._brief.surveyor.references(given.name, 1800)
        found = [listing.of_context(context) for context in impact.context]
        return [*(Listing(given.name, cut, ()) for cut in impact.cut), *found]

    def _list_dir(self, given: AtPath) -> Result:
        folder = _normal(given.path)
        prefix = "" if folder == "." else f"{folder}/"
        below = (
            path[len(prefix) :] for path in self._workspace.head.files if path.startswith(prefix)
        )
        entries = sorted({"".join(path.partition("/")[:2]) for path in below})
        return "\n".join(map(one_line, entries))

    def _get_diff(self, given: FromLine) -> Result:
        file = self._changed(_normal(given.path))
        if not file or file.skip:
            raise ToolError("That file is unchanged, or its diff is kept from review.")
        diff = listing.of_diff(self._brief, file)
        return [
            diff._replace(rows=tuple(r for r in diff.rows if r.line >= (given.start_line or 1)))
        ]

    def _git_log(self, given: AtPath) -> Result:
        path = self._file(self._at_base(_normal(given.path)), self._workspace.base)
        return history.log(self._workspace, path)

    def _git_blame(self, given: Lines) -> Result:
        head = self._workspace.head
        path = self._file(given.path, head)
        first = max(given.start_line or 1, 1)
        last = min(given.end_line or len(head.lines(path)), first + MAX_BLAMED - 1)
        file = self._changed(path)
        lines = range(first, min(last, len(head.lines(path))) + 1)
        at_base = {line: file.line_at_base(line) if file else line for line in lines}
        old = [line for line in at_base.values() if line]
        commits = (
            history.blame(self._workspace, self._at_base(path), old[0], old[-1]) if old else {}
        )
        return "\n".join(
            f"{n}  {commits.get(was or 0, 'this change')}" for n, was in at_base.items()
        )

    def _semantic_search(self, given: Query) -> Result:
        assert self._brief.search
        found = self._brief.search(given.query, MAX_SIMILAR)
        head = self._workspace.head
        return [listing.of_excerpt(head.excerpt(e.path, e.start, e.end), "similar") for e in found]

    def _run_tests(self, given: Target) -> Result:
        assert self._tests
        path, separator, selector = given.target.partition("::")
        target = self._file(path, self._workspace.head) + separator + selector
        run = self._tests.run(self._workspace.head, target)
        outcome = "Timed out" if run.timed_out else "Passed" if run.passed else "Failed"
        return f"{outcome}.\n{run.output[-4000:]}"

    def _changed(self, path: str) -> FileChange | None:
        return next((file for file in self._workspace.change.files if file.path == path), None)

    def _at_base(self, path: str) -> str:
        file = self._changed(path)
        return file.old_path if file and file.old_path else path

    def _file(self, given: str, tree: Tree) -> str:
        path = _normal(given)
        if tree.text(path) is None:
            raise ToolError(f"There is no text file {path} in that revision.")
        if reason := self._brief.excluded(path):
            raise ToolError(f"{path} is kept from review: {reason}.")
        return path


def _normal(path: str) -> str:
    return posixpath.normpath(path.strip().lstrip("/"))


def _first_rows(listings: list[Listing], tokens: int) -> list[Listing]:
    kept = []
    for item in listings:
        tokens -= item._replace(rows=()).tokens
        rows = []
        for row in item.rows:
            if (tokens := tokens - estimate_tokens(f"{row}\n")) < 0:
                break
            rows.append(row)
        if rows or tokens >= 0:
            kept.append(item._replace(rows=tuple(rows)))
    return kept
