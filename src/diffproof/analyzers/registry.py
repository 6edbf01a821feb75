"""Run the analyzers, and join what they found."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib import import_module
from typing import cast

from msgspec import Struct
from msgspec.structs import replace

from diffproof.analyzers.job import Analyzer, Job, Starter
from diffproof.core.errors import ToolError, unknown_name
from diffproof.core.events import Emit, Event
from diffproof.core.finding import SEVERITIES, Finding
from diffproof.core.review import Analysis, Gap
from diffproof.core.settings import Settings
from diffproof.workspace import threads
from diffproof.workspace.syntax import extension


class Entry(Struct, frozen=True):
    module: str  # Imported only for a change that has files for it.
    tools: dict[str, str]  # What each of its tools checks.
    extensions: frozenset[str] = frozenset()  # Empty for every file.
    moves: bool = False  # It also wants a file of any kind that is deleted or renamed.
    head_start: bool = False  # It is a `Starter`.


PYTHON_TOOLS = {"ruff": "Python: sure bugs in a file", "ty": "Python: broken uses across files"}
IMPORTS_TOOL = {"imports": "JavaScript and TypeScript: broken imports"}
SCRIPTS = frozenset({"js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"})
BUILT_IN = {
    "python": Entry("python.check", PYTHON_TOOLS, frozenset({"py", "pyi", "pyw"}), head_start=True),
    "secrets": Entry("secrets", {"secrets": "Keys, tokens and passwords in any text"}),
    "imports": Entry("imports.check", IMPORTS_TOOL, SCRIPTS | {"json"}, moves=True),
    "rules": Entry("rules.check", {"rules": "Injection, TLS, swallowed errors, debuggers"}),
    "syntax": Entry("syntax", {"syntax": "Conflict markers and broken syntax"}),
    "style": Entry("style", {"style": "TODOs, tabs and long lines, at the strict level"}),
}
OUTSIDE = {"outside tools": Entry("outside.check", {}, head_start=True)}
ALL = BUILT_IN | OUTSIDE
IMPACT_TOOL = {"impact": "Names left behind, and changed functions without a test"}


def built_in_tools() -> dict[str, str]:
    return {n: what for entry in BUILT_IN.values() for n, what in entry.tools.items()} | IMPACT_TOOL


def check_tool_names(settings: Settings) -> None:
    if asked := {*settings.enabled_tools, *settings.disabled_tools} - set(built_in_tools()):
        from diffproof.analyzers.outside.catalog import names

        valid = [*built_in_tools(), *names(settings)]
        if unknown := sorted(asked.difference(valid)):
            raise unknown_name("tool", unknown[0], valid)


def analyse(job: Job, emit: Emit, entries: dict[str, Entry] = ALL) -> Analysis:
    return start(job, emit, entries)()


def start(job: Job, emit: Emit, entries: dict[str, Entry] = ALL) -> Callable[[], Analysis]:
    """Start the analyzers that run programs. The function returned runs the others, and waits.

    Threads would only take turns at those, which costs more than it saves.
    """

    def begin(name: str) -> Callable[[], Analysis]:
        emit(Event("started", name))
        module = f"diffproof.analyzers.{entries[name].module}"
        if not entries[name].head_start:
            return lambda: cast(Analyzer, import_module(module)).run(job)
        try:
            return cast(Starter, import_module(module)).start(job)
        except ToolError as error:
            return partial(_gap, job, name, entries[name], error)

    def finish(name: str, rest: Callable[[], Analysis]) -> Analysis:
        try:
            return rest()
        except ToolError as error:
            return _gap(job, name, entries[name], error)
        finally:
            emit(Event("finished", name))

    def set_going(name: str) -> Callable[[], Analysis]:
        if (rest := begin(name)) is Analysis:  # It has nothing to do.
            return partial(finish, name, rest)
        return threads.start(partial(finish, name, rest))

    def wait() -> Analysis:
        done = {name: finish(name, begin(name)) for name in names if name not in waits}
        return join([done[name] if name in done else waits[name]() for name in names])

    names = [name for name in entries if _wanted(name, entries[name], job)]
    early = (name for name in names if entries[name].head_start)
    waits = {name: set_going(name) for name in early}
    return wait


def _gap(job: Job, name: str, entry: Entry, error: ToolError) -> Analysis:
    files = job.workspace.change.reviewable()
    paths = tuple(file.path for file in files if _fits(entry, file.path))
    gap = Gap(what=f"the {name} checks", reason=error.problem, remedy=error.remedy, paths=paths)
    return Analysis(gaps=(gap,))


def _wanted(name: str, entry: Entry, job: Job) -> bool:
    settings = job.settings
    if entry.tools and set(entry.tools) <= set(settings.disabled_tools):
        return False
    if name == "style" and settings.level != "strict" and name not in settings.enabled_tools:
        return False
    files = job.workspace.change.files
    if entry.moves and any(file.status in ("deleted", "renamed") for file in files):
        return True
    paths = (path for file in files for path in (file.path, file.old_path))
    return any(path and _fits(entry, path) for path in paths)


def _fits(entry: Entry, path: str) -> bool:
    return not entry.extensions or extension(path) in entry.extensions


def join(parts: Sequence[Analysis]) -> Analysis:
    return Analysis(
        findings=_once(finding for part in parts for finding in part.findings),
        leads=tuple(lead for part in parts for lead in part.leads),
        tools=tuple(dict.fromkeys(tool for part in parts for tool in part.tools)),
        gaps=tuple(gap for part in parts for gap in part.gaps),
        notices=tuple(notice for part in parts for notice in part.notices),
    )


def _once(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Two tools on one problem give one finding, in the words of the first."""
    places: dict[tuple[str, int, str], list[Finding]] = {}
    for finding in findings:
        here = places.setdefault((finding.path, finding.line, finding.category), [])
        first = here[0] if here else None
        # A line of a lock file can have several advisories, each a problem of its own.
        if not first or finding.category == "dependency" or {*first.sources} & {*finding.sources}:
            here.append(finding)
        else:
            here[0] = replace(
                first,
                severity=min(first.severity, finding.severity, key=SEVERITIES.index),
                sources=first.sources + finding.sources,
                evidence=tuple(dict.fromkeys(first.evidence + finding.evidence)),
                cause=first.cause or finding.cause,
            )
    return tuple(finding for here in places.values() for finding in here)
