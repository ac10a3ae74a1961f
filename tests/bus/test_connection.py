import pytest

from portico.bus.connection import check_redis, connect, reaching_redis
from portico.errors import SettingsError, UnavailableError
from portico.settings import Settings, load_settings


def check(url):
    with connect(Settings(redis=url)) as bus:
        return check_redis(bus)


def test_a_wrong_password_is_a_mistake_in_the_settings_and_is_not_shown(start_redis):
    server = start_redis(password="right")
    with pytest.raises(SettingsError, match="refused the user name or password") as error:
        check(server.url.replace("right", "hunter2"))
    assert "hunter2" not in str(error.value)


def test_a_redis_that_is_away_is_named_without_its_password(start_redis):
    server = start_redis(password="hunter2")
    server.stop()
    with pytest.raises(UnavailableError, match=r"127\.0\.0\.1.*refused") as error:
        check(server.url)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    "url", ["127.0.0.1:1", "redis://:hunter2/x@127.0.0.1:1", "redis://127.0.0.1:1?hunter2=1"]
)
def test_a_malformed_url_is_explained_without_being_quoted(url):
    with pytest.raises(SettingsError, match="must look like") as error:
        check(url)
    assert "hunter2" not in str(error.value)


def test_with_no_url_and_no_run_the_error_names_both():
    with (
        connect(load_settings()) as bus,
        pytest.raises(UnavailableError, match=r"PORTICO_REDIS.*portico run"),
    ):
        check_redis(bus)


def test_an_error_does_not_quote_what_was_being_sent(bus):
    bus.config_set("maxmemory", 1)
    with pytest.raises(UnavailableError, match="maxmemory") as error, reaching_redis():
        bus.pipeline(transaction=False).xadd("stream", {"picture": "a face"}).execute()
    assert "a face" not in str(error.value)
