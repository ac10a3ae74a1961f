import pytest

from portico.capture.sources import parse_sources
from portico.errors import LimitError, SettingsError
from portico.settings.cameras import Camera


def parse(*arguments, **cameras):
    return parse_sources(arguments, {name: Camera(**settings) for name, settings in cameras.items()})


@pytest.mark.parametrize(
    ("argument", "name", "kind", "address"),
    [
        ("clips/Front door.mp4", "Front door", "file", "clips/Front door.mp4"),
        ("door=a=b.mp4", "door", "file", "a=b.mp4"),
        ("day=1/a.mp4", "day", "file", "1/a.mp4"),
        ("./day=1/a#b+.mp4", "a-b-", "file", "./day=1/a#b+.mp4"),
        ("hall=.", "hall", "folder", "."),
        ("Tür=RTSP://cam.test/a?b=c", "Tür", "rtsp", "rtsp://cam.test/a?b=c"),
        (
            "http://cam.test:81/video?user=a@b.test",
            "cam.test-81",
            "http",
            "http://cam.test:81/video?user=a@b.test",
        ),
        ("rtsp://u:p@[::1]:554/a", "1--554", "rtsp", "rtsp://u:p@[::1]:554/a"),
        (
            "rtsp://u:a@b#c%d/e:f=?@cam.test/a",
            "cam.test",
            "rtsp",
            "rtsp://u:a%40b%23c%25d%2Fe:f%3D%3F@cam.test/a",
        ),
        ("/dev/video2", "video2", "device", "/dev/video2"),
    ],
)
def test_a_source_gets_its_name_and_kind(argument, name, kind, address):
    (source,) = parse(argument)
    assert (source.name, source.kind, source.addresses) == (name, kind, [address])


def test_a_file_with_an_equals_sign_is_not_split(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "take=2.mp4").touch()
    assert parse("take=2.mp4")[0].location == "take=2.mp4"


def test_made_up_names_give_way_to_each_other_and_to_given_ones():
    assert [source.name for source in parse("a/door.mp4", "b/door.mp4", "door=c.mp4")] == [
        "door-2",
        "door-3",
        "door",
    ]


def test_the_settings_supply_sources_and_apply_by_name():
    cameras = {"door": {"source": "rtsp://cam.test/a", "min_face": 60}, "spare": {"rotation": 90}}
    assert [source.name for source in parse(**cameras)] == ["door"]
    assert parse("door", **cameras)[0].kind == "rtsp"
    (replayed,) = parse("door=monday.mp4", **cameras)
    assert (replayed.kind, replayed.camera.min_face) == ("file", 60)


@pytest.mark.parametrize(
    "argument",
    [
        "rtsp://u:hun@ter2@cam.test/a",
        "http://cam.test/v?pwd=hunter2",
        "rtsp://cam.test/user=u&password=hunter2",
    ],
)
def test_no_password_shows_wherever_the_url_holds_it(argument):
    (source,) = parse(door={"source": argument})
    assert "ter2" not in f"{source.shown} {source!r} {parse(argument)[0].name}"


@pytest.mark.parametrize(
    "argument",
    ["u:hunter2@cam.test/a", "rtps://u:hunter2@cam.test", "rtsp:/u:hunter2@cam.test", "rtsp://u:hunter2"],
)
def test_a_mistyped_url_is_refused_without_being_repeated(argument):
    with pytest.raises(SettingsError, match="looks like rtsp://") as caught:
        parse(argument)
    assert "ter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ([], SettingsError, "no source"),
        (["a=1.mp4", "a=2.mp4"], SettingsError, "two sources are named a"),
        (["a{b}=1.mp4"], SettingsError, "name takes"),
        (["a" * 100_000], SettingsError, "characters"),
        (["a.mp4"] * 65, LimitError, "takes 64"),
    ],
)
def test_bad_arguments_are_refused(arguments, error, words):
    with pytest.raises(error, match=words):
        parse(*arguments)
