"""Time whole commands, side by side."""

import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import inputs

BIN = Path(sys.executable).parent


@dataclass(frozen=True)
class Timing:
    seconds: float  # Wall time.
    mebibytes: float = 0  # Peak resident memory of the largest process, for a command.


def once(argv, cwd, env=None, codes=(0, 1)):
    started = time.perf_counter()
    quiet = {
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
    }
    child = subprocess.Popen(argv, cwd=cwd, env=os.environ | (env or {}), **quiet)
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in codes:
        sys.exit(f"{' '.join(map(str, argv))} exited {child.returncode} in {cwd}")
    return Timing(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def alternately(jobs, runs):
    """The median of each job. They take turns, after one run to warm up, to share any noise."""
    rounds = [[job() for job in jobs] for _ in range(runs + 1)][1:]
    return [middle(timings) for timings in zip(*rounds, strict=True)]


def over(bench, changes, jobs, runs):
    """The median of each job over some changes, each staged in its turn."""
    timings = []
    for base, head in changes:
        inputs.stage(bench.clone, base, head)
        timings.append(alternately(jobs, runs))
    return [middle(column) for column in zip(*timings, strict=True)]


def middle(timings):
    return Timing(statistics.median(t.seconds for t in timings), max(t.mebibytes for t in timings))


def row(name, ours, peer_name="", peer=None):
    cells = [name, f"{ours.seconds:.2f} s", f"{ours.mebibytes:.0f} MiB" if ours.mebibytes else ""]
    if peer:
        ratio = ours.seconds / peer.seconds
        cells += [f"{peer_name}: {peer.seconds:.2f} s, {peer.mebibytes:.0f} MiB", f"{ratio:.2f}"]
    print(f"| {' | '.join([*cells, '', ''][:5])} |", flush=True)
