"""Imports, words and base classes, read from Python source without a parse."""

import re
from collections.abc import Iterable

from msgspec import Struct

# Text is enough here, and far quicker than a parse: a stray match costs one more exported file.
IMPORT = re.compile(
    r"\n[ \t]*+(?:from[ \t]+([\w.]+)[ \t]*import\b|import\b)"
    r"[ \t]*(\((?:[^)#]++|#.*+)*+|(?:\\\n|[^\n#;])*+)"
)
BASES = re.compile(r"class \w+(?:\[[^\]\n]*\])?\(([^)]*)")
WORD = re.compile(r"\w+")
IMPORTED = re.compile(r"#.*|([\w.]+|\*)(?:\s+as\s+(\w+))?")


class Import(Struct, frozen=True):
    module: str  # As written, with any leading dots.
    name: str  # What `from` takes from it; "" for a plain `import`.
    bound: str

    @property
    def dotted(self) -> str:
        """The module that this is, if it is one."""
        separator = "" if self.module.endswith(".") or not self.name else "."
        return self.module + separator + self.name


def imports_in(text: str) -> list[Import]:
    return [
        Import(source, name, alias or name)
        if source
        else Import(name, "", alias or name.partition(".")[0])
        for source, names in IMPORT.findall(f"\n{text}")
        for name, alias in IMPORTED.findall(names)
        if name
    ]


def words_in(texts: Iterable[str]) -> set[str]:
    """Code repeats itself, so the distinct pieces are far quicker to search than the text."""
    return set(WORD.findall(" ".join({piece for text in texts for piece in text.split()})))


def bases_in(heading: str) -> list[str]:
    """Those of a class, without their modules and type arguments."""
    return re.findall(r"\b(\w++)\s*+[,)]", re.sub(r"#.*|\[[^()]{0,500}\]", "", heading))


def base_words(code: str) -> set[str]:
    return set(WORD.findall(" ".join(BASES.findall(code))))


def import_lines(text: str) -> set[int]:
    """The numbers of the lines that import statements take up."""
    numbers: set[int] = set()
    line, position, text = 0, 0, f"\n{text}"
    for found in IMPORT.finditer(text):
        line += text.count("\n", position, found.start())
        position = found.start()
        numbers.update(range(line + 1, line + 1 + found[0].count("\n")))
    return numbers
