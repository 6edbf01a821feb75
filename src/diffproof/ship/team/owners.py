"""CODEOWNERS: reading it as GitHub does, and drafting one from the history."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from msgspec import Struct

from diffproof.core.errors import UsageError, not_utf8
from diffproof.core.limits import MB
from diffproof.ship.checkout import Checkout
from diffproof.ship.session import Session
from diffproof.workspace import globs
from diffproof.workspace.files import SHARED, write_whole

PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")  # GitHub takes the first.
OWNER = re.compile(r"@[\w-]+(/[\w.-]+)?|[^@\s]+@[^@\s,]+")
NOREPLY = re.compile(r"(?:\d+\+)?([\w-]+)@users\.noreply\.github\.com")
MAX_SIZE = 3 * MB  # GitHub reads no larger file.
COMMITS = 2000
SHARE = 0.2  # Of a folder's commits.


class Rule(Struct, frozen=True):
    fits: Callable[[str], bool]
    owners: tuple[str, ...]


def read_rules(text: str, name: str) -> tuple[list[Rule], list[str]]:
    """The rules, and a warning for each line that GitHub passes over."""
    if "\0" in text:
        raise not_utf8(name)
    if len(text) > MAX_SIZE:
        return [], [f"{name} is over 3 MB, so GitHub passes over all of it. Use globs."]
    rules, warnings = [], []
    for number, line in enumerate(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), 1):
        words = re.findall(r"(?:\\.|\S)++", re.split(r"(?:^|\s)#", line)[0])
        if not words:
            continue
        bad = next((word for word in words[1:] if not OWNER.fullmatch(word)), None)
        if not bad and (fits := _matcher(words[0])):
            rules.append(Rule(fits, tuple(words[1:])))
        else:
            cure = "Write owners as @name, with spaces between" if bad else "Use only * and ?"
            word = (bad or words[0])[:100]
            warnings.append(f"{name}:{number}: '{word}' makes the line void. {cure}.")
    return rules, warnings


def owners_of(rules: Sequence[Rule], paths: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """The last rule that matches decides, even if it names nobody."""
    last = ((path, next((r for r in reversed(rules) if r.fits(path)), None)) for path in paths)
    return {path: rule.owners for path, rule in last if rule}


def _matcher(pattern: str) -> Callable[[str], bool] | None:
    if re.search(r"^[!@]|(?<!\\)\[", pattern):
        return None
    try:
        fits = globs.bounded(pattern)
    except ValueError:
        return None
    # Unlike in .gitignore, `docs/*` does not reach into the folders in docs.
    if pattern.endswith("/*") and "**" not in pattern:
        depth = pattern.lstrip("/").count("/")
        return lambda path: path.count("/") == depth and fits(path)
    return fits


def write(session: Session) -> None:
    text = draft(session.git)
    session.say(text)
    if existing := next((place for place in PLACES if (session.root / place).exists()), None):
        session.say(f"{existing} exists, and was kept. Copy from the draft above what you want.")
    else:
        write_whole(session.root / PLACES[0], text.encode(), SHARED)
        session.say(f"Wrote {PLACES[0]}. Check that each address belongs to a GitHub account.")


def draft(git: Checkout) -> str:
    """For each top folder whose main authors are not those of the whole."""
    options = [f"-{COMMITS}", "--no-merges", "--no-show-signature", "--name-only", "-z"]
    log = git.read("log", *options, "--format=%x01%aE")
    present = set(git.read("ls-tree", "-d", "-z", "--name-only", "HEAD").split("\0"))
    commits: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in log.split("\x01")[1:]:
        email, *paths = entry.split("\0")
        owner = f"@{login[1]}" if (login := NOREPLY.fullmatch(email)) else email.lower()
        if "[bot]" not in email and OWNER.fullmatch(owner):
            for folder in {
                "",
                *({path.lstrip("\n").partition("/")[0] for path in paths} & present),
            }:
                commits[folder][owner] += 1
    if not commits:
        raise UsageError("There is no history to draw owners from.", "Commit first.")
    main = {folder: _main(authors) for folder, authors in sorted(commits.items())}
    lines = ["# Drafted from the history. An owner needs write access; the last match decides."]
    lines.append(f"* {main['']}")
    for folder, owners in main.items():
        if owners != main[""] and re.fullmatch(r"[\w .@+-]+", folder):
            lines.append(f"/{folder}/".replace(" ", "\\ ") + f" {owners}")
    return "\n".join(lines) + "\n"


def _main(authors: Counter[str]) -> str:
    top = authors.most_common(3)
    least = min(top[0][1], authors.total() * SHARE)
    return " ".join(sorted(owner for owner, commits in top if commits >= least))
