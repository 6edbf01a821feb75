"""The comments on a pull request."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from diffproof.core.finding import Finding
from diffproof.core.review import Review
from diffproof.core.wording import count
from diffproof.render import markdown, phrases, safe
from diffproof.render.markdown import Link

CHECK_LIMIT = 16_000  # A check run's summary is limited in bytes, and a character can take four.
MAX_LISTED = 30
COMMANDS = (
    "`/diffproof review` reviews again, `/diffproof explain ID` shows all the evidence for a "
    "finding, and `/diffproof dismiss ID REASON` rules one out."
)


def verdict(review: Review) -> str:
    return safe.line(phrases.clip(f"{phrases.status(review)}: {phrases.reasons(review)}", 200))


def inline(group: Sequence[Finding], link: Link, limit: int, *, on_its_lines: bool) -> str:
    """A comment on the diff. Only on the finding's own lines can a suggestion be applied."""
    found, others = group[0], _others(group[1:], link, limit // 2)
    block = _suggestion(found) if on_its_lines else ""
    shown = replace(found, suggestion=None) if block else found
    text = markdown.finding(shown, link, excerpt=not on_its_lines) + block
    return (text if len(text) + len(others) <= limit else _short(found, link)) + others


def summary(
    review: Review, threads: Collection[str], link: Link, limit: int, commands: bool
) -> str:
    """The whole review, in which a finding that has a thread takes one line."""
    threaded = [found for found in review.findings if found.id in threads]
    lines = [markdown.brief(found, link) for found in threaded[:MAX_LISTED]]
    listed = "### Commented on the diff\n\n" + "\n".join(lines) if lines else ""
    if len(listed) > limit // 2:
        listed, threaded = "", []
    ruled = sum((f.dropped or "").startswith(("dismissed", "resolved")) for f in review.dropped)
    notes = [f"Left out: {count(ruled, 'dismissed or resolved finding')}."] if ruled else []
    footer = " ".join([*notes, COMMANDS] if review.findings and commands else notes)
    footer = f"\n<sub>{footer}</sub>\n" if footer else ""

    brief = {found.id for found in threaded[:MAX_LISTED]}
    rest = replace(review, findings=tuple(f for f in review.findings if f.id not in brief))
    # The headline counts every finding, so it comes from the whole review.
    top = "\n\n".join(filter(None, [markdown.headline(review), listed]))
    heading = "Other findings" if listed else "Findings"
    body = markdown.render(rest, link=link, limit=limit - len(top) - len(footer), heading=heading)
    return top + body.removeprefix(markdown.headline(rest)) + footer


def explanation(review: Review, wanted: str, link: Link, limit: int) -> str:
    """The answer to `/diffproof explain`."""
    found = next((f for f in (*review.findings, *review.dropped) if f.id.startswith(wanted)), None)
    if not found:
        return no_such_finding(review, wanted)
    by = "A model" if found.from_model else "A static check"
    origin = (
        f"{by} reported this ({', '.join(found.sources)}), with {found.confidence:.0%} confidence."
    )
    standing = (
        f"It is not open: {found.dropped}."
        if found.dropped
        else f"If it does not apply, comment `/diffproof dismiss {found.id} REASON`."
    )
    text = f"{markdown.finding(found, link, echoes=True)}\n\n{safe.inline(f'{origin} {standing}')}"
    return text if len(text) <= limit else _short(found, link)


def no_such_finding(review: Review, wanted: str) -> str:
    return f"No finding at {(review.head or '')[:10]} has the id {safe.code(wanted)}."


def _others(findings: Sequence[Finding], link: Link, limit: int) -> str:
    if not findings:
        return ""
    lines = [markdown.brief(found, link) for found in findings[:MAX_LISTED]]
    while sum(map(len, lines)) > limit:
        lines.pop()
    if more := len(findings) - len(lines):
        lines.append(f"- and {more:,} more")
    heading = f"**This line breaks {count(len(findings), 'other use')} too**"
    return f"\n\n{heading}\n\n" + "\n".join(lines)


def _suggestion(found: Finding) -> str:
    if found.suggestion is None:
        return ""
    code = found.suggestion.replace("\r\n", "\n").removesuffix("\n")
    if not found.suggestion:
        return "\n\n```suggestion\n```"
    block = safe.fence(code, "suggestion")
    # What had to be changed to be shown safely must not be applied.
    return f"\n\n{block}" if code and block.split("\n")[1:-1] == code.split("\n") else ""


def _short(found: Finding, link: Link) -> str:
    message = safe.markdown(phrases.clip(found.message, 2000))
    return f"{markdown.brief(found, link)}\n\n{message}\n\n_The evidence is too long to show._"
