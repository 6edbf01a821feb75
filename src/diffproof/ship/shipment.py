"""`ship`, step by step. Each step looks at what is so before it acts, and so can be repeated."""

from itertools import count as counting
from pathlib import Path

from msgspec import Struct

from diffproof.core.wording import count, some
from diffproof.github.fetching import Remote, fetch_earlier
from diffproof.ship import committing, gate, healing, merging, state
from diffproof.ship.branch import Branch, fetch_base
from diffproof.ship.errors import Failure, Stopped
from diffproof.ship.loop import retried
from diffproof.ship.session import Session
from diffproof.ship.waiting import until_green


class Order(Struct, frozen=True, kw_only=True):
    message: str = ""
    everything: bool = False  # Also what is not staged.
    merge: bool = True
    heal: bool = True
    checks: tuple[str, ...] = ()


class Started(Struct, kw_only=True):
    """A branch that we made: what git and GitHub cannot tell a later run."""

    branch: str
    message: str
    left: str  # Where the default branch stood. Its unpushed commits went with ours.
    merged: bool = False


class Shipment:
    def __init__(self, session: Session, order: Order) -> None:
        self.session, self.git, self.order = session, session.git, order
        self._branch: Branch | None = None
        self._trial = self._green = ""

    def run(self) -> None:
        if self.resume():
            if not self._to_commit():
                return
            if not self._on_default():
                problem = "Your new work was not shipped, as this branch has been merged."
                raise Stopped(problem, "Move it to a new branch, and run `diffproof ship` there.")
        if not self.review():
            return
        self.start_branch()
        self.commit()
        self.push()
        self.propose()
        if not self.order.merge:
            assert self.branch.pull
            self.session.say(f"{self.branch.pull.url} is open. `diffproof ship` merges it.")
            return
        self.merge()

    @property
    def branch(self) -> Branch:
        """The one that we started on, even if the user switches away while we wait."""
        if not self._branch:
            self._branch = Branch(self.session, self.git.current())
        self._branch.named |= set(self.order.checks)
        return self._branch

    def resume(self) -> bool:
        """Tidies up after a merge that an earlier run did not see through. True if it did."""
        if not self._on_default():
            last, local = self.branch.last, self.git.local(self.branch.name)
            if not (last and last.merged and local and self._went_into(last.head, local)):
                return False
            if self.git.holds(self.git.tracking_ref(last.base), local):
                return False  # A new branch under an old name.
            self.session.say(f"#{last.number} has been merged.")
            self.branch.commit = last.head
            self._return(local)
            return True
        records = (state.load(file, Started) for file in self.session.folder.glob("started-*"))
        for started in records:
            if started and started.merged:
                self._forget(started.branch)
        return False

    def review(self) -> bool:
        """False if there is nothing to ship."""
        session, order = self.session, self.order
        base = session.default if self._on_default() else self.branch.base
        tip = fetch_base(session, base)
        self._list_files()
        self._trial = retried(
            session, lambda: committing.trial_commit(session, order.message, order.everything)
        )
        if self.git.holds(tip, self._trial):
            session.say("There is nothing to ship. Stage changes with `git add`, or add --all.")
            return False
        session.git.repository.merge_base(tip, self._trial)  # Refuses unrelated histories.
        gate.require_pass(session, base, self._trial, "Nothing was committed or pushed.")
        return True

    def start_branch(self) -> None:
        if not self._on_default():
            return
        git, message = self.git, self._message()
        stem = committing.branch_name(message)
        names = (stem if number == 1 else f"{stem}-{number}" for number in counting(1))
        name = next(name for name in names if self._is_free(name))
        head = git.repository.commit("HEAD")
        state.save(self._file(name), Started(branch=name, message=message, left=head))
        retried(self.session, lambda: git.run("switch", "--quiet", "--no-track", "-c", name))
        self.session.say(f"Started the branch {name}.")

    def commit(self) -> None:
        session, git, branch = self.session, self.git, self.branch
        if not self._to_commit():
            return
        if self.git.current() != branch.name:
            raise Stopped(f"The checkout has left {branch.name}.", "Nothing was committed.")
        message = self._message()
        retried(session, lambda: git.run("commit", "--quiet", "-m", message))
        session.say(f"Committed {git.read('log', '-1', '--no-show-signature', '--format=%h %s')}")
        # Unless a hook has changed the files, this is what was reviewed.
        shapes = (git.read("rev-parse", f"{c}^{{tree}}", f"{c}^@") for c in (self._trial, "HEAD"))
        if self._trial and len(set(shapes)) == 1:
            gate.remember(session, branch.base, "HEAD")

    def look_again(self) -> None:
        """A commit may have been made since our push, so the next step pushes first."""
        if self._branch:
            self._branch.commit = ""

    def push(self) -> None:
        fetch_base(self.session, self.branch.base)
        self.branch.push_local()

    def propose(self) -> None:
        if not self.branch.commit:
            self.push()
        self.branch.propose()

    def wait(self) -> None:
        if not self.branch.commit:
            self.push()
        try:
            (healing.heal if self.order.heal else until_green)(self.branch)
        except Failure as failure:
            raise Stopped(failure.problem, "Fix it, or run `diffproof heal`.") from None
        self._green = self.branch.commit

    def merge(self) -> None:
        if not (self.branch.pull and self.branch.commit):
            self.propose()
        local = self.git.local(self.branch.name)
        if self._green != self.branch.commit:
            self.wait()
        merging.merge(self.branch)
        self._return(local)

    def _return(self, shipped: str | None) -> None:
        """Back to an updated base. `shipped` is a local commit that is known to have gone in."""
        session, git, branch = self.session, self.git, self.branch
        base = branch.last.base if branch.last and not branch.pull else branch.base
        tip, local = fetch_base(session, base), git.local(base)
        started = state.load(self._file(branch.name), Started)
        branch.forget_healing()
        self._branch = None
        if started:
            branch.delete()
        if git.branch() != branch.name or git.local(branch.name) not in (shipped, branch.commit):
            session.say("You have worked on since, so your checkout was left as it is.")
            return
        if elsewhere := git.checked_out(base):
            session.say(f"{base} is checked out in {elsewhere}. Run `git pull` there.")
            return
        spare = not local or git.holds(tip, local) or bool(started and started.left == local)
        if started:
            started.merged = True
            state.save(self._file(branch.name), started)
        try:
            git.switch(base, tip if spare or not local else local)
        except Failure:
            session.say(
                f"Still on {branch.name}: going back to {base} would touch uncommitted work."
            )
            session.say("Stash it, run `diffproof ship` to go back, then `git stash pop`.")
            return
        if started:
            self._forget(branch.name)
        lags = "which has commits of its own: run `git pull --rebase`"
        session.say(f"Back on {base}, {'which is up to date' if spare else lags}.")

    def _forget(self, name: str) -> None:
        """Deletes our local branch, if all of it went into its merged pull request."""
        last, local = Branch(self.session, name).last, self.git.local(name)
        if local and last and last.merged and self._went_into(last.head, local):
            retried(self.session, lambda: self.git.run("branch", "--quiet", "-D", name))
        self._file(name).unlink(missing_ok=True)

    def _went_into(self, head: str, local: str) -> bool:
        """Also if it was rebased on the way."""
        client = self.session.client
        remote = Remote(self.git.remote, client.host, client.token)
        if not fetch_earlier(self.git.repository, remote, head):
            return False
        return self.git.holds(head, local) or not (
            "+" in self.git.read("cherry", head, local)
            or self.git.read("rev-list", "--merges", f"{head}..{local}")
        )

    def _on_default(self) -> bool:
        return self.git.current() == retried(self.session, lambda: self.session.default)

    def _is_free(self, name: str) -> bool:
        if self.git.local(name) or retried(self.session, lambda: self.git.fetch(name)):
            return False
        return not Branch(self.session, name).last

    def _to_commit(self) -> list[str]:
        rest = self.git.unstaged() if self.order.everything else []
        return sorted({*self.git.staged(), *rest})

    def _list_files(self) -> None:
        rest = self.git.unstaged()
        if rest and self.order.everything:
            self.session.say("\n  ".join([f"--all takes in {count(len(rest), 'file')}:", *rest]))
        elif rest:
            self.session.say(f"Not staged, so staying here: {some(rest)}.")

    def _message(self) -> str:
        """Stages the rest first, if asked to, since a draft is made from what is staged."""
        if self.order.everything:
            retried(self.session, lambda: self.git.run("add", "--all"))
        started = state.load(self._file(self.git.current()), Started)
        if self.order.message:
            return self.order.message
        if started and started.left == self.git.repository.commit("HEAD"):
            return started.message
        if staged := self.git.staged():
            return committing.drafted(self.session, staged)
        return self.git.read("log", "-1", "--no-show-signature", "--format=%s")

    def _file(self, branch: str) -> Path:
        return self.session.folder / f"started-{state.key(branch)}.json"


def plan(session: Session, order: Order) -> list[str]:
    """From what this checkout knows, with no call and no change."""
    git, repo, default = session.git, session.repo, session.git.guess_default()
    here = git.current()
    files = sorted({*git.staged(), *(git.unstaged() if order.everything else ())})
    earlier = git.changed(git.tracking_ref(default), "HEAD") if git.tracked(default) else []
    if not files and not earlier:
        return ["Nothing: there is no change to ship."]
    name = committing.branch_name(order.message) if order.message else "ship/..."
    steps = [
        f"Review against {default}: {', '.join(sorted({*files, *earlier}))}",
        f"Start the branch {name}" if here == default else "",
        f"Commit {', '.join(files)}" if files else "",
        f"Push {name if here == default else here} to {git.remote}",
        f"Open or update its pull request in {repo}",
    ]
    if order.merge:
        steps.append("Wait for the checks" + ", and heal those that fail" * order.heal)
        steps.append(f"Squash-merge, and return to an updated {default}")
    return list(filter(None, steps))
