"""All of a report but its findings and verdict, as notes and tables that each format lays out."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from msgspec import Struct

from diffproof.core.gate import tally
from diffproof.core.review import Deliberation, Review, Scorecard, Spend, Usage
from diffproof.core.wording import count, some
from diffproof.render.phrases import Namer, dollars, gap_note, place

T = TypeVar("T")

FOLD = 10  # The longest list that a report shows whole unless it is verbose.
GAPS = "Not covered"


class Section(Struct, frozen=True):
    """Its text is not yet safe to show."""

    title: str
    notes: Sequence[str] = ()
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    footer: str = ""


def warnings(review: Review, name: Namer, verbose: bool) -> list[Section]:
    """What a reader must not miss: the gaps, then the notices."""
    gaps, more_gaps = _fold(review.gaps, verbose)
    notices, more_notices = _fold(review.notices, verbose)
    notes = [gap_note(gap, name, len(gap.paths) if verbose else 5) for gap in gaps]
    if review.ignores_added:
        added = count(review.ignores_added, "`diffproof: ignore` comment")
        notices = [*notices, f"The change adds {added}."]
    return _filled(
        Section(GAPS, notes, footer=more_gaps),
        Section("Note", notices, footer=more_notices),
    )


def coverage(review: Review, name: Namer, verbose: bool) -> list[Section]:
    if not review.coverage:
        return []
    reviewed = sum(file.state == "reviewed" for file in review.coverage)
    share = "" if reviewed == len(review.coverage) else f"{reviewed:,} of "
    tools = f" Ran {', '.join(review.tools)}." if review.tools else ""
    note = f"Reviewed {share}{count(len(review.coverage), 'file')}.{tools}"
    if verbose:
        rows = [(name(file.path), file.state, file.reason or "") for file in review.coverage]
        return [Section("Coverage", [note], ("File", "State", "Reason"), rows)]
    by_reason: dict[str, list[str]] = {}
    for file in review.coverage:
        if file.state == "skipped":
            by_reason.setdefault(file.reason or "no reason given", []).append(name(file.path))
    skipped = [f"{some(paths, 3)} ({reason})" for reason, paths in by_reason.items()]
    if rest := sum(len(paths) for paths in [*by_reason.values()][FOLD:]):
        skipped[FOLD:] = [f"{rest:,} more for other reasons"]
    return [Section("Coverage", [f"{note} Skipped {'; '.join(skipped)}." if skipped else note])]


def deliberation(said: Deliberation, name: Namer, verbose: bool) -> list[Section]:
    votes = [(v.lens, v.decision, f"{v.confidence:.0%}", v.reason) for v in said.votes]
    outcome = [f"Outcome: {tally(said.votes)}."] if votes else []
    return _filled(
        Section("Votes", outcome, ("Lens", "Vote", "Confidence", "Reason"), votes),
        _debate(said, name),
        Section("Judge", [_marks(said.judge)] if said.judge else []),
        Section("Checklist", [_marks(card) for card in said.checklists]),
        _risks(said, name, verbose),
    )


def cost(usage: Usage) -> list[Section]:
    spends = usage.by_stage
    rows = [(s.stage, s.lens, s.model, *_figures(s, s.priced)) for s in spends]
    unpriced = sorted({spend.model for spend in spends if not spend.priced})
    if len(rows) > 1:
        rows.append(("total", "", "", *_figures(usage, not unpriced)))
    header = ("Stage", "Lens", "Model", "Calls", "Cached", "In", "Out", "Cost")
    footer = f"The price of {some(unpriced)} is unknown, so it is left out." if unpriced else ""
    return _filled(Section("Cost", (), header, rows, footer))


def details(review: Review, name: Namer) -> list[Section]:
    """What only a verbose report has."""
    dropped = [
        f"{name(place(f.path, f.line))} {f.title.rstrip('.')} ({f.severity}, {f.rule}): {f.dropped}"
        for f in review.dropped
    ]
    impact = []
    for altered in review.impact:
        uses = count(max(altered.use_count, len(altered.uses)), "use")
        where = ", ".join(name(place(use.path, use.line)) for use in altered.uses)
        impact.append(
            f"{altered.kind} `{altered.name}` at {name(place(altered.path, altered.line))}: "
            f"{altered.how}; {uses} elsewhere{f' ({where})' if where else ''}"
        )
    return _filled(Section("Dropped", dropped), Section("Impact", impact))


def _debate(said: Deliberation, name: Namer) -> Section:
    notes = (
        [] if said.confidence is None else [f"Confidence in the outcome: {said.confidence:.0%}."]
    )
    for open_point in said.disagreements:
        where = name(place(open_point.path, open_point.line))
        sides = "; ".join(f"{k}: {v.rstrip('.')}" for k, v in open_point.positions.items())
        notes.append(f"Not settled at {where}: {open_point.title.rstrip('.')} ({sides}).")
    return Section("Debate", notes)


def _marks(card: Scorecard) -> str:
    marks = ", ".join(f"{key.replace('_', ' ')} {mark:.2f}" for key, mark in card.scores.items())
    scored = f" {card.overall:.2f} ({marks})." if card.scores else ""
    return f"By {card.by}:{scored} {card.comment}".strip()


def _risks(said: Deliberation, name: Namer, verbose: bool) -> Section:
    risks, more = _fold(sorted(said.risks, key=lambda risk: -risk.score), verbose)
    rows = [
        (name(r.path), str(r.score), "yes" if r.escalated else "no", ", ".join(r.reasons))
        for r in risks
    ]
    escalated = sum(risk.escalated for risk in said.risks)
    saved = count(said.tokens_saved, "token")
    note = f"Escalated {escalated:,} of {count(len(said.risks), 'file')}, saving about {saved}."
    header = ("File", "Risk", "Escalated", "Reasons")
    return Section("Risk", [note] if rows else [], header, rows, more)


def _figures(used: Spend | Usage, priced: bool) -> Iterable[str]:
    yield from (
        f"{n:,}" for n in (used.calls, used.cache_hits, used.input_tokens, used.output_tokens)
    )
    yield dollars(used.cost_usd) if priced or used.cost_usd else "unknown"


def _fold(items: Sequence[T], verbose: bool) -> tuple[Sequence[T], str]:
    if verbose or len(items) <= FOLD:
        return items, ""
    return items[:FOLD], f"And {len(items) - FOLD:,} more, which `--verbose` lists."


def _filled(*sections: Section) -> list[Section]:
    return [section for section in sections if section.notes or section.rows]
