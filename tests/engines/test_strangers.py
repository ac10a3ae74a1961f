from unittest import mock

from portico.engines import strangers
from portico.settings import load_settings


def test_the_samples_are_described_once_unless_the_cache_is_damaged_or_unwritable(sift, tmp_path):
    described = strangers._samples(sift, load_settings().cache)
    settings = load_settings(cache=tmp_path / "cache")
    with mock.patch.object(strangers, "describe_samples", return_value=described) as describe:
        strangers.empty_gallery(sift, settings)
        strangers.empty_gallery(sift, settings)
        assert describe.call_count == 1
        (file,) = settings.cache.glob("samples/*")
        file.write_bytes(file.read_bytes()[:100])
        strangers.empty_gallery(sift, settings)
        strangers.empty_gallery(sift, load_settings(cache=file / "not a folder"))
        assert describe.call_count == 3
