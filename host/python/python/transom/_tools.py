"""What a model is told: the tools' schemas and replies, and the declarations of what a script can call."""

import json
from typing import Any, Literal, NamedTuple

from . import _native


class ToolReply(NamedTuple):
    """What to tell a model of one call."""

    text: str
    is_error: bool


def tool_reply(as_json: str) -> ToolReply:
    """A reply of the native module's."""
    reply = json.loads(as_json)
    return ToolReply(reply["text"], reply["is_error"])


def tool_schemas() -> list[dict[str, Any]]:
    """Each tool's `name`, `description` and `input_schema`, for `Workspace.call_tool`."""
    return list(json.loads(_native.tool_definitions()))


def stubs(language: Literal["python", "javascript", "typescript"] = "python") -> str:
    """The declarations of what a script in that language can call, for a prompt."""
    text = _native.stubs(language)
    if text is None:
        raise ValueError("the language must be python, javascript or typescript")
    return text
