"""The folders that the client has open."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext

# From this version on, a server asks by answering with a question, and the call comes again.
ASKS_BY_RETRY = "2026-07-28"
QUESTION = "roots"
PATIENCE = 5


async def open_folders(
    context: ServerRequestContext, call: types.CallToolRequestParams
) -> list[Path] | types.InputRequiredResult:
    """None are known of a client that has no roots or does not say."""
    capabilities = context.session.client_capabilities
    if not capabilities or capabilities.roots is None:
        return []
    answer: object = None
    if context.protocol_version < ASKS_BY_RETRY:
        with anyio.move_on_after(PATIENCE), suppress(MCPError, ValueError):
            question = types.ListRootsRequest()
            answer = await context.session.send_request(question, types.ListRootsResult)
    elif call.input_responses is None:
        return types.InputRequiredResult(input_requests={QUESTION: types.ListRootsRequest()})
    else:
        answer = call.input_responses.get(QUESTION)
    roots = answer.roots if isinstance(answer, types.ListRootsResult) else []
    paths = (Path(url2pathname(urlsplit(str(root.uri)).path)) for root in roots)
    return [path.resolve() for path in paths if path.is_dir()]
