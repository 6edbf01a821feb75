"""The enhance stage: a model groups, explains and orders the tools' findings. It drops none."""

from msgspec.structs import replace

from diffproof.core.chat import estimate_tokens
from diffproof.core.finding import by_importance
from diffproof.engine import listing
from diffproof.engine.answers import Groups
from diffproof.engine.conversation import Question, ask, overhead, place
from diffproof.engine.dossier import describe
from diffproof.engine.draft import Claim, Draft
from diffproof.engine.packing import pack
from diffproof.engine.parts import MAX_DIFF_TOKENS
from diffproof.engine.prose import fenced, instructions, joined, one_line

AROUND = 2


def enhance(draft: Draft) -> None:
    brief = draft.brief
    theirs = (c for c in draft.claims if c.open and not c.finding.from_model)
    claims = [claim for claim in theirs if not brief.excluded(claim.finding.path)]
    claims.sort(key=lambda claim: by_importance(claim.finding))
    window = draft.window("finder", "--enhance") if claims else None
    if not window:
        return
    room = min(
        window - overhead(Groups) - estimate_tokens(instructions("enhance")), MAX_DIFF_TOKENS
    )
    keyed = {f"T{n}": claim for n, claim in enumerate(claims, 1)}
    entries = {key: _entry(draft, key, claim) for key, claim in keyed.items()}
    batches = pack(list(keyed), lambda key: estimate_tokens(entries[key]) + 1, lambda *_: (), room)

    def group(index: int) -> list[Groups]:
        listed = fenced("Tools' findings", joined(*(entries[key] for key in batches[index])))
        question = Question(
            role="finder",
            stage="enhance",
            lens="tools",
            what="--enhance",
            text=joined(listed, instructions("enhance")),
            shape=Groups,
            place=place(index, len(batches)),
        )
        return ask(draft, question)

    rank = 0
    for given in draft.each(group, range(len(batches))):
        for found in (found for answer in given for found in answer.groups):
            members = [
                claim for key in found.ids if (claim := keyed.pop(key.strip().upper(), None))
            ]
            rank += bool(members)
            for claim in members:
                message = joined(claim.finding.message, found.explanation.strip())
                heading = f"{rank}. {one_line(found.title).strip()}"
                claim.finding = replace(claim.finding, group=heading, message=message)


def _entry(draft: Draft, key: str, claim: Claim) -> str:
    finding = claim.finding
    head = draft.brief.workspace.head
    excerpt = head.excerpt(finding.path, finding.line - AROUND, finding.line + AROUND)
    return f"{describe(key, finding)}\n{listing.of_excerpt(excerpt, 'its code')}"
