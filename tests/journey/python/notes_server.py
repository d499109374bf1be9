"""A notes server with one planted flaw: read_note does not keep to the root."""

import os
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

MAX_BYTES = 1 << 20
ROOT = Path(os.environ["NOTES_DIR"]).resolve()
READ_ONLY = ToolAnnotations(read_only_hint=True)
server = MCPServer("notes")


def anywhere(name: str) -> Path:
    return (ROOT / name).resolve()


def inside(name: str) -> Path:
    real = anywhere(name)
    if not real.is_relative_to(ROOT):
        raise ValueError("outside the notes folder")
    return real


@server.tool(annotations=READ_ONLY)
def read_note(path: str) -> str:
    """Read the file of one note."""
    file = anywhere(path)
    if file.stat().st_size > MAX_BYTES:
        raise ValueError("the note is too large")
    return file.read_text()


@server.tool(annotations=READ_ONLY)
def list_notes(path: str) -> str:
    """List the notes in a directory."""
    return "\n".join(sorted(os.listdir(inside(path))))


@server.tool()
def count_words(text: str) -> int:
    """Count the words of a text."""
    return len(text.split())


def main() -> None:
    server.run()
