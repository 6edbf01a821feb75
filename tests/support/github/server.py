"""The stand-in itself: who is calling, which route answers, and the faults that a test injects."""

import base64
import itertools
import json
import re
import secrets
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from support.github import description
from support.github.repos import HostedRepo
from support.github.routing import API, ROUTES, Call, Refusal, Reply

BOT = "github-actions[bot]"
USER_WRITES = frozenset({"contents", "pull_requests", "issues", "statuses", "actions"})
WORKFLOW_WRITES = frozenset({"pull_requests", "issues", "checks"})


@dataclass(frozen=True)
class Identity:
    login: str
    writes: frozenset
    repos: frozenset | None = None  # The private repositories that it sees; None is all.
    expires: float = float("inf")


@dataclass
class Fault:
    pattern: str
    reply: Reply
    times: int
    after: bool


class GitHub:
    def __init__(self, folder):
        description.need_descriptions()
        self.folder = folder / "github"
        self.repos = {}
        self.tokens = {}
        self.calls = []  # Of the API; git's own requests are in `git_calls`.
        self.git_calls = []
        self.state = {}  # For what a module of routes keeps, under its own name.
        self.ids = itertools.count(5_000_000_000)  # Past 32 bits, as GitHub's are.
        self.lock = threading.RLock()
        self._faults = []
        self._errors = []
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.api = self.url + API

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()
        if self._errors:
            raise self._errors[0]

    def create_repo(self, name, files, private=True):
        self.repos[name.lower()] = HostedRepo(self, name, files, private)
        return self.repos[name.lower()]

    def token(self, login="maintainer", writes=USER_WRITES, **limits):
        token = ("ghs_" if login.endswith("[bot]") else "ghp_") + secrets.token_hex(18)
        self.tokens[token] = Identity(login, frozenset(writes), **limits)
        return token

    def workflow_token(self, writes=WORKFLOW_WRITES):
        return self.token(BOT, writes)

    def env(self, token=None):
        return {"GITHUB_API_URL": self.api, "GITHUB_TOKEN": token or self.token()}

    def fail(self, pattern, status, message="Failed", headers=None, times=1, after=False):
        """Answers the next calls whose "METHOD /path" matches. With `after`, they take effect.

        A `message` that is not text is the whole body.
        """
        body = {"message": message} if isinstance(message, str) else message
        reply = Reply(body, status, headers or {})
        self._faults.append(Fault(pattern, reply, times, after))

    def recover(self):
        self._faults.clear()

    def respond(self, call):
        try:
            if call.path.endswith(("/info/refs", "-pack")):
                self.git_calls.append(call)
                return self._route(call)
            with self.lock:
                self.calls.append(call)
                due = (f for f in self._faults if f.times and re.search(f.pattern, call.line))
                if not (fault := next(due, None)):
                    return self._route(call)
                fault.times -= 1
                if fault.after:
                    self._route(call)
                return fault.reply
        except Refusal as refusal:
            return refusal.reply
        except Exception as error:  # noqa: BLE001 - raised again when the test leaves the server
            self._errors.append(error)
            return Reply({"message": f"The stand-in raised {error!r}"}, 400)

    def _route(self, call):
        matches = ((r, r.pattern.fullmatch(call.path)) for r in ROUTES if r.method == call.method)
        route, match = next((pair for pair in matches if pair[1]), (None, None))
        assert route, f"The stand-in has no route for {call.line}"
        call.params = {name: unquote(value) for name, value in match.groupdict().items()}
        call.identity = self._identity(call)
        if "json" in call.headers.get("Content-Type", "") and call.data:
            call.body = json.loads(call.data)
        described = route.rest and description.operation(route.method, route.template)
        if described:
            assert call.headers["X-GitHub-Api-Version"] and call.headers["User-Agent"]
            description.check_request(described, call.query, call.body)
        if route.needs:
            call.require(route.needs)
        reply = route.handle(call)
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        if described:
            reply.body = description.checked_reply(described, reply.status, reply.body)
        return reply

    def _identity(self, call):
        given = call.headers.get_all("Authorization", [])
        if len(given) > 1:
            raise Refusal(400, 'Duplicate header: "Authorization"')
        # An App's own routes check its JWT themselves.
        if not given or re.match(rf"{API}/app(/|$)", call.path):
            return None
        scheme, _, token = given[0].partition(" ")
        if scheme.lower() == "basic":
            token = base64.b64decode(token).decode().partition(":")[2]
        if token not in self.tokens or self.tokens[token].expires < time.time():
            raise Refusal(401, "Bad credentials")
        return self.tokens[token]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        call = Call(self.server.owner, self.command, url.path, query, self.headers, self._read())
        reply = self.server.owner.respond(call)
        data = reply.body
        if not isinstance(data, bytes):
            data = b"" if data is None else json.dumps(data).encode()
        self.send_response(reply.status)
        usual = {"Content-Type": "application/json", "Content-Length": len(data)}
        for name, value in (usual | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def _read(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            body = self.rfile.read(size := int(self.headers.get("Content-Length", 0)))
            if len(body) < size:  # The client was killed between its headers and its body.
                raise ConnectionResetError
            return body
        chunks = []
        while not chunks or chunks[-1]:
            chunks.append(self.rfile.read(int(self.rfile.readline(), 16)))
            self.rfile.readline()
        return b"".join(chunks)

    def handle(self):
        try:
            super().handle()
        except ConnectionError:  # The client was killed, or gave up waiting.
            self.close_connection = True

    def log_message(self, *_):
        pass
