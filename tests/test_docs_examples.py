"""The docs' examples work: commands are run, and files are loaded by the product.

A page's commands run in order in one sample clone, with the stand-in model and GitHub. Each must
exit 0. One that cannot run here goes in NOT_RUN, and a made-up name goes in `Reader.names`.
"""

import json
import os
import pty
import re
import subprocess
import textwrap
import tomllib
from contextlib import ExitStack
from pathlib import Path

import msgspec
import pytest
import yaml

from diffproof.server.policy import Policy, checked_review
from diffproof.ship.pipeline.reading import read_pipeline
from support import any_model
from support.github.fixtures import github, shop  # noqa: F401
from support.github.routes.ci import Job
from support.github.workflow import pull_event
from support.model_server import ModelServer
from support.repos import DIFFPROOF, need
from support.serving import free_port, stop, until
from support.shipping import Desk, run_here

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SAMPLE = {
    "src/cart.py": "LIMIT = 1\n",
    ".github/workflows/cd.yml": "on: workflow_dispatch\n",
    ".diffproof.toml": 'tests.command = "true {target}"\n',
}
NOT_RUN = {
    r"^(pipx?|uv|docker) ": "installs from the network",
    r"^(make|pytest|\.ci/run|scripts/)": "builds or tests this project, as CI does",
    r"benchmarks/": "needs clones of other projects, and minutes",
    r"^claude |\bgh ": "is another product's command, and needs an account",
    r"/decision$": "needs a review that an App holds, which tests/server sets up",
    r"--enable-tool osv-scanner": "asks a service on the network",
    r"\[OPTIONS\]": "is a synopsis",
}
# So that a new example reaches nothing but the stand-ins.
KNOWN = re.compile(r"(\w+=\S+ +)*(diffproof|git (add|commit|diff|switch)|curl|export) ")
ELSEWHERE = re.compile(r"://(?!127\.0\.0\.1:)|localhost|vllm|llamacpp|-cli\b|curl (?!.*127\.0)")
LASTING = re.compile(r"diffproof (serve|dashboard)\b")
BLOCK = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```|(?<=\n\n)((?: {4}(?:diffproof|git) [^\n]*\n)+)")


def blocks(page, *languages):
    for language, fenced, indented in BLOCK.findall(page.read_text()):
        if ("sh" if indented else language) in languages:
            yield language, textwrap.dedent(fenced or indented)


def commands(page):
    found = []
    for language, text in blocks(page, "sh", "bash", "console"):
        lines = text.replace("\\\n", " ").splitlines()
        if language == "console":
            lines = [line[2:] for line in lines if line.startswith("$ ")]
        found += filter(None, (re.sub(r"(^|\s+)# .*", "", line) for line in lines))
    return [line for line in found if not any(re.search(skip, line) for skip in NOT_RUN)]


def files(*languages):
    return pytest.mark.parametrize(
        "text",
        [
            pytest.param(text, id=page.name)
            for page in PAGES
            for _, text in blocks(page, *languages)
        ],
    )


@pytest.fixture
def model(monkeypatch):
    with ModelServer(any_model.answer, ["test", "qwen2.5-coder:7b"]) as server:
        monkeypatch.setenv("DIFFPROOF_OFFLINE", "1")
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.root)
        monkeypatch.setenv("OLLAMA_HOST", server.root)
        yield server


class Reader(ExitStack):
    """Someone at a terminal in a clone of the shop, who has work under way and answers yes."""

    def __init__(self, hosted, model, folder):
        super().__init__()
        self.log, self.port = folder / "log", free_port()
        hosted.push(SAMPLE)
        hosted.bare.git("branch", "v2", "main")
        self.desk = desk = Desk(hosted, folder / "clone")
        desk.ci.deployments |= {"cd.yml": Job(), "release": Job()}
        pull = hosted.open_pull({"shop/tax.py": "RATE = 20\n"})
        desk.git("fetch", "-q", hosted.bare.root, pull.branch)
        desk.git("switch", "-qc", "work")
        desk.clone.write(any_model.planted() | {"src/cart.py": "LIMIT = 2\n"})
        (desk.root / "event.json").write_text(json.dumps(pull_event(pull).payload))
        (desk.root / ".git/info/exclude").write_text("*.json\n*.jsonl\n")
        token = hosted.github.token()
        helper = f"!printf 'username=me\\npassword={token}\\n' #"
        desk.git("config", "credential.helper", helper)
        (Path.home() / ".curlrc").write_text("fail-with-body\nsilent\nnoproxy = *\n")
        self.env = os.environ | hosted.github.env(token)
        self.env |= {
            "PATH": f"{Path(DIFFPROOF).parent}{os.pathsep}{os.environ['PATH']}",
            "BROWSER": "true",
            "PORT": str(self.port),
            "ANTHROPIC_API_KEY": "a-key",
            "DIFFPROOF_MODEL": "openai:test",
            "DIFFPROOF_FAIL_ON": "critical",  # So that a finding leaves the exit code 0.
            "DIFFPROOF_SHIP_POLL": "0.001",
            "DIFFPROOF_SHIP_GRACE": "0.5",
            "DIFFPROOF_EMBEDDING_MODEL": "none",
        }
        self.names = {
            r"https://github\.com/OWNER/NAME/pull/\d+": lambda: pull.url,
            r"OWNER/NAME": lambda: hosted.name,
            r"(?<=--pr )\d+": lambda: str(pull.number),
            r"https://gateway\.example/v1": lambda: model.url,
            r"(?<=--port )\d+": lambda: str(free_port()),
            r"localhost:8000": lambda: f"127.0.0.1:{self.port}",
            r"(?<=/reviews/)ID": lambda: json.loads(self.log.read_text())["id"],
            r"\b3f9a1c\w*": self.finding,
        }
        self.found = None

    def finding(self):
        """The id of the planted fault, which is put back if an example has mended it."""
        if not self.found or "[-1]" in (self.desk.root / any_model.PATH).read_text():
            self.desk.clone.write(any_model.planted())
            self.found = self.desk.clone.review(env=self.env)["findings"][0]["id"]
        return self.found

    def type(self, line):
        for name, real in self.names.items():
            line = re.sub(name, lambda _, real=real: real(), line)
        assert KNOWN.match(line) and not ELSEWHERE.search(line), f"Not safe to run: {line}"
        for program in re.findall(r"\b(?:curl|jq|openssl)\b", line):
            need(program)
        if exported := re.match(r"export (\w+)=", line):
            line += f'; printf %s "${exported[1]}"'
        lasting = LASTING.match(line)
        process = self._start(f"exec {line}" if lasting else line)
        if lasting:
            until(lambda: process.poll() is not None or "http://" in self.log.read_text())
        code, said = process.poll() if lasting else process.wait(120), self.log.read_text()
        assert code == (None if lasting else 0) and "Traceback" not in said, f"{line}\n{said}"
        if exported:
            self.env[exported[1]] = said

    def _start(self, line):
        keyboard, terminal = pty.openpty()
        self.callback(os.close, keyboard)
        self.callback(os.close, terminal)
        os.write(keyboard, b"y\n" * 5)
        self.log.unlink(missing_ok=True)  # A server goes on writing to the one that it has.
        with self.log.open("w") as log:
            streams = {"stdin": terminal, "stdout": log, "stderr": log}
            argv = ["bash", "-o", "pipefail", "-c", line]
            process = subprocess.Popen(argv, cwd=self.desk.root, env=self.env, **streams)
        self.callback(stop, process)
        return process


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_the_commands_run(page, shop, model, tmp_path):  # noqa: F811
    with Reader(shop, model, tmp_path) as reader:
        for line in commands(page):
            reader.type(line)


@files("toml")
def test_config_loads(text, repo):
    if "mcp_servers" not in tomllib.loads(text):  # That one is an agent's.
        repo.write({"example.toml": text})
        ran = run_here(repo.root, "config", "--config", "example.toml")
        assert not ran.code and "example.toml" in ran.text, ran.text


@files("markdown")
def test_lenses_are_used(text, repo, model):
    repo.commit({".diffproof/lenses/example.md": text})
    repo.write({"migrations/a.sql": "DROP TABLE orders;\n", "a.py": "total = 1\n"})
    flags = ["--model", "openai:test", "--mode", "fan-out", "--lenses", "example"]
    assert repo.review(*flags)["exit"] == 0
    assert text.splitlines()[-1] in model.requests[0].text


@files("yaml")
def test_pipelines_load_and_other_yaml_names_what_exists(text, tmp_path):
    def ours(name):
        return yaml.safe_load((ROOT / name).read_text())

    example = yaml.safe_load(text)
    if isinstance(example, list):
        steps = [step for step in example if "/diffproof@" in step.get("uses", "")]
        given = {name for step in steps for name in step.get("with", ())}
        assert given <= set(ours("action.yml")["inputs"])
    elif "repos" in example:
        used = {hook["id"] for source in example["repos"] for hook in source["hooks"]}
        assert used <= {hook["id"] for hook in ours(".pre-commit-hooks.yaml")}
    elif "steps" in example:
        (tmp_path / "pipeline.yml").write_text(text)
        assert len(read_pipeline(tmp_path / "pipeline.yml")) == len(example["steps"])


@files("json")
def test_json_parses_and_the_servers_settings_load(text):
    example = json.loads(text)
    if set(example) & set(Policy.__struct_fields__) - {"review"} or set(example) == {"review"}:
        policy = msgspec.convert(example, Policy)
        assert set(checked_review(policy.review)) == set(policy.review)
