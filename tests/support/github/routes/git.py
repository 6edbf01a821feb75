"""Git over smart HTTP, by git's own backend."""

import os
import subprocess

from support.github.routing import Refusal, Reply, route


@route("GET /{owner}/{repo}/info/refs", rest=False)
@route("POST /{owner}/{repo}/git-upload-pack", rest=False)
@route("POST /{owner}/{repo}/git-receive-pack", rest=False)
def serve(call):
    name = call.params["repo"].removesuffix(".git")
    hosted = call.github.repos.get(f"{call.params['owner']}/{name}".lower())
    pushing = "git-receive-pack" in (call.query.get("service"), call.path.rpartition("/")[2])
    if not call.identity and (pushing or not hosted or hosted.private):
        raise Refusal(401, "Unauthorized", headers={"WWW-Authenticate": 'Basic realm="GitHub"'})
    repo = call.find_repo(call.params["owner"], name)
    if pushing:
        call.require("contents")
    variables = {
        "GIT_PROJECT_ROOT": str(repo.bare.root),
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROTOCOL": call.headers.get("Git-Protocol", ""),
        "PATH_INFO": "/" + call.path.split("/", 3)[3],
        "REQUEST_METHOD": call.method,
        "QUERY_STRING": "&".join(f"{key}={value}" for key, value in call.query.items()),
        "CONTENT_TYPE": call.headers.get("Content-Type", ""),
        "HTTP_CONTENT_ENCODING": call.headers.get("Content-Encoding", ""),
        "REMOTE_USER": call.identity.login if call.identity else "",
    }
    done = subprocess.run(
        ["git", "http-backend"],
        input=call.data,
        env=os.environ | variables,
        capture_output=True,
        check=False,
    )
    head, _, body = done.stdout.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
    return Reply(body, int(headers.pop("Status", "200")[:3]), headers)
