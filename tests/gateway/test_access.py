import logging
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from portico.errors import SettingsError
from portico.gateway import access, attempts
from portico.gateway.access import admin_token
from portico.settings import load_settings


def sign_in(gateway, token):
    browser = gateway.client_for()
    reply = browser.post("session", json={"token": token})
    assert reply.status_code == 200
    browser.headers["X-CSRF-Token"] = reply.json()["csrf"]
    return browser


def code_of(link):
    return link.partition("#token=")[2]


def test_the_admin_token_is_made_once_and_is_private():
    settings = load_settings()
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(admin_token, [settings] * 8))) == 1
    (file,) = settings.home.iterdir()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_token_file_saved_by_an_editor_works_and_an_empty_one_opens_nothing():
    settings = load_settings()
    admin_token(settings)
    (settings.home / "admin-token").write_bytes(b"\xef\xbb\xbfchosen by the operator\r\n")
    assert admin_token(settings) == "chosen by the operator"
    (settings.home / "admin-token").write_text("\n")
    with pytest.raises(SettingsError, match="admin-token must hold a token"):
        admin_token(settings)


def test_a_link_signs_in_once_and_is_no_token(gateway):
    link = gateway.link()
    assert link.startswith(f"{gateway.url}/#token=")
    assert gateway.client_for(code_of(link)).get("people").status_code == 401
    assert sign_in(gateway, code_of(link)).get("audit").status_code == 200
    assert gateway.client_for().post("session", json={"token": code_of(link)}).status_code == 401


def test_links_and_sessions_expire(gateway, monkeypatch):
    monkeypatch.setattr(access, "LINK_LIFE", timedelta())
    assert gateway.client_for().post("session", json={"token": code_of(gateway.link())}).status_code == 401
    _, session = gateway.store.tokens.create("x", ["admin"], by="test", kind="session", lifetime=timedelta())
    assert (
        gateway.client_for().get("people", headers={"Cookie": f"portico_session={session}"}).status_code
        == 401
    )


def test_the_cookie_is_hidden_from_scripts_and_other_sites_and_is_not_the_token(gateway):
    cookie = gateway.client_for().post("session", json={"token": gateway.token}).headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    assert gateway.token not in cookie


def test_a_change_by_cookie_needs_the_sessions_own_csrf_token(gateway):
    browser, other = sign_in(gateway, gateway.token), sign_in(gateway, gateway.token)
    for proof in ("", other.headers["X-CSRF-Token"]):
        assert (
            browser.post("people", json={"name": "Ada"}, headers={"X-CSRF-Token": proof}).status_code == 403
        )
    assert browser.post("people", json={"name": "Ada"}).status_code == 201
    assert gateway.store.people.count() == 1


def test_a_form_on_another_site_cannot_sign_a_browser_in(gateway):
    body = f'{{"token": "{gateway.token}"}}'
    reply = gateway.client_for().post("session", content=body, headers={"Content-Type": "text/plain"})
    assert reply.status_code == 400
    assert gateway.token not in reply.text


def test_signing_out_ends_the_session_on_the_server(gateway):
    browser, copy = sign_in(gateway, gateway.token), gateway.client_for()
    copy.cookies.update(browser.cookies)
    assert copy.get("session").status_code == 200
    assert browser.delete("session").status_code == 204
    assert copy.get("session").status_code == 401


def test_a_session_has_its_tokens_scopes_and_ends_with_it(gateway):
    issued = gateway.client.post("tokens", json={"holder": "desk", "scopes": ["history"]}).json()
    browser = sign_in(gateway, issued["secret"])
    assert [browser.get(address).status_code for address in ("passages", "people")] == [200, 403]
    assert gateway.store.audit.page().items[0].actor == f"token:{issued['token']['id']}"
    gateway.client.delete(f"tokens/{issued['token']['id']}")
    assert browser.get("passages").status_code == 401
    assert gateway.client_for(issued["secret"]).get("passages").status_code == 401
    assert gateway.client.get("tokens").json()["items"][0]["revoked_at"]


def test_sessions_outlive_a_restart_but_not_their_admin_token(start_gateway):
    first = start_gateway(token="the first admin token")
    browser = sign_in(first, first.token)
    assert browser.get(f"{start_gateway(token=first.token).url}/api/v1/session").status_code == 200
    assert (
        browser.get(f"{start_gateway(token='the second admin token').url}/api/v1/session").status_code == 401
    )


def test_no_secret_is_stored_or_logged(start_gateway, caplog):
    caplog.set_level(logging.DEBUG, "uvicorn")
    caplog.set_level(logging.DEBUG, "portico")
    gateway = start_gateway(token="an admin token from the settings")
    issued = gateway.client.post("tokens", json={"holder": "desk", "scopes": ["people"]}).json()["secret"]
    code = code_of(gateway.link())
    browser = sign_in(gateway, code)
    browser.get("people", params={"search": "Lovelace"})
    written = caplog.text.encode() + b"".join(file.read_bytes() for file in gateway.settings.home.iterdir())
    for secret in (gateway.token, issued, code, browser.cookies["portico_session"], "Lovelace"):
        assert secret.encode() not in written


def test_wrong_tokens_are_limited_by_address_and_lock_nobody_out(gateway):
    wrong = gateway.client_for("wrong")
    assert {wrong.get("people").status_code for _ in range(attempts.MAX_FAILURES)} == {401}
    refusal = gateway.client_for().post("session", json={"token": "wrong"})
    assert (refusal.status_code, refusal.headers["Retry-After"]) == (429, "60")
    assert wrong.get("people", headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 401
    assert gateway.client.get("people").status_code == 200
    assert sign_in(gateway, gateway.token).get("people").status_code == 200


def test_only_a_trusted_proxy_may_name_the_clients_address(start_gateway):
    wrong = start_gateway(gateway={"trusted_proxies": []}).client_for("wrong")
    for number in range(attempts.MAX_FAILURES + 1):
        reply = wrong.get("people", headers={"X-Forwarded-For": f"192.0.2.{number}"})
    assert reply.status_code == 429


def test_guesses_at_a_short_admin_token_take_turns(start_gateway, caplog):
    gateway = start_gateway(token="short")
    assert "could be guessed" in caplog.text
    wrong = gateway.client_for("wrong")
    for _ in range(attempts.MAX_FAILURES):
        wrong.get("people")
    started = time.monotonic()
    with ThreadPoolExecutor(3) as pool:
        statuses = list(
            pool.map(lambda client: client.get("people").status_code, [wrong, wrong, gateway.client])
        )
    assert statuses == [429, 429, 200]
    assert time.monotonic() - started >= 3 * attempts.PACE


def test_guesses_from_many_addresses_are_slowed_too(start_gateway):
    wrong = start_gateway(token="short").client_for("wrong")
    for number in range(attempts.MAX_FAILURES + 1):
        started = time.monotonic()
        wrong.get("people", headers={"X-Forwarded-For": f"192.0.2.{number}"})
    assert time.monotonic() - started >= attempts.PACE
