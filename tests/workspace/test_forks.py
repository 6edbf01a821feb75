"""Each case runs in a process of its own, since the test runner has threads."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux makes copies")

PRELUDE = """
import os, sys, threading, time
from contextlib import ExitStack
from diffproof.workspace import forks
"""
# Reviews as the command does, with `patch` applied to the start of the Python checks.
REVIEW = """
from diffproof.analyzers.python import check
from diffproof.cli.main import main
from diffproof.workspace import process
parent, here = os.getpid(), check._here
def patched(job, files):
    if os.getpid() != parent:
        {patch}
    return here(job, files)
check._here = patched
sys.argv[1:] = ["review", "--quick"]
main()
"""


def python(code, **options):
    argv, pipe = [sys.executable, "-c", PRELUDE + code], subprocess.PIPE
    return subprocess.Popen(argv, stdout=pipe, stderr=pipe, text=True, **options)


def printed(code, **options):
    stdout, stderr = python(code, **options).communicate(timeout=60)
    assert not stderr
    return stdout


@pytest.fixture
def many(repo):
    """A change of many files, which breaks an untouched one."""
    repo.commit({"lib.py": "def old():\n    pass\n", "user.py": "from lib import old\n"})
    repo.write({"lib.py": "def new():\n    pass\n"} | {f"m{n}.py": "a = 1\n" for n in range(6)})
    return repo


def test_an_answer_of_any_size_comes_from_another_process():
    code = """
with ExitStack() as cleanup:
    answer = forks.start(lambda: b"%d " % os.getppid() * 100_000, cleanup)
    print(answer() == b"%d " % os.getpid() * 100_000)
"""
    assert printed(code) == "True\n"


def test_another_thread_prevents_a_copy_unless_its_lock_can_be_held():
    code = """
lock = threading.Lock()
threading.Thread(target=time.sleep, args=[60], daemon=True).start()
with ExitStack() as cleanup:
    print(forks.start(bytes, cleanup))
    with forks.harmless(lock):
        print(forks.start(lambda: b"%d" % lock.locked(), cleanup)(), lock.locked())
"""
    assert printed(code) == "None\nb'1' False\n"


@pytest.mark.parametrize("fate", ["pass", "raise MemoryError", "os.kill(os.getpid(), 9)"])
def test_a_review_finds_the_same_whatever_becomes_of_the_copy(many, tmp_path, fate):
    patch = f"os.mkdir({str(tmp_path / 'copied')!r}); {fate}"
    report = printed(REVIEW.format(patch=patch), cwd=many.root)
    assert (tmp_path / "copied").exists()
    assert report.count("[FAILED]") == 1 and "user.py:1" in report


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_an_interrupt_ends_the_copy_and_its_programs(many, tmp_path, send):
    temporary, pids = tmp_path / "temporary", tmp_path / "pids"
    temporary.mkdir()
    script = f"sleep 0.1; echo $$ $PPID > {pids}.new; mv {pids}.new {pids}; exec sleep 60"
    code = REVIEW.format(patch=f"process.run(['sh', '-c', {script!r}])")
    env = os.environ | {"TMPDIR": str(temporary)}
    review = python(code, cwd=many.root, env=env, start_new_session=True)
    wait_until(pids.exists)
    send(review.pid, signal.SIGTERM)
    assert (review.communicate(timeout=30)[1].strip(), review.returncode) == ("Interrupted.", 130)
    assert list(temporary.iterdir()) == []
    wait_until(lambda: not any(map(is_running, pids.read_text().split())))


def is_running(pid):
    try:
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    except OSError:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
