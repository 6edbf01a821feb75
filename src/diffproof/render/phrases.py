"""What every format says about a finding or a verdict, before it is laid out or made safe."""

from collections import Counter
from collections.abc import Callable, Sequence

from msgspec import Struct

from diffproof.core.finding import SEVERITIES, Finding
from diffproof.core.review import Gap, Review, Usage
from diffproof.core.wording import count, some

# Writes a file's name as the format wants it.
Namer = Callable[[str], str]

LANGUAGES = {
    "python": "py pyi",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts tsx mts cts",
    "go": "go",
    "rust": "rs",
    "java": "java",
    "ruby": "rb",
    "bash": "sh bash",
    "json": "json",
    "yaml": "yaml yml",
    "toml": "toml",
    "sql": "sql",
}
BY_SUFFIX = {suffix: name for name, suffixes in LANGUAGES.items() for suffix in suffixes.split()}


class Proof(Struct, frozen=True):
    """A piece of evidence that adds something to what the finding already shows."""

    label: str
    path: str
    line: int
    detail: str = ""
    quoted: bool = True  # Whether the detail is code, and not prose.
    at_head: bool = True  # Whether the place exists in the reviewed revision.
    note: str = ""


def proofs(finding: Finding) -> list[Proof]:
    """The cause first, then the evidence without what the message or the excerpt says."""
    cause = (finding.cause.path, finding.cause.line) if finding.cause else None
    shown = _squeeze(" ".join(finding.excerpt.lines)) if finding.excerpt else ""
    said = _squeeze(f"{finding.title} {finding.message}")
    found = []
    for cited in dict.fromkeys(finding.evidence):
        head, quoted = cited.side == "head", cited.kind != "tool"
        here = (
            head and cited.path == finding.path and finding.line <= cited.line <= finding.end_line
        )
        repeats = _squeeze(cited.detail).rstrip(".") in (shown if quoted else said)
        if cited.kind == "test":
            found.append(Proof("Failing test", cited.path, cited.line, cited.detail, at_head=False))
        elif not (here and repeats):
            label = "Caused by" if (cited.path, cited.line) == cause else "Evidence"
            detail = "" if repeats and not quoted else cited.detail
            note = "" if head else "before the change"
            found.append(Proof(label, cited.path, cited.line, detail, quoted, head, note))
    if cause and not any(proof.label == "Caused by" for proof in found):
        found.append(Proof("Caused by", *cause))
    return sorted(found, key=lambda proof: proof.label != "Caused by")


def explanation(finding: Finding) -> str:
    """The message, unless it only repeats the title."""
    same = _squeeze(finding.message).rstrip(".") == _squeeze(finding.title).rstrip(".")
    return "" if same else finding.message


def suggested_diff(finding: Finding) -> list[str]:
    """The suggestion as lines that start with -, + or a space."""
    if finding.suggestion is None:
        return []
    lines = finding.suggestion.replace("\r\n", "\n").removesuffix("\n").split("\n")
    new = lines if finding.suggestion else []
    old = [text for _, text, marked in numbered(finding) if marked]
    if len(old) != finding.end_line - finding.line + 1:
        old = []
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    return [
        *(f"  {text}" for text in old[:start]),
        *(f"- {text}" for text in old[start : len(old) - end]),
        *(f"+ {text}" for text in new[start : len(new) - end]),
        *(f"  {text}" for text in old[len(old) - end :]),
    ] or ["(delete these lines)"]


def numbered(finding: Finding) -> list[tuple[int, str, bool]]:
    """The excerpt's lines: number, text, and whether it offends. Blank edges are left out."""
    if not finding.excerpt:
        return []
    rows = [
        (number, text.removesuffix("\r"), finding.line <= number <= finding.end_line)
        for number, text in enumerate(finding.excerpt.lines, finding.excerpt.start)
    ]
    kept = [index for index, (_, text, marked) in enumerate(rows) if marked or text.strip()]
    return rows[kept[0] : kept[-1] + 1] if kept else []


def is_minor(finding: Finding, verbose: bool) -> bool:
    """Whether it is shown without its code and evidence."""
    return finding.severity in ("low", "info") and not verbose


def grouped(findings: Sequence[Finding]) -> list[tuple[str | None, list[Finding]]]:
    """Findings in their order, with each group gathered at its first member."""
    groups: dict[str | int, list[Finding]] = {}
    for index, finding in enumerate(findings):
        groups.setdefault(finding.group or index, []).append(finding)
    gathered = [(members[0].group, members) for members in groups.values()]
    # Headings start with their rank, so they fill the groups' places in that order.
    ranked = iter(sorted((g for g in gathered if g[0]), key=lambda g: _rank(g[0] or "")))
    return [next(ranked) if group[0] else group for group in gathered]


def _rank(heading: str) -> int:
    number = heading.partition(".")[0]
    return int(number) if number.isdecimal() else 0


def origin(finding: Finding) -> list[str]:
    """The rule, who else reported it, and a confidence that is not a tool's usual one."""
    words = [finding.rule]
    if finding.from_model or len(finding.sources) > 1:
        words += [f"by {some(finding.sources)}", f"{finding.confidence:.0%} confident"]
    return words


def status(review: Review) -> str:
    return review.status.replace("_", " ")


def reasons(review: Review) -> str:
    """Why the review has its status."""
    if review.reasons:
        return clip(some(review.reasons, 6), 600)
    return "nothing that blocks" if review.findings else "no findings"


def totals(review: Review) -> list[str]:
    """The figures that close a report."""
    counts = Counter(finding.severity for finding in review.findings)
    words = [", ".join(f"{counts[s]:,} {s}" for s in SEVERITIES if counts[s])]
    # A full score for what was not reviewed would read as praise.
    if review.status not in ("skipped", "incomplete"):
        words.append(f"score {review.score:g}/10")
    return [word for word in (*words, _spent(review.usage), f"{review.seconds:.1f} s") if word]


def gap_note(gap: Gap, name: Namer, most: int = 5) -> str:
    paths = [name(path) for path in gap.paths if path != gap.what]
    files = f"Files: {some(paths, most)}." if paths else ""
    return " ".join(filter(None, [f"{gap.what}: {gap.reason.rstrip('.')}.", files, gap.remedy]))


def place(path: str, line: int) -> str:
    return f"{path}:{line}" if line > 0 else path


def language(path: str) -> str:
    return BY_SUFFIX.get(path.rpartition(".")[2].lower(), "")


def dollars(amount: float, priced: bool = True) -> str:
    if priced:
        return f"${amount:.4f}"
    return f"over ${amount:.4f}" if amount else "price unknown"


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def _spent(usage: Usage) -> str:
    if not usage.calls:
        return f"{count(usage.cache_hits, 'cached answer')}" if usage.cache_hits else ""
    cost = dollars(usage.cost_usd, all(spend.priced for spend in usage.by_stage))
    return f"{count(usage.input_tokens + usage.output_tokens, 'token')}, {cost}"


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    """How many lines two lists start with in common."""
    unequal = (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(unequal, min(len(old), len(new)))


def _squeeze(text: str) -> str:
    return " ".join(text.split())
