"""A patch file as two trees."""

import re
from collections.abc import Iterator, Sequence

from diffproof.core.errors import UsageError
from diffproof.core.limits import MAX_PATCH_BYTES, MB
from diffproof.core.patterns import lazy
from diffproof.workspace.diff import line_span, refuse_too_many
from diffproof.workspace.scratch import Scratch, path_text
from diffproof.workspace.tree import UNSAFE_PATH

HUNK_HEADER = lazy(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
COLOUR = lazy(rb"\x1b\[[0-9;]*m")
MAX_LINE = 1_000_000
REMEDY = "Make one with `git diff` or `diff -u`."


def tidy(patch: bytes) -> bytes:
    """Undo what terminals, editors and clipboards do to a patch."""
    if len(patch) > MAX_PATCH_BYTES:
        raise UsageError(f"The patch is over {MAX_PATCH_BYTES // MB} MB.", "Review it in parts.")
    if patch.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise UsageError("The patch is UTF-16.", "Write it with `git diff --output=FILE`.")
    patch = patch.removeprefix(b"\xef\xbb\xbf")
    if re.search(rb"(?m)^\x1b\[[0-9;]*m@@ ", patch):
        patch = COLOUR.sub(b"", patch)
    # A header that ends in CR shows that the whole patch was converted, not that a file has CRLF.
    if re.search(rb"(?m)^(diff --git |\+\+\+ ).*\r$", patch):
        patch = patch.replace(b"\r\n", b"\n")
    return patch if patch.endswith(b"\n") else patch + b"\n"


def strip_option(patch: bytes) -> str:
    """Git's option for the patch's names: with a prefix such as a/ and b/, or without."""
    prefixed = re.search(rb'(?m)^(diff --git|---|\+\+\+) "?[abciow12]/', patch)
    names = re.search(rb"(?m)^--- ([^/\n]+)/(.+?)(?:\t.*)?\n\+\+\+ (?!\1/)[^/\n]+/\2(\t|$)", patch)
    return "-p1" if prefixed or names else "-p0"


def fit(scratch: Scratch, patch: bytes, trees: Sequence[str], here: str) -> tuple[str, str] | None:
    """Base and head, if one of the trees already holds the patch or can take it.

    `here` is the current folder in the tree, from which the patch's names may start.
    """
    places = [[], [f"--directory={here}"]] if here else [[]]
    ways = ([*place, *slack] for slack in ([], ["--ignore-whitespace", "-C1"]) for place in places)
    return next(filter(None, (_fit(scratch, patch, trees, way) for way in ways)), None)


def _fit(
    scratch: Scratch, patch: bytes, trees: Sequence[str], options: list[str]
) -> tuple[str, str] | None:
    apply = ["apply", "--cached", "--whitespace=nowarn", strip_option(patch), *options]
    directions = [["--reverse"], []]
    if not re.search(rb"(?m)^@@ .*\n(?:[-+\\].*\n)* ", patch):
        apply.append("--unidiff-zero")
        # With no context, undoing a patch that only removes lines would fit any tree.
        directions = directions if re.search(rb"(?m)^\+(?!\+\+ )", patch) else directions[::-1]
    for tree in trees:
        scratch.git("read-tree", tree)
        for reverse in directions:
            code = scratch.attempt(*apply, *reverse, stdin=patch).returncode
            if code < 0:  # Git aborts on some headers that contradict each other.
                raise UsageError("This is not a valid patch: git cannot read it.", REMEDY)
            if code == 0:
                return (scratch.write_tree(), tree) if reverse else (tree, scratch.write_tree())
    return None


def patched_paths(scratch: Scratch, patch: bytes) -> list[tuple[str, bool]]:
    """Each file of the patch as git reads it, and whether it has lines of text."""
    listed = scratch.attempt("apply", "--numstat", "-z", strip_option(patch), stdin=patch)
    if listed.returncode:
        reason = listed.stderr.decode(errors="replace").partition("\n")[0].removeprefix("error: ")
        raise UsageError(f"This is not a valid patch: {reason.partition(' (allow')[0]}.", REMEDY)
    rows = [row.split(b"\t", 2) for row in listed.stdout.split(b"\0")[:-1]]
    refuse_too_many(len(rows))
    files = [(path_text(name), bool((plus + minus).strip(b"0-"))) for plus, minus, name in rows]
    if unsafe := next((path for path, _ in files if UNSAFE_PATH.search(path)), None):
        raise UsageError(f"The patch names '{unsafe}', which is outside a work tree.", REMEDY)
    return files


class Fragment:
    """What a patch shows of one file, by line number. A side is None where the file is absent."""

    def __init__(self, old_header: bytes, new_header: bytes) -> None:
        self.old: dict[int, bytes] | None = None if b" /dev/null" in old_header else {}
        self.new: dict[int, bytes] | None = None if b" /dev/null" in new_header else {}


def fragments(patch: bytes) -> list[Fragment]:
    """One for each file with lines of text, in the patch's order. Git has already checked it."""
    found: list[Fragment] = []
    lines = iter(patch.split(b"\n"))
    previous = b""
    for line in lines:
        if previous.startswith(b"--- ") and line.startswith(b"+++ "):
            found.append(Fragment(previous, line))
        elif found and (header := HUNK_HEADER.match(line)):
            _read_hunk(found[-1], header, lines)
        previous = line
    return [fragment for fragment in found if fragment.old or fragment.new]


def _read_hunk(fragment: Fragment, header: re.Match[bytes], lines: Iterator[bytes]) -> None:
    old, old_end = line_span(header[1], header[2])
    new, new_end = line_span(header[3], header[4])
    if max(old_end, new_end) > MAX_LINE:
        raise UsageError(f"The patch has a hunk past line {MAX_LINE:,}.", REMEDY)
    while old < old_end or new < new_end:
        line = next(lines, None)
        if line is None:
            raise UsageError("The patch ends in the middle of a hunk.", REMEDY)
        if line[:1] in b" -" and fragment.old is not None:
            fragment.old[old] = line[1:]
        if line[:1] in b" +" and fragment.new is not None:
            fragment.new[new] = line[1:]
        old += line[:1] in b" -"
        new += line[:1] in b" +"


def from_fragments(scratch: Scratch, patch: bytes) -> tuple[str, str]:
    """Base and head with only the patch's own lines, each at its true number."""
    paths = [path for path, has_text in patched_paths(scratch, patch) if has_text]
    found = fragments(patch)
    if len(found) != len(paths) or len(set(paths)) != len(paths):
        raise UsageError(
            "The patch does not apply here, and it changes one file more than once.",
            "Run in a checkout that it applies to, or squash it into one diff.",
        )

    def tree(sides: list[dict[int, bytes] | None]) -> str:
        entries = [
            (path, scratch.store(b"".join(side.get(n + 1, b"") + b"\n" for n in range(last))))
            for path, side in zip(paths, sides, strict=True)
            if side is not None
            for last in [max(side, default=0)]
        ]
        return scratch.graft(scratch.empty_tree, entries)

    return tree([f.old for f in found]), tree([f.new for f in found])
