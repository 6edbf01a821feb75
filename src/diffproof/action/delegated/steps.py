"""Fetch, work and report. Only `work` runs the change's code, and it alone has no token."""

import io
import os
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from diffproof.action import runner
from diffproof.action.delegated.calling import call
from diffproof.action.delegated.parcels import Parcels
from diffproof.action.runner import mask, variable
from diffproof.action.set_up import install
from diffproof.app.delegated import analysis, ci
from diffproof.app.delegated.messages import (
    ANSWER_PATH,
    CLAIM_PATH,
    MAX_ANSWER_BYTES,
    Answer,
    Failed,
    Grant,
    Order,
)
from diffproof.app.delegated.profiles import PROFILES
from diffproof.app.setup import tool_installs
from diffproof.core.errors import DiffproofError, UsageError
from diffproof.core.redaction import redact, redact_all
from diffproof.github import dispatching
from diffproof.github.client import Client
from diffproof.github.errors import GitHubError
from diffproof.github.fetching import Remote, bare_clone, fetch_pull
from diffproof.github.host import configured_host


def fetch(folder: Path) -> None:
    """Claim the order, and pack it with its commits."""
    parcels, host = _parcels(folder), configured_host()
    grant = msgspec.json.decode(call(CLAIM_PATH), type=Grant)
    mask(grant.token)
    pull, packed = grant.order.pull, io.BytesIO()
    with tempfile.TemporaryDirectory() as scratch, Client(host, lambda: grant.token) as client:
        clone = bare_clone(Path(scratch))
        (clone.common_dir / "shallow").touch()  # So only the history that is needed comes.
        try:
            fetch_pull(clone, Remote(host.clone_url(pull.repo), host, client.token), pull, own=True)
        finally:
            with suppress(GitHubError):  # It ends within the hour anyway.
                client.write("DELETE", "/installation/token")
        with tarfile.open(fileobj=packed, mode="w") as archive:
            archive.add(scratch, ".")
    parcels.write("order", msgspec.json.encode(grant.order))
    parcels.write("commits", packed.getvalue())
    runner.log("Fetched.")


def work(folder: Path, install_tools: bool) -> None:
    """Do what the order says. Neither the log nor the exit code tells how it came out."""
    if "ACTIONS_ID_TOKEN_REQUEST_URL" in os.environ:
        raise UsageError(
            "This job could call the server, so it must not run a pull request's code.",
            "Give it `permissions: {}`.",
        )
    parcels = _parcels(folder)
    with tempfile.TemporaryDirectory() as scratch:
        clone, tools = Path(scratch, "clone"), Path(scratch, "tools")
        try:
            order = msgspec.json.decode(parcels.read("order"), type=Order)
            with tarfile.open(fileobj=io.BytesIO(parcels.read("commits"))) as archive:
                archive.extractall(clone, filter="data")
            answer = _do(clone, order, tools if install_tools else None)
        except DiffproofError as error:
            answer = _failed(error)
    data = msgspec.json.encode(redact_all(answer))
    if len(data) > MAX_ANSWER_BYTES:
        data = msgspec.json.encode(Failed("The result is over 5 MB."))
    parcels.write("answer", data)
    runner.log("Done.")


def report(folder: Path) -> None:
    """Send the answer, or say that there is none. Then delete what the jobs passed on."""
    try:
        try:
            data = _parcels(folder).read("answer")
        except DiffproofError as error:
            data = msgspec.json.encode(_failed(error))
        call(ANSWER_PATH, data)
    finally:
        with Client(configured_host(), lambda: variable("GITHUB_TOKEN")) as client:
            run = variable("GITHUB_RUN_ID")
            dispatching.delete_artifacts(client, variable("GITHUB_REPOSITORY"), run)
    runner.log("Reported.")


def _do(clone: Path, order: Order, tools: Path | None) -> Answer:
    if order.profile:
        return ci.run_profile(clone, order, PROFILES[order.profile])
    missing = _install(clone, order, tools) if tools else []
    done = analysis.run_tools(clone, order)
    notices = [f"{name} could not be installed on the runner." for name in missing]
    return replace(
        done, analysis=replace(done.analysis, notices=(*done.analysis.notices, *notices))
    )


def _install(clone: Path, order: Order, folder: Path) -> list[str]:
    """The names of the tools that failed to install."""
    folder.mkdir()
    os.environ["PATH"] = f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
    plan = tool_installs.plan(clone, order.pull.target(), analysis.options_of(order), folder)
    return [name for name, steps in plan.items() if install(steps, folder) is not None]


def _parcels(folder: Path) -> Parcels:
    return Parcels(folder, variable("GITHUB_RUN_ID"))


def _failed(error: DiffproofError) -> Failed:
    return Failed(redact(str(error))[:2000])
