"""Time commands and requests, check what they did, and print the table."""

import argparse
import os
import re
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from support.repos import DIFFPROOF, Repo

HEADING = """\
| What | Input | Small | Middling | Large | Peak MiB | Growth | Peer, or note |
|---|---|--:|--:|--:|--:|---|---|"""
ENOUGH_SECONDS = 0.7
# A child's peak memory is never below its parent's, so a bare Python starts each command.
LAUNCHER = """
import os, sys, time
to_stderr = os.POSIX_SPAWN_DUP2, 2, 1
started = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[to_stderr])
_, status, used = os.wait4(child, 0)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Timing(NamedTuple):
    seconds: float
    cpu: float  # With that of the programs that it ran.
    mebibytes: float  # 0 for a call in this process.


def once(argv, cwd, says, codes=(0,), env=None):
    """A whole command, whose output must match `says`. Memory is that of its largest process."""
    done = subprocess.run(
        [sys.executable, "-IS", "-c", LAUNCHER, *argv],
        cwd=cwd,
        env=os.environ | (env or {}),
        input="",
        capture_output=True,
        text=True,
        check=False,
    )
    right = done.returncode in codes and re.search(says, done.stderr)
    assert right and "Traceback (most recent" not in done.stderr, (
        f"{argv} exited {done.returncode}, and should say {says!r}:\n{done.stderr[-3000:]}"
    )
    return Timing(*map(float, done.stdout.split()))


def served(process, request):
    """A request, which checks its own answer, to a process that goes on running."""
    before, _ = _usage(process.pid)
    seconds = called(request).seconds
    cpu, mebibytes = _usage(process.pid)
    return Timing(seconds, cpu - before, mebibytes)


def _usage(pid):
    """The CPU time of a process and its workers, and their highest peak since the last look."""
    ticks = peak = 0
    for proc in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # It has ended.
            fields = (proc / "stat").read_text().rpartition(")")[2].split()
            if str(pid) in (proc.name, fields[1]):
                ticks += sum(map(int, fields[11:15]))
                peaks = re.findall(r"VmHWM:\s+(\d+)", (proc / "status").read_text())
                peak = max([peak, *map(int, peaks)])
                (proc / "clear_refs").write_text("5")
    return ticks / os.sysconf("SC_CLK_TCK"), peak / 1024


def called(function):
    def cpu():
        return time.process_time() + sum(os.times()[2:4])

    before, started = cpu(), time.perf_counter()
    assert function(), f"{function} gave no result"
    return Timing(time.perf_counter() - started, cpu() - before, 0)


def middle(timings):
    seconds, cpu, mebibytes = zip(*timings, strict=True)
    return Timing(statistics.median(seconds), statistics.median(cpu), max(mebibytes))


@dataclass(frozen=True)
class Bench:
    folder: Path  # The home folder, and a place for scratch files.
    clone: Repo  # A copy of the repository, free to change.
    changes: dict  # Pairs of base and head, by their size in lines.
    given: argparse.Namespace

    def run(self, *args, says, repo=None, **options):
        return once([DIFFPROOF, *args], (repo or self.clone).root, says, **options)

    def repeated(self, job, *args, **options):
        """The median of a job's runs. A slow one varies little, so it gets fewer."""
        timings, started = [job(*args, **options)], time.monotonic()
        while len(timings) < self.given.runs and (
            timings[0].seconds + time.monotonic() - started < ENOUGH_SECONDS
        ):
            timings.append(job(*args, **options))
        return middle(timings)

    def sizes(self, name, unit, sizes, job):
        self.row(name, unit, {size: self.repeated(job, size) for size in sizes})

    def each_change(self, name, job):
        self.sizes(name, "lines", self.changes, lambda size: job(self.changes[size][0]))

    def single(self, *args, **options):
        """A command whose work has no size."""
        self.run(*args, **options)  # The first one may make the store.
        self.row(f"`{args[0]}`", "", {1: self.repeated(self.run, *args, **options)})

    def row(self, name, unit, timings, note=""):
        """`timings` are by the size of the input, smallest first."""
        times = list(map(self._text, timings.values()))
        times = [times[0], "".join(times[1:-1]), times[-1] if times[1:] else ""]
        sizes = " / ".join(f"{size:,}" for size in timings) + f" {unit}" if unit else ""
        cells = [name, sizes, *times, _memory(timings), self._growth(timings), note]
        print(f"| {' | '.join(cells)} |", flush=True)

    def beside(self, name, peer, turns):
        """`turns` has, by size and change, rounds of our timing and any peer's."""

        def medians(job):
            return {
                size: middle([middle([each[job] for each in rounds]) for rounds in changes])
                for size, changes in turns.items()
            }

        note = ""
        if peer:
            times = " / ".join(map(self._text, medians(1).values()))
            shares = " / ".join(map(self._share, turns.values()))
            note = f"{peer}: {times}, {_memory(medians(1))} MiB; we take {shares} of its time"
        self.row(name, "lines", medians(0), note)

    def _share(self, changes):
        """A machine's speed drifts, so each run is compared only with the peer's next one."""
        ratios = ([self._time(a) / self._time(b) for a, b in rounds] for rounds in changes)
        shares = sorted(map(statistics.median, ratios))
        spread = f" ({shares[0]:.2f} to {shares[-1]:.2f})" if shares[1:] else ""
        return f"{statistics.median(shares):.2f}{spread}"

    def _time(self, timing):
        return timing.cpu if self.given.cpu else timing.seconds

    def _text(self, timing):
        seconds = self._time(timing)
        return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.0f} ms"

    def _growth(self, timings):
        """Between the two largest inputs, where start-up hides the least."""
        *smaller, (size, last) = timings.items()
        if not smaller or not (before := self._time(smaller[-1][1])):
            return ""
        ours, inputs = self._time(last) / before, size / smaller[-1][0]
        return f"x{ours:.1f} for x{inputs:.0f}" + " **faster than its input**" * (ours > inputs)


def _memory(timings):
    return " / ".join(f"{one.mebibytes:.0f}" for one in timings.values() if one.mebibytes)
