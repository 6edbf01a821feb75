"""The judge stage: a model scores the review, and a low score buys one more challenge."""

from msgspec.structs import asdict, replace

from diffproof.core.chat import estimate_tokens
from diffproof.core.review import Scorecard
from diffproof.engine.answers import Judgement
from diffproof.engine.challenge import challenge
from diffproof.engine.conversation import Question, ask, overhead, place
from diffproof.engine.dossier import Dossier, dossiers
from diffproof.engine.draft import Draft
from diffproof.engine.parts import Part
from diffproof.engine.prose import clipped, fenced, instructions, joined

COMMENT_TOKENS = 300


def judge(draft: Draft) -> None:
    """The review's scorecard is that of its weakest part."""
    cards = _score(draft)
    threshold = draft.brief.settings.judge_threshold
    if low := [(part, card) for part, card in cards if card.overall < threshold]:
        before = [claim.finding for claim in draft.claims]
        comments = clipped("\n".join(card.comment for _, card in low), COMMENT_TOKENS)
        remark = joined(instructions("rejudge"), fenced("The judge's comment", comments))
        parts = [part for part in draft.parts if any(part is weak for weak, _ in low)]
        challenge(draft, parts, tools=True, remark=remark)
        if before != [claim.finding for claim in draft.claims]:
            cards = _score(draft) or cards
    if cards:
        weakest = min((card for _, card in cards), key=lambda card: card.overall)
        draft.deliberation = replace(draft.deliberation, judge=weakest)


def _score(draft: Draft) -> list[tuple[Part, Scorecard]]:
    window = draft.window("judge", "the judge") if draft.parts else None
    if not window:
        return []
    room = window - overhead(Judgement) - estimate_tokens(instructions("judge"))
    cases = [
        (part, case)
        for part in draft.parts
        for case in dossiers(draft.brief, part, draft.open_claims(part), room)
    ]
    if not cases:
        riskiest = draft.parts[0]
        reported = "The review reported nothing beyond what the tools found."
        cases = [(riskiest, Dossier({}, (clipped(riskiest.text, room - 20),), reported, ()))]

    def score(index: int) -> list[tuple[Part, Scorecard]]:
        part, case = cases[index]
        question = Question(
            role="judge",
            stage="judge",
            lens="judge",
            what="the judge",
            shared=case.shared,
            text=joined(case.text, instructions("judge")),
            shape=Judgement,
            place=place(index, len(cases)),
        )
        return [(part, _card(draft, answer)) for answer in ask(draft, question)]

    return [row for rows in draft.each(score, range(len(cases))) for row in rows]


def _card(draft: Draft, answer: Judgement) -> Scorecard:
    scores = {name.replace("_", "-"): v for name, v in asdict(answer).items() if name != "comment"}
    return Scorecard(by=draft.models.info("judge").name, scores=scores, comment=answer.comment)
