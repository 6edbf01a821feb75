"""The jobs that are not reviews."""

import tempfile
from itertools import count
from pathlib import Path

from diffproof.app.index import indexing
from diffproof.app.learning.memory import Memory
from diffproof.app.pulls import pull_commands
from diffproof.core.errors import ToolError
from diffproof.core.redaction import redact_all
from diffproof.evals import runner
from diffproof.github.fetching import Remote, fetch_earlier
from diffproof.github.installations import default_head
from diffproof.github.pulls import get_pull, writers
from diffproof.server import tasks
from diffproof.server.jobs import clones
from diffproof.server.jobs.pulls import POSTER
from diffproof.server.jobs.turn import Turn
from diffproof.store import audit, jobs
from diffproof.store.packing import pack
from diffproof.store.records import Project


def obey(turn: Turn, task: tasks.Obey) -> None:
    service, job, trigger = turn.service, turn.job, task.trigger
    client = service.hub.client(job.installation)
    if not writers(client, trigger.repo)(task.author):
        return turn.move("skipped", detail="Commands need write access.")
    if trigger.command.name == "help":
        pull = get_pull(client, trigger.repo, trigger.number)
        pull_commands.acknowledge(client, trigger, pull, POSTER.scope, pull_commands.HELP)
        return turn.move("done")
    with service.store.writing() as db:
        jobs.lock(db)
        turn.move_within(db, "done")
        asked, project = tasks.ReviewPull(trigger=trigger), Project.on_github(trigger.repo)
        tasks.add_pull(service, db, asked, project, job.correlation)
        command, subject = trigger.command, f"pull request {trigger.number}"
        audit.add(
            db, task.author, f"/diffproof {command.name}", project.key, subject, command.finding
        )
    return None


def release_notes(turn: Turn, task: tasks.Merged) -> None:
    Memory(turn.service.store, task.project).merged(task.number)
    turn.move("done")


def evaluate(turn: Turn, task: tasks.Evaluate) -> None:
    finished = count(1)

    def done(_: str) -> None:
        turn.move("running", detail=f"{next(finished)} of {len(task.cases)} cases")

    with tempfile.TemporaryDirectory() as nowhere:
        options = turn.options(flags=task.flags)
        run = runner.run(task.cases, Path(task.clones or nowhere), options, done=done)
    turn.move("done", result=pack(redact_all(run)), detail=run.label)


def index(turn: Turn, task: tasks.Index) -> None:
    def progress(stage: str, done: int, total: int) -> None:
        turn.move("running", detail=f"{stage}: {done:,} of {total:,}")

    if task.folder:
        indexed = indexing.index(Path(task.folder), turn.options(), progress)
    else:
        hub, name = turn.service.hub, task.project.name
        client = hub.client(turn.job.installation)
        head = default_head(client, name)
        with clones.in_use(task.project.key) as clone:
            remote = Remote(hub.host.clone_url(name), hub.host, client.token)
            if not fetch_earlier(clone, remote, head):
                raise ToolError(f"Cannot fetch the default branch of {name}.")
            indexed = indexing.index(clone.root, turn.options(repository=name), progress, head)
    summary = f"{indexed.passages:,} passages, {indexed.embedded:,} of them embedded."
    turn.move("done", detail=f"{summary} {indexed.problem or ''}".strip())
