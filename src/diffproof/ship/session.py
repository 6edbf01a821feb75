"""What every shipping command works with."""

import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from diffproof.app.models import model_name
from diffproof.app.options import Options
from diffproof.app.pulls.connection import connect
from diffproof.app.setup.configuration import load_here
from diffproof.core.errors import DiffproofError, UsageError
from diffproof.core.redaction import redact
from diffproof.core.review import Review
from diffproof.github import administration
from diffproof.github.client import Client
from diffproof.github.dispatching import describe
from diffproof.github.errors import Denied
from diffproof.github.fetching import git_credentials
from diffproof.github.host import configured_host
from diffproof.render import safe
from diffproof.ship import state
from diffproof.ship.checkout import Checkout, remote_urls
from diffproof.ship.errors import Stopped
from diffproof.ship.failures import BY_NAME
from diffproof.workspace.repository import require_repository

LOGS_KEPT = 50


class User(Protocol):
    def say(self, text: str) -> None: ...

    def confirm(self, question: str) -> bool: ...

    def show(self, review: Review) -> None: ...


class Pace(Struct, frozen=True, kw_only=True):
    """In seconds."""

    poll: float = 5
    grace: float = 120  # For GitHub to start what we expect of it.
    timeout: float = 3600  # For what has started to end.


class Session(ExitStack):
    """Nothing is connected or written until it is needed, so a dry run can use one too."""

    def __init__(self, folder: Path, options: Options, user: User, pace: Pace) -> None:
        super().__init__()
        repository = require_repository(folder)
        if repository.bare:
            raise UsageError(f"{folder} has no work tree.", "Change to a checkout.")
        self.options, self.user, self.pace = replace(options, interface="ship"), user, pace
        self.root = repository.root
        self.settings = load_here(self.root, options).settings
        self.folder = state.folder(repository.git_dir)
        self.deadline = float("inf")  # Of a pipeline's step.
        self._log: Path | None = None
        host = configured_host()
        urls = remote_urls(repository)
        # Never another in place of `origin`: `upstream` may be public, and not the user's.
        self._remotes = list(urls)
        usable = [name for name in urls if name == "origin" or len(urls) == 1]
        named = ((name, host.repo_of(urls[name])) for name in usable)
        remote, self.hosted = next((pair for pair in named if pair[1]), ("origin", None))
        self.git = Checkout(repository, remote, self._credentials)

    @property
    def repo(self) -> str:
        if self._remotes and not self.hosted:
            raise UsageError(
                f"`origin` does not name a repository on {configured_host().name}.",
                "See `git remote -v`. For Enterprise, set GITHUB_API_URL.",
            )
        if not self.hosted:
            raise UsageError(BY_NAME["no remote"].cause, BY_NAME["no remote"].advice)
        return self.hosted

    @cached_property
    def client(self) -> Client:
        client = self.enter_context(connect(self.options))
        if not client.token():
            raise UsageError(BY_NAME["not signed in"].cause, BY_NAME["not signed in"].advice)
        return client

    @cached_property
    def default(self) -> str:
        repo = self.repo
        return describe(self.client, repo).default_branch

    @cached_property
    def login(self) -> str:
        """Empty for an App's or a workflow's token, which is no person's."""
        try:
            return administration.login(self.client)
        except Denied:
            return ""

    @property
    def has_model(self) -> bool:
        """`--quick` promises that none is used."""
        return bool(model_name(self.settings)) and self.options.flags.get("mode") != "quick"

    def say(self, text: str) -> None:
        self.note(text)
        self.user.say(text)

    def note(self, text: str) -> None:
        if self._log:
            with self._log.open("a", encoding="utf-8") as log:
                log.write(f"{time.strftime('%H:%M:%S')} {safe.terminal(redact(text))}\n")

    @contextmanager
    def logged(self, command: str) -> Iterator[Path]:
        logs = self.folder / "logs"
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        logs.mkdir(exist_ok=True)
        for old in sorted(logs.iterdir())[:-LOGS_KEPT]:
            old.unlink(missing_ok=True)
        self._log = logs / f"{time.strftime('%Y%m%d-%H%M%S')}-{command}.log"
        try:
            yield self._log
        except DiffproofError as error:
            self.note(str(error))
            raise

    def locked(self) -> AbstractContextManager[None]:
        return state.locked(self.folder / "lock", "this checkout")

    def polls(self, seconds: float, what: str) -> Iterator[float]:
        """Yields the time waited so far, at once and after each pause, then gives up."""
        start = time.monotonic()
        end = min(start + seconds, self.deadline)
        yield 0
        while (left := end - time.monotonic()) > 0:
            time.sleep(min(self.pace.poll, left))
            yield time.monotonic() - start
        problem = f"Gave up after {max(end - start, 0):.0f} seconds of waiting for {what}."
        raise Stopped(problem, "Run the command again to go on waiting.")

    def _credentials(self) -> Mapping[str, str]:
        return git_credentials(self.client.host, self.client.token())
