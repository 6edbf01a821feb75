from contextlib import ExitStack

import pytest

from support import browsing
from support.repos import need


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright is open, its thread can run no other event loop."""
    need("chromium")
    if not browsing.AXE.is_file():
        pytest.skip("axe-core is missing; run scripts/ci/browser.sh")
    with browsing.chromium() as opened:
        yield opened


@pytest.fixture
def page(browser):
    """A fresh browser profile. A script error or a breach of the CSP fails the test."""
    faults = []
    with browser.new_context() as context:
        context.set_default_timeout(60_000)
        opened = context.new_page()
        opened.on("pageerror", faults.append)
        opened.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
        yield opened
    assert not faults


@pytest.fixture(scope="module")
def once(tmp_path_factory):
    """Starts something for a whole module, but from within a test's clean environment."""
    started = {}
    with ExitStack() as stack:

        def start(opener):
            if opener not in started:
                started[opener] = stack.enter_context(opener(tmp_path_factory.mktemp("once")))
            return started[opener]

        yield start
