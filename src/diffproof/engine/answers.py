"""What models answer: its shapes, their schemas, and reading it."""

import re
from functools import cache
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from diffproof.core.finding import Severity
from diffproof.core.json_answer import decode

T = TypeVar("T")
MAX_CHARACTERS = 200_000  # Twenty findings take a tenth of that.
FENCED = re.compile(r"(?ims)^```(?:json)?[ \t]*\r?\n(.*)^```|\A```(?:json)?(.*)```\Z")
# Secrets and dependencies are the tools' to report.
Kind = Literal[
    "correctness",
    "security",
    "error-handling",
    "concurrency",
    "performance",
    "accessibility",
    "testing",
    "complexity",
    "duplication",
    "style",
]

# Fields are in the order that a model should think in: evidence, then reasons, then the decision.


class Quote(Struct, frozen=True, kw_only=True):
    path: str
    line: int
    quote: str


class Reported(Struct, frozen=True, kw_only=True):
    path: str
    line: int
    quote: str
    cause: Quote | None = None
    trigger: str = ""
    message: str
    title: str
    category: Kind
    severity: Severity
    outside_claim: bool = False
    suggestion: str | None = None


class Ballot(Struct, frozen=True, kw_only=True):
    reason: str
    decision: Literal["approve", "reject", "abstain"]
    confidence: float

    def __post_init__(self) -> None:
        _check_marks(self.confidence)


class Mark(Struct, frozen=True, kw_only=True):
    name: str
    score: float

    def __post_init__(self) -> None:
        _check_marks(self.score)


class Report(Struct, frozen=True, kw_only=True):
    summary: str = ""
    findings: list[Reported]


class VotingReport(Report, frozen=True, kw_only=True):
    vote: Ballot


class ScoringReport(Report, frozen=True, kw_only=True):
    scores: list[Mark]

    def __post_init__(self) -> None:
        if not self.scores:
            raise ValueError("`scores` is empty")


class Ruling(Struct, frozen=True, kw_only=True):
    id: str
    evidence: list[Quote] = []
    reason: str
    trigger: str = ""
    verdict: Literal["keep", "refuted", "pre-existing", "intended", "hedged", "taste", "duplicate"]
    duplicate_of: str | None = None
    severity: Severity | None = None
    outside_claim: bool = False


class Rulings(Struct, frozen=True, kw_only=True):
    rulings: list[Ruling]


class Judgement(Struct, frozen=True, kw_only=True):
    comment: str = ""
    correctness: float
    groundedness: float
    actionability: float
    signal_to_noise: float

    def __post_init__(self) -> None:
        _check_marks(self.correctness, self.groundedness, self.actionability, self.signal_to_noise)


class WrittenTest(Struct, frozen=True, kw_only=True):
    path: str
    code: str
    failure_text: str


class Attempt(Struct, frozen=True, kw_only=True):
    reason: str = ""
    test: WrittenTest | None


class Group(Struct, frozen=True, kw_only=True):
    ids: list[str]
    title: str
    explanation: str


class Groups(Struct, frozen=True, kw_only=True):
    groups: list[Group]


def _check_marks(*marks: float) -> None:
    if not all(0 <= mark <= 1 for mark in marks):
        raise ValueError("scores and confidences run from 0 to 1")


def schema_of(shape: type) -> dict[str, Any]:
    """JSON Schema as strict modes want it: inline, closed, and with every field required."""
    return _schema(shape)


@cache  # Each takes a millisecond, and every prompt needs several.
def _schema(shape: type) -> dict[str, Any]:
    (root,), definitions = msgspec.json.schema_components([shape], ref_template="{name}")

    def strict(node: dict[str, Any]) -> dict[str, Any]:
        node = definitions[node["$ref"]] if "$ref" in node else node
        if "anyOf" in node:
            return {"anyOf": [strict(option) for option in node["anyOf"]]}
        if "enum" in node:
            return {"type": "string", "enum": node["enum"]}
        if "items" in node:
            return {"type": "array", "items": strict(node["items"])}
        if "properties" not in node:
            return {"type": node["type"]}
        fields = {name: strict(field) for name, field in node["properties"].items()}
        closed = {"required": list(fields), "additionalProperties": False}
        return {"type": "object", "properties": fields, **closed}

    return strict(root)


def read(text: str, shape: type[T]) -> T:
    """One whole JSON object of the shape, bare or in a code fence. Otherwise a ValueError."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"The answer is over {MAX_CHARACTERS:,} characters.")
    text = text.strip()
    if not text.startswith("{") and (fence := FENCED.search(text)):
        text = fence[1] or fence[2] or ""
    try:
        return decode(text, shape)
    except ValueError as error:
        raise ValueError(f"The answer is not the JSON object asked for: {error}") from error
