"""Which findings are about which known defect."""

import msgspec
from msgspec import Struct

from diffproof.core.chat import Message, Models, Prompt
from diffproof.core.finding import Finding
from diffproof.engine.answers import read, schema_of
from diffproof.evals.cases import Defect

SLACK = 2  # Lines by which a finding may miss a label.
JUDGE = """\
You grade a code reviewer. You get one known defect and the reviewer's findings, as JSON data.
List the ids of the findings that describe that same defect: the same cause and the same harm.
A finding that is only nearby, or that guesses at harm without naming it, does not count.
Answer with JSON only: {"matches": ["id", ...]}"""


class Ruling(Struct):
    matches: list[str]


def by_place(defect: Defect, findings: list[Finding]) -> set[str]:
    """A broken caller is found only by pointing at its line, since its name can be guessed."""
    spans = defect.needs if defect.kind == "broken-caller" else (defect, *defect.needs)
    return {
        finding.id
        for finding in findings
        for span in spans
        if span.touches(finding.path, finding.line, finding.end_line, SLACK)
    }


def by_model(judge: Models, defect: Defect, findings: list[Finding]) -> set[str]:
    if not findings:
        return set()
    fields = ("id", "path", "line", "title", "message")
    listed = [{field: getattr(finding, field) for field in fields} for finding in findings]
    data = msgspec.json.encode({"defect": defect, "findings": listed}).decode()
    prompt = Prompt(
        role="judge",
        stage="eval",
        lens="match",
        system=JUDGE,
        messages=(Message("user", data),),
        schema=schema_of(Ruling),
    )
    ruling = judge.ask(prompt, lambda reply: read(reply.text, Ruling))
    return {finding.id for finding in findings} & set(ruling.matches)
