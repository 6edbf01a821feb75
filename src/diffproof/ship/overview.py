"""The rows that shipping adds to `diffproof status`. None of them is ever a problem."""

import time
from contextlib import closing

from diffproof.app.learning.naming import project_of
from diffproof.app.setup.status import Check
from diffproof.core.errors import DiffproofError
from diffproof.core.wording import count, some
from diffproof.github import ci, proposals
from diffproof.ship.session import Session
from diffproof.ship.waiting import tally, verdict
from diffproof.store.access import Store, StoreError

RECENT = 3


def overview(session: Session) -> list[Check]:
    return [_branch(session), *_on_github(session), *_reviews(session)]


def _branch(session: Session) -> Check:
    git, name = session.git, session.git.branch()
    if problem := git.unfinished():
        return Check("Branch", "missing", problem)
    facts = [f"{len(git.staged())} staged", f"{len(git.unstaged())} not staged"]
    span = f"{git.tracking_ref(name or '')}...HEAD"
    if apart := git.read("rev-list", "--left-right", "--count", span, "--").split():
        facts.append(f"{apart[1]} ahead of {git.remote} and {apart[0]} behind")
    return Check("Branch", "ok", f"{name}: {', '.join(facts)}{'' if apart else ', not pushed'}.")


def _on_github(session: Session) -> list[Check]:
    name = session.git.branch()
    if not (session.hosted and name and (commit := session.git.tracked(name))):
        return []
    try:
        pull = proposals.latest(session.client, session.repo, name)
        commit = pull.head if pull and pull.open else commit
        checks = ci.checks(session.client, session.repo, commit)
    except DiffproofError as error:
        return [Check("GitHub", "missing", error.problem, error.remedy)]
    rows = []
    if pull:
        standing = "merged" if pull.merged else "open" if pull.open else "closed"
        rows.append(Check("Pull request", "ok", f"#{pull.number} {standing}: {pull.url}"))
    elif name != session.git.guess_default():
        rows.append(Check("Pull request", "missing", "None.", "Run `diffproof ship`."))
    failed = [check.name for check in checks if check.state == "failed"]
    remedy = f"For {some(failed)}, run `diffproof fix`." if failed else ""
    green = verdict(checks, (), ()) == "green"
    detail = f"On {commit[:7]}: {tally(checks)}."
    return [*rows, Check("Checks", "ok" if green else "missing", detail, remedy)]


def _reviews(session: Session) -> list[Check]:
    project = project_of(session.git.repository, session.options)
    with closing(Store.local()) as store:
        if not (store.url or store.folder.exists()):
            return []
        from diffproof.store import history, recording

        try:
            recording.drain(store)
            with store.reading() as db:
                found = history.page(db, [project.key], size=RECENT)
        except StoreError as error:
            return [Check("Recent review", "missing", error.problem, error.remedy)]
    return [
        Check(
            "Recent review",
            "ok" if row.status in ("passed", "skipped") else "missing",
            f"{time.strftime('%Y-%m-%d %H:%M', time.localtime(row.started))} {row.status}, "
            f"{count(row.findings or 0, 'finding')}: {row.title}",
        )
        for row in found
    ]
