"""Let untrusted code search a workspace, and do nothing else."""

from ._mounts import Git, Provider, ProviderEntry
from ._policy import ALLOW, HIDE, Kind, Verdict, deny
from ._queries import Entry, FileCount, Listing, Match, Rows, Skip
from ._workspace import RunResult, ToolReply, Workspace, tool_schemas

__all__ = [
    "ALLOW",
    "HIDE",
    "Entry",
    "FileCount",
    "Git",
    "Kind",
    "Listing",
    "Match",
    "Provider",
    "ProviderEntry",
    "Rows",
    "RunResult",
    "Skip",
    "ToolReply",
    "Verdict",
    "Workspace",
    "deny",
    "tool_schemas",
]
