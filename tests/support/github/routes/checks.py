"""Check runs and commit statuses."""

from support.github.routing import Refusal, Reply, found, route, sized

REPO = "/repos/{owner}/{repo}"


@route(f"POST {REPO}/check-runs", needs="checks")
def create_run(call):
    run = {"id": next(call.github.ids), "status": "queued", "output": {}, "annotations": []}
    call.repo.check_runs.append(_updated(run, call.body))
    return Reply(_json(run), 201)


@route(f"PATCH {REPO}/check-runs/{{check_run_id}}", needs="checks")
def update_run(call):
    runs = {run["id"]: run for run in call.repo.check_runs}
    return _json(_updated(found(runs.get(int(call.params["check_run_id"]))), call.body))


@route(f"GET {REPO}/commits/{{ref}}/check-runs")
def list_runs(call):
    commit = call.repo.bare.git("rev-parse", call.params["ref"])
    runs = [run for run in call.repo.check_runs if run["head_sha"] == commit]
    runs = [run for run in runs if call.query.get("check_name", run["name"]) == run["name"]]
    if call.query.get("filter") != "all":
        runs = [*{run["name"]: run for run in runs}.values()]
    return call.page([_json(run) for run in reversed(runs)], "check_runs")


@route(f"POST {REPO}/statuses/{{sha}}", needs="statuses")
def create_status(call):
    if max(sized(call.body.get("description", ""), 140), default="") > "\uffff":
        raise Refusal(422, "Validation Failed", ["description doesn't accept 4-byte Unicode"])
    call.repo.statuses.append(call.body | {"sha": call.params["sha"]})
    return Reply(call.body, 201)


def _updated(run, fields):
    """Annotations are appended, never replaced."""
    output = dict(fields.get("output", {}))
    added = output.pop("annotations", [])
    sized(output.get("summary", "").encode(), 65_535)
    if len(added) > 50 or any(len(note.get("title", "")) > 255 for note in added):
        raise Refusal(422, "Invalid request")
    run.update(fields, output=run["output"] | output, annotations=run["annotations"] + added)
    if "conclusion" in fields:
        run["status"] = "completed"
    return run


def _json(run):
    shown = {key: value for key, value in run.items() if key != "annotations"}
    return shown | {"output": run["output"] | {"annotations_count": len(run["annotations"])}}
