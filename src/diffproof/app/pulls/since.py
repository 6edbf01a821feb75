"""What has changed since an earlier head, and which of those edits leave the code as it was."""

import re
from collections import defaultdict

from diffproof.core.change import FileChange, Hunk
from diffproof.core.finding import Location
from diffproof.workspace.diff import changed_files
from diffproof.workspace.syntax import language_of, lines_of
from diffproof.workspace.tree import Tree

NEAR = 10  # A change within this many lines of a finding may have fixed it, or caused it.
MINIFIED = 5000  # Characters in a line. Placing each comment in one costs its whole length.
COMMENT_KINDS = dict.fromkeys(("rust", "java"), ("line_comment", "block_comment"))
# For a language that we do not parse. With a quote after it, the sign may be inside a string.
PLAIN_COMMENT = re.compile(r"(^|\s)(#|//) [^\"'`#/]*$")
DECLARED_NAME = re.compile(r"\b(def|class|function|func|fn)\s+\w+")


class Since:
    def __init__(self, earlier: str, head: Tree) -> None:
        self.then, self.now = Tree(head.scratch, earlier), head
        files = changed_files(head.scratch, earlier, head.oid)
        self._by_old = {file.old_path: file for file in files if file.old_path}
        self._by_new = {file.path: file for file in files}
        self.paths = {*self._by_old, *self._by_new}
        self._codes: dict[tuple[Tree, str], list[str]] = {}
        self._rewritten: dict[str, dict[int, int]] = {}

    def follow(self, path: str, line: int) -> Location | None:
        """Where an earlier line stands now, unless its code is gone."""
        file = self._by_old.get(path)
        if not file:
            return Location(path, line)
        if file.content != "text" or file.status == "deleted":
            return None
        if not any(line in hunk.removed for hunk in file.hunks):
            return Location(file.path, file.line_at_head(line))
        now = self._kept(file).get(line)
        return Location(file.path, now) if now else None

    def nearest(self, path: str, line: int) -> Location:
        file = self._by_old.get(path)
        gone = Location(file.path, file.line_at_head(line)) if file else Location(path, line)
        return self.follow(path, line) or gone

    def wrote(self, path: str, line: int) -> bool:
        file = self._by_new.get(path)
        return bool(
            file and file.line_at_base(line) is None and line not in self._kept(file).values()
        )

    def disturbs(self, path: str, first: int, last: int) -> bool:
        """Whether code has changed at or near these lines of today's."""
        file = self._by_new.get(path)
        if not file or file.status == "deleted":
            return bool(file)
        for hunk in file.hunks:
            if hunk.new_start - NEAR <= last and first < hunk.new_end + NEAR:
                old, new = self._sides(file, hunk)
                own = self._code(self.now, path)[first - 1 : last]
                # A new name for a function matters only to a finding about that very line.
                renamed = set(new).difference(old).intersection(own)
                if renamed or [*map(_nameless, old)] != [*map(_nameless, new)]:
                    return True
        return False

    def _sides(self, file: FileChange, hunk: Hunk) -> tuple[list[str], list[str]]:
        old = self._code(self.then, file.old_path or "")[hunk.old_start - 1 : hunk.old_end - 1]
        new = self._code(self.now, file.path)[hunk.new_start - 1 : hunk.new_end - 1]
        return [*filter(None, old)], [*filter(None, new)]

    def _kept(self, file: FileChange) -> dict[int, int]:
        """The lines that were rewritten with the same code: old numbers to new."""
        if file.path not in self._rewritten:
            kept: dict[int, int] = {}
            for hunk in file.hunks:
                new = self._by_code(self.now, file.path, hunk.added)
                for code, old in self._by_code(self.then, file.old_path, hunk.removed).items():
                    if len(old) == len(new[code]):  # Or else there is no telling which is which.
                        kept.update(zip(old, new[code], strict=True))
            self._rewritten[file.path] = kept
        return self._rewritten[file.path]

    def _by_code(self, tree: Tree, path: str | None, lines: range) -> dict[str, list[int]]:
        span = slice(lines.start - 1, lines.stop - 1)
        codes, texts = self._code(tree, path or "")[span], tree.lines(path or "")[span]
        found = defaultdict(list)
        for line, code, text in zip(lines, codes, texts, strict=False):
            found["".join((_nameless(code) or text).split())].append(line)
        return found

    def _code(self, tree: Tree, path: str) -> list[str]:
        if (tree, path) not in self._codes:
            self._codes[tree, path] = _without_comments(tree, path)
        return self._codes[tree, path]


def _nameless(code: str) -> str:
    return DECLARED_NAME.sub(r"\1", code)


def _without_comments(tree: Tree, path: str) -> list[str]:
    lines, root = list(tree.lines(path)), tree.syntax(path)
    if not root or any(len(line) > MINIFIED for line in lines):
        return [PLAIN_COMMENT.sub("", line).rstrip() for line in lines]
    for kind in COMMENT_KINDS.get(language_of(path) or "", ("comment",)):
        for comment in root.find_all(kind=kind):
            for line, piece in zip(lines_of(comment), comment.text().split("\n"), strict=False):
                if piece:
                    before, _, after = lines[line - 1].rpartition(piece)
                    lines[line - 1] = before + after
    return [line.rstrip() for line in lines]
