"""The terms that notes are indexed and sought by. They are only letters and digits.

Both databases are given these in place of raw text, so they agree on what matches, and nothing
that a user types is read as query syntax.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from diffproof.store.records import Note, digest, note_id

UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese, where each character is a term.
WORD = rf"[{UNSPACED}]|[^\W_{UNSPACED}]+"
HUMP = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
LONGEST = 40
MOST_CUES = 24
MAX_QUERY = 4000  # Characters that count.
# In most paths or most sentences, so they say nothing about a change.
COMMON = (
    "src lib dist test spec build app pkg internal main index init util common core java com org "
    "doc get set new self the a an and or of to in is it for on with as at be by this that are"
)
NOISE = frozenset(COMMON.split())


def terms(text: str) -> list[str]:
    """Words, with `parseConfig` and `parse_config` both giving "parse" and "config"."""
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    found = re.findall(WORD, f"{re.sub(HUMP, ' ', plain)} {plain}".casefold())
    return list(dict.fromkeys(_singular(word)[:LONGEST] for word in found))


def sought(typed: str) -> list[str]:
    """The terms of a query, without the common ones unless it has no others."""
    every = terms(typed[:MAX_QUERY])
    return [term for term in every if term not in NOISE] or every


def indexed(note: Note) -> list[str]:
    about = [_file_term(note.path), *terms(note.path)] if note.path else []
    return list(dict.fromkeys([*about, *terms(note.text)]))


def cues(paths: Sequence[str], symbols: Iterable[str]) -> dict[str, float]:
    """What to seek notes on a change by, each with its weight."""
    files = [PurePosixPath(path) for path in sorted(paths)]
    kinds = [
        (1.5, terms(" ".join(file.name.lstrip(".").partition(".")[0] for file in files))),
        (1.5, terms(" ".join(sorted(symbols)))),
        (0.5, terms(" ".join(str(file.parent) for file in files))),
    ]
    weights: dict[str, float] = {}
    for weight, words in kinds:
        telling = [w for w in words if len(w) > 1 and w not in NOISE and not w.isdigit()]
        weights = dict.fromkeys(telling[: MOST_CUES // 2], weight) | weights
    strongest = sorted(weights, key=lambda word: (-weights[word], word))[:MOST_CUES]
    exact = {_file_term(str(file)): 3.0 for file in files[:MOST_CUES]}
    return exact | {word: weights[word] for word in strongest}


def relevance(candidates: Sequence[Sequence[str]], weights: Mapping[str, float]) -> list[float]:
    """BM25 for each candidate's terms, with the statistics of these candidates alone.

    An index's own statistics move with every note that any change adds. Ranking by them would
    reshuffle a prompt between two runs, and the answer would be paid for again.
    """
    matched = [sorted(weights.keys() & words) for words in candidates]
    holders = dict.fromkeys(weights, 0)
    for word in (word for words in matched for word in words):
        holders[word] += 1
    size = len(candidates)
    worth = {w: weights[w] * math.log(1 + (size - n + 0.5) / (n + 0.5)) for w, n in holders.items()}
    usual = sum(map(len, candidates)) / (size or 1) or 1
    return [
        sum(worth[word] for word in hits) * 2.2 / (1 + 1.2 * (0.25 + 0.75 * len(words) / usual))
        for words, hits in zip(candidates, matched, strict=True)
    ]


def ranked(notes: Sequence[Note], weights: Mapping[str, float]) -> list[Note]:
    """Best first, and each text once."""
    distinct = list({note_id(note.text): note for note in notes}.values())
    scores = relevance([indexed(note) for note in distinct], weights)
    return [note for _, note in sorted(zip(scores, distinct, strict=True), key=lambda p: -p[0])]


def is_file_term(term: str) -> bool:
    return re.fullmatch(r"0[0-9a-f]{12}", term) is not None


def _file_term(path: str) -> str:
    return f"0{digest(path, 12)}"


def _singular(word: str) -> str:
    if len(word) > 4 and word.endswith("ies"):
        return f"{word[:-3]}y"
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] not in "su" else word
