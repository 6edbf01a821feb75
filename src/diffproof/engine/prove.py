"""The prove stage: a model writes a test for a serious finding, and code runs and judges it."""

import posixpath
import re
from functools import cache
from typing import Literal, NamedTuple

from msgspec.structs import replace

from diffproof.core.chat import estimate_tokens
from diffproof.core.errors import ToolError
from diffproof.core.finding import PROVEN, Citation, Finding
from diffproof.core.review import Gap
from diffproof.core.wording import some
from diffproof.engine.answers import Attempt, WrittenTest
from diffproof.engine.conversation import TOOL_ROOM, Question, ask, overhead, place
from diffproof.engine.dossier import dossiers
from diffproof.engine.draft import Claim, Draft
from diffproof.engine.prose import fenced, instructions, joined
from diffproof.engine.toolbox import Toolbox
from diffproof.workspace.opening import Workspace
from diffproof.workspace.syntax import extension
from diffproof.workspace.testing import TestRun
from diffproof.workspace.tree import UNSAFE_PATH

MIN_FAILURE_TEXT = 8
MAX_TEST_PATHS = 5
ERROR_NAME = re.compile(r"\b[A-Z][A-Za-z]{2,30}(?:Error|Exception)\b")


class Trial(NamedTuple):
    outcome: Literal["proven", "contradicted", "unusable"]
    why: str = ""


def prove(draft: Draft) -> None:
    claims = [claim for claim in draft.claims if _deserves_test(claim)]
    if reason := draft.tests.unavailable():
        if draft.brief.settings.prove and claims:
            draft.gaps.append(Gap(what="the proof", reason=reason))
        elif draft.brief.settings.prove or claims:
            draft.notices.append(f"No finding was put to a test. {reason}")
        return
    window = draft.window("prover", "the proof") if claims else None
    if not window:
        return

    def attempt(index: int) -> str | Gap:
        try:
            return _prove(draft, claims[index], window, place(index, len(claims)))
        except ToolError as error:
            return Gap(what="the proof", reason=error.problem, remedy=error.remedy)

    for claim, result in zip(claims, draft.each(attempt, range(len(claims))), strict=True):
        if isinstance(result, Gap):
            draft.gaps.append(result)
        elif result:
            draft.notices.append(
                f"Not proven at {claim.finding.path}:{claim.finding.line}: {result}"
            )


def _deserves_test(claim: Claim) -> bool:
    finding = claim.finding
    serious = finding.severity in ("critical", "high")
    return (
        claim.open
        and serious
        and bool(claim.part)
        and finding.category not in ("secret", "dependency")
    )


def _prove(draft: Draft, claim: Claim, window: int, which: str) -> str:
    """Mark the finding with the outcome, and say why if it is not proven."""
    assert claim.part
    task = joined(
        fenced("How tests run", _how_tests_run(draft, claim.finding)), instructions("prove")
    )
    room = window - overhead(Attempt) - estimate_tokens(task)
    (case,) = dossiers(draft.brief, claim.part, [claim], room - min(2 * TOOL_ROOM, room // 4))
    trial = cache(lambda test: _try(draft, claim.finding, test))

    def lacking(answer: Attempt) -> str:
        unusable = answer.test and (result := trial(answer.test)).outcome == "unusable"
        return instructions("retest").format(why=result.why) if unusable else ""

    question = Question(
        role="prover",
        stage="prove",
        lens="test",
        what="the proof",
        shared=case.shared,
        text=joined(case.text, task),
        shape=Attempt,
        place=which,
        toolbox=Toolbox(draft.brief, case.listings, draft.tests),
        lacking=lacking,
    )
    if not (given := ask(draft, question)):
        return ""
    if not (test := given[-1].test):
        return f"no test was written. {given[-1].reason}".strip()
    outcome, why = trial(test)
    finding = claim.finding
    if outcome == "proven":
        evidence = (
            *finding.evidence,
            Citation(kind="test", path=test.path, line=1, detail=test.code),
        )
        claim.finding = replace(finding, confidence=PROVEN, evidence=evidence, disputed=None)
    elif outcome == "contradicted" and finding.from_model:
        claim.finding = replace(finding, disputed=why)
    return why


def _how_tests_run(draft: Draft, finding: Finding) -> str:
    files = draft.brief.workspace.head.files
    kind = extension(finding.path)
    tests = [path for path in files if extension(path) == kind and re.search("[Tt]est|spec", path)]
    stem = posixpath.basename(finding.path).partition(".")[0]
    tests.sort(key=lambda path: stem not in path)
    examples = some(tests, MAX_TEST_PATHS) or "none"
    return f"Command: {draft.brief.settings.tests.command}\nExisting tests: {examples}"


def _try(draft: Draft, finding: Finding, test: WrittenTest) -> Trial:
    workspace = draft.brief.workspace
    taken = test.path in workspace.head.files or test.path in workspace.base.files
    if taken or UNSAFE_PATH.search(test.path) or test.path != posixpath.normpath(test.path):
        return Trial("unusable", "the test is not a new file inside the repository.")
    if len(test.failure_text.strip()) < MIN_FAILURE_TEXT:
        return Trial("unusable", "its failure text is too short to tell one failure from another.")
    on_head = draft.tests.run(workspace.head, test.path, {test.path: test.code})
    if on_head.passed:
        return Trial("contradicted", "a test written to show it passes.")
    if on_head.timed_out:
        return Trial("unusable", "the test timed out.")
    if not _shows(on_head, test):
        # A test can print any file, so only the names of errors go back to the model.
        errors = some(sorted(set(ERROR_NAME.findall(on_head.output)))) or "no error named"
        return Trial("unusable", f"the test fails, but not for the reason claimed ({errors}).")
    on_base = draft.tests.run(workspace.base, test.path, {test.path: test.code})
    if _shows(on_base, test):
        return Trial("contradicted", "its test fails in the same way before this change.")
    if not on_base.passed and _existed(workspace, finding):
        return Trial("unusable", "the test does not pass before this change either.")
    return Trial("proven")


def _shows(run: TestRun, test: WrittenTest) -> bool:
    """Whether it failed as foretold. Runners echo the test's source, which shows nothing."""
    text = test.failure_text.strip()
    echoes = [line.strip() for line in test.code.split("\n") if text in line]
    said = (line for line in run.output.split("\n") if text in line)
    return not run.passed and any(all(echo not in line for echo in echoes) for line in said)


def _existed(workspace: Workspace, finding: Finding) -> bool:
    """Whether base has the function or file that the finding is in."""
    file = next((file for file in workspace.change.files if file.path == finding.path), None)
    if not file or not file.old_path:
        return not file
    symbol = workspace.head.symbols(file.path).get(finding.line)
    return not symbol or symbol in workspace.base.symbols(file.old_path).values()
