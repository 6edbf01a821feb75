"""The four git hooks, run by git, and `diffproof push`."""

import os
from itertools import count

import inputs
from timing import once

from subjects.reviews import finding_model
from support.repos import Repo


def hook(bench):
    message = bench.folder / "message"

    def run(name, *args, **options):
        return once(["git", "hook", "run", name, "--", *args], bench.clone.root, **options)

    def pre_commit(change):
        inputs.stage(bench.clone, change, inputs.FAULT)
        return run("pre-commit", says=inputs.FOUND, codes=[1])

    def draft(change):
        inputs.stage(bench.clone, change)
        message.write_text("")
        timing = run("prepare-commit-msg", message, says="", env=model)
        assert "the last item" in message.read_text()
        return timing

    def check(lines):
        message.write_text("wip\n\n" + "The total is rounded once, at the end.\n" * lines)
        return run("commit-msg", message, says="message/vague")

    os.environ["DIFFPROOF_CACHE"] = "0"
    bench.run("hooks", "install", says="pre-commit")
    bench.each_change("The pre-commit hook", pre_commit)
    with finding_model() as model:
        bench.each_change("The prepare-commit-msg hook", draft)
    bench.sizes("The commit-msg hook", "lines", (2, 20, 200), check)


def push(bench):
    numbers = count()

    def outgoing(change, more=None):
        """A remote that has the base, and the arguments to push the change there."""
        inputs.commit(bench.clone, change, more)
        remote = Repo.create(bench.folder / f"remote-{next(numbers)}", "--bare")
        inputs.borrow(remote, bench.clone, change[0])
        return remote, [remote.root, "HEAD:refs/heads/main"]

    def pre_push(change):
        _, where = outgoing(change, inputs.FAULT)
        return once(["git", "push", *where], bench.clone.root, inputs.FOUND, [1])

    def command(change):
        remote, where = outgoing(change)
        timing = bench.run("push", *where, says="PASSED")
        assert remote.git("rev-parse", "main") == bench.clone.git("rev-parse", "HEAD")
        return timing

    os.environ["DIFFPROOF_CACHE"] = "0"
    bench.run("hooks", "install", "pre-push", says="pre-push")
    bench.each_change("`git push`, stopped by the pre-push hook", pre_push)
    bench.each_change("`push`", command)
