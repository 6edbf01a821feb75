"""Time diffproof on real changes from a Python repository, beside its peers."""

import argparse
import compileall
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
sys.path.append(str(ROOT / "tests"))  # For the stand-ins of GitHub and of a model.

import commands  # noqa: E402
import inputs  # noqa: E402
import interfaces  # noqa: E402

BENCHMARKS = commands.BENCHMARKS | interfaces.BENCHMARKS


@dataclass(frozen=True)
class Bench:
    folder: Path  # For scratch files.
    clone: Path  # A copy of the repository, free to change.
    changes: dict  # Pairs of base and head, by size.
    runs: int
    pr_agent: str | None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="a clone with history; it is only read")
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--pr-agent", help="the pr-agent command, installed apart")
    args = parser.parse_args()
    compileall.compile_dir(ROOT / "src", quiet=1)  # As an install does.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for variable in [v for v in os.environ if v.startswith(("XDG_", "DIFFPROOF_", "GITHUB_"))]:
            del os.environ[variable]
        os.environ["HOME"] = name
        clone = inputs.copy(args.repository.resolve(), folder / "clone")
        changes = {
            "20 lines": inputs.small_changes(clone, 9),
            "5,000 lines": [inputs.change_of(clone, 5000)],
        }
        bench = Bench(folder, clone, changes, args.runs, args.pr_agent)
        print("| What | Time | Memory | Peer | Time against peer |\n|---|--:|--:|---|--:|")
        for benchmark in args.only:
            BENCHMARKS[benchmark](bench)


if __name__ == "__main__":
    main()
