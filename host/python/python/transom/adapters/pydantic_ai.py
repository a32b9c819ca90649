"""The tools, as a toolset for Pydantic AI."""

import base64
from collections.abc import Iterable
from typing import Any

from pydantic_ai import AbstractToolset, BinaryContent, RunContext, ToolDefinition, ToolsetTool
from pydantic_ai.exceptions import ToolFailed
from pydantic_core import SchemaValidator, core_schema

from .. import Workspace, tool_schemas

#: The workspace checks each field itself, and forgives more of a model's slips than a schema would.
_ANY_OBJECT = SchemaValidator(core_schema.dict_schema(core_schema.str_schema()))


class TransomToolset(AbstractToolset[Any]):
    """The tools that `names` lists, or all. With `repl`, every conversation shares the same variables."""

    def __init__(
        self,
        workspace: Workspace,
        names: Iterable[str] | None = None,
        *,
        repl: bool = False,
        id: str | None = "transom",
    ) -> None:
        self._workspace, self._repl, self._id = workspace, repl, id
        self._definitions = [
            ToolDefinition(
                name=tool["name"],
                description=tool["description"],
                parameters_json_schema=tool["input_schema"],
            )
            for tool in tool_schemas(names, repl=repl)
        ]

    @property
    def id(self) -> str | None:
        return self._id

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        return {
            definition.name: ToolsetTool(
                toolset=self, tool_def=definition, max_retries=ctx.max_retries, args_validator=_ANY_OBJECT
            )
            for definition in self._definitions
        }

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> str | list[object]:
        reply = await self._workspace.acall_tool(name, tool_args, repl=self._repl)
        if reply.is_error:
            # `ModelRetry` would end the whole run at a second wrong path in a row.
            raise ToolFailed(reply.text)
        if reply.image is None:
            return reply.text
        image = BinaryContent(base64.b64decode(reply.image.base64), media_type=reply.image.mime_type)
        return [reply.text, image]
