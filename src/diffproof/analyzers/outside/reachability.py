"""How near a vulnerable package is to the repository's own code. Judged from names alone."""

import re
from collections import defaultdict
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from diffproof.analyzers.outside.grading import Advisory
from diffproof.core.finding import Citation, Finding
from diffproof.workspace.tree import Match, Tree


class Ecosystem(Struct, frozen=True):
    sources: tuple[str, ...]
    imports: str  # A Perl-style pattern whose match is what a line imports.
    manifest: str  # Matches the files that list direct dependencies.


ECOSYSTEMS = {
    "PyPI": Ecosystem(
        ("*.py",),
        r"^\s*from\s+\K\w+|^\s*import\s+\K\w+(?:[\w. ]*,\s*\w+)*",
        r"(^|/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|requirements[^/]*\.(in|txt))$",
    ),
    "npm": Ecosystem(
        ("*.js", "*.jsx", "*.[cm]js", "*.ts", "*.tsx", "*.[cm]ts", "*.vue", "*.svelte"),
        r"""\b(?:from|import|require)\s*\(?\s*["']\K[@\w][^"']*""",
        r"(^|/)package\.json$",
    ),
    "Go": Ecosystem(("*.go",), r'^\s*(?:import\s+)?(?:[\w.]+\s+)?"\K[\w./~-]+(?=")', r"go\.mod$"),
    "crates.io": Ecosystem(("*.rs",), r"(?<![:\w])[a-z]\w*(?=::)", r"(^|/)Cargo\.toml$"),
}
# Well-known packages that are imported under another name.
MODULES = {
    **{"pyyaml": "yaml", "pillow": "pil", "beautifulsoup4": "bs4", "scikit-learn": "sklearn"},
    **{"pyjwt": "jwt", "pyopenssl": "openssl", "gitpython": "git", "opencv-python": "cv2"},
    **{"pycryptodome": "crypto", "protobuf": "google", "djangorestframework": "rest-framework"},
}
# Each label's words and confidence. None falls below 0.6, where a finding would stop counting.
LABELS = {
    "called": ("the code calls a function that the advisory names", 0.95),
    "imported": ("the code imports the package", 0.85),
    "unknown": ("it is a transitive dependency, or its use cannot be traced", 0.7),
    "not imported": ("it is a direct dependency, and no import of it was found", 0.6),
}


class Reach:
    """Each ecosystem's imports are searched once, however many advisories there are."""

    def __init__(self, tree: Tree, ecosystem: str) -> None:
        self._tree = tree
        self._ecosystem = ECOSYSTEMS.get(ecosystem)

    def labelled(self, finding: Finding, advisory: Advisory) -> Finding:
        label, use = self._label(advisory)
        words, confidence = LABELS[label]
        detail = self._tree.shown(use.path)[use.line - 1].strip()[:200] if use else ""
        cited = [Citation(kind="code", path=use.path, line=use.line, detail=detail)] if use else []
        return replace(
            finding,
            title=f"{finding.title} [{label}]",
            message=f"{finding.message}\nReachability: {label} ({words}).",
            confidence=confidence,
            evidence=(*finding.evidence, *cited),
        )

    def _label(self, advisory: Advisory) -> tuple[str, Match | None]:
        name = _plain(advisory.package)
        names = [name, MODULES.get(name), name.removeprefix("python-")]
        imports = next((self._imports[n] for n in names if n and n in self._imports), [])
        if not imports:
            return ("not imported" if name in self._direct else "unknown"), None
        if advisory.symbols:
            call = re.compile(rf"\b({'|'.join(map(re.escape, advisory.symbols))})\s*\(")
            for path in dict.fromkeys(match.path for match in imports):
                for number, line in enumerate(self._tree.lines(path), 1):
                    if call.search(line) and not line.lstrip().startswith(("#", "//", "*")):
                        return "called", Match(path, number, "")
        return "imported", imports[0]

    @cached_property
    def _imports(self) -> dict[str, list[Match]]:
        """The imports of each module, and of anything below it."""
        found = defaultdict(list)
        if ecosystem := self._ecosystem:
            outside = (":!*node_modules/*", ":!vendor/*")
            for match in self._tree.search(ecosystem.imports, (*ecosystem.sources, *outside)):
                for module in re.findall(r"(?:^|,)\s*([@\w./~-]+)", match.text):
                    parts = _plain(module).split("/")
                    for end in range(len(parts)):
                        found["/".join(parts[: end + 1])].append(match)
        return dict(found)

    @cached_property
    def _direct(self) -> set[str]:
        manifest = re.compile(self._ecosystem.manifest if self._ecosystem else "^$")
        texts = [self._tree.text(path) or "" for path in self._tree.files if manifest.search(path)]
        # A compiled requirements file lists transitive packages too, with "# via".
        lines = [line for text in texts if "# via" not in text for line in text.split("\n")]
        direct = (line for line in lines if "// indirect" not in line)
        words = (word for line in direct for word in re.findall(r"[@\w./~-]+", line))
        return {_plain(word.rstrip("@./~-")) for word in words}


def line_of(tree: Tree, path: str, advisory: Advisory) -> int:
    """Where a lock file pins a package, as against the lines that only mention it."""
    lines, name = tree.lines(path), advisory.package.lower()
    word = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w./-])")

    def likeness(index: int) -> tuple[bool, ...]:
        line = lines[index]
        entry = "node_modules/" in line or line.startswith("name = ")
        near = " ".join(lines[index : index + 2])
        return entry, advisory.version in line, advisory.version in near

    lowered = enumerate(map(str.lower, lines))
    found = [index for index, line in lowered if name in line and word.search(line)]
    return max(found, key=likeness, default=0) + 1


def _plain(name: str) -> str:
    return name.lower().replace("_", "-")
