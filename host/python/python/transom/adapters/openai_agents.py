"""The tools, for the OpenAI Agents SDK."""

from collections.abc import Iterable
from functools import partial

from agents import FunctionTool, Tool, ToolOutputImage, ToolOutputText

from .. import Workspace, tool_schemas


def transom_tools(
    workspace: Workspace, names: Iterable[str] | None = None, *, strict: bool = True, repl: bool = False
) -> list[Tool]:
    """The tools that `names` lists, or all. With `repl`, every conversation shares the same variables."""

    async def invoke(name: str, _context: object, arguments: str) -> str | list[object]:
        reply = await workspace.acall_tool(name, arguments or "{}", repl=repl)
        if reply.image is None:
            return reply.text
        url = f"data:{reply.image.mime_type};base64,{reply.image.base64}"
        return [ToolOutputText(text=reply.text), ToolOutputImage(image_url=url)]

    return [
        FunctionTool(
            name=tool["name"],
            description=tool["description"],
            params_json_schema=tool["input_schema"],
            on_invoke_tool=partial(invoke, tool["name"]),
            strict_json_schema=strict,
        )
        for tool in tool_schemas(names, strict=strict, repl=repl)
    ]
