"""Real `diffproof serve` and `diffproof worker` processes, beside the stand-in GitHub.

with Deployment(tmp_path, github) as site:
    site.serve()
    site.deliver(pull_payload(pull))
    site.settled(pull)
"""

import hmac
import json
import os
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

import httpx2

from support.github.routes.apps import app_of
from support.github.routes.oauth import CLIENT_ID
from support.github.routes.web_flow import CLIENT_SECRET, WEBHOOK_SECRET
from support.repos import DIFFPROOF

API_KEY = "the-tests-api-key"
BUSY = ("queued", "running", "publishing")


def until(condition, seconds=90):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.1)
    return value


@contextmanager
def clean_folder():
    """For a script: a home folder of its own, and none of the developer's settings or keys."""
    kept = {name: os.environ[name] for name in ("PATH", "LANG") if name in os.environ}
    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, kept | {"HOME": home}, True):
        Path(home, ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
        yield Path(home)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def signed(body, event="pull_request", secret=WEBHOOK_SECRET):
    return {
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": str(uuid.uuid4()),
        "X-Hub-Signature-256": f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}",
    }


def about(repo):
    """The part of a payload that names the repository, and its installation if it has one."""
    ids = [id_ for id_, names in app_of(repo.github).installations.items() if repo.name in names]
    installation = {"installation": {"id": ids[0]}} if ids else {}
    return {"repository": {"full_name": repo.name}, **installation}


def pull_payload(pull, action="opened"):
    return {"action": action, "pull_request": pull.json(), **about(pull.repo)}


def diff_of(path, text):
    lines = text.splitlines(keepends=True)
    head = f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{len(lines)} @@\n"
    return f"diff --git a/{path} b/{path}\nnew file mode 100644\n{head}+{'+'.join(lines)}"


def app_variables(github):
    app = app_of(github)
    return {
        "GITHUB_APP_ID": app.id,
        "GITHUB_PRIVATE_KEY": app.private_key,
        "GITHUB_WEBHOOK_SECRET": WEBHOOK_SECRET,
        "GITHUB_CLIENT_ID": CLIENT_ID,
        "GITHUB_CLIENT_SECRET": CLIENT_SECRET,
    }


def sign_in(browser, github, login, *repos):
    """Take a client through GitHub's sign-in, as a user who sees these repositories."""
    github.state["browser"] = github.token(login, repos=frozenset(repo.name for repo in repos))
    there = browser.get("/auth/github", follow_redirects=False).headers["Location"]
    back = httpx2.get(there, trust_env=False).headers["Location"]
    assert browser.get(back, follow_redirects=False).status_code == 303
    browser.headers["X-CSRF-Token"] = browser.get("/api/v1/me").json()["csrf"]
    return browser


class Deployment(ExitStack):
    """`variables` are for every process; None leaves one out."""

    def __init__(self, folder, github, **variables):
        super().__init__()
        self.folder, self.github, port = folder, github, free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.variables = app_variables(github) | {
            "GITHUB_API_URL": github.api,
            "PORT": port,
            "SERVER_URL": self.url,
            "DIFFPROOF_API_KEYS": API_KEY,
            "DIFFPROOF_OFFLINE": 1,
            "ENCRYPTION_KEY": "ab" * 32,
            "DATABASE_URL": f"sqlite:///{folder}/server.sqlite",
            **variables,
        }
        self.api = self.client(headers={"Authorization": f"Bearer {API_KEY}"})
        self.log_file = folder / "server.log"

    def client(self, **options):
        return self.enter_context(
            httpx2.Client(base_url=self.url, trust_env=False, timeout=60, **options)
        )

    def start(self, *command, machine="main", **variables):
        """Processes on one `machine` share their folders."""
        home = self.folder / machine
        (home / "tmp").mkdir(parents=True, exist_ok=True)
        given = {"HOME": home, "TMPDIR": home / "tmp"} | self.variables | variables
        env = os.environ | {name: str(value) for name, value in given.items() if value is not None}
        with self.log_file.open("a") as log:
            process = subprocess.Popen([DIFFPROOF, *command], cwd=home, env=env, stderr=log)
        self.callback(stop, process)
        return process

    def serve(self, **variables):
        process = self.start("serve", **variables)

        def answers():
            assert process.poll() is None, self.log_file.read_text()
            try:
                return self.api.get("/health/ready").is_success
            except httpx2.TransportError:
                return False

        until(answers)
        return process

    def deliver(self, payload, event="pull_request"):
        body = json.dumps(payload).encode()
        return self.api.post("/webhook", content=body, headers=signed(body, event))

    def get(self, path, **query):
        return self.api.get(f"/api/v1{path}", params=query).raise_for_status().json()

    def send(self, method, path, body=None):
        response = self.api.request(method, f"/api/v1{path}", json=body)
        assert response.is_success, response.text
        return response.json()

    def reviews_of(self, pull):
        return self.get("/reviews", repository=pull.repo.name, pull_request=pull.number)

    def settled(self, pull, count=1):
        """The pull request's reviews, newest first, once there are `count` and none is busy."""

        def quiet():
            rows = self.reviews_of(pull)
            return len(rows) >= count and all(row["state"] not in BUSY for row in rows) and rows

        return until(quiet)

    def finished(self, review_id):
        until(lambda: self.get(f"/reviews/{review_id}")["state"] not in BUSY)
        return self.get(f"/reviews/{review_id}")

    def log(self):
        return [json.loads(line) for line in self.log_file.read_text().splitlines()]


def stop(process):
    process.terminate()
    try:
        process.wait(40)
    finally:
        process.kill()
