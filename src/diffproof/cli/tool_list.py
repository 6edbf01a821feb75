"""`diffproof review --list-tools`"""

from pathlib import Path

from diffproof.app.options import Options
from diffproof.app.setup.tools import tool_states
from diffproof.cli.display import say, say_json, say_table


def show_tools(folder: Path, options: Options, output: str) -> int:
    tools = tool_states(folder, options)
    if output == "json":
        say_json(tools)
        return 0
    rows = [(tool.name, tool.state, tool.checks, ", ".join(tool.traits)) for tool in tools]
    say_table(("Tool", "State", "Checks", "Notes"), rows)
    if missing := [(tool.name, tool.install) for tool in tools if tool.install]:
        say("")
        say_table(("Missing", "How to get it"), missing)
    return 0
