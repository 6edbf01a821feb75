"""What a module of routes is written with."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlencode

API = "/api/v3"
MAX_BODY = 65_536
ROUTES = []


class Refusal(Exception):
    def __init__(self, status, message, errors=(), headers=None):
        super().__init__(message)
        self.reply = Reply({"message": message, "errors": list(errors)}, status, headers or {})


@dataclass
class Reply:
    body: object = None  # Bytes are sent as they are, and anything else as JSON.
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Route:
    method: str
    template: str
    pattern: re.Pattern
    needs: str | None
    rest: bool
    handle: object


def route(line, needs=None, rest=True):
    """Registers `handle(call)`, which returns a `Reply` or a body, or raises a `Refusal`.

    `line` is the method and the path as the OpenAPI description spells it. `needs` is the write
    permission that the token must have. Outside the REST API, pass `rest=False`.
    """
    method, template = line.split()
    pattern = re.compile((API if rest else "") + re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template))

    def register(handle):
        ROUTES.append(Route(method, template, pattern, needs, rest, handle))
        return handle

    return register


@dataclass
class Call:
    github: object
    method: str
    path: str
    query: dict
    headers: object
    data: bytes
    body: object = None
    params: dict = field(default_factory=dict)
    identity: object = None

    @property
    def line(self):
        return f"{self.method} {self.path.removeprefix(API)}"

    @property
    def repo(self):
        return self.find_repo(self.params["owner"], self.params["repo"])

    @property
    def pull(self):
        number = self.params.get("pull_number") or self.params["issue_number"]
        return found(self.repo.pulls.get(int(number)))

    def find_repo(self, owner, name):
        repo = found(self.github.repos.get(f"{owner}/{name}".lower()))
        return found(repo if repo.visible_to(self.identity) else None)

    def require(self, permission):
        if not self.identity:
            raise Refusal(401, "Requires authentication")
        if permission not in self.identity.writes:
            raise Refusal(403, "Resource not accessible by integration")

    def page(self, items, key=None):
        size = min(int(self.query.get("per_page", 30)), 100)
        number = int(self.query.get("page", 1))
        part = items[(number - 1) * size : number * size]
        following = f"{self.github.url}{self.path}?{urlencode(self.query | {'page': number + 1})}"
        link = {"Link": f'<{following}>; rel="next"'} if number * size < len(items) else {}
        return Reply({"total_count": len(items), key: part} if key else part, headers=link)


def found(thing):
    if thing is None:
        raise Refusal(404, "Not Found")
    return thing


def sized(text, limit=MAX_BODY):
    if len(text) > limit:
        raise Refusal(
            422, "Validation Failed", [f"Body is too long (maximum is {limit} characters)"]
        )
    return text
