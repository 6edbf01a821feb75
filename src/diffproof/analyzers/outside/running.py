"""Run one tool on a copy of one revision."""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from posixpath import join, normpath
from textwrap import shorten
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from diffproof.analyzers.job import Job
from diffproof.analyzers.outside import formats
from diffproof.analyzers.outside.configs import RULES, folders_above
from diffproof.analyzers.outside.grading import Result, graded
from diffproof.analyzers.outside.tool import Garbled, Tool, matcher
from diffproof.core.errors import ToolError
from diffproof.core.redaction import redact
from diffproof.workspace import process, toolchain
from diffproof.workspace.policy import Folder
from diffproof.workspace.sandbox import Command, Sandbox
from diffproof.workspace.tree import Tree

REPORT = "diffproof-report.sarif"
FILES_A_RUN = 2000  # Keeps a command line well within the system's limit.
# All of our environment that a tool gets outside the sandbox.
PASSED = ["HOME", "XDG_CACHE_HOME", "JAVA_HOME", "ASDF_DATA_DIR", "VOLTA_HOME"]
FOR_NETWORK = ["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"]
FOR_NETWORK += ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"]


class Unit(Struct, frozen=True):
    """One start of the program."""

    files: Sequence[str]
    cwd: str = ""
    language: str = ""


class Runner:
    def __init__(self, job: Job, tool: Tool, program: Path, config: Mapping[str, str]) -> None:
        self.tool = tool
        self._job = job
        self._program = program
        self._config = config
        repository = job.workspace.repository
        self._checkout = repository.root if repository else None
        # A program from the checkout is the repository's code, whatever it is called.
        foreign = not toolchain.find(str(program), "", self._checkout)
        confined = tool.sandboxed or foreign
        self._sandbox = Sandbox(job.workspace, job.settings) if confined else None
        self._home: Path | None = None

    def units(self, tree: Tree, paths: Sequence[str]) -> list[Unit]:
        tool = self.tool
        if tool.project:
            roots = {_project_of(tree, path, tool.project) for path in paths}
            return [Unit((), root) for root in sorted(r for r in roots if r is not None)]
        paths = [path for path in paths if path in tree.files]
        if tool.languages:
            used = (name for name, g in tool.languages.items() if any(map(matcher(g), paths)))
            return [Unit((), language=name) for name in used]
        size = FILES_A_RUN if "{files}" in tool.args else len(paths) + 1
        return [Unit(paths[start : start + size]) for start in range(0, len(paths), size)]

    def results(
        self, tree: Tree, paths: Sequence[str], edits: Mapping[str, str] = {}
    ) -> list[Result]:
        """What the tool says about these files of a revision, with some texts replaced."""
        units = self.units(tree, paths)
        if not units:
            return []
        copied = self._copied(tree, paths)
        written = {**edits, **self._config}
        key = ["outside", self.tool, self._stamps(paths), written, units]
        key.append([(path, tree.files[path]) for path in copied])
        # Advisories are published every day, so yesterday's answer will not do.
        cache = None if self.tool.networked else self._job.cache
        results = cache.get(key, list[Result]) if cache else None
        if results is None:
            folder = self._export(tree, copied, written)
            mounts = self._mounts(folder, paths)
            known = {*copied, *written}
            results = [r for unit in units for r in self._start(unit, folder, mounts, known)]
            if cache:
                cache.put(key, results)
        return results

    def _copied(self, tree: Tree, paths: Sequence[str]) -> list[str]:
        tool = self.tool
        wanted = {path for path in paths if path in tree.files}
        if tool.context:
            wanted.update(filter(matcher(tool.context), tree.files))
        # The revision's own config stays out, except for a project that policy does not know yet.
        is_config = matcher(tuple(name for name in tool.config if name != tool.project))
        kept = (path for path in wanted if path in self._config or not is_config(path))
        return sorted(p for p in kept if not (p.endswith(REPORT) or p.startswith(f"{RULES}/")))

    def _stamps(self, paths: Sequence[str]) -> list[object]:
        """What changes when the program is upgraded or the project's packages are."""
        folders = [self._checkout / name for name in self._installed(paths) if self._checkout]
        found = [self._program] if self._program.is_absolute() else []
        stats = [(f, f.stat()) for f in [*found, *folders] if f.exists()]
        return [(str(file.resolve()), stat.st_mtime_ns, stat.st_size) for file, stat in stats]

    def _installed(self, paths: Sequence[str]) -> list[str]:
        folders = {folder for path in paths for folder in folders_above(path)}
        name = self.tool.dependencies
        return sorted(join(folder, name) for folder in folders) if name else []

    def _export(self, tree: Tree, copied: Sequence[str], written: Mapping[str, str]) -> Path:
        scratch = self._job.workspace.scratch
        parent = Path(tempfile.mkdtemp(prefix="tool-", dir=scratch.folder))
        # Build caches carry over from head to base, unless head's code could have forged them.
        if not self._home or self._job.workspace.untrusted:
            self._home = parent / "home"
            self._home.mkdir()
        folder = parent / "project"
        folder.mkdir()
        try:
            tree.export(folder, copied)
            for path, text in written.items():
                scratch.write_file(folder / path, text.encode())
        except OSError as error:
            raise ToolError(f"Its files cannot be copied: {error.strerror}.") from error
        return folder

    def _mounts(self, folder: Path, paths: Sequence[str]) -> dict[Path, Path]:
        if not self._sandbox or not self._home:
            return {}
        caches = {self._home / name: Path.home() / name for name in self.tool.caches}
        found = {at: source for at, source in caches.items() if source.is_dir()}
        return found | self._sandbox.installed(folder, self._installed(paths))

    def _start(
        self, unit: Unit, folder: Path, mounts: Mapping[Path, Path], known: set[str]
    ) -> list[Result]:
        tool = self.tool
        finished = self._execute(unit, folder, mounts)
        place = self._sandbox.place(folder) if self._sandbox else folder
        if any("{report}" in arg for arg in tool.args):
            output = Folder(folder).text(join(unit.cwd, REPORT)) or ""
        else:
            output = getattr(finished, tool.stream).decode("utf-8-sig", errors="replace")
        try:
            found = formats.read(tool, output, finished.returncode)
        except ValueError as error:
            said = _gist(finished, place) or "it gave no reason"
            failed = isinstance(error, formats.Unfinished) or not output.strip()
            problem = f"It exited with {finished.returncode} and no usable report: {said}."
            raise (ToolError if failed else Garbled)(problem) from error
        results = []
        for result in graded(tool, (_relative(result, place) for result in found)):
            if path := _locate(result.path, place, unit.cwd, known) or self._stray(result, unit):
                results.append(replace(result, path=path))
        return results

    def _stray(self, result: Result, unit: Unit) -> str | None:
        """Where a result goes that names none of the files. None if it may be dropped."""
        tool = self.tool
        if result.severity == "low" or tool.dependencies in filter(None, result.path.split("/")):
            return None
        if tool.project:  # In generated code, or in a library's macro.
            return join(unit.cwd, tool.project)
        where = (
            f"'{redact(result.path)[:200]}', which it was not given" if result.path else "no file"
        )
        raise Garbled(f"It reports {redact(result.rule)[:100]} in {where}.")

    def _execute(self, unit: Unit, folder: Path, mounts: Mapping[Path, Path]) -> process.Finished:
        tool = self.tool
        argv = [str(self._program) if self._program.is_absolute() else tool.program]
        for arg in tool.args:
            filled = arg.replace("{report}", REPORT).replace("{language}", unit.language)
            # With ./ in front, no name can be taken for an option.
            argv += [f"./{path}" for path in unit.files] if arg == "{files}" else [filled]
        assert self._home
        if self._sandbox:
            command = Command(argv=argv, folder=folder, home=self._home, timeout=tool.timeout)
            command = replace(
                command, cwd=unit.cwd, env=tool.env, mounts=mounts, programs=tool.starts
            )
            if tool.probe:
                _probe(self._sandbox, command, tool.probe)
            return self._sandbox.run(command)
        passed = [*PASSED, *(FOR_NETWORK if tool.networked else [])]
        env = {name: os.environ[name] for name in passed if name in os.environ}
        env |= {"LANG": "C.UTF-8", "NO_COLOR": "1", "TMPDIR": str(self._home), **tool.env}
        env |= toolchain.variables(argv[0], toolchain.search_path(self._checkout))
        if tool.script and not self._program.read_bytes().startswith(b"#!"):
            argv.insert(0, "/bin/sh")
        return process.run(argv, cwd=folder / unit.cwd, env=env, timeout=tool.timeout)


