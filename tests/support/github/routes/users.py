"""Who is who, and who may write."""

from support.github.repos import user
from support.github.routing import Refusal, route


@route("GET /user")
def get_user(call):
    if not call.identity:
        raise Refusal(401, "Requires authentication")
    if call.identity.login.endswith("[bot]"):
        raise Refusal(403, "Resource not accessible by integration")
    return user(call.identity.login)


@route("GET /repos/{owner}/{repo}/collaborators/{username}/permission")
def get_permission(call):
    permission = call.repo.permissions.get(call.params["username"], "read")
    return {"permission": permission, "role_name": permission}
