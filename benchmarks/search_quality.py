"""Measure how often a search of the code index finds a function, by words and with embeddings.

The docstrings are taken out of some of Python's own modules, and each one's first line is sought.
"""

import ast
import os
import subprocess
import sysconfig
import tempfile
from collections import defaultdict
from pathlib import Path

from diffproof.app.index import indexing
from diffproof.app.options import Options
from diffproof.store import words

MODULES = "calendar difflib ftplib gzip heapq ipaddress mailbox shutil statistics tempfile textwrap"


def undocumented(folder):
    """Write the modules without docstrings, and give each function's file, name and summary."""
    folder.mkdir()
    subprocess.run(["git", "init", "-q", folder], check=True)
    for name in (f"{module}.py" for module in MODULES.split()):
        tree = ast.parse(Path(sysconfig.get_path("stdlib"), name).read_bytes())
        for node in ast.walk(tree):
            documented = isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Module)
            if documented and (text := ast.get_docstring(node)):
                node.body = node.body[1:] or [ast.Pass()]
                if isinstance(node, ast.FunctionDef) and len(node.body) > 1:
                    yield name, node.name, text.split("\n")[0], ast.unparse(node)
        (folder / name).write_text(ast.unparse(tree))


def quality(folder):
    cases = list(undocumented(folder))
    for model in ("none", "local"):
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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"XDG_DATA_HOME": home, "XDG_CONFIG_HOME": home}
        quality(Path(home, "modules"))
