"""A branch on its way to GitHub. Every push of ours goes through here."""

from collections.abc import Sequence
from contextlib import suppress

from diffproof.app.hooks import SETTLED
from diffproof.github import proposals
from diffproof.github.proposals import Proposal
from diffproof.ship import description, gate, state
from diffproof.ship.bench import rebased
from diffproof.ship.errors import Failure, Stopped
from diffproof.ship.loop import retried
from diffproof.ship.session import Session


class Branch:
    def __init__(self, session: Session, name: str, expected: Sequence[str] = ()) -> None:
        if name == retried(session, lambda: session.default):
            raise Stopped(
                f"{name} is the default branch, which changes only by pull request.",
                "Start a branch first; in a pipeline, add a `branch` step.",
            )
        self.session, self.name = session, name
        self.last = retried(session, lambda: proposals.latest(session.client, session.repo, name))
        self.pull = self.last if self.last and self.last.open else None
        self.base = self.pull.base if self.pull else session.default
        self.commit = ""  # What we pushed or found there, and all that we will ever merge.
        self.named = set(expected)  # Checks that the user asks for.
        # Named after the branch on GitHub, so that every clone on this machine shares it.
        self.folder = state.folder(session.client.host.name, session.repo.lower(), name)
        self.budget_file = self.folder / "budget.json"

    @property
    def cured(self) -> set[str]:
        """Checks that failed, and so must be seen to pass: in a later run too."""
        return state.load(self.folder / "cured.json", set[str]) or set()

    def expect(self, names: set[str]) -> None:
        state.save(self.folder / "cured.json", self.cured | names)

    def forget_healing(self) -> None:
        for file in (self.budget_file, self.folder / "cured.json"):
            file.unlink(missing_ok=True)

    def opened_by_another(self) -> bool:
        session, pull = self.session, self.pull
        return bool(pull and pull.author != retried(session, lambda: session.login))

    def is_own(self) -> bool:
        """It is merged, or adds only the user's work. An author's address alone can be forged."""
        git, local = self.session.git, self.session.git.local(self.name)
        base = git.tracking_ref(self.base)
        if git.holds(git.tracking_ref(self.session.default), self.commit):
            return True
        here = bool(local and git.holds(local, self.commit))
        return here and git.all_mine(base, self.commit) and not self.opened_by_another()

    def push_local(self) -> None:
        """Sends the local branch, on top of whatever others have pushed to it."""
        retried(self.session, self._push_local)

    def _push_local(self) -> None:
        session, git = self.session, self.session.git
        local = commit = git.repository.commit(f"refs/heads/{self.name}")
        tip, replaces = git.fetch(self.name), None
        if tip and git.holds(tip, local):
            commit = tip
        elif tip and not git.holds(local, tip):
            if tip in git.read("rev-list", "--walk-reflogs", f"refs/heads/{self.name}").split():
                replaces = tip  # The user had that commit, and amended or rebased it.
            else:
                session.say(f"{git.remote}/{self.name} has commits that yours lacks.")
                commit = rebased(session, local, self.name)
        if (last := self.last) and not (last.open or last.merged) and last.head == commit:
            problem = f"#{last.number} proposed this very commit, and was closed: {last.url}"
            raise Stopped(problem, "Reopen it, or commit a change to open another.")
        gate.require_pass(session, self.base, commit, "Nothing was pushed.")
        if commit != tip:
            self._push(commit, replaces)
        self.commit = commit
        self._follow(local)
        if not git.read("config", f"branch.{self.name}.merge"):
            git.run("config", f"branch.{self.name}.remote", git.remote)
            git.run("config", f"branch.{self.name}.merge", f"refs/heads/{self.name}")

    def advance(self, commit: str) -> None:
        """Sends a remedy's commit, if it passes the review."""
        old = self.commit
        gate.require_pass(
            self.session, self.base, commit, "The remedy was not pushed.", self.is_own()
        )
        replaces = None if self.session.git.holds(commit, old) else old
        retried(self.session, lambda: self._push(commit, replaces))
        self.commit = commit
        self._follow(old)

    def propose(self) -> Proposal:
        """Opens the pull request, or brings our part of its description up to date."""
        self.pull = retried(self.session, self._propose)
        return self.pull

    def current(self) -> Proposal | None:
        session, pull = self.session, self.pull
        if not pull:
            return None
        return retried(session, lambda: proposals.get(session.client, pull.repo, pull.number))

    def delete(self) -> None:
        """From the remote, unless it has moved or is gone already."""
        with suppress(Failure):
            self._push("", self.commit)

    def _propose(self) -> Proposal:
        session, client = self.session, self.session.client
        # Asked again, since a call that seemed to fail may have opened it.
        pull = proposals.latest(client, session.repo, self.name)
        if not pull or not pull.open:
            title, body = description.first(session, self.base, self.commit)
            pull = proposals.create(client, session.repo, self.name, self.base, title, body)
            session.say(f"Opened pull request #{pull.number}: {pull.url}")
        elif (body := description.updated(session, pull, self.commit)) != pull.body:
            proposals.describe(client, pull, body)
            session.say(f"Updated pull request #{pull.number}: {pull.url}")
        return pull

    def _push(self, commit: str, replaces: str | None) -> None:
        git, ref = self.session.git, f"refs/heads/{self.name}"
        if commit and replaces and not git.all_mine(git.tracking_ref(self.base), replaces):
            raise Stopped(
                f"{self.name} holds other people's commits, so we will not force-push it.",
                f"Merge {git.remote}/{self.base} into it, or agree with them on a force push.",
            )
        options = ["--no-follow-tags", *([f"--force-with-lease={ref}:{replaces}"] * bool(replaces))]
        env = {**git.credentials(), SETTLED: commit}
        git.run("push", *options, "--", git.remote, f"{commit}:{ref}", env=env)
        if commit:
            git.run("update-ref", git.tracking_ref(self.name), commit)
            self.session.say(f"Pushed {commit[:7]} to {git.remote}/{self.name}.")

    def _follow(self, old: str) -> None:
        """Moves the local branch to what was pushed, if the user has not moved it meanwhile."""
        git, local = self.session.git, self.session.git.local(self.name)
        if local in (None, self.commit):
            return
        with suppress(Failure):
            if local == old and not git.unfinished():
                if git.branch() == self.name:
                    git.switch(self.name, self.commit)
                else:
                    git.run("branch", "--force", self.name, self.commit)
                return
        self.session.say(
            f"Your local {self.name} was left as it is, to keep your work safe. "
            "Once that is committed, `diffproof ship` or `git pull --rebase` catches up."
        )


def fetch_base(session: Session, base: str) -> str:
    if tip := retried(session, lambda: session.git.fetch(base)):
        return tip
    raise Stopped(
        f"{session.repo} has no branch {base} yet, so there is nothing to merge into.",
        f"Commit, then make the first push with `diffproof push -u {session.git.remote} {base}`.",
    )
