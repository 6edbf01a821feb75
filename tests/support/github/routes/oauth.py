"""Signing in as a user. Its errors come with status 200."""

from urllib.parse import urlencode

from support.github.routing import route

CLIENT_ID = "Iv1.stand-in"
# Each takes the call and gives the reply's fields. The web flow sends no grant type.
GRANTS = {}


@route("POST /login/device/code", rest=False)
def start_device_flow(call):
    if call.body["client_id"] != CLIENT_ID:
        return _reply(call, {"error": "device_flow_disabled"})
    codes = {"device_code": "device", "user_code": "ABCD-1234", "expires_in": 900, "interval": 0}
    return _reply(call, codes | {"verification_uri": f"{call.github.url}/login/device"})


@route("POST /login/oauth/access_token", rest=False)
def grant_token(call):
    return _reply(call, GRANTS[call.body.get("grant_type")](call))


def _device_grant(call):
    """Gives the errors in `state["device_errors"]` one by one, and then a token."""
    assert (call.body["client_id"], call.body["device_code"]) == (CLIENT_ID, "device")
    if errors := call.github.state.setdefault("device_errors", ["authorization_pending"]):
        return {"error": errors.pop(0)}
    return {"access_token": call.github.token(), "token_type": "bearer"}


GRANTS["urn:ietf:params:oauth:grant-type:device_code"] = _device_grant


def _reply(call, fields):
    return fields if call.headers["Accept"] == "application/json" else urlencode(fields).encode()
