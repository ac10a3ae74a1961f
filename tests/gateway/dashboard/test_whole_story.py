import subprocess
import sys

import pytest
from playwright.sync_api import expect

from portico.samples.clips import Walk, write_clip
from tests.support.dashboard import enrol, go, press, sample_photo


@pytest.mark.slow
def test_sign_in_enrol_watch_correct_and_erase(page, gateway, tmp_path):
    page.goto(gateway.url)
    page.get_by_label("Token").fill(gateway.token)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nobody is enrolled yet")).to_be_visible()

    enrol(page, "Ada", sample_photo(1, 0), sample_photo(1, 1), sample_photo(1, 2))
    expect(page.get_by_role("heading", name="Ada")).to_be_visible()
    [ada] = gateway.store.people.named("Ada")

    go(page, "Live")
    expect(page.get_by_text("Listening")).to_be_visible()
    clip = write_clip(tmp_path / "clip.mp4", [Walk(1, photo=1), Walk(20, cut="side")])
    subprocess.run(
        [sys.executable, "-m", "portico.cli", "run", f"door={clip}", "--engine", "sift"], check=True
    )
    expect(page.locator(".feed a")).to_contain_text(["Not named", "Ada"])

    page.locator(".feed a").first.click()
    for picture in ("One frame", "Many frames as one"):
        page.get_by_alt_text(picture, exact=True).scroll_into_view_if_needed()
        expect(page.get_by_alt_text(picture, exact=True)).not_to_have_js_property("naturalWidth", 0)
    press(page, "Close")

    page.locator(".feed a").last.click()
    expect(page.get_by_role("heading", name="Why it was named")).to_be_visible()
    for picture in ("Best face", "Enrolled photo", "Aligned face 1"):
        expect(page.get_by_alt_text(picture, exact=True)).not_to_have_js_property("naturalWidth", 0)
    press(page, "Not this person")
    press(page, "Nobody who is enrolled")
    press(page, "Raise threshold")
    expect(page.get_by_text("Threshold raised")).to_be_visible()
    *_, correction, _ = gateway.store.events.after(None)
    assert (correction.type, correction.data["person"]) == ("passage.updated", None)
    assert gateway.store.people.get(ada.id).threshold > correction.data["score"]
    press(page, "Close")
    expect(page.locator(".feed a").last).to_contain_text("Corrected")

    go(page, "People")
    page.get_by_role("link", name="Ada").click()
    press(page, "Erase…")
    press(page, "Erase for good")
    expect(page.get_by_role("dialog", name="Receipt")).to_contain_text("backups")
    assert "Ada" not in page.locator("body").inner_text()
    press(page, "Done")
    expect(page.get_by_text("Nobody is enrolled yet")).to_be_visible()
    assert gateway.store.people.count() == 0
