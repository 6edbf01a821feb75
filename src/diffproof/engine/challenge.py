"""The challenge stage: an editor tries to refute each finding, and code applies the rulings."""

from collections.abc import Sequence

from msgspec.structs import replace

from diffproof.core.chat import estimate_tokens
from diffproof.core.finding import PROVEN
from diffproof.core.review import Gap
from diffproof.core.wording import some
from diffproof.engine.answers import Rulings
from diffproof.engine.conversation import TOOL_ROOM, overhead, place
from diffproof.engine.dossier import Dossier, dossiers
from diffproof.engine.draft import Claim, Draft
from diffproof.engine.merge import absorb, can_stand_for
from diffproof.engine.parts import Part
from diffproof.engine.prose import instructions, joined
from diffproof.engine.rulings import Checked, hear, upheld

DUPLICATE = "duplicate of"
ANSWER_TOKENS = 600  # Kept free, so that the model can be asked again.


def challenge(draft: Draft, parts: Sequence[Part], *, tools: bool, remark: str = "") -> None:
    task = joined(instructions("explore") if tools else "", remark)
    cases = prepare(draft, parts, estimate_tokens(task))

    def rule(index: int) -> dict[str, Checked] | None:
        return hear(draft, cases[index], "editor", task, place(index, len(cases)), tools=tools)

    for case, rulings in zip(cases, draft.each(rule, range(len(cases))), strict=True):
        if rulings is not None:
            _apply(case, rulings)
            note_unruled(draft, [claim for key, claim in case.claims.items() if key not in rulings])


def prepare(draft: Draft, parts: Sequence[Part], task_tokens: int) -> list[Dossier]:
    """What there is to rule on. No findings, no call."""
    doubtful = [
        (part, claims)
        for part in parts
        if (claims := [c for c in draft.open_claims(part) if c.finding.confidence < PROVEN])
    ]
    window = draft.window("challenger", "the challenge") if doubtful else None
    if not window:
        return []
    room = window - overhead(Rulings) - estimate_tokens(instructions("challenge")) - task_tokens
    room -= min(ANSWER_TOKENS + 2 * TOOL_ROOM, room // 5)
    return [
        case
        for part, claims in doubtful
        for case in dossiers(draft.brief, part, claims, room, _disputable(draft, part))
    ]


def note_unruled(draft: Draft, claims: Sequence[Claim]) -> None:
    """They stay open as they were, and the review says that they were not checked."""
    if places := [f"{c.finding.path}:{c.finding.line}" for c in claims if c.finding.from_model]:
        reason = f"The model gave no ruling on {some(places)}."
        draft.gaps.append(Gap(what="the challenge", reason=reason, remedy="Try a stronger model."))


def refutes(checked: Checked) -> bool:
    """A tool's finding can only be disputed, and only with code that contradicts it."""
    return checked.ruling.verdict == "refuted" and bool(checked.evidence)


def _disputable(draft: Draft, part: Part) -> list[Claim]:
    return [c for c in draft.open_claims(part, from_model=False) if c.finding.category != "secret"]


def _apply(case: Dossier, rulings: dict[str, Checked]) -> None:
    for key, checked in rulings.items():
        claim = case.claims[key]
        if not claim.finding.from_model:
            if refutes(checked):
                claim.finding = replace(claim.finding, disputed=checked.position)
        elif checked.keeps:
            claim.finding = upheld(claim.finding, checked)
        elif checked.ruling.verdict != "duplicate":
            claim.finding = replace(claim.finding, dropped=checked.position)
    for key, checked in rulings.items():
        if case.claims[key].finding.from_model and checked.ruling.verdict == "duplicate":
            fold(case, case.claims[key], checked)


def fold(case: Dossier, claim: Claim, checked: Checked) -> None:
    """Drop a duplicate, if there is another finding to stand for it."""
    original = case.claims.get((checked.ruling.duplicate_of or "").strip().upper())
    if not original or original is claim:
        return
    kept = original.finding
    if kept.dropped:
        if not kept.dropped.startswith(DUPLICATE):
            claim.finding = replace(claim.finding, dropped=kept.dropped)
    elif can_stand_for(kept, claim.finding):
        original.finding = replace(absorb(kept, claim.finding), severity=kept.severity)
        claim.finding = replace(claim.finding, dropped=f"{DUPLICATE} {kept.path}:{kept.line}")
