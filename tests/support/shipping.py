"""A user's clone of a repository on the stand-in GitHub, with CI behind it."""

import contextlib
import io
import re
from dataclasses import dataclass

from diffproof.cli.main import diffproof
from diffproof.core.errors import DiffproofError
from support.github.routes.ci import Job, actions
from support.github.routes.merging import rules

TAX = {"shop/tax.py": "RATE = 20\n"}
UNFORMATTED = {"shop/tax.py": "RATE   =   20\n"}
CRASH = 'File "/home/runner/work/shop/shop/shop/tax.py", line 1\nValueError: the rate must be 21'
LINT = Job(
    lambda read: "Would reformat: shop/tax.py" if "  =" in read("shop/tax.py") else None,
    "ruff format --check .",
)
TESTS = Job(lambda read: CRASH if "20" in read("shop/tax.py") else None, "pytest")


@dataclass
class Ran:
    code: int
    text: str


def run_here(folder, *args):
    """In this process, which saves starting Python."""
    out = io.StringIO()
    with contextlib.chdir(folder), contextlib.redirect_stdout(out), contextlib.redirect_stderr(out):
        try:
            code = diffproof.main([*map(str, args)], "diffproof", standalone_mode=False)
        except DiffproofError as error:
            return Ran(2, f"{out.getvalue()}{error}")
    return Ran(code, out.getvalue())


class Desk:
    def __init__(self, hosted, folder):
        self.hosted, self.github = hosted, hosted.github
        self.clone = hosted.clone(folder)
        self.git, self.root = self.clone.git, self.clone.root
        self.ci, self.rules = actions(hosted), rules(hosted)
        self.ci.jobs["lint"] = LINT
        self.first = self.remote("rev-parse", "main")

    def remote(self, *args):
        return self.hosted.bare.git(*args, check=False)

    def run(self, *args):
        return run_here(self.root, *args)

    def installed(self, *args):
        done = self.clone.run(*args)
        return Ran(done.returncode, done.stdout + done.stderr)

    def propose(self, files=TAX):
        self.clone.stage(files)
        ran = self.run("ship", "Add tax", "--no-merge")
        assert ran.code == 0, ran.text
        return self.hosted.pulls[1]

    def on_main(self, files):
        """As if it had been merged some time ago."""
        self.first = self.hosted.push(files)
        self.git("pull", "-q", str(self.hosted.bare.root), "main")
        self.git("update-ref", "refs/remotes/origin/main", "HEAD")

    @property
    def landed(self):
        """The subjects of the commits that the default branch has gained."""
        return self.remote("log", "--format=%s", f"{self.first}..main").splitlines()

    def calls(self, pattern):
        return [call for call in self.github.calls if re.search(pattern, call.line)]

    def snapshot(self):
        return {file: file.stat().st_mtime_ns for file in self.root.rglob("*") if file.is_file()}
