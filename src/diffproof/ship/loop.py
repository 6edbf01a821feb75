"""The one healing loop: run, diagnose, remedy, retry."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from diffproof.github.errors import GitHubError, RateLimited
from diffproof.ship import state
from diffproof.ship.errors import Failure, Stopped
from diffproof.ship.failures import OF_CALLS, recognise
from diffproof.ship.logs import excerpt
from diffproof.ship.session import Session

T = TypeVar("T")
MAX_ATTEMPTS = 5
# Diagnoses a failure and applies a remedy. Returns the commit to try next, or raises Stopped.
Cure = Callable[[Failure], str]


class Attempt(Struct):
    signature: str
    before: str  # The commit that failed, and the one that the remedy left to be tried.
    after: str | None = None


class Spent(Struct):
    pull: int = 0
    attempts: list[Attempt] = []


class Budget:
    """With a file, every loop that heals one pull request draws on the same attempts."""

    def __init__(self, file: Path | None = None, pull: int = 0) -> None:
        self.file = file
        stored = state.load(file, Spent) if file else None
        self.spent = stored if stored and stored.pull in (0, pull) else Spent()
        self.spent.pull = pull

    def attempt(self, failure: Failure, cure: Cure) -> None:
        """It is counted before it is made, so that a crash cannot buy another."""
        if self._repeats(failure):
            raise self._stop("The same failure came back after its remedy.", failure, "")
        if len(self.spent.attempts) >= MAX_ATTEMPTS:
            more = " `diffproof heal --reset` allows more." if self.file else ""
            raise self._stop(f"All {MAX_ATTEMPTS} attempts to heal are spent.", failure, more)
        attempt = Attempt(failure.signature, failure.commit)
        self.spent.attempts.append(attempt)
        self._save()
        try:
            attempt.after = cure(failure)
        except Stopped:  # No remedy was applied, and asking what is wrong costs no attempt.
            self.spent.attempts.pop()
            raise
        finally:
            self._save()

    def _repeats(self, failure: Failure) -> bool:
        """Only since a person's last commit, which may well bring an old failure back."""
        commit = failure.commit
        for attempt in reversed(self.spent.attempts):
            if attempt.after == commit:
                if attempt.signature == failure.signature:
                    return True
                commit = attempt.before
        return False

    def _stop(self, why: str, failure: Failure, more: str) -> Stopped:
        if self.file:  # A failed check has been shown already.
            return Stopped(f"{why} {failure.problem}", f"Fix it, then run `diffproof ship`.{more}")
        told = explained(failure)
        return Stopped(f"{why} {told.problem}", told.remedy)

    def _save(self) -> None:
        if self.file:
            state.save(self.file, self.spent)


def persist(run: Callable[[], T], cure: Cure, budget: Budget) -> T:
    while True:
        try:
            return run()
        except Failure as failure:
            budget.attempt(failure, cure)


def retried(session: Session, call: Callable[[], T]) -> T:
    """A call to git or GitHub that is safe to repeat, through the loop. Raises no Failure."""

    def run() -> T:
        try:
            return call()
        except GitHubError as error:
            wait = error.seconds if isinstance(error, RateLimited) else 0
            raise Failure("A call to GitHub failed.", str(error), wait=wait) from error

    def cure(failure: Failure) -> str:
        known = recognise(failure.output, OF_CALLS)
        room = min(session.pace.timeout, session.deadline - time.monotonic())
        if not known or known.remedy not in ("rerun", "rebase") or failure.wait > room:
            raise explained(failure)
        # A push starts by taking in what the remote has, so trying again is its rebase.
        session.say(f"{known.cause} Trying again.")
        time.sleep(failure.wait or session.pace.poll)
        return ""

    return persist(run, cure, Budget())


def explained(failure: Failure) -> Stopped:
    said = excerpt(failure.output)
    if known := recognise(failure.output, OF_CALLS):
        return Stopped(f"{known.cause}\n{said}", known.advice)
    return Stopped(f"{failure.problem}\n{said}", "Put that right, then run the command again.")
