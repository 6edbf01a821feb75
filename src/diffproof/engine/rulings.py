"""Hear a model's rulings on some findings, check their evidence, and apply them."""

from msgspec import Struct
from msgspec.structs import replace

from diffproof.core.finding import CHALLENGED, HEURISTIC, Citation, Finding
from diffproof.engine.answers import Ruling, Rulings
from diffproof.engine.conversation import Question, ask
from diffproof.engine.dossier import Dossier
from diffproof.engine.draft import Draft
from diffproof.engine.grounding import capped, unchecked
from diffproof.engine.prose import instructions, joined
from diffproof.engine.quotes import locate
from diffproof.engine.toolbox import Toolbox

MAX_CITATIONS = 3


class Checked(Struct, frozen=True):
    ruling: Ruling
    evidence: tuple[Citation, ...]  # Its quotes that are real.

    @property
    def keeps(self) -> bool:
        return self.ruling.verdict == "keep" and bool(self.evidence and self.ruling.trigger.strip())

    @property
    def unbacked(self) -> bool:
        return self.ruling.verdict == "keep" and not self.keeps

    @property
    def position(self) -> str:
        if self.unbacked:
            return "unconfirmed: no concrete trigger with quoted evidence was given"
        return f"{self.ruling.verdict}: {self.ruling.reason.strip()}"


def hear(
    draft: Draft, dossier: Dossier, lens: str, task: str, which: str, *, tools: bool = False
) -> dict[str, Checked] | None:
    """The rulings by id, or None if no answer came."""
    toolbox = Toolbox(draft.brief, dossier.listings, draft.tests if tools else None)

    def check(*given: Rulings) -> dict[str, Checked]:
        checked = {}
        for ruling in (ruling for answer in given for ruling in answer.rulings):
            spans = (locate(quote, toolbox.sent) for quote in ruling.evidence)
            if (key := ruling.id.strip().upper()) in dossier.claims:
                checked[key] = Checked(ruling, tuple(span.citation() for span in spans if span))
        return checked

    def lacking(answer: Rulings) -> str:
        checked = check(answer)
        settled = {key for key, c in checked.items() if not c.unbacked}
        keys = [k for k, c in dossier.claims.items() if c.finding.from_model and k not in settled]
        return instructions("lacking").format(ids=", ".join(keys)) if keys else ""

    question = Question(
        role="challenger",
        stage="challenge",
        lens=lens,
        what="the challenge",
        shared=dossier.shared,
        text=joined(dossier.text, instructions("challenge"), task),
        shape=Rulings,
        place=which,
        toolbox=toolbox if tools else None,
        lacking=lacking,
    )
    given = ask(draft, question)
    checked = check(*given)
    if len(given) == 1 and lacking(given[0]):
        # The second chance never came, which is no reason to drop what is still unconfirmed.
        return {key: c for key, c in checked.items() if not c.unbacked}
    return checked if given else None


def upheld(finding: Finding, checked: Checked) -> Finding:
    ruling = checked.ruling
    cited = {(citation.path, citation.line) for citation in finding.evidence}
    added = dict.fromkeys(c for c in checked.evidence if (c.path, c.line) not in cited)
    finding = replace(
        finding,
        severity=capped(ruling.severity or finding.severity, finding.category),
        evidence=(*finding.evidence, *list(added)[:MAX_CITATIONS]),
    )
    if ruling.outside_claim or finding.confidence == HEURISTIC:
        return unchecked(finding)
    return replace(finding, confidence=max(finding.confidence, CHALLENGED))
