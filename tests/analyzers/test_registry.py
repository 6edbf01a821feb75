import pytest

from diffproof.analyzers import registry
from diffproof.analyzers.imports.graph import SOURCES
from diffproof.analyzers.python import check
from diffproof.core.errors import ToolError


def analysed(repo):
    events = []
    return registry.analyse(repo.job(), events.append, registry.BUILT_IN), events


@pytest.mark.parametrize(
    ("change", "wanted"),
    [
        ({"notes.md": "More.\n"}, False),
        ({"notes.md": None}, True),
        ({"tsconfig.json": "{}\n"}, True),
        *(({f"a{suffix}": "let a\n"}, True) for suffix in SOURCES),
    ],
)
def test_imports_are_checked_only_when_one_could_break(repo, change, wanted):
    repo.commit({"notes.md": "Notes.\n"})
    repo.write(change)
    assert ("imports" in {event.step for event in analysed(repo)[1]}) == wanted


def test_a_failed_head_start_is_a_gap_and_the_others_still_run(repo, monkeypatch):
    def fail(job):
        raise ToolError("An object is missing.")

    monkeypatch.setattr(check, "start", fail)
    repo.write({"a.py": "breakpoint()\n"})
    analysis, events = analysed(repo)
    assert [(gap.reason, gap.paths) for gap in analysis.gaps] == [
        ("An object is missing.", ("a.py",))
    ]
    assert [finding.sources for finding in analysis.findings] == [("rules",)]
    assert [event.kind for event in events if event.step == "python"] == ["started", "finished"]
