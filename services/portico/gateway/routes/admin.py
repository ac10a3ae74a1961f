"""Tokens and the audit log."""

from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, Field

from portico.gateway.context import Paging, Strict, TheCaller, TheStore
from portico.gateway.guard import guarded
from portico.store.audit import AuditEntry
from portico.store.paging import Page
from portico.store.tokens import Scope, Token

router = guarded("admin", "admin")


class AuditQuery(Paging):
    subject: str | None = Field(None, description="The id of a person, passage or token, or a camera.")


class NewToken(Strict):
    holder: str
    scopes: list[Scope]


class Issued(BaseModel):
    token: Token
    secret: str = Field(description="It cannot be had again.")


@router.get("/audit")
def list_audit(query: Annotated[AuditQuery, Query()], store: TheStore) -> Page[AuditEntry]:
    """Newest first."""
    return store.audit.page(**query.model_dump())


@router.get("/tokens")
def list_tokens(store: TheStore) -> Page[Token]:
    return Page(store.tokens.all(), None)


@router.post("/tokens", status_code=201)
def create_token(body: NewToken, store: TheStore, caller: TheCaller) -> Issued:
    token, secret = store.tokens.create(body.holder, body.scopes, by=caller.actor)
    return Issued(token=token, secret=secret)


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(token_id: str, store: TheStore, caller: TheCaller) -> None:
    """Its sessions and its event streams end too."""
    store.tokens.revoke(token_id, by=caller.actor)
