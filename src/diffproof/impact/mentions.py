"""The lines of a revision that mention some terms, from one search for all of them."""

import re
from collections import Counter
from collections.abc import Iterable

from diffproof.impact import text
from diffproof.workspace.tree import Match, Tree, any_of

# Git cannot compile a much longer expression. Past this, every line is read instead.
MAX_PATTERN_CHARACTERS = 12_000
# What stands before and after a module's name on a line that may import it.
IMPORTS = [(r"\b(?:import|from|use|require)\b.{0,500}?", ""), ("", r"""(?=[\w./-]*+"\s*+$)""")]


class Mentions:
    """A term is a word, or words with punctuation between them. Not for two threads at once."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._found: dict[str, list[Match]] = {}
        self._imports: dict[str, list[Match]] = {}

    def __getitem__(self, term: str) -> list[Match]:
        """In the order of paths and lines. The term must have been searched for."""
        return self._found[term]

    def imports(self, module: str) -> list[Match]:
        """At least the lines that may import a module, which must have been searched for."""
        return self._found[module] if module in self._found else self._imports[module]

    def search(self, terms: Iterable[str], modules: Iterable[str] = ()) -> None:
        wanted: dict[str, list[Match]] = {t: [] for t in terms if t not in self._found}
        known = (self._found.keys() | wanted.keys()) | self._imports.keys()
        imported: dict[str, list[Match]] = {m: [] for m in modules if m not in known}
        found = wanted | imported
        by_word: dict[str, list[str]] = {}
        parts = {term: text.WORD.findall(term) for term in found}
        shared = Counter(word for words in parts.values() for word in words)
        for term, words in parts.items():
            if words:  # Filed under its rarest word, so that a line is compared with few terms.
                by_word.setdefault(min(words, key=lambda w: (shared[w], -len(w))), []).append(term)
        if by_word:
            pattern = _pattern(*([t for t in kind if parts[t]] for kind in (wanted, imported)))
            for match in self._tree.search(pattern, whole_lines=True):
                if len(match.text) > text.MAX_COLUMNS:
                    continue
                for word in by_word.keys() & text.WORD.findall(match.text):
                    for term in by_word[word]:
                        if term == word or _holds(match.text, term):
                            found[term].append(match)
        self._found |= wanted
        self._imports |= imported


def _holds(line: str, term: str) -> bool:
    return term in line and bool(re.search(rf"(?<!\w){re.escape(term)}(?!\w)", line, re.ASCII))


def _pattern(terms: list[str], modules: list[str]) -> str:
    """A module's name is often a common word, so other lines that have it are left to git."""
    if sum(map(len, terms + modules * len(IMPORTS))) > MAX_PATTERN_CHARACTERS:
        return r"\w"
    kinds = [(terms, "", ""), *((modules, *around) for around in IMPORTS)]
    return "|".join(rf"{a}(?<!\w){any_of(names)}(?!\w){z}" for names, a, z in kinds if names)
