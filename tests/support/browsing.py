"""Chromium, and a real `diffproof dashboard` for it to open."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from support.repos import DIFFPROOF
from support.serving import stop

AXE = Path(__file__).parents[2] / ".tools/axe.min.js"
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@contextmanager
def chromium():
    expect.set_options(timeout=60_000)
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@contextmanager
def dashboard(home, github_api, *flags, **variables):
    """The link that it prints."""
    env = os.environ | {"HOME": str(home), "DIFFPROOF_OFFLINE": "1", "GITHUB_API_URL": github_api}
    argv, env = [DIFFPROOF, "dashboard", *flags], env | variables
    with subprocess.Popen(argv, cwd=home, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = process.stdout.readline().strip()
            assert link, "The dashboard did not start."
            yield link
        finally:
            stop(process)


def faults_of(page):
    """What axe-core finds in either theme, and whether the page is wider than a phone's screen."""
    page.evaluate("document.querySelectorAll('details:not([name])').forEach(d => d.open = true)")
    found = _violations(page)
    page.set_viewport_size({"width": 375, "height": 700})
    width = page.evaluate("document.documentElement.scrollWidth")
    page.set_viewport_size({"width": 1280, "height": 720})
    return found + [f"{width} pixels wide"] * (width > 375)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def _violations(page):
    page.evaluate(AXE.read_text())
    found = []
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        for one in page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]:
            node = one["nodes"][0]
            found.append((theme, one["impact"], one["id"], node["html"], node["failureSummary"]))
    return found
