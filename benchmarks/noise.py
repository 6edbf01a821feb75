"""Print every finding of a quick review of a repository's latest commits, for reading."""

import argparse
import subprocess
from collections import Counter
from pathlib import Path

from diffproof.analyzers.outside.catalog import names
from diffproof.app.options import Options
from diffproof.app.review import review
from diffproof.core.change import Target
from diffproof.core.settings import Settings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=100)
    args = parser.parse_args()
    # The built-in checks alone, so that the result does not depend on what is installed.
    flags = {"mode": "quick", "cache": False, "disabled_tools": names(Settings())}
    options = Options(flags=flags, interface="eval")
    for clone in args.repositories:
        statuses, severities = Counter(), Counter()
        listing = ["git", "rev-list", "--no-merges", f"-{args.commits}", "HEAD"]
        for commit in subprocess.check_output(listing, cwd=clone, text=True).split():
            result = review(clone, Target(kind="commit", head=commit, untrusted=True), options)
            statuses[result.status] += 1
            for gap in result.gaps:
                print(commit[:10], "gap", gap.what, gap.reason)
            for found in result.findings:
                severities[found.severity] += 1
                place = f"{found.path}:{found.line}"
                print(commit[:10], found.severity, found.rule, place, found.title, flush=True)
        print(f"== {clone}: {dict(statuses)}; findings: {dict(severities)}", flush=True)


if __name__ == "__main__":
    main()
