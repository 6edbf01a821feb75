"""The review as Markdown, whole or in the pieces that a comment on GitHub is made of."""

from collections.abc import Callable, Sequence
from textwrap import dedent

from msgspec.structs import replace

from diffproof.core.finding import Finding
from diffproof.core.review import Review
from diffproof.core.wording import count
from diffproof.render import phrases, safe, sections
from diffproof.render.sections import Section
from diffproof.render.table import numeric

# The address of a path and line at head, percent-encoded, or None if it has none.
Link = Callable[[str, int], str | None]

NOTE_ROOM = 300  # Held back for saying what was left out.
ALL_OF_IT = "For all of it, run `diffproof review` on this change with `--output json`."
ICONS = {"failed": "❌", "incomplete": "⚠️", "needs_human": "✋", "skipped": "⏭️", "passed": "✅"}


def render(
    review: Review,
    verbose: bool = False,
    *,
    link: Link | None = None,
    limit: int | None = None,
    heading: str = "Findings",
) -> str:
    """The whole report, in at most `limit` characters (which must be 400 or more)."""
    blocks = [
        headline(review),
        safe.markdown(review.deliberation.summary),
        warnings(review, verbose),
        *_findings(review.findings, link, verbose, heading),
        deliberation(review, verbose),
        _sections(sections.details(review, safe.code)) if verbose else "",
        coverage(review, verbose),
        cost(review),
    ]
    whole = _join(blocks) + "\n"
    if limit is None or len(whole) <= limit:
        return whole
    return _trimmed(review, verbose, link, limit, heading)


def headline(review: Review) -> str:
    """The status, its reasons, and what was compared."""
    compared = [phrases.clip(review.title, 200), review.mode, review.model]
    about = " · ".join(filter(None, [*compared, *phrases.totals(review)]))
    reasons = safe.inline(phrases.reasons(review))
    return _join([_status(review), f"**{reasons}**", safe.inline(about)])


def finding(
    found: Finding, link: Link | None = None, *, excerpt: bool = True, echoes: bool = False
) -> str:
    """One finding with its evidence. A comment that sits on the code needs no `excerpt`.

    `echoes` adds each tool's own wording of the message.
    """
    about = [_place(found.path, found.line, link), *map(safe.inline, phrases.origin(found))]
    blocks = [
        f"#### {found.severity.capitalize()}: {safe.inline(found.title)}",
        " · ".join([*about, safe.code(found.id)] if found.id else about),
        _excerpt(found) if excerpt else "",
        safe.markdown(phrases.explanation(found)),
    ]
    for proof in phrases.proofs(found if echoes else _without_echoes(found)):
        here = proof.at_head and (proof.path, proof.line) == (found.path, found.line)
        where = _place(proof.path, proof.line, link if proof.at_head and not here else None)
        blocks.append(f"**{proof.label}** {where}{f' ({proof.note})' if proof.note else ''}")
        if proof.quoted and proof.detail.strip():
            blocks.append(
                safe.fence(dedent(proof.detail).strip("\n"), phrases.language(proof.path))
            )
        else:
            blocks.append(safe.markdown(proof.detail))
    if found.disputed:
        blocks.append(f"**Disputed** {safe.inline(found.disputed)}")
    if diff := phrases.suggested_diff(found):
        blocks += ["**Suggestion**", safe.fence("\n".join(diff), "diff")]
    return _join(blocks)


def brief(found: Finding, link: Link | None = None) -> str:
    """One finding as an item of a list."""
    where = _place(found.path, found.line, link)
    title = safe.inline(phrases.clip(found.title, 200))
    about = " ".join(safe.code(word) for word in (found.rule, found.id) if word)
    return f"- **{found.severity.capitalize()}** {where} {title} · {about}"


def warnings(review: Review, verbose: bool = False) -> str:
    """Gaps with their remedies, and notices."""
    return _sections(sections.warnings(review, safe.code, verbose))


def coverage(review: Review, verbose: bool = False) -> str:
    return _sections(sections.coverage(review, safe.code, verbose))


def deliberation(review: Review, verbose: bool = False) -> str:
    """Votes, disagreements, scores and risks."""
    return _sections(sections.deliberation(review.deliberation, safe.code, verbose))


def cost(review: Review) -> str:
    """The cost table, folded."""
    return _join(
        [
            f"<details><summary>{section.title}</summary>\n\n{_body(section)}\n\n</details>"
            for section in sections.cost(review.usage)
        ]
    )


