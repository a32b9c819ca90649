"""Let untrusted code search a workspace, and do nothing else."""

from ._mounts import Git, Provider, ProviderEntry
from ._policy import ALLOW, HIDE, Kind, Verdict, deny
from ._queries import Entry, FileCount, Listing, Match, Rows, Skip, Symbol
from ._results import ReadPage, RunResult
from ._tools import ToolImage, ToolReply, stubs, tool_schemas
from ._workspace import Workspace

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
    "ReadPage",
    "Rows",
    "RunResult",
    "Skip",
    "Symbol",
    "ToolImage",
    "ToolReply",
    "Verdict",
    "Workspace",
    "deny",
    "stubs",
    "tool_schemas",
]
