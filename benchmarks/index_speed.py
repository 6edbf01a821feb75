"""Time the code index and a warm MCP call, and measure how often search finds a function.

    python benchmarks/index_speed.py REPOSITORY [--words] [--only speed|quality|mcp]

The repository is cloned, not changed. --words leaves embeddings out. For quality, the docstrings
are taken out of some of Python's own modules, and each one's first line is sought. Exits 1 if
indexing one changed file takes over a second.
"""

import argparse
import ast
import os
import statistics
import sys
import sysconfig
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from inputs import git
from timing import BIN, alternately, once

from diffproof.app.index import indexing
from diffproof.app.options import Options
from diffproof.impact.languages import language
from diffproof.store import words

MODULES = "calendar difflib ftplib gzip heapq ipaddress mailbox shutil statistics tempfile textwrap"
GOAL = 1.0
RUNS = 7


def touch(clone):
    """Add a function to a source file of middling size."""
    paths = [path for path in git(clone, "ls-files").splitlines() if language(path)]
    file = sorted((clone / path for path in paths), key=os.path.getsize)[len(paths) // 2]
    with file.open("a") as stream:
        stream.write(f"\nadded_{time.time_ns()} = 1\n")


def speed(clone):
    def run(*args):
        return once([BIN / "diffproof", "index", *args], clone, codes=(0,))

    first = run()
    again, search = alternately(
        [lambda: touch(clone) or run(), lambda: run("--search", "retry a failed request")], RUNS
    )
    print(f"{indexing.index(clone, Options()).passages:,} passages")
    for name, timing in {"first index": first, "one changed file": again, "search": search}.items():
        print(f"{name}: {timing.seconds:.2f} s, {timing.mebibytes:.0f} MiB")
    return again.seconds <= GOAL


def undocumented(folder):
    """Write the modules without docstrings, and give each function's file, name and summary."""
    folder.mkdir()
    git(folder, "init", "-q")
    for name in (f"{module}.py" for module in MODULES.split()):
        tree = ast.parse(Path(sysconfig.get_path("stdlib"), name).read_bytes())
        for node in ast.walk(tree):
            documented = isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Module)
            if documented and (text := ast.get_docstring(node)):
                node.body = node.body[1:] or [ast.Pass()]
                if isinstance(node, ast.FunctionDef) and len(node.body) > 1:
                    yield name, node.name, text.split("\n")[0], ast.unparse(node)
        (folder / name).write_text(ast.unparse(tree))


def quality(folder, models):
    cases = list(undocumented(folder))
    for model in models:
        options, ranks = Options(flags={"embedding_model": model}), defaultdict(list)
        indexing.index(folder, options)
        with indexing.open_index(folder, options) as index:
            for path, name, summary, source in cases:
                hits = index.search(summary, 10, index.model)
                found = [(hit.excerpt.path, hit.symbol.rpartition(".")[2]) for hit in hits]
                rank = found.index((path, name)) if (path, name) in found else 10
                shared = set(words.terms(summary)) & set(words.terms(f"{path} {source}"))
                for group in ["all"] if shared else ["all", "no shared word"]:
                    ranks[group].append(rank)
        for group, its in ranks.items():
            first, listed = its.count(0), len(its) - its.count(10)
            print(f"{model}, {group}: of {len(its)}, {first} first and {listed} in the top 10")


async def warm_calls(clone):
    from mcp import Client, StdioServerParameters

    command = str(BIN / "diffproof")
    server = StdioServerParameters(command=command, args=["mcp"], cwd=clone, env=dict(os.environ))
    calls = {"review_changes": {}, "impact": {"symbol": "main"}, "search_memory": {"query": "x"}}
    started = time.perf_counter()
    async with Client(server) as client:
        print(f"mcp start: {time.perf_counter() - started:.2f} s")
        for tool, arguments in calls.items():
            seconds = []
            for _ in range(RUNS + 1):
                touch(clone)
                started = time.perf_counter()
                assert not (await client.call_tool(tool, arguments)).is_error
                seconds.append(time.perf_counter() - started)
            print(f"mcp {tool}: {statistics.median(seconds[1:]):.3f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--words", action="store_true")
    parser.add_argument("--only", choices=["speed", "quality", "mcp"])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, clone = Path(name), Path(name, "clone")
        os.environ |= {"XDG_DATA_HOME": name, "XDG_CONFIG_HOME": name}
        os.environ["DIFFPROOF_EMBEDDING_MODEL"] = "none" if given.words else "local"
        git(folder, "clone", "-qs", given.repository.resolve(), clone)
        met = given.only not in (None, "speed") or speed(clone)
        if given.only in (None, "quality"):
            quality(folder / "modules", ["none"] if given.words else ["none", "local"])
        if given.only in (None, "mcp"):
            import anyio

            anyio.run(warm_calls, clone)
    sys.exit(not met)


if __name__ == "__main__":
    main()
