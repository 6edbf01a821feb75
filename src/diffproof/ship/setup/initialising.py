"""`init`, as a list of things still to do. It overwrites nothing, so it can be run again."""

import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec import Struct

from diffproof.app.hooks.installing import hook_states, install
from diffproof.core.errors import UsageError
from diffproof.github import administration
from diffproof.github.host import NAME
from diffproof.ship.checkout import guess_default, remote_urls
from diffproof.ship.loop import retried
from diffproof.ship.session import Session, User
from diffproof.ship.setup import files
from diffproof.ship.setup.stacks import Stack, detect
from diffproof.ship.team.labels import COLOURS
from diffproof.workspace import process
from diffproof.workspace.files import SHARED, write_whole
from diffproof.workspace.repository import find_repository, output

DORMANT = (
    f"{files.REVIEW} is switched off, since the Action has no public home to name yet. Its first "
    "lines say how to turn it on; or delete it and run `diffproof init --action OWNER/NAME@REF`."
)


class Task(Struct, frozen=True):
    told: str
    do: Callable[[Session], None]
    on_github: bool = False  # It changes something there.


class Wishes(Struct, frozen=True, kw_only=True):
    name: str | None = None
    public: bool = False
    licence: str | None = None
    action: str | None = None
    local: bool = False
    hooks: bool = True
    labels: bool = False
    protect: bool = False


def plan(folder: Path, wishes: Wishes, user: User) -> list[Task]:
    """Says what it found. It reads this folder and nothing else."""
    repository = find_repository(folder)
    root = repository.root if repository else folder.resolve()
    if root == Path.home().resolve():
        raise UsageError("This is your home folder.", "Change to the project's own.")
    if wishes.local and (wishes.labels or wishes.protect or wishes.licence):
        raise UsageError("--labels, --protect and --license need GitHub.", "Drop them, or --local.")
    for place in (root / ".github", root / ".github/workflows"):
        if place.is_file():
            raise UsageError(f"{place} is a file, where a folder belongs.", "Rename it.")
    stacks = detect(root)
    none = "no Python, Node, Go or Rust project in the top folder, so there is no CI to add"
    user.say(f"Found {'; '.join(stack.summary() for stack in stacks) or none}.")
    branch = guess_default(repository) if repository else "main"
    texts = files.wanted(root, stacks, branch, wishes.action)
    tasks = [Task(f"Write {p}", partial(_write, p, text)) for p, text in texts.items()]
    states = hook_states(repository) if repository else []
    if wishes.hooks and not (states and all(hook.state == "installed" for hook in states)):
        tasks.append(Task("Install the git hooks", _install_hooks))
    homeless = not (repository and remote_urls(repository)) and not wishes.local
    return tasks + _on_github(root, wishes, stacks, homeless)


def _on_github(root: Path, wishes: Wishes, stacks: list[Stack], homeless: bool) -> list[Task]:
    tasks: list[Task] = []
    licence = wishes.licence or ("mit" if homeless else "none")
    if licence.lower() != "none" and not files.has_named(root, "licen", "copying", "unlicense"):
        tasks.append(Task(f"Write LICENSE ({licence})", partial(_license, licence)))
    if homeless:
        name = wishes.name or re.sub(r"[^\w.-]+", "-", root.name, flags=re.ASCII)
        if not re.fullmatch(NAME, name if "/" in name else f"me/{name}", re.ASCII):
            raise UsageError(f"'{name}' cannot name a repository.", "Give --name [OWNER/]NAME.")
        kind = "public" if wishes.public else "private"
        create = partial(_create, name, wishes.public)
        tasks.append(
            Task(f"Create the {kind} repository {name} on GitHub, as `origin`", create, True)
        )
    if wishes.labels:
        tasks.append(Task("Add the labels that `diffproof team label` uses", _add_labels, True))
    if wishes.protect:
        tasks.append(Task("Protect the default branch", partial(_protect, stacks), True))
    return tasks


def ensure_repository(folder: Path) -> None:
    if not find_repository(folder):
        output(process.run(["git", "init", "--quiet", "--initial-branch=main"], cwd=folder))


def next_step(session: Session) -> str:
    branch = session.git.guess_default()
    if not session.hosted:
        return "Next: commit the new files. The hooks review each commit and push."
    if session.git.tracked(branch):
        return 'Next: `git add` the new files, then `diffproof ship "Set up diffproof"`.'
    return (
        f"Next: commit, and make the first push with `diffproof push -u {session.git.remote} "
        f"{branch}`. From then on, `diffproof ship` takes each change to its merge."
    )


def _write(path: str, text: str, session: Session) -> None:
    if not (session.root / path).exists():  # It may have appeared while we asked.
        write_whole(session.root / path, text.encode(errors="replace"), SHARED)
        session.say(f"Wrote {path}.")
    if files.DORMANT in text:
        session.say(DORMANT)


def _install_hooks(session: Session) -> None:
    hooks = install(session.git.repository)
    if done := [hook.name for hook in hooks if hook.state == "installed"]:
        session.say(f"Installed the hooks: {', '.join(done)}.")
    for hook in hooks:
        if hook.advice:
            session.say(f"{hook.name}: {hook.detail}. {hook.advice}")


def _license(key: str, session: Session) -> None:
    text = retried(session, lambda: administration.licence_text(session.client, key))
    if text is None:
        remedy = "Use an SPDX id such as mit or apache-2.0, or `none`."
        raise UsageError(f"GitHub knows no licence '{key}'.", remedy)
    holder = session.git.read("config", "user.name") or "the authors"
    text = text.replace("[year]", time.strftime("%Y")).replace("[fullname]", holder)
    _write("LICENSE", text, session)


def _create(name: str, public: bool, session: Session) -> None:
    client = session.client
    owner = "" if "/" in name else retried(session, lambda: administration.login(client)) + "/"
    repo = owner + name

    def create() -> None:
        found = administration.find(client, f"/repos/{repo}")
        if not found:
            administration.create_repo(client, repo, private=not public)
        # An empty one is what a run that was cut short leaves.
        elif found["private"] == public or administration.find_branch(
            client, repo, found["default_branch"]
        ):
            remedy = "Choose another with --name, or use it with `git remote add origin URL`."
            raise UsageError(f"{repo} exists already.", remedy)

    retried(session, create)
    session.git.run("remote", "add", "origin", client.host.clone_url(repo))
    session.hosted = repo
    session.say(f"Created {client.host.web}/{repo}, which is {'public' if public else 'private'}.")


def _add_labels(session: Session) -> None:
    def add() -> None:
        existing = administration.labels(session.client, session.repo)
        for name, colour in COLOURS.items():
            if name.lower() not in existing:
                administration.create_label(session.client, session.repo, name, colour)

    retried(session, add)
    session.say(f"These labels exist now: {', '.join(COLOURS)}.")


def _protect(stacks: list[Stack], session: Session) -> None:
    client, repo, name = session.client, session.repo, retried(session, lambda: session.default)
    branch = retried(session, lambda: administration.find_branch(client, repo, name))
    if not branch:
        session.say(f"{name} is not pushed yet. Once it is, run `diffproof init --protect` again.")
    elif branch["protected"]:
        session.say(f"{name} is protected already, and its rules were kept.")
    else:
        # A required check that no workflow reports would block every merge.
        ci = session.root / files.CI
        text = ci.read_text(errors="replace") if ci.is_file() else ""
        jobs = [stack.job for stack in stacks if f"\n  {stack.job}:\n    runs-on" in text]
        retried(session, lambda: administration.protect(client, repo, name, jobs))
        session.say(f"{name} now needs {', '.join(['a pull request', *jobs])}.")
