"""What a line says of itself, in any language. Files outside the change are seldom parsed."""

import re
from collections.abc import Sequence

from diffproof.core.patterns import lazy

WORD = lazy(r"\w+", re.ASCII)
COMMENT = lazy(r"\s*(#(?![\[!\w])|//|/\*|\*( |/|$)|<!--|-- |>>> |\.\.\. )")
IMPORT = lazy(
    r"""\s*(import\b|from \S+ import\b|(pub(\(\w+\))? )?use \w|(\w+ )?"[\w.-]+/[\w./-]+"$)"""
    r"""|(?:[^"']*+["'])+?(?:(?<=\bfrom.)|(?<=\bfrom\s.)|(?<=\brequire\(.)|(?<=\bimport\(.))"""
)
STRING = lazy(r""""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|`([^`]*)`""")
CHAIN = lazy(r"(?=\b([A-Za-z_]\w*(?:\.|::)([A-Za-z_]\w*)))", re.ASCII)
STRUCT_TAG = lazy(r'[` ](?:json|yaml|toml|mapstructure):"([\w-]+)')
KEY = lazy(r"\w[\w./:-]{1,78}\w", re.ASCII)
DEFINES = lazy(
    r"\b(?:def|class|function\*?|fn|struct|enum|trait|interface|type|func(?: \([^()]*\))?) (\w+)"
    r"|^\s*(?:export )?(?:const|let|var) (\w+)(?::[^=]+)? = (?:async )?(?:function\b|\(|\w+ =>)"
    r"|^\s*(?!return |new |else |await |throw )(?:[\w<>\[\],.?@]+ ){0,6}"
    r"(?!(?:if|for|while|switch|catch|function)\b)(\w+) ?\([^()]*\)[\w\s:<>\[\],.|]*\{\s*$"
    r"|^(?:export )?(?:const )?([A-Za-z_]\w*)(?:: [^=]+)? = "
)
KEYWORDS = frozenset(
    """and any args assert async await bool boolean break byte case catch char class cls const
    continue crate def default defer del dict double elif else enum err error except export exports
    extends false final finally float fmt for from func function global impl implements import
    instanceof int interface isinstance kwargs lambda len let list long map match mod module mut
    new nil none not null number object option optional override package pass private protected
    pub public raise range require result return self set some static str string struct super
    switch the this throw throws true try tuple type typeof undefined use usize var vec void
    while with yield classmethod staticmethod property""".split()  # noqa: SIM905 - a list would take a line for each word
)
MAX_COLUMNS = 500  # A longer line is data.
MAX_LOOKBACK = 200


def words(line: str) -> list[str]:
    """Those that could be a name of the project's own."""
    return [word for word in WORD.findall(line[:MAX_COLUMNS]) if is_name(word)]


def chains(line: str) -> list[str]:
    """Each name with the one that it is taken from, such as `request.headers`."""
    return [pair for pair, member in CHAIN.findall(line[:MAX_COLUMNS]) if is_name(member)]


def is_name(word: str) -> bool:
    return len(word) > 2 and not word[0].isdigit() and word.lower() not in KEYWORDS


def is_distinctive(name: str) -> bool:
    """Whether a name has several parts, so that two things seldom share it by chance."""
    return len(name) > 5 and bool(re.search(r"[a-zA-Z\d][_./:-]\w|[a-z\d][A-Z]|^_[a-z]", name))


def strings(line: str) -> list[str]:
    return ["".join(groups) for groups in STRING.findall(line[:MAX_COLUMNS])]


def unquoted(line: str) -> str:
    return STRING.sub('""', line[:MAX_COLUMNS])


def keys(line: str) -> list[str]:
    """The strings that look like a key, a flag, a setting or a path. A module's name is none."""
    found = [*strings(line), *STRUCT_TAG.findall(line[:MAX_COLUMNS])]
    if not found or IMPORT.match(line[:MAX_COLUMNS]):
        return []
    named = (string.removeprefix("--") for string in found)
    return [key for key in named if KEY.fullmatch(key) and is_name(key)]


def defined(line: str) -> str:
    """The name that a line seems to define, or ""."""
    found = DEFINES.search(line[:MAX_COLUMNS])
    return found[found.lastindex or 0] if found else ""


def indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def statement_end(lines: Sequence[str], start: int, most: int) -> int:
    """The line on which the round and square brackets opened on line `start` have closed."""
    depth = 0
    for number, line in enumerate(lines[start - 1 : start - 1 + most], start):
        depth += line.count("(") + line.count("[") - line.count(")") - line.count("]")
        if depth <= 0:
            return number
    return start + most - 1


def block_end(lines: Sequence[str], start: int, most: int) -> int:
    """The last of the lines that are indented under line `start`."""
    end, depth = start, indent(lines[start - 1])
    for number, line in enumerate(lines[start : start - 1 + most], start + 1):
        if line.strip():
            if indent(line) <= depth and not line.lstrip().startswith((")", "]", "{")):
                break
            end = number
    return end


def openers(lines: Sequence[str], line: int) -> list[int]:
    """The lines that open the blocks around a line, innermost first, going by indentation."""
    found, depth = [], indent(lines[line - 1])
    for number in range(line - 1, max(line - MAX_LOOKBACK, 0), -1):
        above = lines[number - 1]
        if not depth:
            break
        if above.strip() and indent(above) < depth and not above.lstrip().startswith(")"):
            found.append(number)
            depth = indent(above)
    return found


def enclosing(lines: Sequence[str], line: int) -> tuple[str, int]:
    """The name and first line of the definition around a line."""
    named = ((defined(lines[number - 1]), number) for number in openers(lines, line))
    return next((pair for pair in named if pair[0]), ("", line))
