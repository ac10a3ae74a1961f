"""The gateway's tokens, and the sessions and sign-in links made from them. Only a hash of each is kept."""

import hashlib
import logging
import secrets
from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Literal, get_args

from sqlalchemy import ColumnElement, Connection, select

from portico.errors import InputError, NotFoundError
from portico.store.audit import Audit
from portico.store.database import Database
from portico.store.ledger import LedgerEntry, LedgerFile, enter
from portico.store.tables import tokens
from portico.store.values import clean_name, new_id, now

log = logging.getLogger(__name__)

Scope = Literal["events", "history", "pictures", "people", "admin"]
SCOPES: tuple[str, ...] = get_args(Scope)
Kind = Literal["token", "session", "link"]


@dataclass(frozen=True, slots=True)
class Token:
    id: str
    kind: Kind
    parent_id: str | None  # revoking that token revokes this one
    holder: str
    scopes: list[str]
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


class Tokens:
    def __init__(self, database: Database, ledger_file: LedgerFile) -> None:
        self._database = database
        self._ledger_file = ledger_file

    def create(
        self,
        holder: str,
        scopes: Collection[str],
        *,
        by: str,
        kind: Kind = "token",
        parent_id: str | None = None,
        lifetime: timedelta | None = None,
    ) -> tuple[Token, str]:
        """The token, and its secret, which cannot be had again."""
        if not scopes or not set(scopes) <= set(SCOPES):
            raise InputError(f"a token has one or more of the scopes {', '.join(SCOPES)}")
        granted = [scope for scope in SCOPES if scope in scopes]
        expires_at = None if lifetime is None else now() + lifetime
        token = Token(
            new_id(), kind, parent_id, clean_name(holder, "holder"), granted, now(), expires_at, None
        )
        secret = f"portico_{secrets.token_urlsafe(32)}"
        with self._database.writing() as connection:
            if parent_id and self._where(tokens.c.id == parent_id, ~_is_live()):
                raise NotFoundError(f"the token {parent_id} was revoked")
            connection.execute(tokens.insert(), {**asdict(token), "digest": _digest(secret)})
            Audit(self._database).record(by, f"{kind}.created", token.id, ", ".join(granted))
            return self.get(token.id), secret

    def revoke(self, token_id: str, *, by: str) -> bool:
        """Whether it was still live, which is so for one caller only: that is how a link is spent."""
        with self._database.writing() as connection:
            token = self.get(token_id)
            if was_live := revoke_family(connection, token_id):
                Audit(self._database).record(by, f"{token.kind}.revoked", token_id)
            if token.kind != "token":
                return was_live
            enter(connection, LedgerEntry("token.revoked", token_id))
        if failure := self._ledger_file.try_update():
            log.warning("a restore on this host would bring the token back: %s", failure)
        return was_live

    def verify(self, secret: str, kind: Kind = "token") -> Token | None:
        found = self._where(tokens.c.digest == _digest(secret), tokens.c.kind == kind, _is_live())
        return found[0] if found else None

    def live(self, token_ids: Collection[str]) -> set[str]:
        """Those that are neither revoked nor expired."""
        return {token.id for token in self._where(tokens.c.id.in_(token_ids), _is_live())}

    def get(self, token_id: str) -> Token:
        if not (found := self._where(tokens.c.id == token_id)):
            raise NotFoundError(f"no token has the id {token_id!r}")
        return found[0]

    def all(self) -> list[Token]:
        """Without sessions and links."""
        return self._where(tokens.c.kind == "token")

    def _where(self, *conditions: ColumnElement[bool]) -> list[Token]:
        query = select(*(tokens.c[field] for field in Token.__match_args__)).where(*conditions)
        with self._database.reading() as connection:
            return [Token(*row) for row in connection.execute(query.order_by(tokens.c.created_at))]


def revoke_family(connection: Connection, token_id: str) -> bool:
    """A token, and the sessions made from it. Tells whether the token itself was live."""
    revoke = tokens.update().where(_is_live()).values(revoked_at=now())
    connection.execute(revoke.where(tokens.c.parent_id == token_id))
    return bool(connection.execute(revoke.where(tokens.c.id == token_id)).rowcount)


def _is_live() -> ColumnElement[bool]:
    return tokens.c.revoked_at.is_(None) & (tokens.c.expires_at.is_(None) | (tokens.c.expires_at > now()))


def _digest(secret: str) -> str:
    """A secret of 256 random bits needs no salt and no slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
