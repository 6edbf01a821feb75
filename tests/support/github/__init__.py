"""A stand-in GitHub on loopback, with real git repositories behind it.

    with GitHub(tmp_path) as github:
        shop = github.create_repo("acme/shop", {"a.py": "x = 1\\n"})
        pull = shop.open_pull({"a.py": "x = y\\n"})
        diffproof("review", "--pr", pull.url, "--post", cwd=tmp_path, env=github.env())

It is laid out as an Enterprise Server. Each module in `routes` registers its own routes, and every
REST call and reply is checked against GitHub's OpenAPI description.
"""

from importlib import import_module
from pathlib import Path

from support.github.server import GitHub

for _module in sorted((Path(__file__).parent / "routes").glob("[a-z]*.py")):
    import_module(f"support.github.routes.{_module.stem}")

__all__ = ["GitHub"]
