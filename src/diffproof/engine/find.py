"""The find stage: each lens reads each part of the change."""

import re
from collections import defaultdict
from functools import cache, partial
from statistics import fmean

from msgspec import Struct
from msgspec.structs import asdict, replace

from diffproof.core.chat import Gist, Message, estimate_tokens
from diffproof.core.finding import MODEL, Finding, by_importance
from diffproof.core.review import FileRisk, Scorecard, Vote
from diffproof.core.wording import count, some
from diffproof.engine import answers, listing, risk
from diffproof.engine.answers import Report, ScoringReport, VotingReport
from diffproof.engine.catalogue import Lens
from diffproof.engine.conversation import Question, ask, overhead, place
from diffproof.engine.draft import Claim, Draft
from diffproof.engine.grounding import ground
from diffproof.engine.parts import LENS_TOKENS, Part, plan
from diffproof.engine.prose import fenced, instructions, joined, tokens_of
from diffproof.engine.recipes import Find
from diffproof.engine.similar import similar_code
from diffproof.engine.toolbox import Toolbox

MAX_FINDINGS = 20  # For one lens.
MAX_SIMILAR_TOKENS = 1500
SUMMARY_SENTENCES = 3


class Reading(Struct, frozen=True):
    """What one lens made of one part."""

    part: Part
    report: Report
    findings: list[Finding]


def find(draft: Draft, step: Find, lenses: list[Lens]) -> None:
    draft.lenses = lenses
    files = {file.path: file for file in draft.brief.workspace.change.reviewable()}
    assess = cache(lambda path: risk.assess(draft.brief, files[path]))
    paths = list(files)
    if step.min_risk:
        paths = _escalate(draft, {path: assess(path) for path in paths}, step.min_risk)
    if unread := set(paths).difference(*(lens.choose(paths) for lens in lenses)):
        draft.notices.append(f"No chosen lens applies to {some(sorted(unread))}.")
    window = draft.window(step.role, _name(step), paths) if paths else None
    if not window:
        return
    longest = max(estimate_tokens(lens.text) for lens in lenses)
    parts = plan(draft.brief, window - max(longest - LENS_TOKENS, 0), set(paths) - unread)
    if len(parts) > 1:
        parts.sort(key=lambda part: -max(assess(path)[0] for path in part.paths))
    _adopt(draft, parts)
    jobs = [(n, lens) for n, part in enumerate(parts) for lens in lenses if lens.choose(part.paths)]
    readings = draft.each(
        lambda job: _read(draft, step, job[1], parts[job[0]], place(job[0], len(parts)), window),
        jobs,
    )
    for lens in lenses:
        own = [r for (_, reader), r in zip(jobs, readings, strict=True) if r and reader is lens]
        _record(draft, lens, own)


def _name(step: Find, lens: Lens | None = None) -> str:
    if step.role == "local":
        return "the local review"
    return f"the {lens.name} lens" if lens else "the model review"


def _escalate(draft: Draft, risks: dict[str, tuple[int, tuple[str, ...]]], least: int) -> list[str]:
    rows = tuple(
        FileRisk(path=path, score=score, reasons=reasons, escalated=score >= least)
        for path, (score, reasons) in sorted(risks.items(), key=lambda item: -item[1][0])
    )
    spared = (f for f in draft.brief.workspace.change.reviewable() if risks[f.path][0] < least)
    saved = sum(listing.of_diff(draft.brief, file).tokens for file in spared)
    draft.deliberation = replace(draft.deliberation, risks=rows, tokens_saved=saved)
    return [row.path for row in rows if row.escalated]


def _adopt(draft: Draft, parts: list[Part]) -> None:
    draft.parts += parts
    draft.notices += [notice for part in parts for notice in part.notices]
    homes = {finding: part for part in parts for finding in part.known}
    for claim in draft.claims:
        claim.part = homes.get(claim.finding, claim.part)


