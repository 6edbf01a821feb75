"""The outside tools' part of a review: done on a runner, and taken in by the server."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from diffproof.analyzers.job import Job
from diffproof.analyzers.registry import OUTSIDE, analyse, join
from diffproof.app.delegated.messages import Analysed, Concealed, Order
from diffproof.app.options import Options
from diffproof.app.setup import configuration
from diffproof.core.events import Emit, discard
from diffproof.core.finding import Finding
from diffproof.core.redaction import PLACEHOLDER
from diffproof.core.review import Analysis, Gap
from diffproof.workspace.cache import Cache
from diffproof.workspace.exclusions import Exclusions, with_skips
from diffproof.workspace.opening import Workspace, open_workspace

# All that the tools go by. Models, their servers and the caps stay with the server.
SHARED_SETTINGS = ("level", "ignore", "enabled_tools", "disabled_tools", "custom_rules", "offline")


def options_of(order: Order) -> Options:
    return Options(operator=order.settings, flags=order.flags | {"cache": False})


def run_tools(clone: Path, order: Order) -> Analysed:
    with open_workspace(clone, order.pull.target()) as opened:
        settings = configuration.load(opened.policy, opened.repository, options_of(order)).settings
        workspace = with_skips(opened, Exclusions(opened, settings.ignore))
        job = Job(workspace, settings, Cache(workspace.repository, settings))
        analysis = analyse(job, discard, OUTSIDE)
        return Analysed(analysis, tuple(_concealed(workspace, analysis)))


def take_in(answer: Analysed, job: Job, emit: Emit) -> Analysis:
    """A runner's analysis, with that of any tool that only this machine could run."""
    theirs, settings = _held_to(job.workspace, answer), job.settings
    rest = replace(
        settings,
        enabled_tools=tuple(name for name in settings.enabled_tools if name not in theirs.tools),
        disabled_tools=settings.disabled_tools + theirs.tools,
    )
    ours = analyse(replace(job, settings=rest), emit, OUTSIDE)
    settled = {*ours.tools, *(gap.what for gap in ours.gaps)}
    gaps = tuple(gap for gap in theirs.gaps if gap.what not in settled)
    # A notice about a tool starts with its name.
    notices = tuple(text for text in theirs.notices if text.partition(" ")[0] not in settled)
    return join([replace(theirs, gaps=gaps, notices=notices), ours])


def _held_to(workspace: Workspace, answer: Analysed) -> Analysis:
    trees, analysis = {"base": workspace.base, "head": workspace.head}, answer.analysis
    for hidden in answer.concealed:
        if hidden.path in trees[hidden.side].files:
            trees[hidden.side].conceal(hidden.path, hidden.line, hidden.line)

    def placed(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
        # Ids and excerpts come from the server's own trees.
        return tuple(replace(f, id="", excerpt=None) for f in findings if _fits(workspace, f))

    findings, gaps = placed(analysis.findings), analysis.gaps
    if len(findings) < len(analysis.findings):
        reason = "it reported findings that do not fit this change"
        gaps += (Gap(what="the runner's analysis", reason=reason, remedy="Review it again."),)
    return replace(analysis, findings=findings, leads=placed(analysis.leads), gaps=gaps)


def _fits(workspace: Workspace, finding: Finding) -> bool:
    return (
        (finding.path in workspace.head.files or finding.path in workspace.base.files)
        and 1 <= finding.line <= finding.end_line < 2**31
        and 0 <= finding.confidence <= 1
        and not finding.from_model
    )


def _concealed(workspace: Workspace, analysis: Analysis) -> Iterator[Concealed]:
    paths = {path for f in workspace.change.files for path in (f.path, f.old_path or f.path)}
    paths |= {finding.path for finding in analysis.findings}
    for side in ("base", "head"):
        tree = getattr(workspace, side)
        for path in sorted(paths.intersection(tree.files)):
            for number, line in enumerate(tree.shown(path), 1):
                if line == PLACEHOLDER:
                    yield Concealed(side, path, number)
