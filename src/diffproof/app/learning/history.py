"""Record a review as it runs. Whatever is wrong with the store, the review goes on."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cached_property

from diffproof.app.learning.naming import change_name, project_of
from diffproof.app.options import Options
from diffproof.core.change import Change, Target
from diffproof.core.events import Emit, Event
from diffproof.core.redaction import redact, redact_all
from diffproof.store import spool
from diffproof.store.access import Store, StoreError
from diffproof.store.records import Begun, Ended, Happened, Project
from diffproof.workspace.opening import Workspace

PATIENCE = 0.2  # Seconds that a review waits for a lock on the user's store.
DRAIN_EVERY = 100  # Reviews in the spool.
MOST_WAITING = 2000
MOST_EVENTS = 2000
LIVE_SECONDS = 0.5
NOT_RECORDED = "This review is not in the history: {}."
FULL = f"{MOST_WAITING:,} others wait for a store that cannot be used; see `diffproof memory stats`"


class Recorder:
    """Records one review after another, each from `begin` to `finish`."""

    def __init__(self, workspace: Workspace, target: Target, options: Options, emit: Emit) -> None:
        self.store = options.store or Store.local(PATIENCE)
        self._workspace, self._target = workspace, target
        self._options, self._listener = options, emit
        self._next_id = options.review_id
        self._journal: spool.Journal | None = None
        self._problem: str | None = None
        self._unwritten: list[Happened] = []
        self._events = self._clock = 0
        self._lock = threading.Lock()

    @cached_property
    def project(self) -> Project:
        return project_of(self._workspace.repository, self._options)

    @cached_property
    def change(self) -> str:
        workspace = self._workspace
        return change_name(workspace.repository, workspace.change, self._target, self._options)

    def begin(self, change: Change, mode: str) -> None:
        """This asks git, so a review calls it once its tools run. Earlier events are kept."""
        if self._journal or self._options.interface == "eval":
            return
        self._problem = None
        begun = Begun(
            id=self._next_id or os.urandom(8).hex(),
            at=self._unwritten[0].at / 1e6 if self._unwritten else time.time(),
            project=self.project,
            interface=self._options.interface,
            title=redact(change.title),
            mode=mode,
            change=self.change,
            pull_request=self._options.pull_request,
        )
        self._next_id = None
        try:
            self._journal = spool.Journal(self.store, begun) if self._has_room() else None
        except OSError as error:
            self._problem = f"cannot write to {self.store.folder} ({error.strerror})"
        self._write()
        if self._journal and self._options.store:
            threading.Thread(target=self._follow, args=[self._journal], daemon=True).start()

    def emit(self, event: Event) -> None:
        self._listener(event)
        with self._lock:
            if self._events < MOST_EVENTS:
                self._events += 1
                self._clock = max(self._clock + 1, time.time_ns() // 1000)
                kept = Event(event.kind, event.step, event.detail)
                self._unwritten.append(Happened(self._clock, kept))
        self._write()

    def _write(self) -> None:
        with self._lock, suppress(OSError):
            while self._journal and self._unwritten:
                self._journal.write(redact_all(self._unwritten.pop(0)))

    @property
    def recording(self) -> bool:
        return self._journal is not None

    def finish(self, ended: Ended | None) -> tuple[str, ...]:
        """Without `ended`, the review was interrupted. Returns notices for the user."""
        with self._lock:
            journal, self._journal = self._journal, None
            self._unwritten, self._events = [], 0
        if journal:
            try:
                if ended:
                    journal.write(ended)
            except OSError as error:
                self._problem = f"cannot write to {self.store.folder} ({error.strerror})"
            journal.close()
            if self._options.store:
                self._deliver(journal)
        return (NOT_RECORDED.format(self._problem),) if self._problem else ()

    def close(self) -> None:
        self.finish(None)
        if not self._options.store:
            self.store.close()

    def _has_room(self) -> bool:
        if self._options.store:  # Its owner drains it.
            return True
        waiting = len(spool.waiting(self.store))
        if waiting >= MOST_WAITING or (waiting and not waiting % DRAIN_EVERY):
            with suppress(OSError):
                self._drain_in_background()
        self._problem = FULL if waiting >= MOST_WAITING else None
        return not self._problem

    def _drain_in_background(self) -> None:
        # It outlives us, and with -P it imports nothing from the folder that it runs in.
        argv, null = [sys.executable, "-P", "-m", "diffproof.store"], subprocess.DEVNULL
        subprocess.Popen(
            argv,
            cwd=self.store.folder,
            stdin=null,
            stdout=null,
            stderr=null,
            start_new_session=True,
        )

    def _follow(self, journal: spool.Journal) -> None:
        """Workers on other machines cannot read our spool, so it is passed on as it grows."""
        delivered = -1
        while self._journal is journal:
            if delivered != self._events:
                delivered = self._events
                self._deliver(journal)
            time.sleep(LIVE_SECONDS)

    def _deliver(self, journal: spool.Journal) -> None:
        from diffproof.store.recording import take

        with suppress(StoreError):  # It stays in the spool, for the next drain.
            take(self.store, filter(None, [spool.read(journal.file)]))
