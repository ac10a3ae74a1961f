import ssl

import httpx
import pytest

from portico.bus.connection import check_redis, connect
from portico.gateway.integrations.broker import BrokerConnection, tls_context
from portico.outbound import http_client
from portico.settings import Settings
from portico.settings.mqtt import Mqtt
from tests.support.certificates import certify_privately


@pytest.fixture(autouse=True)
def strict_by_default(monkeypatch):
    """As from Python 3.13 on."""
    create = ssl.create_default_context

    def create_strict(*arguments, **options):
        context = create(*arguments, **options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", create_strict)


def test_a_broker_may_have_a_private_authority(start_broker, tmp_path):
    broker = start_broker(password="secret")
    settings = Mqtt(**broker.settings)
    connection = BrokerConnection(settings, tls_context(settings, tmp_path), "test", "status")
    connection.publish("greeting", b"hello", retain=True)
    connection.close()
    assert broker.retained()["greeting"] == "hello"


def test_redis_may_have_a_private_authority(start_redis):
    with connect(Settings(redis=start_redis(tls=True).url)) as bus:
        assert check_redis(bus)


def test_a_web_server_may_have_a_private_authority_if_it_is_named(start_webhook, monkeypatch, tmp_path):
    authority, *identity = certify_privately(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*identity)
    url = start_webhook(tls).url
    with http_client(60) as client, pytest.raises(httpx.ConnectError, match="certificate verify failed"):
        client.post(url)
    monkeypatch.setenv("SSL_CERT_FILE", str(authority))
    with http_client(60) as client:
        assert client.post(url).is_success
