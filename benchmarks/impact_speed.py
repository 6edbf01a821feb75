"""Time the impact search on the small commits of a repository.

    python benchmarks/impact_speed.py CLONE [--commits 20]

Each of the latest commits that change 15 to 25 lines is surveyed twice from cold: once as a quick
review does, and once to fill a prompt. Times include git, and leave out opening the change.
"""

import argparse
import os
import re
import statistics
import subprocess
import time
from pathlib import Path

from diffproof.core.change import Target
from diffproof.impact.survey import Survey
from diffproof.workspace.exclusions import Exclusions, with_skips
from diffproof.workspace.opening import open_workspace

LINES = range(15, 26)
TOKENS = 4000


def small_commits(clone: Path, most: int) -> list[str]:
    argv = ["git", "log", "--no-merges", f"-n{most * 30}", "--shortstat", "--format=@%H"]
    log = subprocess.run(argv, cwd=clone, capture_output=True, text=True, check=True).stdout
    sizes = {
        entry.split()[0]: sum(map(int, re.findall(r"(\d+) (?:insertion|deletion)", entry)))
        for entry in log.split("@")[1:]
    }
    return [commit for commit, size in sizes.items() if size in LINES][:most]


def measure(clone: Path, commit: str, job: str) -> tuple[float, float]:
    """Seconds on the clock, and seconds of CPU."""
    with open_workspace(clone, Target(kind="commit", head=commit)) as opened:
        exclusions = Exclusions(opened, ())
        workspace = with_skips(opened, exclusions)
        clock, cpu = time.perf_counter(), sum(os.times()[:4])
        survey = Survey(workspace, exclusions.reason)
        if job == "quick":
            survey.analysis()
            survey.altered()
        else:
            survey.impact([file.path for file in workspace.change.files], TOKENS)
        return time.perf_counter() - clock, sum(os.times()[:4]) - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the impact search.")
    parser.add_argument("clone", type=Path)
    parser.add_argument("--commits", type=int, default=20)
    args = parser.parse_args()
    commits = small_commits(args.clone, args.commits)
    for job in ("quick", "prompt"):
        clock, cpu = zip(*(measure(args.clone, commit, job) for commit in commits), strict=True)
        print(
            f"{job}: {len(commits)} commits, median {statistics.median(clock):.3f} s, "
            f"slowest {max(clock):.3f} s, median CPU {statistics.median(cpu):.3f} s"
        )


if __name__ == "__main__":
    main()
