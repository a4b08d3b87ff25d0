"""The Model Context Protocol: memory as tools for a model. Only `server` needs the `mcp` package."""
