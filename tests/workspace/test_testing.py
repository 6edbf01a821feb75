"""The test runner and its sandbox, with real bubblewrap."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from msgspec.structs import replace

from diffproof.core import settings
from diffproof.core.errors import ToolError
from diffproof.workspace import threads
from diffproof.workspace.testing import MAX_OUTPUT, TestRunner
from support.repos import need

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider {{target}}"
CONNECT = "python3 -c \"import socket; socket.create_connection(('127.0.0.1', {}), 2)\""


@pytest.fixture(autouse=True)
def project(repo, monkeypatch):
    need("bwrap")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    repo.commit({"lib/shop.py": "PRICE = 1\n", ".gitignore": ".env\n.venv\n"})
    repo.write({"lib/shop.py": "PRICE = 2\n", ".env": "private"})


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


@pytest.fixture
def no_bwrap(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    for name in ("git", "cat"):
        (tmp_path / "bin" / name).symlink_to(need(name))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


def runner(workspace, command, trusted=(), **tests):
    chosen = settings.TestSettings(command=command, **tests)
    return TestRunner(workspace, settings.Settings(tests=chosen, trusted=trusted))


def run(repo, command, target="x", files=None, **tests):
    workspace = repo.workspace()
    return runner(workspace, command, **tests).run(workspace.head, target, files or {})


def test_a_regression_fails_on_head_only_with_repeatable_output(repo):
    workspace = repo.workspace()
    tests = runner(workspace, PYTEST)
    files = {"test_p.py": "from lib.shop import PRICE\ndef test_p():\n    assert PRICE == 1\n"}
    trees = [workspace.base, workspace.head, workspace.head]
    base, head, again = threads.each(lambda tree: tests.run(tree, "test_p.py", files), trees)
    assert base.passed and not head.passed
    assert "assert 2 == 1" in head.output
    assert head == again
    assert not (repo.root / "test_p.py").exists()


def test_the_network_is_out_of_reach(repo, port):
    assert subprocess.run(CONNECT.format(port), shell=True, check=False).returncode == 0
    assert "ConnectionRefusedError" in run(repo, CONNECT.format(port)).output


def test_the_home_folder_and_the_checkout_are_out_of_reach(repo, home):
    (home / "notes").write_text("private")
    result = run(repo, f"cat {home}/notes ~/notes {repo.root}/.env {repo.root}/.git/HEAD")
    assert result.output.count("No such file") == 4


def test_our_environment_is_out_of_reach(repo, monkeypatch):
    monkeypatch.setenv("MY_SETTING", "private")
    output = run(repo, "env; cat /proc/[0-9]*/environ").output
    assert "PATH=" in output and "MY_SETTING" not in output


def test_a_program_in_the_home_folder_does_not_expose_its_neighbours(repo, home):
    program = home / ".local/bin/check"
    program.parent.mkdir(parents=True)
    program.write_text(f"#!/bin/sh\nls {home}/.local\n")
    program.chmod(0o755)
    (home / ".local/share").mkdir()
    assert run(repo, str(program)).output == "bin"


def test_an_editable_install_leads_to_the_revision_and_is_read_only(repo):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.root / ".venv"], check=True)
    [site] = repo.root.glob(".venv/lib/*/site-packages")
    (site / "shop.pth").write_text(f"{repo.root}/lib\n")
    workspace = repo.workspace()
    tests = runner(workspace, "python -c 'import shop; print(shop.PRICE)'; touch .venv/x")
    output = tests.run(workspace.base, "").output
    assert output.startswith("1\n") and "Read-only" in output


@pytest.mark.parametrize("slot", ["{target}", "'{target}'", '"{target}"'])
@pytest.mark.parametrize("target", ["a b.py::t[1]", "$(echo x); echo 'y' *", "--help", "@args"])
def test_the_target_is_one_argument_and_never_an_option(repo, slot, target):
    expected = f"./{target}" if target[0] in "-@" else target
    assert run(repo, f"printf '<%s>' {slot}", target).output == f"<{expected}>"


@pytest.mark.parametrize("path", ["../x", "/tmp/x", "a/../../x", ".git/config", "lib", "a\0"])
def test_extra_files_stay_in_the_copy(repo, path):
    with pytest.raises(ToolError, match=r"not a path inside|Cannot write"):
        run(repo, "true", files={path: "x"})


def test_a_time_out_ends_every_process_and_keeps_the_output(repo):
    duration = f"600.{os.getpid()}"
    result = run(repo, f"echo begun; setsid sleep {duration} & sleep {duration}", timeout=1)
    assert (result.passed, result.timed_out, result.output) == (False, True, "begun")
    time.sleep(0.3)
    listing = subprocess.run(
        "cat /proc/[0-9]*/cmdline", shell=True, capture_output=True, check=False
    )
    assert duration.encode() not in listing.stdout


def test_output_is_capped_and_redacted(repo):
    token = "ghp_" + "q7Zk2Lm9Xw4R" * 3
    output = run(repo, "seq 500000; cat t", files={"t": token}).output
    assert len(output) < MAX_OUTPUT + 50
    assert "500000" in output and token not in output


def test_a_missing_program_is_not_a_failing_test(repo):
    with pytest.raises(ToolError, match="did not start"):
        run(repo, "no-such-runner {target}")


def test_setup_has_the_network_runs_once_and_its_result_is_read_only(repo, port, home):
    setup = f"{CONNECT.format(port)} && mkdir deps && date +%N > deps/stamp && ln -s {home} link"
    workspace = repo.workspace()
    tests = runner(workspace, "cat deps/stamp; touch deps/x; ls link", setup=setup)
    head, base = (tests.run(tree, "").output for tree in (workspace.head, workspace.base))
    assert head == base
    assert head[0].isdigit() and "Read-only" in head and "No such file" in head
    assert tests.run(workspace.head.edited({"requirements.txt": b"x\n"}), "").output != head


def test_a_virtual_environment_made_by_setup_is_used(repo):
    setup = "python3 -m venv --without-pip .venv"
    assert run(repo, "python -c 'import sys; print(sys.prefix)'", setup=setup).output == ".venv"


def test_a_failed_setup_is_an_error(repo):
    with pytest.raises(ToolError, match="no such package"):
        run(repo, "true", setup="echo no such package; false")


def test_setup_never_runs_someone_elses_change(repo):
    workspace = replace(repo.workspace(), untrusted=True)
    tests = runner(workspace, "cat deps/shop.py", setup="cp -r lib deps")
    assert tests.run(workspace.head, "").output == "PRICE = 1"


def test_without_a_command_the_remedy_is_given(repo):
    assert "{target}" in runner(repo.workspace(), None).unavailable()


def test_without_a_sandbox_only_a_trusted_checkouts_own_change_runs(repo, no_bwrap):
    workspace, trusted = repo.workspace(), (str(repo.root),)
    with pytest.raises(ToolError, match="Install bubblewrap"):
        runner(workspace, "true").run(workspace.head, "")
    assert runner(replace(workspace, untrusted=True), "true", trusted).unavailable()
    result = runner(workspace, "cat {target}", trusted).run(workspace.base, "lib/shop.py")
    assert result.output == "PRICE = 1"


def test_a_failure_in_a_pipe_is_a_failure(repo):
    assert not run(repo, "false | cat").passed


def test_output_that_is_all_dots_does_not_make_tidying_backtrack(repo):
    assert "[output cut]" in run(repo, "yes . | head -c 900000").output
