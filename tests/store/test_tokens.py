from datetime import timedelta
from pathlib import Path

import pytest

from portico.errors import InputError, NotFoundError


def test_a_secret_opens_its_own_token_and_is_not_stored(store):
    token, secret = store.tokens.create("Door sign", ["events"], by="test")
    assert store.tokens.verify(secret) == token
    assert store.tokens.verify(secret[:-1]) is None
    assert store.tokens.verify(secret, "session") is None
    assert not any(
        secret.encode() in file.read_bytes() for file in Path(store.database.name).parent.iterdir()
    )


def test_revoking_a_token_works_once_and_ends_its_sessions(any_store):
    tokens = any_store.tokens
    token, secret = tokens.create("Ada", ["admin"], by="test")
    other, _ = tokens.create("Grace", ["admin"], by="test")
    session, _ = tokens.create("Ada", ["admin"], by="test", kind="session", parent_id=token.id)
    assert [tokens.revoke(token.id, by="test") for _ in range(2)] == [True, False]
    assert tokens.verify(secret) is None
    assert tokens.live([token.id, session.id, other.id]) == {other.id}
    with pytest.raises(NotFoundError):
        tokens.create("Ada", ["admin"], by="test", kind="session", parent_id=token.id)


def test_an_expired_link_opens_nothing_and_is_swept(store):
    link, secret = store.tokens.create(
        "Ada", ["admin"], by="test", kind="link", lifetime=timedelta(seconds=-1)
    )
    assert store.tokens.verify(secret, "link") is None
    store.expire()
    with pytest.raises(NotFoundError):
        store.tokens.get(link.id)


@pytest.mark.parametrize("scopes", [[], ["events", "everything"]])
def test_scopes_must_be_known(store, scopes):
    with pytest.raises(InputError, match="events, history"):
        store.tokens.create("Ada", scopes, by="test")
