"""What a project is written in, and how its tests run."""

import re
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec import Struct

from diffproof.core.errors import UsageError
from diffproof.workspace.tree import decode

SETUP_PYTHON = "uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0"
SETUP_NODE = "uses: actions/setup-node@249970729cb0ef3589644e2896645e5dc5ba9c38 # v6.5.0"
SETUP_GO = "uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0"
FRAMEWORKS = {
    "Python": ("django", "fastapi", "flask"),
    "Node": ("next", "nuxt", "react", "vue", "svelte", "@angular/core", "express"),
    "Go": ("gin-gonic/gin", "labstack/echo", "gofiber/fiber"),
    "Rust": ("axum", "actix-web", "rocket"),
}


class Stack(Struct, frozen=True, kw_only=True):
    language: str
    framework: str | None
    setup: tuple[str, ...] = ()  # The lines of the workflow step that installs its toolchain.
    commands: tuple[str, ...]
    tests: str | None
    ignored: tuple[str, ...]

    @property
    def job(self) -> str:
        return self.language.lower()

    def summary(self) -> str:
        tests = f"tests run with `{self.tests}`" if self.tests else "no tests yet"
        return f"{self.language}{f' with {self.framework}' if self.framework else ''}, {tests}"


class Package(Struct):
    scripts: dict[str, object] = {}  # A comment there is often a list.


def detect(root: Path) -> list[Stack]:
    readers: list[Callable[[Path], Stack | None]] = [_python, _node, _go, _rust]
    return [stack for read in readers if (stack := read(root))]


def _text(root: Path, *names: str) -> str:
    return "\n".join(decode((root / n).read_bytes()) for n in names if (root / n).is_file())


def _has(root: Path, *patterns: str) -> bool:
    return any(any(root.glob(pattern)) for pattern in patterns)


def _names(manifest: str, name: str) -> bool:
    return re.search(rf"(?i)(?<![\w-]){re.escape(name)}(?![\w-])", manifest) is not None


def _framework(language: str, manifest: str) -> str | None:
    return next((name for name in FRAMEWORKS[language] if _names(manifest, name)), None)


def _python(root: Path) -> Stack | None:
    lists = [name for name in ("requirements.txt", "requirements-dev.txt") if _has(root, name)]
    manifest = _text(root, "pyproject.toml", "setup.py", *lists)
    if not (_has(root, "pyproject.toml", "*.py") or lists):
        return None
    tested = _has(root, "test_*.py", "*/test_*.py", "tests/*/test_*.py", "*/*_test.py")
    tests = "python -m pytest" if tested else None
    if _has(root, "manage.py") and not _names(manifest, "pytest"):
        tests = "python manage.py test"
    extra = " pytest" * (tests == "python -m pytest")
    if _has(root, "uv.lock"):
        install = ["pip install uv", "uv sync --locked --all-extras"]
        prefix = f"uv run{' --with' * bool(extra)}{extra} "
    elif _has(root, "poetry.lock"):
        install, prefix = ["pipx install poetry", "poetry install"], "poetry run "
    else:
        package = _has(root, "setup.py") or "[project]" in manifest
        wanted = "".join([*(f" -r {name}" for name in lists), " -e ." * package, extra])
        install, prefix = [f"pip install{wanted}"] * bool(wanted), ""
    uses_ruff = _has(root, "ruff.toml", ".ruff.toml") or "[tool.ruff" in manifest
    last = prefix + tests if tests else "python -m compileall -q -x '/[.]' ."
    return Stack(
        language="Python",
        framework=_framework("Python", manifest),
        setup=(SETUP_PYTHON, "with:", '  python-version: "3.13"'),
        commands=(*install, *["pipx run ruff check ."] * uses_ruff, last),
        tests=tests,
        ignored=("__pycache__/", ".venv/", "*.egg-info/", ".*_cache/", "/dist/", "/build/"),
    )


def _node(root: Path) -> Stack | None:
    if not (manifest := _text(root, "package.json")):
        return None
    if _has(root, "pnpm-lock.yaml"):
        manager, install = "pnpm", ["corepack enable", "pnpm install --frozen-lockfile"]
    elif _has(root, "yarn.lock"):
        manager, install = "yarn", ["corepack enable", "yarn install --frozen-lockfile"]
    else:
        manager, install = "npm", ["npm ci" if _has(root, "package-lock.json") else "npm install"]
    try:
        scripts = msgspec.json.decode(manifest, type=Package).scripts
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"package.json cannot be read: {error}.", "Correct the file.") from None
    # `npm init` writes a test script that only fails.
    real = {name for name, script in scripts.items() if "no test specified" not in str(script)}
    names = [name for name in ("lint", "build", "test") if name in real]
    return Stack(
        language="Node",
        framework=_framework("Node", manifest),
        setup=(SETUP_NODE, "with:", '  node-version: "24"'),
        commands=(*install, *(f"{manager} run {name}" for name in names)),
        tests=f"{manager} run test" if "test" in names else None,
        ignored=("node_modules/", "/dist/", "/coverage/"),
    )


def _go(root: Path) -> Stack | None:
    if not (manifest := _text(root, "go.mod")):
        return None
    return Stack(
        language="Go",
        framework=_framework("Go", manifest),
        setup=(SETUP_GO, "with:", "  go-version-file: go.mod"),
        commands=("gofmt -l . | diff /dev/null -", "go vet ./...", "go test ./..."),
        tests="go test ./...",
        ignored=("/bin/", "*.test", "*.out"),
    )


def _rust(root: Path) -> Stack | None:
    if not (manifest := _text(root, "Cargo.toml")):
        return None
    tests = "cargo test --workspace" + " --locked" * _has(root, "Cargo.lock")
    return Stack(
        language="Rust",
        framework=_framework("Rust", manifest),
        commands=("cargo fmt --all --check", tests),
        tests=tests,
        ignored=("/target/",),
    )
