"""Serves documents from SQLite, with each tenant's rows as that tenant's whole workspace."""

import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import transom


class Documents:
    """A provider with a directory for each tenant. A row's path is its place in that directory."""

    #: SQLite is local, so a few threads are enough.
    concurrency = 4

    def __init__(self, database: Path) -> None:
        self._database = database
        self._execute(
            """CREATE TABLE IF NOT EXISTS documents (
                tenant TEXT, path TEXT, body TEXT, modified REAL, PRIMARY KEY (tenant, path))"""
        )

    def _execute(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        # Calls come from several threads, and a connection belongs to one.
        with closing(sqlite3.connect(self._database)) as connection, connection:
            connection.row_factory = sqlite3.Row
            return connection.execute(sql, parameters).fetchall()

    def save(self, tenant: str, path: str, body: str) -> None:
        self._execute("REPLACE INTO documents VALUES (?, ?, ?, ?)", tenant, path, body, time.time())

    def list(self, path: str) -> set[transom.ProviderEntry]:
        if not path:
            tenants = self._execute("SELECT DISTINCT tenant FROM documents")
            return {transom.ProviderEntry(tenant, "dir") for (tenant,) in tenants}
        tenant, _, prefix = f"{path}/".partition("/")
        # LIKE would take a `%` or `_` in a name for a wildcard.
        rows = self._execute(
            "SELECT path, modified FROM documents WHERE tenant = ? AND substr(path, 1, ?) = ?",
            *(tenant, len(prefix), prefix),
        )
        entries = set()
        for whole, modified in rows:
            name, slash, _ = whole.removeprefix(prefix).partition("/")
            entries.add(
                transom.ProviderEntry(name, "dir") if slash else transom.ProviderEntry(name, "file", modified)
            )
        return entries

    def read(self, path: str) -> str:
        tenant, _, rest = path.partition("/")
        [(body,)] = self._execute("SELECT body FROM documents WHERE tenant = ? AND path = ?", tenant, rest)
        return str(body)


def main(database: Path) -> None:
    documents = Documents(database)
    documents.save("alice", "faq/refunds.md", "Refunds take 5 days.\n")
    documents.save("bob", "terms.md", "No refunds.\n")

    # The rows are the tenants' own, so one named transom.toml must not be taken for policy.
    with transom.Workspace(mounts={"kb": documents}, policy_files=False) as workspace:
        alice = workspace.narrow(root="kb/alice")
        print([(match.path, match.text) for match in alice.grep("(?i)refunds")])

        documents.save("alice", "news/may.md", "Refunds are faster now.\n")
        workspace.changed("kb", ["alice/news/may.md"])
        print(alice.run("print(glob('**/*.md'))").stdout, end="")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch) / "documents.db")
