"""Cases from a repository's own history: the lines that a later fix rewrote were the defect."""

import re
from collections import Counter, defaultdict
from contextlib import closing

from diffproof.evals.cases import Case, Defect
from diffproof.workspace.diff import changed_files
from diffproof.workspace.repository import Repository
from diffproof.workspace.scratch import Scratch
from diffproof.workspace.syntax import language_of

FIX = re.compile(r"(?i)\b(fix(e[sd])?|bug|regression|crash)\b")
NOT_A_DEFECT = re.compile(r"(?i)\b(typos?|docs?|lint\w*|format\w*|tests?|ci|comments?|style)\b")
MAX_FIX_LINES = 10  # A larger fix says little about where the defect was.
BLAME = re.compile(r"(?m)^([0-9a-f]{40,}) (\d+) \d+.*\n(?:.*\n)*?filename (.*)$")


def mine(repository: Repository, commits: int) -> list[Case]:
    """A case for each of the last commits that changes code. One that no fix blames is clean."""
    options = ["--no-merges", "--min-parents=1", "--no-show-signature", "--format=%H %P %s"]
    log = repository.git("log", *options, f"--max-count={commits}", repository.commit("HEAD"))
    rows = [f"{line} ".split(" ", 2) for line in log.decode(errors="replace").split("\n") if line]
    defects: dict[str, list[Defect]] = defaultdict(list)
    cases = []
    with closing(Scratch(repository)) as scratch:
        for head, base, subject in rows:  # Newest first, so a fix comes before what it blames.
            files = [f for f in changed_files(scratch, base, head) if language_of(f.path)]
            if not files:
                continue
            language = Counter(language_of(file.path) or "" for file in files).most_common(1)[0][0]
            known = tuple(defects[head])
            cases.append(
                Case(id=head[:10], defects=known, language=language, repo=".", base=base, head=head)
            )
            removed = [(f.old_path, n) for f in files if f.old_path for n in f.removed_lines()]
            fixes = FIX.search(subject) and not NOT_A_DEFECT.search(subject)
            if fixes and len(removed) <= MAX_FIX_LINES:
                for origin, defect in _blamed(repository, base, removed, subject.strip()).items():
                    defects[origin].append(defect)
    return cases


def _blamed(
    repository: Repository, revision: str, lines: list[tuple[str, int]], summary: str
) -> dict[str, Defect]:
    """For each commit that wrote some of the lines, where the first of them stood then."""
    found: dict[str, Defect] = {}
    for path, line in lines:
        options = ["--line-porcelain", "--no-textconv", "-w", f"-L{line},{line}", revision]
        blame = repository.git("-c", "core.quotePath=false", "blame", *options, "--", path)
        if origin := BLAME.search(blame.decode(errors="replace")):
            then = int(origin[2])
            defect = Defect(path=origin[3], start=then, end=then, kind="fixed", summary=summary)
            found.setdefault(origin[1], defect)
    return found
