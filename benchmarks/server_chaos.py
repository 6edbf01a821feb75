"""Does every pull request get exactly one review while workers and the database are killed?

    python benchmarks/server_chaos.py [PULL_REQUESTS]

It needs what scripts/ci/postgres.sh and scripts/ci/github-schemas.sh install.
"""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import chaos
from support.github import GitHub
from support.postgres import Postgres
from support.serving import clean_folder


def main(size=200):
    started = time.monotonic()
    with clean_folder() as folder, GitHub(folder) as github, Postgres() as postgres:
        pulls, takeovers = chaos.run(folder, github, postgres, size)
        outcomes = chaos.outcomes(pulls)
    for (reviews, threads, comments, checks), number in outcomes.items():
        print(f"{number}: {reviews} review, {threads} thread, {comments} summary, checks {checks}")
    print(f"{takeovers} takeovers, {time.monotonic() - started:.0f} s")
    return 0 if outcomes == {chaos.EXACTLY_ONCE: size} else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
