import os
import shutil
from pathlib import Path

import pytest

from diffproof.analyzers.job import Job
from diffproof.analyzers.outside import catalog, check
from diffproof.core.settings import Settings
from diffproof.workspace.cache import Cache

INSTALLED = Path(__file__).parents[3] / ".tools/bin"  # By scripts/ci/linters.sh.


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """Puts the real tools on PATH, behind a folder for the programs that a test writes."""
    folder = tmp_path / "programs"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}:{INSTALLED}:{os.environ['PATH']}")

    def write(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return write


@pytest.fixture
def only_git(tmp_path, monkeypatch):
    (tmp_path / "programs/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "programs"))


@pytest.fixture
def analyse(repo):
    """Review the uncommitted work with one tool, asked for unless `asked` is false."""

    def run(name, asked=True, hurried=False, untrusted=False, **given):
        others = tuple(other for other in catalog.names(Settings()) if other != name)
        settings = Settings(enabled_tools=(name,) * asked, disabled_tools=others, **given)
        workspace = repo.workspace(untrusted=untrusted)
        return check.run(Job(workspace, settings, Cache(workspace.repository, settings), hurried))

    return run
