"""The CI jobs that a runner can do."""

from typing import Literal

from msgspec import Struct

ProfileName = Literal["node-lint", "node-unit", "python-lint", "python-pytest", "go-test"]
LINT, TESTS = 5 * 60, 10 * 60

NPM = "if [ -f package-lock.json ]; then npm ci; else npm install; fi"
PIP = """set -e
python3 -m venv .venv
for file in requirements.txt requirements-dev.txt requirements-test.txt; do
  if [ -f "$file" ]; then set -- "$@" -r "$file"; fi
done
if [ -f setup.py ] || grep -qs '^\\[build-system' pyproject.toml; then
  set -- "$@" -e '.[dev,test,tests]'
fi
shift
.venv/bin/python -m pip install --quiet pytest "$@"
"""


class Profile(Struct, frozen=True):
    command: str
    seconds: int  # For the setup and the command together.
    setup: str | None = None


PROFILES: dict[ProfileName, Profile] = {
    "node-lint": Profile("npm run lint", LINT, NPM),
    "node-unit": Profile("npm test", TESTS, NPM),
    "python-lint": Profile("ruff check --no-fix --no-cache .", LINT),
    "python-pytest": Profile("python3 -m pytest", TESTS, PIP),
    "go-test": Profile("go test ./...", TESTS, "go mod download"),
}
