"""Which changed files are skipped, and why."""

import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from diffproof.core.change import FileChange
from diffproof.core.errors import UsageError
from diffproof.core.limits import MAX_NESTING, MAX_READ_BYTES, MAX_SOURCE_BYTES, MB
from diffproof.workspace.globs import matcher
from diffproof.workspace.opening import Workspace
from diffproof.workspace.syntax import LANGUAGES, extension, is_deeper
from diffproof.workspace.tree import Tree

BY_NAME = {
    "lock file": re.compile(
        r"(^|/)([^/]+\.lock(file)?|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml"
        r"|packages\.lock\.json|pylock[^/]*\.toml|go(\.work)?\.sum|\.terraform\.lock\.hcl)$"
    ),
    "vendored": re.compile(
        r"(^|/)(node_modules|bower_components|site-packages|third[_-]party|_vendor|vendored)/"
        r"|^vendor/|(^|/)(static|assets|public|lib|js)/vendor/|^\.yarn/"
    ),
    "minified": re.compile(r"[.-]min\.(m?js|css)$|\.(m?js|css)\.map$"),
    "generated": re.compile(
        r"(_pb2(_grpc)?\.pyi?|\.pb(\.gw)?\.(go|cc|h)|[._]generated\.\w+|\.g\.dart|\.snap)$"
        r"|(^|/)__generated__/|^dist/"
    ),
}
GENERATED_HEADER = re.compile(
    r"(?im)^\W*(@generated\b|(this (file|code) (is|was) )?(code |auto-?|automatically )?generated\b"
    r".{0,200}do not (edit|modify))"
)
HEADER_CHARACTERS = 1000
MINIFIED_LINE = 500  # The average length of a line.
SOURCE = set(LANGUAGES) | {
    *("c", "h", "cc", "cpp", "hpp", "cs", "kt", "scala", "swift", "m", "rb", "php", "pl", "lua"),
    *("dart", "ex", "exs", "hs", "r", "sh", "bash", "ps1", "sql", "tf", "vue", "svelte", "html"),
    *("css", "scss", "yml", "yaml", "toml"),
}
NOT_TEXT = {
    "binary": "binary",
    "symlink": "symbolic link",
    "submodule": "submodule",
    "lfs": "stored in Git LFS",
    "oversize": f"over {MAX_READ_BYTES // MB} MB",
}
SMALL_BYTES = 100_000  # Quick to search however it is nested.
UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
SECRETS_ONLY = "; checked for secrets only"


class Exclusions:
    """Why a file, changed or not, is kept from review. All of it is policy."""

    def __init__(self, workspace: Workspace, globs: Sequence[str]) -> None:
        attributes = (workspace.policy.text(".gitattributes") or "").splitlines()
        self._tree = workspace.trusted_tree
        self._matchers = {
            "matches `ignore`": _matcher(globs),
            "generated": _matcher(_marked(attributes, "linguist-generated")),
            "vendored": _matcher(_marked(attributes, "linguist-vendored")),
        }
        negated = [glob[1:] for glob in globs if glob.startswith("!")]
        self._taken_back = _matcher(negated)

    def reason(self, path: str) -> str | None:
        if self._taken_back(path) and not self._matchers["matches `ignore`"](path):
            return None
        for reason, matches in self._matchers.items():
            if matches(path):
                return reason
        named = next((reason for reason, name in BY_NAME.items() if name.search(path)), None)
        return named or self._by_content(path)

    def _by_content(self, path: str) -> str | None:
        text = self._tree.text(path) or ""
        if GENERATED_HEADER.search(text[:HEADER_CHARACTERS]):
            return "generated"
        dense = len(text) > MINIFIED_LINE * max(text.count("\n"), 10)
        return "minified" if dense and extension(path) in ("js", "mjs", "cjs", "css") else None


def with_skips(workspace: Workspace, exclusions: Exclusions) -> Workspace:
    """The workspace with `skip` and `missed` set on its changed files."""
    workspace.head.load(file.path for file in workspace.change.files if file.content == "text")
    files = tuple(_judge(workspace, exclusions, file) for file in workspace.change.files)
    return replace(workspace, change=replace(workspace.change, files=files))


def _judge(workspace: Workspace, exclusions: Exclusions, file: FileChange) -> FileChange:
    if file.skip:
        return file
    excluded = exclusions.reason(file.path)
    expected = not excluded and file.status != "deleted"
    source = extension(file.path) in SOURCE
    if file.content == "binary" and expected:
        blob = workspace.head.blob(file.path)
        if blob and blob.data.startswith(UTF16_MARKS):
            return replace(file, skip="UTF-16 text, which is not read", missed=True)
        if source:
            return replace(file, skip="source with NUL bytes, which is not read", missed=True)
    if file.content != "text":
        missed = expected and file.content == "oversize"
        return replace(file, skip=NOT_TEXT[file.content], missed=missed)
    if excluded:
        return replace(file, skip=excluded + SECRETS_ONLY)
    excess = _excess(workspace.head, file.path)
    return replace(file, skip=excess + SECRETS_ONLY, missed=source) if excess else file


def _excess(tree: Tree, path: str) -> str | None:
    size = len(tree.text(path) or "")
    if size > MAX_SOURCE_BYTES:
        return f"over {MAX_SOURCE_BYTES // MB} MB"
    if size > SMALL_BYTES:  # A short function cannot be nested deeply enough to cost time.
        size -= sum(len(b.text) for b in tree.bodies(path) if len(b.text) < SMALL_BYTES // 10)
    root = tree.syntax(path) if size > SMALL_BYTES else None
    return f"nested over {MAX_NESTING:,} deep" if root and is_deeper(root, MAX_NESTING) else None


def _marked(attributes: list[str], attribute: str) -> list[str]:
    """The patterns of .gitattributes that set an attribute; those that unset it, negated."""
    signs = {attribute: "", f"{attribute}=true": "", f"-{attribute}": "!"}
    signs[f"{attribute}=false"] = "!"
    rows = [line.split() for line in attributes if not line.startswith("#")]
    return [signs[word] + row[0] for row in rows for word in row[1:] if word in signs]


def _matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    try:
        return matcher(globs)
    except ValueError as error:
        problem = f"Cannot read `ignore` or .gitattributes: {error}."
        raise UsageError(problem, "Write globs as in .gitignore.") from error
