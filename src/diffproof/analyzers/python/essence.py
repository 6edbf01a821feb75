"""As little of a changed file as shows which of its definitions the change alters."""

import re
from collections.abc import Sequence

from diffproof.analyzers.python.scanning import words_in
from diffproof.analyzers.python.signatures import result_of
from diffproof.core.change import FileChange
from diffproof.core.path_kinds import is_test_case
from diffproof.workspace.bodies import Body, reached_by, stripped
from diffproof.workspace.opening import Workspace
from diffproof.workspace.tree import Tree

PLAIN_IMPORT = re.compile(r"\n(?:from|import) [\w., ]+(?=\n)")


def both_sides(workspace: Workspace, file: FileChange, old_path: str) -> tuple[str, ...]:
    """Base and head, with each line that is left in its place. Nothing, if they define the same."""
    old = _Side(workspace.base, old_path, file.removals)
    new = _Side(workspace.head, file.path, file.additions)
    changed = old.changed + new.changed
    words = words_in([changed])
    # A class's heading decides whose the untouched methods below it are.
    regrouped = "\nclass " in changed
    differing = (n for n in old.faces | new.faces if old.faces.get(n) != new.faces.get(n))
    whole = {name for name in differing if all(f"def {name}(" in s.text for s in (old, new))}
    before, after = (side.reduced(whole, words, regrouped) for side in (old, new))
    if _code(before) == _code(after):
        return ()
    same = dict.fromkeys({*PLAIN_IMPORT.findall(before)} & {*PLAIN_IMPORT.findall(after)}, "\n")
    return tuple(PLAIN_IMPORT.sub(lambda m: same.get(m[0], m[0]), text) for text in (before, after))


class _Side:
    def __init__(self, tree: Tree, path: str, edits: Sequence[range]) -> None:
        self._path, self.text, self._bodies = path, tree.text(path) or "", tree.bodies(path)
        lines, reached = tree.lines(path), reached_by(edits)
        self.changed = "".join(f"\n{x}" for e in edits for x in lines[e.start - 1 : e.stop - 1])
        # For the name of each edited function, what its callers can see of it.
        self.faces: dict[str, list[object]] = {}
        for body in self._bodies:
            if body.holds(reached) and not is_test_case(path, body.name):
                heading = self.text[body.before : body.start]
                face = heading, result_of(body.text, body.annotated)
                self.faces.setdefault(body.name, []).append(face)

    def reduced(self, whole: set[str], words: set[str], regrouped: bool) -> str:
        """Other functions keep only what may define one of the changed lines' words."""

        def may_matter(body: Body) -> bool:
            named = body.name in words or body.name in self.faces
            wanted = named or (regrouped and bool(body.indent))
            return body.defines or (wanted and not is_test_case(self._path, body.name))

        spare = (body for body in self._bodies if body.name not in whole)
        return stripped(self.text, spare, may_matter)


def _code(text: str) -> list[str]:
    return [line for line in filter(None, text.split("\n")) if line.strip() != "pass"]
