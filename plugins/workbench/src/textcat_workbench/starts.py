"""Counting the servers that begin a background job, so that one which kills them is given up."""

import sqlite3

from textcat_workbench.store import Store

MOST_STARTS = 3
"""A job that kills the server, as for want of memory, must not do so at every start."""


class StartCounter:
    """For the requests in `table`, which has the column `starts`."""

    def __init__(self, store: Store, table: str) -> None:
        self._store, self._table = store, table
        self._begun: int | None = None

    def begin(self, request: sqlite3.Row) -> bool:
        """Count this server once for the request. False if too many have begun it already."""
        if self._begun != request["id"]:
            if request["starts"] >= MOST_STARTS:
                return False
            with self._store.writing() as db:
                count = f"UPDATE {self._table} SET starts = starts + 1 WHERE id = ?"
                db.execute(count, [request["id"]])
            self._begun = request["id"]
        return True
