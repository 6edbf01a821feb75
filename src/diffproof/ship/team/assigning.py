"""Reviewers and labels for a pull request, or for the branch that will become one."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from urllib.parse import quote

from diffproof.core.errors import UsageError
from diffproof.core.wording import count
from diffproof.github import administration, proposals
from diffproof.github.proposals import Proposal
from diffproof.github.pulls import writers
from diffproof.ship.branch import fetch_base
from diffproof.ship.loop import retried
from diffproof.ship.session import Session
from diffproof.ship.team import owners
from diffproof.ship.team.labels import SIZES, labels_for

MOST_OWNERS = 15  # GitHub's limit.
ENOUGH = 2  # The history makes up the number.
HISTORY_FILES = 10


def reviewers(session: Session, number: int | None, *, assign: bool) -> None:
    client = session.client
    pull = _require_pull(session, number) if assign or number else _pull(session, None)
    base = pull.base if pull else retried(session, lambda: session.default)
    fetch_base(session, base)
    lines = _lines(session, pull, base)
    author = pull.author if pull else retried(session, lambda: administration.login(client))
    found = {
        n: why for n, why in _owners(session, base, list(lines)) if n.lower() != author.lower()
    }
    if sum("@" not in name for name in found) < ENOUGH:
        found |= _from_history(session, base, lines, [author, *found])
    for name, why in found.items():
        session.say(f"{name if '@' in name else '@' + name}: {why}")
    # GitHub resolves an owner's address by itself; the API takes only names.
    names = [name for name in found if "@" not in name][:MOST_OWNERS]
    if not found:
        session.say("Neither CODEOWNERS nor the history names anyone but the author.")
    elif assign and pull and names:
        retried(session, lambda: proposals.request_reviews(client, pull, names))
        session.say(f"Asked {', '.join(names)} to review #{pull.number}.")
    elif names:
        session.say("`diffproof team reviewers --assign` asks them.")


def label(session: Session, number: int | None) -> None:
    client, pull = session.client, _require_pull(session, number)
    labels = labels_for(_lines(session, pull, pull.base))
    retried(session, lambda: proposals.add_labels(client, pull, labels))
    for old in set(pull.labels) & set(SIZES) - set(labels):
        path = f"/repos/{pull.repo}/issues/{pull.number}/labels/{quote(old, safe='')}"
        retried(session, partial(client.write, "DELETE", path))
    session.say(f"Labelled #{pull.number}: {', '.join(labels)}.")


def plan_reviewers(session: Session, number: int | None, assign: bool) -> list[str]:
    base = session.git.guess_default()
    paths = [] if number else list(_lines(session, None, base))
    return [
        f"Look at {f'the files of #{number}' if number else ', '.join(paths) or 'no file'}",
        *(f"Suggest {name}, who {why}" for name, why in _owners(session, base, paths)),
        "Ask GitHub who changed those files lately",
        *(["Request their reviews"] * assign),
    ]


def plan_labels(session: Session, number: int | None) -> list[str]:
    if number:
        return [f"Label #{number} by its size and its paths"]
    lines = _lines(session, None, session.git.guess_default())
    return [f"Add {', '.join(labels_for(lines))}, for {', '.join(lines) or 'no file'}"]


def _pull(session: Session, number: int | None) -> Proposal | None:
    client, repo, branch = session.client, session.repo, session.git.branch()
    if number:
        return retried(session, lambda: proposals.get(client, repo, number))
    found = retried(session, lambda: proposals.latest(client, repo, branch)) if branch else None
    return found if found and found.open else None


def _require_pull(session: Session, number: int | None) -> Proposal:
    if pull := _pull(session, number):
        return pull
    remedy = "Open one with `diffproof ship --no-merge`, or name one with --pr."
    raise UsageError("This branch has no open pull request.", remedy)


def _lines(session: Session, pull: Proposal | None, base: str) -> dict[str, int]:
    if pull:
        return retried(session, lambda: proposals.changed_lines(session.client, pull))
    git = session.git
    start = git.read("merge-base", git.tracking_ref(base), "HEAD") or "HEAD"
    listed = git.paths("diff", "--cached", "--numstat", "--no-renames", start, "--")
    rows = (row.split("\t", 2) for row in listed)
    return {path: sum(int(n) for n in numbers if n != "-") for *numbers, path in rows}


def _owners(session: Session, base: str, paths: Sequence[str]) -> list[tuple[str, str]]:
    """From the base's CODEOWNERS, so that a change cannot choose who reviews it."""
    git, ref = session.git, session.git.tracking_ref(base)
    texts = ((place, git.read("cat-file", "blob", f"{ref}:{place}")) for place in owners.PLACES)
    place, text = next((pair for pair in texts if pair[1]), ("", ""))
    rules, warnings = owners.read_rules(text, place)
    for warning in warnings:
        session.say(warning)
    owned = Counter(name for names in owners.owners_of(rules, paths).values() for name in names)
    return [
        (name.lstrip("@"), f"owns {count(n, 'changed file')}") for name, n in owned.most_common()
    ]


def _from_history(
    session: Session, base: str, lines: dict[str, int], taken: Sequence[str]
) -> dict[str, str]:
    client, repo = session.client, session.repo
    commits: Counter[str] = Counter()
    for path in sorted(lines, key=lambda path: -lines[path])[:HISTORY_FILES]:
        commits.update(
            retried(session, partial(administration.recent_authors, client, repo, base, path))
        )
    may_write, known = writers(client, repo), {name.lower() for name in taken}
    found: dict[str, str] = {}
    for name, number in commits.most_common():
        wanted = len(found) + sum("@" not in other for other in taken[1:]) < ENOUGH
        if wanted and name.lower() not in known and retried(session, partial(may_write, name)):
            found[name] = f"made {count(number, 'recent change')} to these files"
    return found
