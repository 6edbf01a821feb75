"""What a browser does on GitHub: authorise an App, and create one from a manifest."""

import base64
import hashlib
import json
import secrets
from urllib.parse import parse_qsl, urlencode

from support.github.routes.apps import app_of
from support.github.routes.oauth import CLIENT_ID, GRANTS
from support.github.routing import Reply, found, route

CLIENT_SECRET = "the stand-in's client secret"
WEBHOOK_SECRET = "the stand-in's webhook secret"


@route("GET /login/oauth/authorize", rest=False)
def authorize(call):
    """The user is the one whose token is in `state["browser"]`."""
    query = call.query
    assert (query["client_id"], query["code_challenge_method"]) == (CLIENT_ID, "S256")
    grant = query["code_challenge"], call.github.state["browser"]
    return _back(call, query["redirect_uri"], grant)


def _web_grant(call):
    body = call.body
    challenge, token = call.github.state.get("codes", {}).pop(body["code"], (None, None))
    proof = base64.urlsafe_b64encode(hashlib.sha256(body["code_verifier"].encode()).digest())
    if (body["client_id"], body["client_secret"]) != (CLIENT_ID, CLIENT_SECRET):
        return {"error": "incorrect_client_credentials"}
    if proof.decode().rstrip("=") != challenge:
        return {"error": "bad_verification_code"}
    return {"access_token": token, "token_type": "bearer"}


GRANTS[None] = _web_grant


@route("POST /settings/apps/new", rest=False)
def create_app(call):
    manifest = json.loads(dict(parse_qsl(call.data.decode()))["manifest"])
    call.github.state["manifest"] = manifest
    return _back(call, manifest["redirect_url"], manifest)


@route("POST /app-manifests/{code}/conversions")
def convert(call):
    found(call.github.state.get("codes", {}).pop(call.params["code"], None))
    app = app_of(call.github)
    made = {"id": int(app.id), "slug": app.slug, "html_url": f"{call.github.url}/apps/{app.slug}"}
    made |= {"pem": app.private_key, "webhook_secret": WEBHOOK_SECRET}
    return Reply(made | {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET}, 201)


def _back(call, url, meaning):
    code = secrets.token_hex(10)
    call.github.state.setdefault("codes", {})[code] = meaning
    query = urlencode({"code": code, "state": call.query["state"]})
    return Reply(status=302, headers={"Location": f"{url}?{query}"})
