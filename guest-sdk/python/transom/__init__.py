"""Search the workspace: `glob`, `grep`, `ls`, `read` and `outline`."""

from ._imports import Imports
from ._queries import Entry, FileCount, Listing, Match, Queries, Rows, Skip, Symbol

__all__ = ["Entry", "FileCount", "Listing", "Match", "Rows", "Skip", "Symbol"]

_workspace = Queries(Imports())
# These are generated from the host's table of queries, by `transom-codegen`.
glob = _workspace.glob
grep = _workspace.grep
ls = _workspace.ls
read = _workspace.read
outline = _workspace.outline
__all__ += ["glob", "grep", "ls", "read", "outline"]
# The end of what is generated.
