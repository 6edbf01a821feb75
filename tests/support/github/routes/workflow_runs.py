"""Dispatched workflow runs, their artifacts, and the issuer of their identity tokens."""

import time
import zlib
from dataclasses import dataclass, field
from functools import cache

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from support.github.routing import Refusal, Reply, found, route

REPO = "/repos/{owner}/{repo}"
ISSUER = "/_services/token"


@cache
def signing_key(name):
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def id_of(repo):
    return zlib.crc32(repo.name.encode())


@dataclass
class Dispatched:
    repo: object
    id: int
    workflow: str
    body: dict
    artifacts: dict = field(default_factory=dict)  # Each one's name and files, by id.

    def identity(self, audience, key="published", **changed):
        now, name = int(time.time()), self.repo.name
        claims = {
            "iss": self.repo.github.url + ISSUER,
            "aud": audience,
            "sub": f"repo:{name}@{id_of(self.repo)}:ref:refs/heads/main",
            "iat": now,
            "nbf": now - 300,
            "exp": now + 300,
            "repository": name,
            "repository_id": str(id_of(self.repo)),
            "repository_visibility": "private" if self.repo.private else "public",
            "run_id": str(self.id),
            "run_attempt": "1",
            "event_name": "workflow_dispatch",
            "workflow_ref": f"{name}/{self.workflow}@refs/heads/{self.body['ref']}",
        }
        return jwt.encode(claims | changed, signing_key(key), "RS256", {"kid": "published"})

    def identity_variables(self):
        """What a job with `id-token: write` gets."""
        github = self.repo.github
        token = github.token("identity[bot]", (), repos=frozenset())
        github.state.setdefault("identities", {})[token] = self
        return {
            "ACTIONS_ID_TOKEN_REQUEST_URL": f"{github.url}/_services/idtoken?api-version=2.0",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN": token,
        }


def dispatched(github):
    return github.state.setdefault("dispatched", [])


@route(f"GET {REPO}")
def get_repository(call):
    repo = call.repo
    return {
        "id": id_of(repo),
        "full_name": repo.name,
        "private": repo.private,
        "default_branch": "main",
    }


@route(f"POST {REPO}/actions/workflows/{{workflow_id}}/dispatches", needs="actions")
def dispatch(call):
    workflow = f".github/workflows/{call.params['workflow_id']}"
    found(call.repo.bare.git("ls-tree", call.body["ref"], workflow) or None)
    run = Dispatched(call.repo, next(call.github.ids), workflow, call.body)
    dispatched(call.github).append(run)
    if not call.body.get("return_run_details"):
        return Reply(status=204)
    return {"workflow_run_id": run.id, "html_url": f"{call.repo.url}/actions/runs/{run.id}"}


@route(f"GET {REPO}/actions/runs/{{run_id}}/artifacts")
def list_artifacts(call):
    runs = {run.id: run for run in dispatched(call.github) if run.repo is call.repo}
    artifacts = found(runs.get(int(call.params["run_id"]))).artifacts
    return call.page([{"id": i, "name": name} for i, (name, _) in artifacts.items()], "artifacts")


@route(f"DELETE {REPO}/actions/artifacts/{{artifact_id}}", needs="actions")
def delete_artifact(call):
    for run in dispatched(call.github):
        run.artifacts.pop(int(call.params["artifact_id"]), None)
    return Reply(status=204)


@route("DELETE /installation/token")
def revoke_token(call):
    del call.github.tokens[call.headers["Authorization"].split()[1]]
    return Reply(status=204)


@route("GET /_services/idtoken", rest=False)
def issue(call):
    token = call.headers.get("Authorization", "").removeprefix("Bearer ")
    if not (run := call.github.state.get("identities", {}).get(token)):
        raise Refusal(401, "Bad credentials")
    assert call.query["api-version"]
    return {"value": run.identity(call.query["audience"])}


@route(f"GET {ISSUER}/.well-known/openid-configuration", rest=False)
def discover(call):
    issuer = call.github.url + ISSUER
    return {"issuer": issuer, "jwks_uri": f"{issuer}/.well-known/jwks"}


@route(f"GET {ISSUER}/.well-known/jwks", rest=False)
def list_keys(_):
    key = jwt.algorithms.RSAAlgorithm.to_jwk(signing_key("published").public_key(), as_dict=True)
    return {"keys": [key | {"kid": "published", "alg": "RS256", "use": "sig"}]}
