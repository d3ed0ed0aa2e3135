"""The people of a project, and the tokens of their links."""

import functools
import hashlib
import re
import secrets
import sqlite3
from dataclasses import dataclass
from typing import Literal

from textcat_core import DataError
from textcat_core.unicode import plain_form
from textcat_serve.listening import Links
from textcat_serve.permissions import PRIVATE_FILE
from textcat_workbench import history
from textcat_workbench.store import Conflict, Missing, Store, insert, now

Role = Literal["coder", "lead"]

LEAD_TOKEN = "lead.token"
_TOKEN_BYTES = 24
_SHOWN = "id, name, role, invited_by, invited_at, revoked_by, revoked_at"


@dataclass(frozen=True)
class Person:
    name: str
    role: Role


def links_of(store: Store) -> Links:
    return Links(functools.partial(_lead_token, store), functools.partial(_holder, store))


def _lead_token(store: Store) -> str:
    """The token of the printed link. It is kept in clear, to be printed again at the next start."""
    path = store.folder / LEAD_TOKEN
    try:
        path.touch(PRIVATE_FILE)
        if not re.fullmatch(rb"[0-9a-f]{%d}" % (2 * _TOKEN_BYTES), path.read_bytes().strip()):
            path.write_text(secrets.token_hex(_TOKEN_BYTES), "ascii")
        return path.read_text("ascii").strip()
    except OSError as error:
        raise DataError(f"Cannot keep the lead's link in {path}: {error.strerror}.") from error


def _holder(store: Store, token: str) -> Person | None:
    query = "SELECT name, role FROM people WHERE token_hash = ? AND revoked_at IS NULL"
    with store.reading() as db:
        found = db.execute(query, [_hashed(token)]).fetchone()
    return Person(*found) if found else None


def _hashed(token: str) -> bytes:
    """A token is random and long, so it needs neither a salt nor a slow hash."""
    return hashlib.sha256(token.encode()).digest()


def everyone(db: sqlite3.Connection) -> list[dict[str, object]]:
    """Every invitation, oldest first, and the revoked ones last."""
    query = f"SELECT {_SHOWN} FROM people ORDER BY revoked_at IS NOT NULL, id"
    return [dict(row) for row in db.execute(query)]


def invite(db: sqlite3.Connection, name: str, role: Role, who: str) -> tuple[int, str]:
    """Add a person, and give their id and their token, which is not kept."""
    for [other] in db.execute("SELECT name FROM people WHERE revoked_at IS NULL").fetchall():
        if plain_form(other) == plain_form(name):
            raise Conflict(f"{other} has a link already. Revoke it first, or give another name.")
    history.record(db, who, "invite", name=name, role=role)
    token = secrets.token_hex(_TOKEN_BYTES)
    signed = {"invited_by": who, "invited_at": now()}
    return insert(db, "people", name=name, role=role, token_hash=_hashed(token), **signed), token


def revoke(db: sqlite3.Connection, id_: int, who: str) -> None:
    """End a person's link. Revoking it again changes nothing."""
    found = db.execute("SELECT name, revoked_at FROM people WHERE id = ?", [id_]).fetchone()
    if not found:
        raise Missing(f"There is no person {id_}.")
    if not found["revoked_at"]:
        query = "UPDATE people SET revoked_by = ?, revoked_at = ? WHERE id = ?"
        db.execute(query, [who, now(), id_])
        history.record(db, who, "revoke", name=found["name"])
