"""Who is calling: the admin token, issued tokens, and the sessions and sign-in links made from them."""

import hashlib
import hmac
import os
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import NamedTemporaryFile

from portico.errors import SettingsError
from portico.settings import Settings
from portico.store import Store, open_store
from portico.store.audit import local_user
from portico.store.tokens import SCOPES, Kind, Scope, Token
from portico.text import read_text

SESSION_LIFE = timedelta(days=7)
LINK_LIFE = timedelta(hours=1)
STRONG_LENGTH = 20  # characters; 80 bits even if they are only hexadecimal digits
_ADMIN = "admin"


@dataclass(frozen=True, slots=True)
class Caller:
    token_id: str  # of the token behind it, also where it came by a session or a link
    holder: str
    scopes: tuple[str, ...]
    stored_id: str | None = None  # the token or session whose end stops it; the admin token is not stored
    issued_at: datetime | None = None

    @property
    def actor(self) -> str:
        """As the audit log names it."""
        return f"token:{self.token_id.partition(':')[0]}"

    def may(self, scope: Scope) -> bool:
        return scope in self.scopes


class Access:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._tokens = store.tokens
        self._secret = admin_token(settings).encode()
        self.is_guessable = len(self._secret) < STRONG_LENGTH
        # Sessions name their admin token by this, so that replacing the token ends them.
        fingerprint = hashlib.scrypt(self._secret, salt=b"portico", n=2**14, r=8, p=1, dklen=8)
        self.admin = Caller(f"{_ADMIN}:{fingerprint.hex()}", _ADMIN, SCOPES)

    def by_token(self, secret: str) -> Caller | None:
        if hmac.compare_digest(secret.encode(errors="replace"), self._secret):
            return self.admin
        return self._caller(self._tokens.verify(secret))

    def by_session(self, secret: str) -> Caller | None:
        return self._caller(self._tokens.verify(secret, "session"))

    def by_token_or_link(self, secret: str) -> Caller | None:
        """A link is spent by this."""
        return self.by_token(secret) or self._spend(secret, "link")

    def new_session(self, caller: Caller) -> str:
        return self._derive(caller, "session", SESSION_LIFE, caller.actor)

    def end_session(self, secret: str) -> None:
        self._spend(secret, "session")

    def new_link_code(self) -> str:
        return self._derive(self.admin, "link", LINK_LIFE, local_user())

    def _derive(self, caller: Caller, kind: Kind, lifetime: timedelta, by: str) -> str:
        _, secret = self._tokens.create(
            caller.holder, caller.scopes, by=by, kind=kind, parent_id=caller.token_id, lifetime=lifetime
        )
        return secret

    def _spend(self, secret: str, kind: Kind) -> Caller | None:
        caller = self._caller(self._tokens.verify(secret, kind))
        if caller and caller.stored_id and self._tokens.revoke(caller.stored_id, by=caller.actor):
            return caller
        return None

    def _caller(self, token: Token | None) -> Caller | None:
        if token is None:
            return None
        token_id = token.parent_id or token.id
        if token_id.startswith(_ADMIN) and token_id != self.admin.token_id:
            return None
        scopes = SCOPES if _ADMIN in token.scopes else tuple(token.scopes)
        return Caller(token_id, token.holder, scopes, token.id, token.created_at)


def sign_in_link(settings: Settings) -> str:
    """Signs one browser in as admin. The code is in the fragment, which no log and no Referer sees."""
    with open_store(settings) as store:
        return f"{settings.gateway.url}#token={Access(settings, store).new_link_code()}"


def admin_token(settings: Settings) -> str:
    """From the settings, or else from a file in the home folder that is made on first use."""
    if settings.token:
        token, origin = settings.token.get_secret_value().strip(), "PORTICO_TOKEN"
    else:
        file = settings.home / "admin-token"
        if not file.exists():
            _create_once(file, secrets.token_urlsafe(32))
        token, origin = read_text(file, limit=1000).strip(), str(file)
    if not (token and token.isascii() and token.isprintable()):
        raise SettingsError(f"{origin} must hold a token of printable ASCII, as an HTTP header needs")
    return token


def _create_once(file: Path, text: str) -> None:
    """Of two processes that start together one wins, and neither reads half a file."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):  # mode 0600
        print(text, file=draft, flush=True)
        os.link(draft.name, file)