def _probe(sandbox: Sandbox, command: Command, argv: Sequence[str]) -> None:
    # The tool's own installation may be what holds the probe's program.
    path = toolchain.variables(command.argv[0], toolchain.search_path())["PATH"]
    program = toolchain.find(argv[0], path) or argv[0]
    finished = sandbox.run(replace(command, argv=[str(program), *argv[1:]]))
    if finished.returncode:
        raise ToolError(
            f"It cannot load the project: {_gist(finished, sandbox.place(command.folder))}.",
            "Download the project's dependencies first; tools get no network.",
        )


def _project_of(tree: Tree, path: str, marker: str) -> str | None:
    return next((f for f in folders_above(path) if join(f, marker) in tree.files), None)


def _relative(result: Result, place: Path) -> Result:
    return replace(result, message=result.message.replace(f"{place}/", ""))


def _locate(named: str, place: Path, cwd: str, known: set[str]) -> str | None:
    """The file that a tool means. Some quote names as URLs; cargo counts from its workspace."""
    for name in (named, unquote(named)):
        for folder in (cwd, *folders_above(cwd)):
            full = normpath(join(place, folder, name.removeprefix("file://")))
            if (path := full.removeprefix(f"{place}/")) in known:
                return path
    return None


def _gist(finished: process.Finished, place: Path) -> str:
    """Standard output is never quoted, because half a report can hold a secret."""
    said = redact(finished.stderr.decode(errors="replace")).replace(f"{place}/", "")
    error = re.search(r"(?im)^.*\b(error|fatal|disabled)\b", said)
    return shorten(said[error.start() if error else 0 :][:2000], 250, placeholder="…").rstrip(".")
