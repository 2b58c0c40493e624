"""The command that serves assistants."""


def mcp() -> None:
    """Serve the graphs to an assistant, over stdio."""
