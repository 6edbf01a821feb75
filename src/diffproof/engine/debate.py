"""The challenge stage among peers: each lens rules on every finding, then hears the others."""

from functools import partial
from statistics import fmean

from msgspec.structs import replace

from diffproof.core.chat import estimate_tokens
from diffproof.core.finding import SEVERITIES
from diffproof.core.review import Disagreement
from diffproof.engine.catalogue import Lens
from diffproof.engine.challenge import fold, note_unruled, prepare, refutes
from diffproof.engine.conversation import place
from diffproof.engine.dossier import Dossier
from diffproof.engine.draft import Claim, Draft
from diffproof.engine.prose import clipped, fenced, instructions, joined, one_line
from diffproof.engine.rulings import Checked, hear, upheld

Positions = dict[str, dict[str, Checked]]  # By finding, then by lens.
POSITION_TOKENS = 1200


def debate(draft: Draft, rounds: int) -> None:
    longest = max((estimate_tokens(lens.text) for lens in draft.lenses), default=0)
    cases = prepare(draft, draft.parts, longest + POSITION_TOKENS)
    positions: list[Positions] = [{key: {} for key in case.claims} for case in cases]
    live = list(range(len(cases)))
    for number in range(1, rounds + 1):
        turns = [(index, lens) for index in live for lens in draft.lenses]
        before = [_stances(held) for held in positions]
        heard = draft.each(partial(_speak, draft, cases, positions, number), turns)
        for (index, lens), rulings in zip(turns, heard, strict=True):
            for key, checked in (rulings or {}).items():
                positions[index][key][lens.name] = checked
        live = [i for i in live if _stances(positions[i]) != before[i] and _split(positions[i])]
    agreement = [
        share
        for case, held in zip(cases, positions, strict=True)
        for share in _conclude(draft, case, held)
    ]
    if draft.parts and not draft.misses and not draft.gaps:
        draft.deliberation = replace(
            draft.deliberation, confidence=round(fmean(agreement or [1]), 2)
        )


def _speak(
    draft: Draft,
    cases: list[Dossier],
    positions: list[Positions],
    number: int,
    turn: tuple[int, Lens],
) -> dict[str, Checked] | None:
    index, lens = turn
    said = [
        one_line(f"{key} {name}: {checked.position}")
        for key, held in positions[index].items()
        for name, checked in held.items()
    ]
    task = joined(
        fenced(
            "Last round", "\n".join(clipped(line, POSITION_TOKENS // len(said)) for line in said)
        ),
        instructions("debate").format(round=number),
        f"## Your lens: {lens.name}\n{lens.text}",
    )
    return hear(draft, cases[index], lens.name, task, f", round {number}{place(index, len(cases))}")


def _stances(positions: Positions) -> dict[tuple[str, str], bool]:
    return {(key, name): c.keeps for key, held in positions.items() for name, c in held.items()}


def _split(positions: Positions) -> bool:
    return any(len({c.keeps for c in held.values()}) > 1 for held in positions.values())


def _conclude(draft: Draft, case: Dossier, positions: Positions) -> list[float]:
    """Settle each finding, and give the share of the peers on its larger side."""
    if any(positions.values()) or not draft.misses:
        note_unruled(draft, [case.claims[key] for key, held in positions.items() if not held])
    shares = []
    for key, held in positions.items():
        claim = case.claims[key]
        if held and claim.finding.from_model:
            shares.append(_settle(draft, case, claim, held))
        elif 2 * len(against := [c for c in held.values() if refutes(c)]) > len(draft.lenses):
            claim.finding = replace(claim.finding, disputed=against[0].position)
    return shares


def _settle(draft: Draft, case: Dossier, claim: Claim, held: dict[str, Checked]) -> float:
    finding = claim.finding
    keeping = [checked for checked in held.values() if checked.keeps]
    against = [checked for checked in held.values() if not checked.keeps]
    if not against:
        keeping.sort(key=lambda c: SEVERITIES.index(c.ruling.severity or finding.severity))
        flagged = next((checked for checked in keeping if checked.ruling.outside_claim), None)
        claim.finding = upheld(finding, flagged or keeping[len(keeping) // 2])
    elif keeping:
        words = {name: checked.position for name, checked in held.items()}
        row = Disagreement(
            path=finding.path, line=finding.line, title=finding.title, positions=words
        )
        said = draft.deliberation
        draft.deliberation = replace(said, disagreements=(*said.disagreements, row))
        if len(against) >= len(keeping):
            claim.finding = replace(finding, disputed=against[0].position)
    elif reasons := [checked for checked in against if checked.ruling.verdict != "duplicate"]:
        claim.finding = replace(finding, dropped=reasons[0].position)
    else:
        fold(case, claim, against[0])
    return max(len(keeping), len(against)) / len(held)
