"""The MCP server. Only `server`, `roots` and `workers` need the `mcp` extra."""
