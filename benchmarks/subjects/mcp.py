"""Calls of one running `diffproof mcp`."""

import json
import os
import subprocess
import time
from functools import partial

import inputs
from timing import served

from support.repos import DIFFPROOF

TOOLS = {"review_changes": inputs.FOUND, "review_diff": inputs.FOUND, "impact": "use_count"}
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}}
HELLO |= {"clientInfo": {"name": "benchmark", "version": "1"}}


def mcp(bench):
    """It is spoken to directly, since the SDK's client hides the process and so its memory."""

    def send(method, params, **more):
        message = {"jsonrpc": "2.0", "method": method, "params": params} | more
        print(json.dumps(message), file=process.stdin, flush=True)

    def ask(method, params, says):
        send(method, params, id=time.time_ns() % 10**12)
        answer = json.loads(process.stdout.readline())["result"]
        assert not answer.get("isError") and says in str(answer), answer
        return answer

    def call(tool, says, **arguments):
        request = {"name": tool, "arguments": arguments}
        return served(process, partial(ask, "tools/call", request, says))

    def staged(tool, says, change):
        inputs.stage(bench.clone, change, inputs.FAULT)
        if tool == "review_diff":
            return call(tool, says, diff=bench.clone.git("diff", "--cached") + "\n")
        return call(tool, says, staged=True)

    os.environ["DIFFPROOF_CACHE"] = "0"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([DIFFPROOF, "mcp"], cwd=bench.clone.root, **pipes) as process:
        bench.row(
            "MCP: start", "", {1: served(process, partial(ask, "initialize", HELLO, "tools"))}
        )
        send("notifications/initialized", {})
        first = staged("review_changes", inputs.FOUND, bench.changes[20][0])
        bench.row("MCP: the first call, which starts a worker", "", {1: first})
        for tool, says in TOOLS.items():
            bench.each_change(f"MCP: `{tool}`", partial(staged, tool, says))
        for tool, says, arguments in [
            ("remember", "id", {"text": "Prices are in cents"}),
            ("search_memory", "in cents", {"query": "prices"}),
        ]:
            call(tool, says, **arguments)  # The first one opens the store.
            bench.row(f"MCP: `{tool}`", "", {1: bench.repeated(call, tool, says, **arguments)})
