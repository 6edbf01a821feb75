"""Run git where its hooks may refuse."""

import os
import subprocess
from pathlib import Path

from support.fake_secrets import noise
from support.repos import DIFFPROOF

CLEAN = "total = 1\n"
BUGGY = "def f():\n    return missing\n"
TOKEN = "gh" + "p_" + noise(36)


def attempt(repo, *args, **env):
    """Git's exit code, and all that it and its hooks printed."""
    path = f"{Path(DIFFPROOF).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["git", *args],
        cwd=repo.root,
        env=os.environ | {"PATH": path} | env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    return done.returncode, done.stdout + done.stderr


def executable(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(0o755)


def use_model(server):
    return {"DIFFPROOF_MODEL": "openai:test", "DIFFPROOF_BASE_URL": server.url}


def lenses_asked(server):
    return sorted(r.text.partition("## Your lens: ")[2].split()[0] for r in server.requests)


def nothing_found(request):
    return {"summary": "A change.", "findings": []}
