"""The review as SARIF 2.1.0, within what GitHub's code scanning accepts."""

import re
from typing import Any
from urllib.parse import quote

from diffproof import __version__
from diffproof.core.finding import Finding, by_importance
from diffproof.core.review import Review
from diffproof.core.wording import count
from diffproof.render import safe
from diffproof.render.phrases import clip, gap_note, proofs

Json = dict[str, Any]

MOST_RESULTS = 5_000  # GitHub shows no more, and refuses an upload of over 25,000.
MOST_RELATED = 100
MOST_DESCRIPTION = 1_024
LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note", "info": "note"}
SECURITY = ("security", "secret", "dependency")
SECURITY_SEVERITY = {"critical": "9.5", "high": "8.0", "medium": "5.5", "low": "2.0", "info": "0.1"}


def render(review: Review) -> str:
    findings = sorted(review.findings, key=by_importance)[:MOST_RESULTS]
    rules: dict[str, Json] = {}
    for finding in findings:
        if _rule_id(finding) not in rules:
            rules[_rule_id(finding)] = _rule(finding)
    run = {
        "tool": {
            "driver": {
                "name": "diffproof",
                "semanticVersion": __version__,
                "rules": [*rules.values()],
            }
        },
        "invocations": [_invocation(review, len(review.findings) - len(findings))],
        "results": [_result(finding) for finding in findings],
        "properties": {"status": review.status, "score": review.score, "mode": review.mode},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return safe.json({"$schema": schema, "version": "2.1.0", "runs": [run]})


def _rule_id(finding: Finding) -> str:
    # GitHub takes a security alert's severity from its rule, and a model's findings differ in it.
    graded = finding.from_model and finding.category in SECURITY
    return f"{finding.rule}/{finding.severity}" if graded else finding.rule


def _rule(worst: Finding) -> Json:
    """Describes the rule and not one finding, since GitHub shows it on every alert of the rule."""
    source, _, name = worst.rule.partition("/")
    words = re.sub("[-_/]", " ", name or source)
    short = f"{words[:1].upper()}{words[1:]} ({source})"
    full = f"A problem of the category {worst.category}, reported by the rule {worst.rule}."
    properties: Json = {"tags": [worst.category]}
    if worst.category in SECURITY:
        properties["tags"] = sorted({worst.category, "security"})
        properties["security-severity"] = SECURITY_SEVERITY[worst.severity]
    remedy = f"If the code is right, add the comment `diffproof: ignore[{worst.rule}]` to its line."
    return {
        "id": _rule_id(worst),
        "shortDescription": {"text": clip(safe.line(short), MOST_DESCRIPTION)},
        "fullDescription": {"text": clip(safe.line(full), MOST_DESCRIPTION)},
        "help": {"text": safe.line(f"{full} Each alert gives its evidence. {remedy}")},
        "defaultConfiguration": {"level": LEVELS[worst.severity]},
        "properties": properties,
    }


def _result(finding: Finding) -> Json:
    words = dict.fromkeys([finding.title, finding.message])
    if finding.disputed:
        words[f"Disputed: {finding.disputed}"] = None
    # Lines of the base revision and generated tests are not in the commit that GitHub shows.
    related = [p for p in proofs(finding) if p.at_head][:MOST_RELATED]
    result: Json = {
        "ruleId": _rule_id(finding),
        "level": LEVELS[finding.severity],
        "message": _message("\n\n".join(filter(None, words))),
        "locations": [_location(finding.path, finding.line, finding.end_line)],
        "relatedLocations": [
            {"id": number, "message": _message(f"{proof.label} {proof.detail}".strip())}
            | _location(proof.path, proof.line, proof.line)
            for number, proof in enumerate(related, 1)
        ],
        "partialFingerprints": {"primaryLocationLineHash": f"{finding.id}:1"},
        "properties": {"severity": finding.severity, "confidence": finding.confidence},
    }
    if finding.suggestion is not None:
        result["properties"]["suggestion"] = finding.suggestion
    return result


def _location(path: str, line: int, end_line: int) -> Json:
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": quote(path, errors="surrogateescape")},
            "region": {"startLine": max(1, line), "endLine": max(1, line, end_line)},
        }
    }


def _message(text: str) -> Json:
    """In SARIF's plain text, square brackets make links and braces make placeholders."""
    escaped = re.sub(r"[\\\[\]]", r"\\\g<0>", safe.terminal(text))
    return {"text": escaped.replace("{", "{{").replace("}", "}}")}


def _invocation(review: Review, left_out: int) -> Json:
    notes = [("error", gap_note(gap, safe.name)) for gap in review.gaps]
    notes += [("note", notice) for notice in review.notices]
    if left_out:
        notes.append(("warning", f"Left out: {count(left_out, 'less serious finding')}."))
    return {
        "executionSuccessful": not review.gaps,
        "toolExecutionNotifications": [
            {"level": level, "message": _message(text)} for level, text in notes
        ],
    }
