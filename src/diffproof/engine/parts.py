"""A change in parts of related files, each with all that its prompt holds."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from diffproof.core.finding import Finding, by_importance
from diffproof.core.impact import Context, Impact
from diffproof.core.path_kinds import subject
from diffproof.engine import background, listing
from diffproof.engine.brief import Brief
from diffproof.engine.listing import Listing, text_of
from diffproof.engine.packing import lot, pack
from diffproof.engine.prose import CUT, clipped, fenced, joined, one_line, tokens_of

# However large the window: attention thins out in a long prompt, and an edit resends a whole part.
MAX_DIFF_TOKENS = 8000
MIN_DIFF_TOKENS = 300
CODE_SHARE = 0.7
LENS_TOKENS = 400
OUR_TOKENS = 1700 + LENS_TOKENS  # The system prompt, the task and the schema of the answer.
MAX_OVERVIEW_TOKENS, MAX_GUIDE_TOKENS, MAX_KNOWN_TOKENS = 12_000, 6000, 3000


class Part(Struct, frozen=True, kw_only=True):
    paths: tuple[str, ...]
    impact: Impact  # What the prompt holds of it.
    overview: str  # The first message, which all parts share.
    text: str  # The second, which all lenses share.
    gist: tuple[str, ...]  # Both messages, without line numbers or what only concerns other parts.
    listings: tuple[Listing, ...]  # The code in it.
    known: tuple[Finding, ...]  # The tools' findings on it.
    notices: tuple[str, ...] = ()


class Room(Struct, frozen=True):
    """How many tokens each section of a prompt may take."""

    diff: int
    context: int
    overview: int
    guides: int
    known: int


def plan(brief: Brief, prompt_tokens: int, only: Collection[str] | None = None) -> list[Part]:
    """Every reviewable line of the change, or of some of its files, in exactly one part."""
    room = _room(prompt_tokens, brief.settings.context_tokens)
    files = [f for f in brief.workspace.change.reviewable() if only is None or f.path in only]
    places = _places([file.path for file in files])
    files.sort(key=lambda file: (places[file.path], file.path))
    pieces = [p for file in files for p in listing.split(listing.of_diff(brief, file), room.diff)]

    def apart(left: Listing, right: Listing) -> tuple[int, ...]:
        pairs = zip(places[left.path], places[right.path], strict=False)
        return -len(list(takewhile(lambda pair: pair[0] == pair[1], pairs))), lot(right.path)

    def size(piece: Listing) -> int:
        return max(piece.tokens, listing.bulk(piece.rows, room.diff))

    runs = pack(pieces, size, apart, room.diff)
    overview = background.overview(brief, room.overview)
    survey = cache(brief.surveyor.impact)  # The pieces of one long file ask the same question.
    impacts = [_impact(brief, survey, run, room.context) for run in runs]
    known = _share_out(brief, brief.analysis.findings, runs, impacts)
    leads = _share_out(brief, brief.analysis.leads, runs, impacts)
    return [
        _part(brief, room, overview, *contents)
        for contents in zip(runs, impacts, known, leads, strict=True)
    ]


def _room(prompt_tokens: int, context_tokens: int) -> Room:
    free = max(prompt_tokens - OUR_TOKENS, 0)
    code = int(min(CODE_SHARE * prompt_tokens, 0.8 * free))
    context = min(context_tokens, code // 3)
    diff = max(min(code - context, MAX_DIFF_TOKENS), MIN_DIFF_TOKENS)
    rest = max(free - diff - context, 150)
    return Room(
        diff,
        context,
        overview=min(rest * 2 // 5, MAX_OVERVIEW_TOKENS),
        guides=min(rest * 2 // 5, MAX_GUIDE_TOKENS),
        known=min(rest // 5, MAX_KNOWN_TOKENS),
    )


def _places(paths: list[str]) -> dict[str, tuple[str, ...]]:
    """Where each file sorts: by its folders and name, but a test beside the file that it tests."""

    def stem(path: str) -> str:
        return path.rpartition("/")[2].partition(".")[0]

    places = {path: (*path.split("/")[:-1], stem(path)) for path in paths}
    subjects = {stem(path): places[path] for path in paths}
    for path in paths:
        if subject(path) != stem(path):
            places[path] = subjects.get(subject(path), places[path])
    return places


def _impact(
    brief: Brief,
    survey: Callable[[tuple[str, ...], int], Impact],
    pieces: list[Listing],
    tokens: int,
) -> Impact:
    if not tokens:
        return Impact()
    impact = survey(tuple(sorted({piece.path for piece in pieces})), tokens)
    shown = {(piece.path, line) for piece in pieces for line in piece.lines()}

    def adds(context: Context) -> bool:
        excerpt = context.excerpt
        lines = range(excerpt.start, excerpt.end + 1)
        return not brief.excluded(excerpt.path) and any(
            (excerpt.path, n) not in shown for n in lines
        )

    offered = {listing.of_context(context): context for context in impact.context if adds(context)}
    kept = listing.within(offered, tokens)
    left = dict.fromkeys(offered[item].name for item in offered if item not in kept)
    cut = (*impact.cut, *(f"More code concerns {name} than is shown." for name in left))
    return replace(impact, context=tuple(offered[item] for item in kept), cut=cut)


def _share_out(
    brief: Brief, findings: Sequence[Finding], runs: list[list[Listing]], impacts: list[Impact]
) -> list[list[Finding]]:
    """Each of the tools' findings goes to the part that shows its line, its cause or its file."""
    homes: dict[tuple[str, int], int] = {}  # Line 0 stands for anywhere in the file.
    for index, impact in enumerate(impacts):
        homes |= {(context.excerpt.path, 0): index for context in impact.context}
    for index, run in enumerate(runs):
        homes |= {(piece.path, line): index for piece in run for line in (0, *piece.lines())}
    shares: list[list[Finding]] = [[] for _ in runs]
    for finding in sorted(findings, key=by_importance):
        if shares and not finding.dropped and not brief.excluded(finding.path):
            cause = finding.cause or finding
            places = [(finding.path, finding.line), (cause.path, cause.line)]
            places += [(cause.path, 0), (finding.path, 0)]
            shares[next((homes[place] for place in places if place in homes), 0)].append(finding)
    return shares


