"""Labels for a change, by its size and its paths."""

import re
from collections.abc import Callable, Mapping

from diffproof.core.path_kinds import is_test

SIZES = {"size/XS": 10, "size/S": 50, "size/M": 250, "size/L": 1000, "size/XL": float("inf")}
LOCK = re.compile(r"(\.lock|-lock\.(json|yaml)|(^|/)go\.sum)$")
MANIFEST = r"(^|/)(requirements[\w.-]*\.txt|package\.json|pyproject\.toml|go\.mod|Cargo\.toml)$"
BY_PATH: dict[str, Callable[[str], object]] = {
    "documentation": re.compile(r"(?i)(^|/)docs?/|\.(mdx?|rst|adoc)$").search,
    "tests": is_test,
    "ci": re.compile(r"^\.github/(workflows|actions)/|^\.(circleci/|gitlab-ci)").search,
    "dependencies": re.compile(f"{LOCK.pattern}|{MANIFEST}").search,
}
COLOURS = dict.fromkeys(SIZES, "ededed") | dict.fromkeys(BY_PATH, "0075ca")
COLOURS["diffproof:review"] = "5319e7"


def labels_for(changed_lines: Mapping[str, int]) -> list[str]:
    """Nobody reads a lock file, so it adds nothing to the size."""
    lines = sum(number for path, number in changed_lines.items() if not LOCK.search(path))
    size = next(label for label, limit in SIZES.items() if lines < limit)
    return [size, *(label for label, test in BY_PATH.items() if any(map(test, changed_lines)))]
