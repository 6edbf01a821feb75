"""Where a remedy's program runs: in the sandbox, if it could start the repository's code."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from diffproof.core.change import Target
from diffproof.core.errors import ToolError
from diffproof.ship.session import Session
from diffproof.workspace import process, toolchain
from diffproof.workspace.opening import open_workspace
from diffproof.workspace.sandbox import INSTALLED, Command, Sandbox

CREDENTIAL = re.compile(r"G(ITHUB|H)_\w*(TOKEN|KEY|SECRET)|\w+_API_KEY|DIFFPROOF_\w+")
TIMEOUT = 600


class Errand(Struct, frozen=True, kw_only=True):
    argv: Sequence[str]
    edits: Sequence[str]  # The only files that are taken out of the sandbox.
    runs_code: bool
    cwd: str = ""
    network: bool = False


class Site(Struct, frozen=True):
    """A folder that needs a remedy."""

    root: Path  # The user's checkout, with what they have installed.
    folder: Path
    files: Sequence[str]
    sandbox: Sandbox
    scratch: Path

    def run(self, errand: Errand) -> process.Finished:
        name, *arguments = errand.argv
        path = os.pathsep.join([toolchain.search_path(self.root), str(Path(sys.executable).parent)])
        outside = toolchain.find(name, path, self.root)
        installed = (str(self.root / folder / programs) for folder, programs in INSTALLED.items())
        # The project's own version is the one that CI runs, but it is the repository's code.
        pinned = not errand.network and shutil.which(name, path=os.pathsep.join(installed))
        if outside and not errand.runs_code and (not pinned or self.sandbox.unavailable()):
            env = process.without_git_variables() | {"PATH": path}
            env = {key: value for key, value in env.items() if not CREDENTIAL.fullmatch(key)}
            cwd = self.folder / errand.cwd
            return process.run([outside, *arguments], cwd=cwd, env=env, timeout=TIMEOUT)
        if not (pinned or outside):
            raise ToolError(f"{name} is not installed.")
        if reason := self.sandbox.unavailable():
            raise ToolError(reason)
        return self._confined(errand, [name if pinned else str(outside), *arguments])

    def _confined(self, errand: Errand, argv: list[str]) -> process.Finished:
        """On a copy, since code that could write `.git` would run at our next call to git."""
        shutil.rmtree(self.scratch, ignore_errors=True)
        copy, home = self.scratch / "copy", self.scratch / "home"
        home.mkdir(parents=True)
        before = {path: (self.folder / path).read_bytes() for path in errand.edits}
        for path in self.files:
            if (self.folder / path).is_file():
                (copy / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(self.folder / path, copy / path, follow_symlinks=False)
        command = Command(
            argv=argv,
            folder=copy,
            home=home,
            timeout=TIMEOUT,
            cwd=errand.cwd,
            mounts=self.sandbox.installed(copy),
            network=errand.network,
        )
        done = self.sandbox.run(command)
        for path, old in before.items():
            edited = is_plain(copy, path) and (new := (copy / path).read_bytes()) != old
            if edited and (self.folder / path).read_bytes() == old:  # The user may be typing.
                (self.folder / path).write_bytes(new)
        return done


@contextmanager
def site_at(session: Session, folder: Path, files: Sequence[str], own: bool) -> Iterator[Site]:
    """Others' work never runs outside the sandbox, even in a checkout that the user trusts."""
    with open_workspace(session.root, Target(kind="snapshot", untrusted=not own)) as workspace:
        sandbox = Sandbox(workspace, session.settings)
        yield Site(session.root, folder, files, sandbox, workspace.scratch.folder / "remedy")


def is_plain(folder: Path, path: str) -> bool:
    """A file, with no link on the way to it."""
    file = folder.resolve() / path
    return file.is_file() and file.resolve() == file
