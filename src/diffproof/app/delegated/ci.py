"""One CI job on a pull request's head, in the sandbox."""

import threading
import time
from pathlib import Path

from msgspec.structs import replace

from diffproof.app.delegated.messages import Order, Ran
from diffproof.app.delegated.profiles import Profile
from diffproof.core.errors import ToolError
from diffproof.core.settings import Settings, TestSettings
from diffproof.workspace import process
from diffproof.workspace.opening import open_workspace
from diffproof.workspace.testing import TestRunner

TO_REPORT = 60  # Seconds that the workflow's last job needs before the deadline.


def run_profile(clone: Path, order: Order, profile: Profile) -> Ran:
    """ToolError means that the job's command never started."""
    seconds = max(min(profile.seconds, order.deadline - TO_REPORT - time.time()), 1)
    setup = profile.setup if order.setup is None else order.setup
    tests = TestSettings(command=profile.command, setup=setup, timeout=seconds)
    # The setup has the network, so an outsider's change gets the dependencies of its base.
    target = replace(order.pull.target(), untrusted=order.pull.outside)
    started = time.monotonic()
    limit = threading.Timer(seconds, process.kill_all)  # It holds for the setup too.
    with open_workspace(clone, target) as workspace:
        limit.start()
        try:
            run = TestRunner(workspace, Settings(tests=tests)).run(workspace.head, "")
        except ToolError as error:
            if time.monotonic() - started < seconds:
                # A CI job takes nothing from the [tests] settings, which the error speaks of.
                raise ToolError(error.problem.replace("`tests.setup`", "The setup")) from None
            return Ran("timed_out", "The dependencies were still being installed.")
        finally:
            limit.cancel()
    if run.timed_out or time.monotonic() - started >= seconds:
        return Ran("timed_out", run.output)
    return Ran("success" if run.passed else "failure", run.output)
