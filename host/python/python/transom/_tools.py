"""What a model is told: the tools' schemas and replies, and the declarations of what a script can call."""

import json
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from . import _native


class ToolImage(NamedTuple):
    """A picture in the form that models' APIs take."""

    mime_type: str
    base64: str


class _TextAndError(NamedTuple):
    text: str
    is_error: bool


class ToolReply(_TextAndError):
    """What to tell a model of one call. It unpacks as `text, is_error`."""

    #: The picture, if `read` named one. The text then describes it.
    image: ToolImage | None = None


def tool_reply(as_json: str) -> ToolReply:
    """A reply of the native module's."""
    fields = json.loads(as_json)
    reply = ToolReply(fields["text"], fields["is_error"])
    if "image" in fields:
        reply.image = ToolImage(**fields["image"])
    return reply


def tool_schemas(
    names: str | Iterable[str] | None = None, *, strict: bool = False, repl: bool = True
) -> list[dict[str, Any]]:
    """The `name`, `description` and `input_schema` of each tool in `names`, or of all, for `call_tool`.

    `strict` is for OpenAI's strict mode: every field is required, and the optional ones may be null.
    Without `repl`, `run` has no such field.
    """
    listed = None if names is None else [names] if isinstance(names, str) else list(names)
    return list(json.loads(_native.tool_definitions(listed, strict, repl)))


def stubs(language: Literal["python", "javascript", "typescript"] = "python") -> str:
    """The declarations of what a script in that language can call, for a prompt."""
    text = _native.stubs(language)
    if text is None:
        raise ValueError("the language must be python, javascript or typescript")
    return text
