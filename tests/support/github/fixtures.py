"""Fixtures for a conftest to import."""

import pytest

from support.github import GitHub

SHOP = {
    "shop/__init__.py": "",
    "shop/prices.py": "def total(items):\n    return sum(items)\n",
    "shop/cart.py": "from shop.prices import total\n\n\ndef pay(items):\n    return total(items)\n",
}


@pytest.fixture
def github(tmp_path, monkeypatch):
    """The stand-in, as the only GitHub that anything in the test can reach."""
    with GitHub(tmp_path) as server:
        monkeypatch.setenv("GITHUB_API_URL", server.api)
        monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
        yield server


@pytest.fixture
def shop(github):
    return github.create_repo("acme/shop", SHOP)


def broken(*names):
    """A module with one high finding for each name."""
    return "\n\n".join(f"def use_{name}():\n    return {name}\n" for name in names)


def summary_of(pull):
    (found,) = [c.body for c in pull.comments if c.body.startswith("<!-- diffproof:summary ")]
    return found
