"""The desk as MCP tools. An assistant proposes and reads; only a person decides."""