def _part(
    brief: Brief,
    room: Room,
    overview: str,
    pieces: list[Listing],
    impact: Impact,
    known: list[Finding],
    leads: list[Finding],
) -> Part:
    paths = tuple(dict.fromkeys(piece.path for piece in pieces))
    guides = background.guides(brief, paths)
    fits = tokens_of(guides.values()) <= room.guides
    if not fits:
        guides = {path: clipped(text, room.guides // len(guides)) for path, text in guides.items()}
    context = [listing.of_context(context) for context in impact.context]
    hints = listing.within((_lead(brief, lead) for lead in leads), room.known // 3)
    reported = "\n".join(one_line(f"{f.path}:{f.line} {f.severity}: {f.title}") for f in known)
    text = joined(
        fenced(
            "The project's instruction files", joined(*(f"=== {p}\n{t}" for p, t in guides.items()))
        ),
        fenced("The diff to review", text_of(pieces)),
        fenced("Affected code, as it stands after the change", text_of(context)),
        fenced("Lists that were cut short", clipped("\n".join(impact.cut), room.known // 3)),
        fenced(
            "Reported by tools: repeat one only if it is graver than it says",
            clipped(reported, room.known // 3),
        ),
        fenced("Leads: new warnings that may be false, so check before you report", text_of(hints)),
    )
    gist = (
        background.stack_of(brief, paths),
        brief.workspace.change.description,
        *brief.notes,
        *(f"{path}\n{guide}" for path, guide in guides.items()),
        *(item.unnumbered() for item in (*pieces, *context)),
        *impact.cut,
        *(f"{f.path} {f.severity}: {f.title}" for f in (*known, *leads)),
        *(item._replace(note="").unnumbered() for item in hints),
    )
    return Part(
        paths=paths,
        impact=impact,
        overview=overview,
        text=text,
        gist=gist,
        listings=(*pieces, *context, *hints),
        known=tuple(known),
        notices=tuple(
            f"{path} is long, so the model read only its start."
            for path, shown in guides.items()
            if shown.endswith(CUT)
        ),
    )


def _lead(brief: Brief, lead: Finding) -> Listing:
    excerpt = brief.workspace.head.excerpt(lead.path, lead.line - 1, lead.line + 1)
    return listing.of_excerpt(excerpt, f"line {lead.line}, {lead.rule}: {lead.title}")
