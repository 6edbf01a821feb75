"""Real git repositories, and the installed command."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from diffproof.analyzers.job import Job
from diffproof.core.change import Target
from diffproof.core.settings import Settings
from diffproof.workspace.cache import Cache
from diffproof.workspace.exclusions import Exclusions, with_skips
from diffproof.workspace.opening import open_workspace

DIFFPROOF = str(Path(sys.executable).with_name("diffproof"))


def need(program):
    """The path of a program; without it the test skips, which fails in CI."""
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def diffproof(*args, cwd, stdin="", env=None):
    return subprocess.run(
        [DIFFPROOF, *map(str, args)],
        cwd=cwd,
        input=stdin,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        check=False,
        timeout=120,
    )


class Repo(ExitStack):
    def __init__(self, root):
        super().__init__()
        self.root = root

    @classmethod
    def create(cls, root, *options):
        root.mkdir(parents=True)
        repo = cls(root)
        repo.git("init", "-q", *options)
        return repo

    def git(self, *args, check=True):
        done = subprocess.run(["git", *args], cwd=self.root, capture_output=True, check=False)
        assert not (check and done.returncode), done.stderr
        return done.stdout.decode(errors="replace").rstrip("\n")

    def write(self, files):
        """Text or bytes by path; None deletes."""
        for path, content in files.items():
            file = self.root / path
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content.encode() if isinstance(content, str) else content)

    def stage(self, files):
        self.write(files)
        self.git("add", "-A")

    def commit(self, files, message="Change"):
        self.stage(files)
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def workspace(self, ignore=(), **target):
        """The uncommitted work, or another target, open until the test ends."""
        opened = self.enter_context(open_workspace(self.root, Target(**target)))
        return with_skips(opened, Exclusions(opened, ignore))

    def job(self, **settings):
        chosen = Settings(**settings)
        workspace = self.workspace(chosen.ignore)
        return Job(workspace, chosen, Cache(workspace.repository, chosen))

    def run(self, *args, **options):
        return diffproof(*args, cwd=self.root, **options)

    def review(self, *args, **options):
        """The JSON report of `diffproof review`, with its exit code under "exit"."""
        done = self.run("review", "--output", "json", *args, **options)
        assert done.stdout, done.stderr
        return json.loads(done.stdout) | {"exit": done.returncode}
