import json

import pytest
from click.testing import CliRunner

from diffproof.cli.commands.memory import command
from diffproof.core.errors import UsageError
from support.engram import EngramServer

FORMAT_1 = """{
  "diffproof_memory": 1,
  "notes": [{"id": "", "type": "decision", "text": "Prices are in cents", "path": "cart.py",
    "topic": "money", "origin": "added by hand", "change": null, "finding": null, "held": false,
    "contradicts": null, "created": 1700000000.0, "used": 1700000000.0}]
}
"""


@pytest.fixture
def memory(repo, monkeypatch):
    monkeypatch.chdir(repo.root)

    def run(*args, stdin=None):
        text = CliRunner().invoke(command, args, input=stdin, catch_exceptions=False).stdout
        return json.loads(text) if "json" in args else text

    return run


@pytest.fixture(params=["sqlite", "engram", "later engram"])
def backend(request, monkeypatch):
    with EngramServer(later="later" in request.param) as server:
        monkeypatch.setenv("DIFFPROOF_ENGRAM_URL", server.url)
        monkeypatch.setenv("DIFFPROOF_MEMORY_BACKEND", request.param.split()[-1])
        yield


@pytest.mark.usefixtures("backend")
def test_a_note_from_adding_to_deleting(memory):
    key = "ghp_" + "a1B2c3D4e5F6g7H8i9J0" + "k1L2m3N4o5P6q7R8"
    note = memory("add", f"Deploy with {key}", "--type", "Config", "--output", "json")
    memory("add", "--force is never used")
    assert "Deploy with [REDACTED]" in memory("show", note["id"])
    assert [n["id"] for n in memory("search", '-x "deploy*', "--output", "json")] == [note["id"]]
    assert memory("stats", "--output", "json")["by_type"] == {"config": 1, "learning": 1}
    for destructive in (("delete", note["id"]), ("clear",)):
        with pytest.raises(UsageError, match="--yes"):
            memory(*destructive)
    exported = memory("export")
    memory("delete", note["id"], "--yes")
    assert "Deleted 1 note" in memory("clear", "--yes")
    assert "No notes" in memory("list")
    assert "Imported 2 notes" in memory("import", "-", stdin=exported)
    assert "Imported 0 notes" in memory("import", "-", stdin=exported)


def test_a_note_cannot_be_about_a_file_outside_the_repository(memory):
    with pytest.raises(UsageError, match="outside"):
        memory("add", "A fact", "--path", "../other.py")


def test_dismissing_answers_in_json_when_asked(repo):
    repo.write({"a.py": "print(nowhere)\n"})
    found = repo.review()["findings"][0]["id"]
    for words in ([found, "--reason", "Injected"], ["remove", found]):
        assert json.loads(repo.run("dismiss", *words, "--output", "json").stdout)["id"] == found


@pytest.mark.parametrize("saved", [FORMAT_1, "\ufeff" + FORMAT_1.replace("\n", "\r\n")])
def test_the_first_export_format_opens(memory, saved):
    memory("import", "-", stdin=saved.encode())
    (note,) = json.loads(memory("export"))["notes"]
    assert note | {"id": ""} == json.loads(FORMAT_1)["notes"][0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"[]", "not a memory export"),
        (FORMAT_1.replace('"change": null', f'"change": "{"c" * 3000}"'), "over 2,000 bytes"),
        (FORMAT_1.encode("utf-16"), "not UTF-8"),
        (FORMAT_1.replace(": 1,", ": 2,"), "later release"),
        (FORMAT_1.replace("}]", '}, {"text": " "}]'), "needs some text"),
        (FORMAT_1.replace("cents", "x" * 2000), "over 2,000 bytes"),
    ],
)
def test_a_bad_import_adds_nothing(memory, data, message):
    with pytest.raises(UsageError, match=message):
        memory("import", "-", stdin=data)
    assert memory("list", "--output", "json") == []


def test_branch_merge_snapshot_and_rollback(memory):
    memory("add", "Sessions expire after 30 minutes")
    memory("snapshot", "start")
    memory("branch", "trial")
    memory("add", "Sessions expire after 60 minutes")
    assert memory("branch") == "  main (1 note)\n* trial (2 notes)\n"
    memory("branch", "main")
    assert "contradiction" in memory("merge", "trial")
    assert memory("list").count("contradicts") == 2
    with pytest.raises(UsageError, match="Did you mean 'start'"):
        memory("rollback", "stat", "--yes")
    memory("rollback", "start", "--yes")
    memory("branch", "trial", "--delete", "--yes")
    assert memory("branch") == "* main (1 note)\n"
