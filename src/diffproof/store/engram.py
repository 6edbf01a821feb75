"""One project's notes in an Engram server, over its HTTP API."""

import http.client
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime
from typing import Any, TypeVar
from urllib.parse import quote, urlencode, urlsplit

import msgspec
from msgspec import Struct

from diffproof.core.limits import MB
from diffproof.store import words
from diffproof.store.access import StoreError
from diffproof.store.records import NOTE_TYPES, Note, Project, digest
from diffproof.workspace import threads

T = TypeVar("T")

PAGE = 20  # The most that a search returns.
EVERYTHING = 100_000
MOST_SEARCHES = 12
MAX_REPLY_BYTES = 200 * MB
TITLE_LENGTH = 80
FINDING = "finding:"
NO_ANSWER = (OSError, ValueError, http.client.HTTPException, msgspec.DecodeError, RecursionError)


class EngramError(StoreError):
    def __init__(self, problem: str, status: int = 0) -> None:
        super().__init__(problem, "Start `engram serve`, or correct `engram_url`.")
        self.status = status


class Observation(Struct, frozen=True):
    id: int
    content: str = ""
    type: str = ""
    title: str = ""
    project: str | None = None
    session_id: str = ""
    topic_key: str | None = None
    tool_name: str | None = None
    created_at: str = ""


class Engram:
    def __init__(self, url: str, timeout: float, project: Project) -> None:
        self._url, self._timeout = url, timeout
        # Two checkouts may have one name, and Engram may fold the case and punctuation of one.
        self.project = f"{'-'.join(words.terms(project.name))}-{project.key[:8]}"

    def check(self) -> None:
        self._call("GET", "/health", dict[str, object])

    def add(self, new: Sequence[Note]) -> list[str]:
        """Returns the ids that Engram gave them."""
        for session in {self._session(note.change) for note in new}:
            self._call("POST", "/sessions", object, body={"id": session, "project": self.project})
        saved = [self._call("POST", "/observations", Observation, body=self._body(n)) for n in new]
        return [str(observation.id) for observation in saved]

    def newest(self, limit: int | None) -> list[Note]:
        found = self._list("/observations/recent", limit=limit or EVERYTHING)
        return [_note(observation) for observation in found]

    def get(self, note_id: str) -> Note | None:
        try:
            found = self._call("GET", f"/observations/{quote(note_id, safe='')}", Observation)
        except EngramError as error:
            if error.status in (400, 404):
                return None
            raise
        return _note(found) if found.project == self.project else None

    def delete(self, note_id: str) -> None:
        query = {"hard": "true", "expected_project": self.project}
        self._call("DELETE", f"/observations/{quote(note_id, safe='')}", object, query)

    def search(self, cues: Mapping[str, float], change: str | None = None) -> list[Note]:
        """Best first, without the notes that `change` wrote."""

        # A search for each word, since older servers need every word of one to match.
        def one(word: str) -> list[Observation]:
            return self._list("/search", q=word, limit=PAGE, match_mode="any")

        sought = [cue for cue in cues if not words.is_file_term(cue)][:MOST_SEARCHES]
        pages = threads.each(one, sought, MOST_SEARCHES)
        own = change and self._session(change)
        found = {o.id: o for page in pages for o in page if o.session_id != own}
        return words.ranked([_note(found[number]) for number in sorted(found)], cues)

    def _session(self, change: str | None) -> str:
        return f"diffproof-{digest(f'{self.project} {change}')}"

    def _body(self, note: Note) -> dict[str, object]:
        topic = f"{FINDING}{note.finding}:{digest(note.change or '', 8)}" if note.finding else None
        return {
            "session_id": self._session(note.change),
            "title": note.path or note.text[:TITLE_LENGTH],
            "content": note.text,
            "type": note.type,
            "project": self.project,
            "scope": "project",
            "topic_key": topic or note.topic or f"note:{note.id}",
            "tool_name": "diffproof-file" if note.path else "diffproof",
        }

    def _list(self, route: str, **query: object) -> list[Observation]:
        kind: Any = list[Observation] | None  # Older servers answer null for nothing.
        found = self._call("GET", route, kind, query | {"project": self.project})
        return [observation for observation in found or () if observation.project == self.project]

    def _call(
        self,
        method: str,
        route: str,
        kind: type[T],
        query: Mapping[str, object] | None = None,
        body: object = None,
    ) -> T:
        # http.client loads in a tenth of httpx's time, and takes no proxy or redirect.
        try:
            url = urlsplit(self._url)
            if url.scheme not in ("http", "https") or not url.hostname:
                raise ValueError("that is not an http:// address")
            opener = getattr(http.client, f"{url.scheme.upper()}Connection")
            with closing(opener(url.hostname, url.port, timeout=self._timeout)) as server:
                target = url.path.rstrip("/") + route + (f"?{urlencode(query)}" if query else "")
                data = None if body is None else msgspec.json.encode(body)
                server.request(method, target, data, {"Content-Type": "application/json"})
                reply = server.getresponse()
                if reply.status >= 300:
                    raise EngramError(
                        f"Engram at {self._url} answered {reply.status}.", reply.status
                    )
                return msgspec.json.decode(reply.read(MAX_REPLY_BYTES), type=kind)
        except NO_ANSWER as error:
            reason = getattr(error, "strerror", None) or error
            raise EngramError(f"Engram at {self._url} is unreachable: {reason}.") from None


def _note(observation: Observation) -> Note:
    topic = observation.topic_key or ""
    try:
        created = datetime.fromisoformat(observation.created_at).replace(tzinfo=UTC).timestamp()
    except ValueError:
        created = 0.0
    return Note(
        id=str(observation.id),
        type=next((kind for kind in NOTE_TYPES if kind == observation.type), "learning"),
        text=observation.content,
        path=observation.title if observation.tool_name == "diffproof-file" else None,
        topic=None if topic.startswith((FINDING, "note:")) else topic or None,
        finding=topic.split(":")[1] if topic.startswith(FINDING) else None,
        origin="Engram",
        created=created,
        used=datetime.now(UTC).timestamp(),  # Engram cannot be told of a use, so nothing fades.
    )
