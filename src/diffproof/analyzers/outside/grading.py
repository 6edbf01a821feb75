"""Turn a tool's own levels into our severities and categories."""

import re
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from diffproof.analyzers.outside.tool import Grade, Tool
from diffproof.core.finding import Category, Severity
from diffproof.core.redaction import redact

MAX_MESSAGE = 600
SECRET = r"(?i)secret|api.?key|private.?key|hard.?coded.(passw|token|key|cred)|cwe-(798|259)\b"
SECURITY = r".*\b(?i:security|cwe-\d+|owasp)"
# For rules that the user chose, whose levels mean what the user wants them to.
BY_LEVEL = (
    Grade(match=SECRET, severity="high", category="secret"),
    Grade(match=rf"^\S+ error{SECURITY}", severity="high", category="security"),
    Grade(match=rf"^\S+ warning{SECURITY}", severity="medium", category="security"),
    Grade(match=r"^\S+ error", severity="high"),
    Grade(match=r"^\S+ warning", severity="medium"),
    Grade(severity="low"),
)
ADVISORIES = (
    Grade(match=" critical", severity="critical", category="dependency"),
    Grade(match=" high", severity="high", category="dependency"),
    Grade(match=" (low|info)", severity="low", category="dependency"),
    Grade(severity="medium", category="dependency"),
)
STYLE = Grade(severity="low", category="style")


class Advisory(Struct, frozen=True, kw_only=True):
    ecosystem: str
    package: str
    version: str = ""
    symbols: tuple[str, ...] = ()  # The vulnerable functions, where they are known.


class Result(Struct, frozen=True, kw_only=True):
    """One thing that a tool reported."""

    path: str
    line: int = 1
    end_line: int = 1
    rule: str
    message: str
    level: str = ""  # In the tool's own words, followed by any tags.
    advisory: Advisory | None = None
    severity: Severity = "low"
    category: Category = "style"


def graded(tool: Tool, results: Iterable[Result]) -> list[Result]:
    """The results worth keeping, in words that are safe to show and to store."""
    grades = tool.grades + (BY_LEVEL if tool.custom_rules else ())
    grades += ADVISORIES if tool.finds_advisories else ()
    kept = []
    for result in results:
        grade = next((grade for grade in grades if _matches(grade, result)), STYLE)
        if grade.severity == "off":
            continue
        gist = re.search(tool.gist, result.message) if tool.gist else None
        message = redact(gist[1] if gist else result.message).strip()[:MAX_MESSAGE]
        if grade.category == "secret":
            # Tools quote what they found, and our own patterns may not know it.
            message = f"A secret is written here ({result.rule}). Remove it and replace it."
        kept.append(
            replace(result, message=message, severity=grade.severity, category=grade.category)
        )
    return list(dict.fromkeys(kept))


def _matches(grade: Grade, result: Result) -> bool:
    found = re.search(grade.match, f"{result.rule} {result.level}")
    return bool(found and re.search(grade.message, result.message))
