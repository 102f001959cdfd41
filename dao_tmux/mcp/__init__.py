"""The MCP server: a thin front end over the library. Each subject has a file of tools."""
