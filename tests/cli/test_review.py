import json
import signal
import subprocess
import sys
import threading

import pytest

from support.model_server import ModelServer
from support.repos import DIFFPROOF, diffproof

BUGGY = "def f():\n    return missing\n"


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--base", "nope"], "'nope' is not a commit"),
        (["--base=--output=x"], "is not a commit"),
        (["--commit", ""], "is not a commit"),
        (["--head", "HEAD"], "--head needs --base"),
        (["--staged", "--commit", "HEAD"], "name different changes"),
        (["--quick", "--mode", "simple"], "different modes"),
        (["--diff", "absent.patch"], "absent.patch"),
        (["--budget", "-1"], "budget_usd"),
        (["typo.py"], "No file under review matches"),
        (["a" * 5000], "No file under review matches"),
        ([".."], "is outside"),
    ],
)
def test_bad_input_is_one_message_and_exit_2(repo, args, words):
    repo.commit({"a.py": "x = 1\n"})
    done = repo.run("review", *args)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
    assert "Traceback" not in done.stderr


def test_outside_a_repository(tmp_path):
    done = diffproof("review", cwd=tmp_path)
    assert (done.returncode, "not in a git repository" in done.stderr) == (2, True)


def test_advisory_changes_the_exit_code_only(repo):
    repo.write({"a.py": BUGGY})
    report = repo.review("--advisory")
    assert (report["exit"], report["status"]) == (0, "failed")


@pytest.mark.parametrize("flags", [["--mode", "simple"], ["--model", "anthropic"]])
def test_a_model_mode_without_a_usable_model_never_passes(repo, flags):
    repo.write({"a.py": "x = 1\n"})
    report = repo.review(*flags, env={"DIFFPROOF_OFFLINE": "1"})
    assert (report["exit"], report["coverage"][0]["state"]) == (3, "skipped")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_nothing_behind(repo, tmp_path, monkeypatch, ending):
    repo.write({"a.py": BUGGY})
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    asked, ended = threading.Event(), threading.Event()
    with ModelServer(lambda request: (asked.set(), ended.wait(60), "")[-1]) as server:
        argv = [DIFFPROOF, "review", "--model", "openai:x", "--base-url", server.url]
        child = subprocess.Popen(argv, cwd=repo.root, stderr=subprocess.PIPE, text=True)
        assert asked.wait(60)
        child.send_signal(ending)
        stderr = child.communicate(timeout=30)[1]
        ended.set()
    assert (child.returncode, stderr.strip()) == (130, "Interrupted.")
    assert list((tmp_path / "temporary").iterdir()) == []


def test_a_home_folder_that_cannot_be_written_does_not_stop_a_review(repo):
    repo.write({"a.py": BUGGY})
    assert repo.review(env={"HOME": "/dev/null"})["status"] == "failed"


def test_completion(repo):
    assert "_DIFFPROOF_COMPLETE" in repo.run("completion", "zsh").stdout
    typed = {"COMP_WORDS": "diffproof review --mode ve", "COMP_CWORD": "3"}
    assert (
        repo.run(env=typed | {"_DIFFPROOF_COMPLETE": "bash_complete"}).stdout == "plain,verified\n"
    )


def test_the_demo_shows_real_findings(pytestconfig):
    demo = [sys.executable, pytestconfig.rootpath / "examples/demo.py"]
    printed = subprocess.run(demo, capture_output=True, text=True, check=True).stdout
    assert all(place in printed for place in ("cart.py:5", "billing.py:1", "orders.py:7"))


def test_a_report_that_leaves_out_the_impact_list_has_the_same_findings(repo):
    repo.commit(
        {"app/couch.py": "class CouchBackend: ...\n", "db.cfg": "a = app.couch:CouchBackend\n"}
    )
    repo.write({"app/couch.py": "class CouchStore: ...\n"})
    report = json.loads(repo.run("review", "--quick", "--output", "json").stdout)
    (finding,) = report["findings"]
    assert finding["id"] in repo.run("review", "--quick").stdout
    assert {each["name"] for each in report["impact"]} == {"CouchBackend", "CouchStore"}


@pytest.mark.parametrize("closed", [">&-", "2>&-"])
def test_a_closed_stream_does_not_change_the_result(repo, closed):
    repo.write({"a.py": BUGGY})
    done = subprocess.run(
        ["sh", "-c", f'"$0" review {closed}', DIFFPROOF], cwd=repo.root, check=False
    )
    assert done.returncode == 1
