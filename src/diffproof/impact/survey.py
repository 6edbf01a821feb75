"""Answers on the code around a change. Nothing is read until a question needs it."""

import posixpath
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

from diffproof.core.finding import Finding, Location
from diffproof.core.impact import Altered, Impact
from diffproof.core.limits import MAX_SOURCE_BYTES
from diffproof.core.redaction import redact_all
from diffproof.core.review import Analysis
from diffproof.impact import clues
from diffproof.impact.clues import Clue
from diffproof.impact.edits import LOST, Alteration, Edit
from diffproof.impact.mentions import Mentions
from diffproof.impact.paths import role
from diffproof.impact.uses import Uses
from diffproof.workspace import threads
from diffproof.workspace.opening import Workspace
from diffproof.workspace.syntax import extension

if TYPE_CHECKING:
    from diffproof.impact.history import History

LISTED_USES = 5
SIBLINGS = 6


class Survey:
    """Safe to share between threads. `excluded` says why a file is never to be shown."""

    def __init__(self, workspace: Workspace, excluded: Callable[[str], str | None]) -> None:
        self._workspace = workspace
        self._excluded = excluded
        self._allows = cache(self._may_show)
        self._direct = cache(self._clues_in)
        self._lock = threading.Lock()
        self._edits = {
            file.path: Edit(workspace, file)
            for file in workspace.change.reviewable()
            if not file.partial
        }
        self._uses = Uses(Mentions(workspace.head), self._edits, self._allows)
        self._hints: dict[str, list[Clue]] = {}
        self._history: History | None = None

    def search_ahead(self) -> None:
        """For a caller who will ask for `impact`: then one search serves `analysis` too."""
        with self._lock:
            self._search_all()

    def analysis(self) -> Analysis:
        """What the same facts show without a model. It searches for no more than it needs."""
        workspace, findings = self._workspace, list[Finding]()
        with self._lock:
            # An author who touched a test has thought of them.
            tested = any(edit.touches_tests for edit in self._edits.values())
            paths = (path for path, edit in self._edits.items() if edit.takes_away or not tested)
            found = [clue for path in paths for clue in self._direct(path)]
            if lost := [c for c in found if c.alteration and c.alteration.how in LOST]:
                from diffproof.impact import dangling

                self._uses.search(lost)
                findings += dangling.findings(workspace, lost, self._edits, self._uses)
            if not tested:
                from diffproof.impact import untested

                findings += untested.findings(workspace.head, found, self._edits, self._uses)
        return Analysis(findings=redact_all(tuple(findings)), tools=("impact",))

    def altered(self) -> tuple[Altered, ...]:
        with self._lock:
            return self._listed(self._searched)

    def impact(self, paths: Sequence[str], tokens: int) -> Impact:
        from diffproof.impact import selection

        with self._lock:
            history = self._search_all()
            chunk = [self._edits[path] for path in sorted(set(paths)) if path in self._edits]
            direct = [clue for edit in chunk for clue in self._direct(edit.path)]
            every = direct + [clue for edit in chunk for clue in self._hints[edit.path]]
            context, cut = selection.select(
                chunk, every, self._uses, history, self._workspace.head, tokens
            )
            return redact_all(Impact(altered=self._listed(direct), context=context, cut=cut))

    def references(self, name: str, tokens: int) -> Impact:
        from diffproof.impact import references

        return redact_all(references.find(self._workspace.head, self._allows, name, tokens))

    def fan_in(self, path: str) -> int:
        with self._lock:
            found = self._direct(path) if path in self._edits and self._searched else []
            return len({user for clue in found for user in self._uses.users(clue)} - {path})

    def _may_show(self, path: str) -> bool:
        size = len(self._workspace.head.text(path) or "")
        return 0 < size <= MAX_SOURCE_BYTES and not self._excluded(path)

    def _clues_in(self, path: str) -> list[Clue]:
        """Tests and documents are left unparsed: nothing else depends on them."""
        return clues.direct(self._edits[path]) if role(path) == "source" else []

    @cached_property
    def _searched(self) -> list[Clue]:
        """Every direct clue, once it has been searched for."""
        found = [clue for path in self._edits for clue in self._direct(path)]
        self._uses.search(found)
        return found

    def _search_all(self) -> "History":
        """One search serves every chunk of the change."""
        from diffproof.impact import hints
        from diffproof.impact.history import History

        if not self._history:
            history = threads.start(lambda: History(self._workspace))
            for path, edit in self._edits.items():
                self._hints[path] = hints.hints(edit, self._siblings(edit))
            both = (*map(self._direct, self._edits), *self._hints.values())
            self._uses.search([clue for of_file in both for clue in of_file])
            self._history = history()
        return self._history

    @cached_property
    def _folders(self) -> dict[tuple[str, str], list[str]]:
        folders: dict[tuple[str, str], list[str]] = {}
        for path in self._workspace.base.files:
            if not posixpath.basename(path).startswith("_"):
                folders.setdefault((posixpath.dirname(path), extension(path)), []).append(path)
        return folders

    def _siblings(self, edit: Edit) -> list[str]:
        """Some files of the same kind as a new one, from its folder."""
        if edit.file.status != "added":
            return []
        kind = posixpath.dirname(edit.path), extension(edit.path)
        return self._folders.get(kind, [])[:SIBLINGS]

    def _listed(self, found: Iterable[Clue]) -> tuple[Altered, ...]:
        by_alteration: dict[Alteration, list[Clue]] = {}
        for clue in found:
            if clue.alteration:
                by_alteration.setdefault(clue.alteration, []).append(clue)
        listed = []
        for altered, its_clues in by_alteration.items():
            best, total = max((self._uses.of(clue) for clue in its_clues), key=lambda f: f.total)
            if total or altered.kind not in ("string", "setting"):
                listed.append(
                    Altered(
                        name=f"{altered.owner}.{altered.name}" if altered.owner else altered.name,
                        kind=altered.kind,
                        path=altered.path,
                        line=altered.line,
                        how=altered.how,
                        uses=tuple(Location(use.path, use.line) for use in best[:LISTED_USES]),
                        use_count=total,
                    )
                )
        return redact_all(tuple(listed))
