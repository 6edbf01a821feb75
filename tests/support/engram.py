"""A stand-in for Engram's HTTP API on loopback. `later=True` behaves as its later source does."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

NOT_FOUND = 404, {"error": "not found"}


class EngramServer:
    def __init__(self, later=False):
        self.later = later
        self.observations = {}
        self._sessions = set()
        self._last_id = 0
        self._lock = threading.Lock()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.socket.listen(64)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def answer(self, method, path, query, body):
        with self._lock:
            match method, path.strip("/").split("/"):
                case "GET", ["health"]:
                    return 200, {"status": "ok", "service": "engram", "version": "0.1.0"}
                case "POST", ["sessions"] if body.get("id") and body.get("project"):
                    self._sessions.add(body["id"])
                    return 201, {"id": body["id"], "status": "created"}
                case "POST", ["observations"]:
                    return self._save(body)
                case "GET", ["search"] if query.get("q"):
                    return self._list(query, self._matching(query), min(int(query["limit"]), 20))
                case "GET", ["observations", "recent"]:
                    return self._list(query, self.observations.values(), int(query["limit"]))
                case _, ["observations", number] if number.isdigit():
                    return self._one(method, int(number), query)
            return NOT_FOUND

    def _save(self, body):
        if not all(body.get(field) for field in ("session_id", "title", "content")):
            return 400, {"error": "session_id, title, and content are required"}
        if body["session_id"] not in self._sessions:
            return 500, {"error": "FOREIGN KEY constraint failed"}
        topic = (body.get("project"), body.get("topic_key"))
        same = (n for n, o in self.observations.items() if (o["project"], o["topic_key"]) == topic)
        self._last_id += 1
        number = next(same, self._last_id) if topic[1] else self._last_id
        content = body["content"].encode()[:2000].decode(errors="ignore")
        own = {"id": number, "content": content, "created_at": "2026-03-01 10:00:00"}
        self.observations[number] = {"topic_key": None} | body | own
        return 201, {"id": number, "status": "saved"}

    def _matching(self, query):
        enough = any if self.later and query.get("match_mode") == "any" else all
        for found in self.observations.values():
            words = re.findall(r"[^\W_]+", f"{found['title']} {found['content']}".lower())
            if enough(word in words for word in query["q"].lower().split()):
                yield found | {"rank": -1.0}

    def _list(self, query, found, limit):
        ours = [o for o in found if query.get("project") in (None, o["project"])][::-1][:limit]
        return 200, ours if ours or self.later else None

    def _one(self, method, number, query):
        if not (found := self.observations.get(number)):
            return NOT_FOUND
        if method == "GET":
            return 200, found
        if self.later and query.get("expected_project") != found["project"]:
            return 400, {"error": "expected_project is required"}
        del self.observations[number]
        return 200, {"id": number, "status": "deleted", "hard_delete": "hard" in query}


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        url = urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        query = dict(parse_qsl(url.query))
        status, reply = self.server.owner.answer(self.command, url.path, query, body)
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_DELETE = respond

    def log_message(self, *_):
        pass
