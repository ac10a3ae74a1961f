"""Real photos through `enroll` and `identify`."""

from pathlib import Path

import cv2
import pytest

from tests.support.footage import yardstick
from tests.support.needs import reference


@pytest.mark.timeout(900)
def test_most_news_photos_are_named_and_hardly_a_stranger():
    figures = yardstick("accuracy", "sface", "wild/stills")["wild/stills"]
    assert figures["named"] >= 0.93 * figures["enrolled"]
    assert (figures["misnamed"], figures["strangers_named"] <= 4) == (0, True)


def test_most_people_in_a_mask_are_named():
    figures = yardstick("accuracy", "sface", "masked/stills")["masked/stills"]
    assert figures["named"] >= 0.7 * figures["enrolled"]
    assert (figures["misnamed"], figures["strangers_named"]) == (0, 0)


def refused(portico, *paths):
    """The share of the photos that are refused for what they are, and not for whom they show."""
    photos = portico("enroll", "--name", "Anybody", "--dry-run", *paths).records[0]["photos"]
    return sum(one["outcome"] == "refused" and not one["confirmable"] for one in photos) / len(photos)


def test_no_studio_photo_is_refused_whatever_the_skin(portico, neural):
    assert portico("enroll", reference("data/studio/gallery")).status == 0
    assert refused(portico, reference("data/studio/probes"), reference("data/studio/strangers")) == 0


@pytest.mark.parametrize("spoil", ["blurred", "dark"])
def test_every_spoilt_studio_photo_is_refused(portico, neural, spoil):
    Path("spoilt").mkdir()
    for number, file in enumerate(sorted(reference("data/studio/gallery").glob("*/*"))):
        photo = cv2.imread(file)
        cv2.imwrite(
            f"spoilt/{number}.png", photo // 20 if spoil == "dark" else cv2.GaussianBlur(photo, (0, 0), 7)
        )
    assert refused(portico, "spoilt") == 1


def test_nearly_every_photo_in_a_real_mask_is_refused(portico, neural):
    assert refused(portico, reference("data/masked/probes")) > 0.9