def _without_echoes(found: Finding) -> Finding:
    """Where the message is one tool's words, the others that report the line only reword it."""
    tools = tuple(f"{source}: " for source in found.sources)
    echoes = [
        cited
        for cited in found.evidence
        if (cited.kind, cited.path, cited.line) == ("tool", found.path, found.line)
        and cited.detail.startswith(tools)
    ]
    if not any(cited.detail.partition(": ")[2].rstrip(".") in found.message for cited in echoes):
        return found
    return replace(found, evidence=tuple(c for c in found.evidence if c not in echoes))


def _findings(
    findings: Sequence[Finding], link: Link | None, verbose: bool, heading: str
) -> list[str]:
    blocks: list[str] = []
    minor: list[str] = []
    for group, members in phrases.grouped(findings):
        if group:
            blocks.append(f"### {safe.inline(group)} ({count(len(members), 'finding')})")
        for found in members:
            if not phrases.is_minor(found, verbose):
                blocks.append(finding(found, link))
            else:
                (blocks if group else minor).append(brief(found, link))
        if group:
            blocks.append("---")
    if blocks and not blocks[0].startswith("### "):
        blocks.insert(0, f"### {heading}")
    return [*blocks, "### Worth knowing", "\n".join(minor)] if minor else blocks


def _trimmed(review: Review, verbose: bool, link: Link | None, limit: int, heading: str) -> str:
    """Whole blocks by priority, so that no fence or link is ever cut open."""
    room = limit - NOTE_ROOM - len(_status(review))
    left_out = []

    def take(block: str, spare: int = 0) -> str:
        nonlocal room
        if not block or len(block) + 2 > room - spare:
            return ""
        room -= len(block) + 2
        return block

    def keep(what: str, block: str, spare: int = 0) -> str:
        if block and not take(block, spare):
            left_out.append(what)
            return ""
        return block

    top = keep("the reasons", headline(review)) or _status(review)
    warned = keep("gaps and notices", warnings(review), limit // 4)
    covered = keep("coverage", coverage(review), limit // 4)
    title = take(f"### {heading}") if review.findings else ""
    listed: list[str] = []
    shortened = 0
    for found in review.findings:
        # The last quarter is for one-line findings, so that a few long ones hide no others.
        major = not phrases.is_minor(found, verbose)
        whole = take(finding(found, link), limit // 4) if major else ""
        if not (block := whole or take(brief(found, link))):
            left_out.append(count(len(review.findings) - len(listed), "more finding"))
            break
        listed.append(block)
        shortened += major and not whole
    left_out += [f"the details of {count(shortened, 'finding')}"] if shortened else []
    said = keep("votes and scores", deliberation(review))
    summary = keep("the summary", safe.markdown(review.deliberation.summary))
    spent = keep("the cost table", cost(review))
    left_out += ["the verbose lists"] if verbose else []
    note = f"_Left out to fit: {', '.join(left_out or ['headings'])}._ {ALL_OF_IT}"
    listed = [title, *listed] if listed else []
    return _join([top, summary, warned, *listed, said, covered, spent, note]) + "\n"


def _status(review: Review) -> str:
    return f"## {ICONS[review.status]} diffproof: {phrases.status(review)}"


def _excerpt(found: Finding) -> str:
    rows = phrases.numbered(found)
    if not rows:
        return ""
    digits = len(str(rows[-1][0]))
    lines = [
        f"{'>' if marked else ' '} {number:>{digits}} | {phrases.clip(text, 400)}".rstrip()
        for number, text, marked in rows
    ]
    return safe.fence("\n".join(lines), phrases.language(found.path))


def _place(path: str, line: int, link: Link | None) -> str:
    shown = safe.code(phrases.place(path, line))
    address = link(path, line) if link else None
    return f"[{shown}](<{address}>)" if address else shown


def _sections(shown: Sequence[Section]) -> str:
    return _join([f"### {section.title}\n\n{_body(section)}" for section in shown])


def _body(section: Section) -> str:
    bullet = "- " if len(section.notes) > 1 else ""
    notes = "\n".join(bullet + safe.inline(note) for note in section.notes)
    return _join([notes, _table(section) if section.rows else "", safe.inline(section.footer)])


def _table(section: Section) -> str:
    rule = ["--:" if right else "---" for right in numeric(section.rows)]
    rows = [section.header, rule, *([safe.cell(text) for text in row] for row in section.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _join(blocks: Sequence[str]) -> str:
    return "\n\n".join(filter(None, blocks))
