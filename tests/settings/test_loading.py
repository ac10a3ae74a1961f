from pathlib import Path

import pytest

from portico.errors import SettingsError
from portico.settings import load_settings

CLEAN = '# Café\nengine = "sift"\n[cameras."Entrée"]\nmin_face = 55\n'


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text, encoding="utf-8", **flags):
        Path("portico.toml").write_bytes(text.encode(encoding))
        return load_settings(**flags)

    return load


def test_a_flag_beats_a_variable_which_beats_the_file_key_by_key(load, monkeypatch):
    monkeypatch.setenv("PORTICO_WORKERS__ALIGNMENT", "3")
    monkeypatch.setenv("PORTICO_WORKERS__RECOGNITION", "3")
    text = "[workers]\nlease_seconds = 2\nalignment = 2\nrecognition = 2"
    workers = load(text, workers={"recognition": 4}, engine=None).workers
    assert (workers.lease_seconds, workers.alignment, workers.recognition) == (2, 3, 4)


def test_the_home_folder_s_file_is_found_and_its_folders_are_relative_to_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "home").mkdir()
    (tmp_path / "home/portico.toml").write_text('models = "mine"')
    assert load_settings().models == tmp_path / "home/mine"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(load, encoding):
    assert load(CLEAN.replace("\n", "\r\n"), encoding) == load(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('engin = "sift"', r"engin \(did you mean engine\?\)"),
        ("[camera.door]", "did you mean cameras"),
        ("[cameras.door]\nMin-Face = 5", r"cameras.door.Min-Face \(did you mean min_face"),
        ('[mqtt]\nuri = "mqtt://x"', "^unknown setting mqtt.uri .did you mean url"),
        ('[gateway]\nengine = "sift"', "above the first"),
        ("[[cameras]]", r"as in \[cameras.NAME\]"),
        ('engine = "fast"', "engine: should be 'neural' or 'sift'"),
        (r'home = "C:\Users\Ada"', "single quotes"),
        (r'models = "D:\new\tools"', "single quotes"),
        ("engine = sift", "line 1"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("#" * 1_000_001, "limit of 1 MB"),
    ],
    ids=lambda value: value[:24],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(SettingsError, match=message):
        load(text)


@pytest.mark.parametrize(
    "text",
    [
        'reddis = "redis://:hunter2@host"',
        'redis = ["hunter2"]',
        "token = hunter2",
        'cameras = { door = "rtsp://a:hunter2@host" }',
        '[mqtt]\nurl = "mqtt://a:hunter2@host"',
        '[webhooks.a]\nurl = "hunter2"\nsecret = "hunter2"',
    ],
)
def test_no_error_repeats_a_secret(load, text):
    with pytest.raises(SettingsError) as refusal:
        load(text)
    assert "hunter2" not in str(refusal.value)


def test_empty_variables_and_those_that_kubernetes_makes_do_no_harm(load, monkeypatch):
    expected = load("")
    for name in ("PORT", "SERVICE_HOST", "REDIS_PORT", "GATEWAY_PORT", "GATEWAY_PORT_80_TCP_ADDR"):
        monkeypatch.setenv(f"PORTICO_{name}", "tcp://10.0.0.1:80")
    monkeypatch.setenv("PORTICO_REDIS", "")
    assert load("") == expected


def test_a_variable_for_a_whole_table_must_be_json(load, monkeypatch):
    monkeypatch.setenv("PORTICO_MQTT", "mqtt://a:hunter2@host")
    with pytest.raises(SettingsError, match="mqtt") as refusal:
        load("")
    assert "hunter2" not in str(refusal.value)


def test_a_setting_that_is_one_of_a_few_words_takes_any_case(monkeypatch):
    monkeypatch.setenv("PORTICO_ENGINE", "SIFT")
    monkeypatch.setenv("PORTICO_CAMERAS__DOOR__RTSP_TRANSPORT", "UDP")
    hook = {"url": "http://localhost/Hook", "secret": "A" * 44, "events": ["Passage", "PERSON.ERASED"]}
    settings = load_settings(
        cameras={"door": {"approaching": "Out"}}, webhooks={"a": hook}, workers={"metrics": "Off"}
    )
    door = settings.cameras["door"]
    assert (settings.engine, door.approaching, door.rtsp_transport) == ("sift", "out", "udp")
    assert (settings.webhooks["a"].events, settings.workers.metrics) == (("passage", "person.erased"), "off")
    with pytest.raises(SettingsError, match="'in' or 'out'"):
        load_settings(cameras={"door": {"approaching": "Inward"}})


def test_the_engine_s_flag_takes_any_case(portico):
    assert portico("people", "--engine", "SIFT").status == 0