def _read(
    draft: Draft, step: Find, lens: Lens, part: Part, which: str, window: int
) -> Reading | None:
    brief, options = draft.brief, lens.options
    shape = VotingReport if options.votes else ScoringReport if options.scores else Report
    paths = lens.choose(part.paths)
    task = joined(
        instructions("find"),
        instructions(f"level-{brief.settings.level}"),
        instructions("explore") if step.tools else "",
        instructions("vote") if options.votes else "",
        instructions("score").format(names=", ".join(options.scores)) if options.scores else "",
        fenced("Review only these files", "\n".join(paths)) if len(paths) < len(part.paths) else "",
        f"## Your lens: {lens.name}\n{lens.text}",
    )
    room = window - overhead(shape) - tokens_of([part.overview, part.text, task])
    similar = (
        similar_code(brief, part, min(room, MAX_SIMILAR_TOKENS)) if options.similar_code else []
    )
    toolbox = Toolbox(brief, [*part.listings, *similar], draft.tests if step.tools else None)
    text = joined(fenced("Similar code in this repository", listing.text_of(similar)), task)
    # With tools, an answer also rests on what they gave. With one part, any new file concerns it.
    lasting = not step.tools and bool(which)
    question = Question(
        role=step.role,
        stage="find",
        lens=lens.name,
        what=_name(step, lens),
        shared=(part.overview, part.text),
        text=text,
        shape=shape,
        place=which,
        paths=tuple(paths),
        toolbox=toolbox if step.tools else None,
        gist=Gist((*part.gist, text), partial(_is_clean, shape)) if lasting else None,
    )
    if not (given := ask(draft, question)):
        return None
    findings = [
        ground(r, lens.name, brief.workspace, toolbox.sent, part.impact) for r in given[0].findings
    ]
    return Reading(part, given[0], findings)


def _is_clean(shape: type[Report], reply: Message) -> bool:
    """An objection is asked for again: its lines may have moved, and a new file may be its fix."""
    report = answers.read(reply.text, shape)
    rejects = isinstance(report, VotingReport) and report.vote.decision == "reject"
    return not (report.findings or rejects)


def _record(draft: Draft, lens: Lens, readings: list[Reading]) -> None:
    claims = [Claim(finding, reading.part) for reading in readings for finding in reading.findings]
    draft.claims += claims
    ranked = sorted((c for c in claims if c.open), key=lambda claim: by_importance(claim.finding))
    if cut := ranked[MAX_FINDINGS:]:
        for claim in cut:
            claim.finding = replace(claim.finding, dropped=f"over {MAX_FINDINGS} for one lens")
        draft.notices.append(
            f"The {lens.name} lens had {count(len(ranked), 'finding')}; "
            f"only the {MAX_FINDINGS} most serious are kept."
        )
    if not readings:
        return
    said = draft.deliberation
    votes = _votes(draft, lens, readings) if lens.options.votes else []
    cards = (_scorecard(lens, readings),) if lens.options.scores else ()
    draft.deliberation = replace(
        said,
        summary=said.summary or _summary(readings),
        votes=(*said.votes, *votes),
        checklists=said.checklists + cards,
    )


def _summary(readings: list[Reading]) -> str:
    """The opening sentence on each of the riskiest parts."""
    texts = list(dict.fromkeys(filter(None, (r.report.summary.strip() for r in readings))))
    if len(texts) == 1:
        return texts[0]
    return " ".join(re.split(r"(?<=[.!?])\s+(?=[A-Z])", t)[0] for t in texts[:SUMMARY_SENTENCES])


def _votes(draft: Draft, lens: Lens, readings: list[Reading]) -> list[Vote]:
    """One rejected part rejects the change, and an approval is as sure as its least sure part."""
    votes = []
    for reading in readings:
        assert isinstance(reading.report, VotingReport)
        vote = Vote(lens=lens.name, **asdict(reading.report.vote))
        sound = any(not f.dropped and f.confidence >= MODEL for f in reading.findings)
        if vote.decision == "reject" and reading.findings and not sound:
            draft.notices.append(
                f"A rejection by the {lens.name} lens was not counted: "
                "the code bears out none of the findings behind it."
            )
        else:
            votes.append(vote)
    if rejections := [vote for vote in votes if vote.decision == "reject"]:
        return [max(rejections, key=lambda vote: vote.confidence)]
    return sorted(votes, key=lambda vote: (vote.decision == "abstain", vote.confidence))[:1]


def _scorecard(lens: Lens, readings: list[Reading]) -> Scorecard:
    names = {name.lower(): name for name in lens.options.scores}
    marks = defaultdict(list)
    for reading in readings:
        assert isinstance(reading.report, ScoringReport)
        for mark in reading.report.scores:
            marks[names.get(mark.name.lower(), mark.name)].append(mark.score)
    return Scorecard(by=lens.name, scores={name: round(fmean(m), 2) for name, m in marks.items()})
