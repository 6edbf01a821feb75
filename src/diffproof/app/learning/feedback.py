"""The team's verdicts on findings, and what they do to later reviews."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from diffproof.app.reviewing.last_review import complete_id
from diffproof.app.reviewing.request import Request
from diffproof.core.errors import UsageError
from diffproof.core.finding import PROVEN, Finding
from diffproof.core.redaction import redact
from diffproof.store import hints
from diffproof.store.access import Store, StoreError
from diffproof.store.records import MAX_NOTE_BYTES, PROTECTED, Project, Rule, Verdict

if TYPE_CHECKING:
    from diffproof.store.feedback import Feedback

MOST_LINES = 10
# No figures: a prompt that changed with each verdict would never be answered from the cache.
LINES = {
    "noisy": "The team rejects most findings of the kind {}. Report one only with firm evidence.",
    "valued": "The team acts on findings of the kind {}.",
}


def give(
    store: Store, project: Project, typed: str, verdict: Verdict, comment: str = "", by: str = ""
) -> "Feedback":
    """`typed` is the id of a finding of any recorded review, or the start of one."""
    from diffproof.store import feedback, recording, repositories

    if len(comment) > MAX_NOTE_BYTES:
        raise UsageError(f"The comment is over {MAX_NOTE_BYTES:,} characters.", "Shorten it.")
    recording.drain(store)
    prefix = typed.strip().lower()
    with store.writing() as db:
        repositories.register(db, project)
        ids = feedback.finding_ids(db, project.key, prefix) if re.fullmatch(r"\w+", prefix) else []
        found = complete_id(typed, ids, "this repository's reviews")
        given = feedback.give(db, project.key, found, verdict, redact(comment), by, time.time())
    rules(store, project)
    return given


def listed(store: Store, project: Project, limit: int | None = None) -> "list[Feedback]":
    from diffproof.store import feedback

    with store.reading() as db:
        return feedback.listed(db, project.key, limit)


def rules(store: Store, project: Project) -> tuple[Rule, ...]:
    """Derive the rules, and leave a copy where a review can read it without the database."""
    from diffproof.store import feedback

    with store.reading() as db:
        derived = feedback.rules(db, project.key)
    hints.set_rules(store, project.key, derived)
    return derived


def rules_for(request: Request) -> tuple[Rule, ...]:
    store, project = request.recorder.store, request.recorder.project
    if not request.settings.memory:
        return ()
    if request.options.store:  # The feedback may have been given on another machine.
        with suppress(StoreError):
            return rules(store, project)
    return hints.rules(store, project.key)


def weighed(finding: Finding, known: Sequence[Rule]) -> Finding:
    exempt = finding.category in PROTECTED or finding.severity == "critical"
    if exempt or finding.confidence >= PROVEN:
        return finding
    weight = next((rule.weight for rule in known if rule.rule == finding.rule), 1.0)
    if weight >= 1:
        return finding
    why = "It counts for less, since the team rejects most findings of its kind."
    confidence = round(finding.confidence * weight, 2)
    return replace(finding, confidence=confidence, message=f"{finding.message} {why}")


def as_lines(known: Sequence[Rule]) -> list[str]:
    noisy_first = sorted(known, key=lambda rule: (rule.kind, rule.rule))[:MOST_LINES]
    return [LINES[rule.kind].format(rule.rule.removeprefix("model/")) for rule in noisy_first]
