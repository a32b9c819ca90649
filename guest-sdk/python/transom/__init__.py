"""Search the workspace: `glob`, `grep`, `ls` and `read`."""

from ._imports import Imports
from ._queries import Entry, FileCount, Listing, Match, Queries, Rows, Skip

__all__ = ["Entry", "FileCount", "Listing", "Match", "Rows", "Skip", "glob", "grep", "ls", "read"]

_workspace = Queries(Imports())
glob = _workspace.glob
grep = _workspace.grep
ls = _workspace.ls
read = _workspace.read
