"""Notes that may say opposite things. It goes by their words, so a person has the last one."""

import re
from collections import defaultdict
from collections.abc import Sequence

from diffproof.store import words
from diffproof.store.records import Note

NEGATION = r"(?i)\b(not|never|no|avoid|cannot|without|\w+n['\u2019]t)\b"
FILLER = {*words.NOISE, "alway", "do", "must", "should", "we"}
ALIKE = 0.6  # The share of two notes' terms that both have.
MOST_HOLDERS = 100  # A term in more notes than this points to none of them.


def between(ours: Sequence[Note], theirs: Sequence[Note]) -> list[tuple[Note, Note]]:
    """Pairs on one topic, or in nearly the same words but for a "not", a number or a choice."""
    topics = {note.topic: note for note in ours if note.topic}
    # Findings and summaries are alike by their form, and state no rule.
    stated = [(note, _subject(note)) for note in ours if not note.change]
    holders = defaultdict(list)
    for index, (_, subject) in enumerate(stated):
        for term in subject:
            holders[term].append(index)
    pairs = []
    for note in theirs:
        if note.topic in topics:
            pairs.append((topics[note.topic or ""], note))
        elif not note.change:
            subject = _subject(note)
            telling = (holders[term] for term in subject if len(holders[term]) <= MOST_HOLDERS)
            near = [stated[i] for i in sorted({index for found in telling for index in found})]
            pairs += [(old, note) for old, its in near if _clash(old, its, note, subject)]
    return pairs


def _subject(note: Note) -> set[str]:
    return set(words.terms(re.sub(NEGATION, " ", note.text))) - FILLER


def _clash(one: Note, its: set[str], other: Note, others: set[str]) -> bool:
    alike = len(its & others) >= ALIKE * len(its | others)
    opposed = bool(re.search(NEGATION, one.text)) != bool(re.search(NEGATION, other.text))
    swapped = bool(its - others and others - its)
    return alike and (opposed or swapped) and one.path == other.path
