"""The code that may depend on what a change alters."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache, partial

from msgspec import Struct
from msgspec.structs import replace

from diffproof.analyzers.python.interface import CONSTRUCTORS, Altered
from diffproof.analyzers.python.modules import SUFFIXES, Modules
from diffproof.analyzers.python.scanning import WORD
from diffproof.core.limits import MAX_SOURCE_BYTES
from diffproof.core.path_kinds import is_among_tests, is_test
from diffproof.core.patterns import lazy
from diffproof.workspace.tree import Tree, any_of

# More files than this mention a name by chance, so they must also mention where it lives.
COMMON = 60
MAX_HOPS = 3
DOTTED = lazy(r"\.[\s\\]*+(\w+)")
DEFINED = lazy(r"\bdef\s++(\w+)")
KEYWORD = lazy(r"\b(\w++)\s*+=")
CONSUMING = ("assert ", "if ", "elif ", "except ", "raise ")  # These statements keep no value.
# Nor is it an annotation, or at the end of a quotation.
UNCALLED = lazy(r"""(?<!\w: )(?<!-> )\b(\w++)(?![(`'"])""")
TEST_METHOD = lazy(r"\n[ \t]+(async )?def test_")
SUBCLASS = lazy(r"class (\w+)\(([\w., ]*)")

Lines = dict[str, list[int]]  # By path.


class Users(Struct, frozen=True):
    lines: Lines  # That may mean something altered.
    lending: Lines  # Those of them that may hand it to other code.
    altered: list[Altered]  # With aliases and subclasses.


def users_of(head: Modules, altered: Sequence[Altered], changed: Collection[str]) -> Users:
    lines: Lines = defaultdict(list)
    lending: Lines = defaultdict(list)
    mentions: dict[str, Lines] = {}
    in_sight = cache(partial(_tests_in_sight, head))
    known, fresh = list(altered), [each for each in altered if not _is_harmless(head.tree, each)]
    for _ in range(MAX_HOPS):
        words = {word for each in fresh for word in (each.handle, each.module, each.owner)}
        mentions |= _mentions(head.tree, words - mentions.keys())
        following = []
        for each in fresh:
            named = mentions[each.handle]
            paths = set(named)
            if len(paths) > COMMON or _is_lent(each):
                paths &= {*mentions[each.module], *mentions[each.owner], *changed}
            head.tree.load(paths)
            # A class that only test code names is known to few files.
            if each.owner and all(map(is_among_tests, [each.path, *mentions[each.owner]])):
                paths = {path for path in paths if each.path in in_sight(path)}
            for path in paths:
                if found := _uses(head, each, path, named[path]):
                    text = head.tree.lines(path)
                    lines[path] += found
                    lending[path] += (n for n in found if _may_lend(each, text[n - 1]))
                    following += _passed_on(head, each, path, found)
        fresh = sorted(set(following) - set(known))
        known += fresh
    return Users(dict(lines), dict(lending), known)


def _is_harmless(head: Tree, altered: Altered) -> bool:
    """A new optional parameter can break only an override, and no code makes a class of tests."""
    if altered.name in CONSTRUCTORS:
        below = (head.text(altered.path) or "").partition(f"\nclass {altered.owner}")[2]
        named = altered.owner.startswith("Test") and is_test(altered.path)
        return altered.widened or (named and bool(TEST_METHOD.search(below.split("\nclass ")[0])))
    return altered.widened and not altered.owner


def _passed_on(head: Modules, altered: Altered, path: str, uses: list[int]) -> list[Altered]:
    """The same under the names of a file's aliases and subclasses."""
    handle = altered.handle
    if altered.owner not in ("", handle):  # A member keeps its name.
        return []
    if altered.removed and not altered.owner:  # Its import is what breaks.
        return []
    renamed = (i for i in head.imports(path) if i.name == handle != i.bound)
    names = [i.bound for i in renamed if head.locate(path, i.module) is not None]
    headers = filter(None, (SUBCLASS.match(head.tree.lines(path)[n - 1]) for n in uses))
    names += (header[1] for header in headers if handle in WORD.findall(header[2]))
    return [replace(altered, **{"owner" if altered.owner else "name": name}) for name in names]


def _may_lend(altered: Altered, line: str) -> bool:
    """Whether a line may give it another name, by which ty would still know what is called."""
    constructor = altered.name in CONSTRUCTORS
    if altered.name != altered.handle and not constructor:
        return True  # Any instance has the special methods, and a star any name.
    uncalled = () if line.lstrip().startswith(CONSUMING) else UNCALLED.findall(line)
    return (constructor or altered.callable) and (altered.handle in uncalled or "lambda" in line)


def _tests_in_sight(head: Modules, path: str) -> set[str]:
    """The test code that a file imports, itself or through other test code."""
    found, pending = {path}, [path]
    while pending:
        files = head.read_by(pending.pop())
        pending += filter(is_among_tests, files - found)
        found |= files
    return found


def _is_lent(altered: Altered) -> bool:
    """A plain module imported it. Other files most likely have it from where that one did."""
    return altered.imported and "__init__." not in altered.old_path


def _uses(head: Modules, altered: Altered, path: str, mentions: list[int]) -> list[int]:
    """Any object may have a member, but what a module defines is reached through an import."""
    text, word = head.tree.text(path) or "", altered.handle
    if not 0 < len(text) <= MAX_SOURCE_BYTES:
        return []
    lines, member = head.tree.lines(path), altered.owner not in ("", word)
    mentions = [n for n in mentions if not lines[n - 1].lstrip().startswith("#")]
    if altered.widened and member:
        ways = [DEFINED]
    elif path == altered.path:
        return mentions
    elif member:
        ways = [DOTTED, DEFINED] if altered.callable else [DOTTED, DEFINED, KEYWORD]
    elif f"class {word}" in text or _imports(head, altered, path, mentions):
        return mentions
    else:
        ways = [DOTTED]
    # With the line above, which may end in the dot.
    near = {n: "\n".join(lines[max(n - 2, 0) : n]) for n in mentions}
    return [n for n in mentions if any(word in way.findall(near[n]) for way in ways)]


def _imports(head: Modules, altered: Altered, path: str, mentions: list[int]) -> bool:
    word, lines = altered.handle, head.tree.lines(path)
    imports = [{*WORD.findall(lines[n - 1])} for n in mentions if "import " in lines[n - 1]]
    likely = (i for i in head.imports(path) if word in i.module or {word, "*"} & {i.name, i.bound})
    imports += ({*each.dotted.split("."), each.bound} for each in likely)
    sources = (parts for parts in imports if not _is_lent(altered) or altered.module in parts)
    return any(word in parts or "*" in parts for parts in sources)


def _mentions(head: Tree, words: set[str]) -> dict[str, Lines]:
    """For each word, the lines that have it."""
    mentions: dict[str, Lines] = {word: {} for word in words}
    names = sorted(filter(str.isidentifier, words))
    for start in range(0, len(names), 500):  # Git limits the size of a pattern.
        pattern = rf"(?<!\w){any_of(names[start : start + 500])}(?!\w)"
        for path, line, word in head.search(pattern, [f"*{suffix}" for suffix in SUFFIXES]):
            mentions[word].setdefault(path, []).append(line)
    return mentions
