"""Time every feature of diffproof on inputs of several sizes, beside its peers. Linux only."""

import argparse
import compileall
import os
import sys
import time
import traceback
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
sys.path.append(str(ROOT / "tests"))  # For the stand-ins of GitHub and of a model.

import inputs  # noqa: E402
from subjects import dashboard, hooks, mcp, notes, project, pulls, reviews, server  # noqa: E402
from timing import HEADING, Bench  # noqa: E402

from support.serving import clean_folder  # noqa: E402

USUAL = (
    *(reviews.quick, reviews.model, reviews.modes, reviews.impact, reviews.findings),
    *(hooks.hook, hooks.push, pulls.pull, pulls.action, pulls.ship),
    *(project.project, project.index, project.evals, notes.notes),
    *(server.api, server.webhooks, dashboard.dashboard, mcp.mcp),
)
LONG = (project.embeddings, server.soak, server.chaos)
SUBJECTS = {subject.__name__: subject for subject in USUAL + LONG}
# Should a change make a command look for a real service, it finds none.
APART = {"DIFFPROOF_OFFLINE": "1", "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add, long = parser.add_argument, ", ".join(subject.__name__ for subject in LONG)
    add("repository", type=Path, help="a clone of a Python project, with history; only read")
    add("--only", nargs="+", choices=SUBJECTS, help=f"unset: all but {long}")
    add("--runs", type=int, default=7, help="the most runs for one figure")
    add("--cpu", action="store_true", help="give CPU time, which suits a busy machine")
    add("--pr-agent", type=Path, help="the pr-agent command, installed apart")
    add("--postgres", action="store_true", help="for the server and recall, in place of SQLite")
    return parser.parse_args()


def main():
    given, started, failed = arguments(), time.monotonic(), []
    compileall.compile_dir(ROOT / "src", quiet=1)  # As an install does.
    changes = inputs.changes(given.repository)
    print(HEADING)
    for subject in [SUBJECTS[name] for name in given.only] if given.only else USUAL:
        with clean_folder() as folder:
            os.environ.update(APART)
            clone = inputs.copy(given.repository, folder / "clone")
            try:
                subject(Bench(folder, clone, changes, given))
            except AssertionError:
                traceback.print_exc()
                failed.append(subject.__name__)
            except pytest.skip.Exception as missing:
                print(f"{subject.__name__}: {missing}", file=sys.stderr)
                failed.append(subject.__name__)
    print(f"\nThis took {time.monotonic() - started:.0f} s.")
    sys.exit(f"Not timed in full: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
