def test_a_token_works_from_its_creation_to_its_revocation(portico, gateway):
    (created,) = portico("tokens", "create", "front desk", "history", "events").records
    client = gateway.client_for(created.pop("token"))
    assert client.get("session").json()["scopes"] == ["events", "history"]
    assert portico("tokens", "list").records == [created]
    assert portico("tokens", "revoke", created["id"]).records[0]["revoked_at"]
    assert client.get("session").status_code == 401


def test_an_unknown_scope_or_id_is_refused(portico):
    refused = portico("tokens", "create", "desk", "events,history")
    assert (refused.status, "events, history, pictures, people, admin" in refused.err) == (2, True)
    assert portico("tokens", "revoke", "nothing").status == 1
    assert portico("tokens", "list").records == []


def test_a_link_leads_to_the_gateway_in_the_settings_or_the_option(portico, gateway, monkeypatch):
    monkeypatch.setenv("PORTICO_GATEWAY__LISTEN", "127.0.0.1:1")
    assert portico("tokens", "link").records[0]["link"].startswith("http://127.0.0.1:1/#token=")
    (printed,) = portico("tokens", "link", "--listen", gateway.settings.gateway.listen).records
    address, _, code = printed["link"].partition("#token=")
    assert gateway.client_for().post(f"{address}api/v1/session", json={"token": code}).status_code == 200
