"""A bridge to installed agent programs. Only those that can run with every tool off are here."""

import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from msgspec import Struct

from diffproof.core.chat import Message
from diffproof.core.errors import ToolError
from diffproof.core.json_answer import decode
from diffproof.llm.endpoints import Endpoint, Keys
from diffproof.llm.faults import quote
from diffproof.llm.wire import Call, Count, Fault, Reply, Tokens
from diffproof.workspace import process

FRAMING_TOKENS = 30_000  # An agent adds a system prompt of its own.
# Enough to start and to find its login. No API key: what that spent would escape the budget.
PASSED = (
    *("PATH", "HOME", "USER", "LANG", "TMPDIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
    *("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"),
    *("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"),
)
DENY_ALL = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'


class Agent(Struct, frozen=True, kw_only=True):
    program: str
    arguments: tuple[str, ...]
    login: tuple[str, ...]  # More variables to pass on.
    variables: dict[str, str] = {}  # `{max_output}` is filled in.
    # With a policy in one of these folders, the agent ignores ours.
    overriding_policies: tuple[str, ...] = ()
    expands_at: bool = False  # It takes an `@word` in the prompt for a file, unless it is escaped.


AGENTS = {
    "claude-cli": Agent(
        program="claude",
        arguments=(
            *("-p", "--output-format", "json", "--tools", "", "--strict-mcp-config"),
            *("--setting-sources", "", "--no-session-persistence"),
        ),
        login=("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN"),
        variables={
            "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # Or an `@path` in the code would be read.
            "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": "{max_output}",
        },
    ),
    "gemini-cli": Agent(
        program="gemini",
        arguments=(
            *("-p", "Answer the request above.", "--output-format", "json", "-e", "none"),
            *("--skip-trust", "--admin-policy", "../deny.toml"),
        ),
        login=("GOOGLE_CLOUD_PROJECT",),
        expands_at=True,
        overriding_policies=(
            "/etc/gemini-cli/policies",
            "/Library/Application Support/GeminiCli/policies",
        ),
    ),
}


class _Usage(Struct):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0


class _Output(Struct):
    """Claude's fields, then Gemini's."""

    result: str = ""
    is_error: bool = False
    usage: _Usage | None = None
    response: str = ""
    error: Any = None


def locate(endpoint: Endpoint, keys: Keys) -> str:
    """The path of the program, if it can run without tools."""
    agent = AGENTS[endpoint.provider]
    for folder in agent.overriding_policies:
        if any(Path(folder).glob("*.toml")):
            raise Fault(
                f"The policies in {folder} keep {agent.program} from running with its tools off.",
                "Use the provider's API instead.",
            )
    # A relative entry would find a program in the repository under review.
    folders = [folder for folder in keys.get("PATH", "").split(":") if folder.startswith("/")]
    if not (found := shutil.which(agent.program, path=":".join(folders))):
        raise Fault(f"{agent.program} is not on PATH.", "Install it and sign in.")
    return found


def run(call: Call, keys: Keys, timeout: float) -> Reply:
    endpoint = call.endpoint
    agent = AGENTS[endpoint.provider]
    argv = [locate(endpoint, keys), *agent.arguments]
    argv += [f"--model={endpoint.model}"] if endpoint.model else []
    env = {name: keys[name] for name in (*PASSED, *agent.login) if name in keys}
    env |= {name: v.format(max_output=call.max_output) for name, v in agent.variables.items()}
    turns = [f"# {message.role}\n\n{message.text}" for message in call.prompt.messages]
    text = "\n\n".join([f"# instructions\n\n{call.system_with_schema}", *turns])
    if agent.expands_at:
        text = (
            text.replace("@", "\\@") + "\n\nEach at sign above has an added backslash. Ignore it."
        )
    with tempfile.TemporaryDirectory(prefix="diffproof-") as scratch:
        (Path(scratch) / "deny.toml").write_text(DENY_ALL)
        empty = Path(scratch) / "empty"
        empty.mkdir()
        try:
            done = process.run(argv, cwd=empty, env=env, stdin=text.encode(), timeout=timeout)
        except ToolError as error:
            remedy = error.remedy or "Raise `model_timeout`."
            raise Fault(error.problem, remedy, billed="in full", outage=True) from None
    return _reply(endpoint, done)


def _reply(endpoint: Endpoint, done: process.Finished) -> Reply:
    printed = done.stdout.decode(errors="replace")
    try:
        output = decode(printed, _Output)
    except ValueError:
        output = _Output(error=printed or done.stderr.decode(errors="replace") or "no output")
    if done.returncode or output.is_error or output.error:
        program = AGENTS[endpoint.provider].program
        raise Fault(
            f"{program} failed: {quote(endpoint, str(output.error or output.result))}",
            f"Run `{program}` yourself, to check that it is up to date and signed in.",
            billed="until it failed",
            outage=True,
        )
    tokens = None
    if usage := output.usage:
        cached = usage.cache_read_input_tokens + usage.cache_creation_input_tokens
        tokens = Tokens(usage.input_tokens + cached, usage.output_tokens)
    text = output.result or output.response
    if AGENTS[endpoint.provider].expands_at:
        text = re.sub(r"\\{1,2}@", "@", text)
    return Reply(Message("assistant", text), tokens)
