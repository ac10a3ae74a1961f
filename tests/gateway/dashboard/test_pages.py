import re
import time
import zipfile
from datetime import UTC, datetime, timedelta
from typing import get_args

import pytest
from playwright.sync_api import expect

from portico.bus.advice import publish_advice
from portico.bus.cameras import Preview, PreviewTrack, Problem, publish_preview
from portico.enrolment.portrait import as_jpeg
from portico.samples import photos
from portico.store.values import now
from portico.vision.naming.decision import Reason
from portico.watching.lookout import Lookout
from portico.watching.status import summarise
from tests.support import dashboard
from tests.support.bus import open_feed
from tests.support.dashboard import go, press, sample_photo, upload
from tests.support.records import START, enrol, walk
from tests.support.waiting import until

pytestmark = pytest.mark.slow

NAMES = ["<b>x</b>", "=1+1", "a/b#+", "../x", "José 김", "<img src=x onerror=alert(1)>", "W" * 200]


def test_a_link_signs_in_once_and_leaves_no_code_in_the_address(page, gateway):
    link = gateway.link()
    page.goto(link)
    expect(page.get_by_text("No cameras yet")).to_be_visible()
    assert page.url == f"{gateway.url}/#/live"
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_focused()
    page.goto(link)
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.get_by_role("navigation")).to_be_hidden()


def test_a_token_is_offered_only_what_its_scopes_allow_until_it_is_revoked(page, gateway):
    token, secret = gateway.store.tokens.create("Reception", ["history"], by="test")
    walk(gateway.store, enrol(gateway.store, "Ada"))
    page.goto(f"{gateway.url}/#token={secret}")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["History", "Cameras"])
    page.get_by_role("link", name="Ada").click()
    expect(page.get_by_role("dialog").get_by_role("button")).to_have_accessible_name("Close")
    expect(page.locator(".picture img")).to_have_count(0)
    press(page, "Close")
    gateway.store.tokens.revoke(token.id, by="test")
    go(page, "Cameras")
    expect(page.get_by_label("Token")).to_be_visible()


def test_names_stay_text_and_fit_a_phone(page, gateway, visit):
    store = gateway.store
    people = [enrol(store, name, external_id=name, consent=name) for name in NAMES]
    passages = [walk(store, person, camera="José 김") for person in people]
    store.passages.hold(passages[0].id, NAMES[0], by="test")
    page.set_viewport_size({"width": 320, "height": 640})
    shown = dict.fromkeys(["live", "history", "people"], NAMES) | {"cameras": ["José 김"]}
    for index in (0, -1):
        shown[f"people/{people[index].id}"] = shown[f"history/{passages[index].id}"] = [NAMES[index]]
    for address, names in shown.items():
        visit(address)
        expect(page.locator("main")).to_have_attribute("aria-busy", "false")
        for name in names:
            expect(page.get_by_text(name, exact=True).first).to_be_attached()
        assert page.locator("main b, img[onerror]").count() == 0
        assert page.evaluate("() => document.documentElement.scrollWidth") == 320, address


def test_history_filters_by_person_camera_outcome_and_local_time(page, gateway, visit):
    store, ada = gateway.store, enrol(gateway.store, "Ada")
    walk(store, ada)
    walk(store, ada, camera="gate", at=START - timedelta(days=1))
    walk(store, enrol(store, "Grace"), camera="gate")
    walk(store, reason="too_small")
    visit("history")
    rows = page.locator(".timeline a")
    page.get_by_label("Outcome").select_option("Not named: face too small")
    expect(rows).to_contain_text(["Face too small"])
    expect(rows).to_have_count(1)
    page.get_by_role("link", name="Clear filters").click()
    expect(rows).to_have_count(4)
    page.get_by_label("Camera").select_option("gate")
    expect(rows).to_have_count(2)
    page.get_by_label("Person").click()
    press(page, "Ada")
    expect(rows).to_have_count(1)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    _, row = download.value.path().read_text().splitlines()
    assert "Ada" in row and "gate" in row

    page.get_by_label("From").fill("2027-01-01T14:31")  # the browser is 5:30 ahead of UTC
    expect(page.get_by_text("No passage matches")).to_be_visible()
    page.get_by_label("From").fill("2027-01-01T14:30")
    page.reload()
    expect(page.get_by_label("From")).to_have_value("2027-01-01T14:30")
    expect(rows).to_contain_text(["Ada"])


def test_history_loads_as_it_scrolls_and_shows_each_outage_once_in_its_place(page, gateway, visit):
    with gateway.store.transaction():
        for minute in range(70):
            walk(gateway.store, at=START - timedelta(minutes=minute), pictures=[])
    gateway.store.cameras.report("gate", "down", START - timedelta(minutes=55.5), "it timed out")
    gateway.store.cameras.report("gate", "up", START - timedelta(minutes=45.5))
    gateway.store.cameras.report("gate", "down", START - timedelta(minutes=45.4))
    visit("history")
    expect(page.locator(".timeline a")).to_have_count(50)
    page.locator(".timeline a").last.focus()
    expect(page.locator(".timeline a")).to_have_count(70)
    rows = page.locator(".timeline .row").all_text_contents()
    assert sum("gate is not watched" in row for row in rows) == 1
    [place] = [index for index, row in enumerate(rows) if "gate was not watched for 10 minutes" in row]
    assert sum("Not named" in row for row in rows[:place]) == 46


def test_every_reason_has_plain_words(page, gateway, visit):
    for reason in get_args(Reason):
        visit(f"history/{walk(gateway.store, reason=reason).id}")
        expect(page.locator("main")).to_have_attribute("aria-busy", "false")
        why = page.locator("section", has_text="Why it was not named").locator("p").inner_text()
        assert len(why.split()) > 8, reason


def test_a_passage_is_held_and_released(page, gateway, visit):
    ada = enrol(gateway.store, "Ada")
    passage = walk(gateway.store, ada)
    visit(f"history/{passage.id}")
    press(page, "Hold")
    page.get_by_label("Note").fill("Case 12")
    page.keyboard.press("Enter")
    expect(page.get_by_text("On hold. Case 12")).to_be_visible()

    page.get_by_role("link", name="Ada").click()
    press(page, "Erase…")
    press(page, "Erase for good")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was erased")
    page.go_back()
    press(page, "Release hold")
    press(page, "Release")
    expect(page.get_by_text("On hold")).to_be_hidden()
    assert gateway.store.history.get(passage.id).hold is None


def test_a_person_is_renamed_deactivated_exported_and_loses_a_photo(page, gateway, visit):
    end = datetime(2099, 1, 1, 12, 0, 30, tzinfo=UTC)
    ada = enrol(gateway.store, "Ada", external_id="00417", active_until=end)
    visit(f"people/{ada.id}")
    press(page, "Edit")
    page.get_by_label("Name", exact=True).fill("Ada Lovelace")
    press(page, "Save")
    expect(page.get_by_role("heading", name="Ada Lovelace")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert zipfile.is_zipfile(download.value.path())
    press(page, "Remove photo 1")
    press(page, "Remove")
    expect(page.get_by_text("No photo")).to_be_visible()
    press(page, "Deactivate")
    expect(page.get_by_text("Inactive")).to_be_visible()
    ada = gateway.store.people.get(ada.id)
    assert (ada.external_id, ada.active_until, ada.active, ada.photo_count) == ("00417", end, False, 0)


def test_enrolling_gives_reasons_and_keeps_the_form(page, gateway, visit):
    visit("people")
    dashboard.enrol(page, "Ada", upload("notes.png", b"not a picture"), external_id="7")
    expect(page.get_by_role("alert")).to_contain_text("“notes.png” is not")
    page.get_by_label("Drop photos here").set_input_files(sample_photo(1))
    press(page, "Enrol")
    expect(page.get_by_text("“1-0.png” was added.")).to_be_visible()
    press(page, "Done")
    expect(page.get_by_role("heading", name="Ada")).to_be_visible()

    dashboard.enrol(page, "Grace", sample_photo(20), external_id="7")
    expect(page.get_by_role("alert")).to_contain_text("external id")
    page.get_by_label("External id (optional)").fill("8")
    press(page, "Enrol")
    expect(page.get_by_role("heading", name="Grace")).to_be_visible()


def test_somebody_who_was_erased_comes_back_only_when_asked(page, gateway, visit):
    gateway.store.erase(enrol(gateway.store, "Ada", external_id="7").id, by="test")
    visit("people")
    dashboard.enrol(page, "Ada", sample_photo(1), external_id="7")
    page.get_by_label("Enrol them again").check()
    assert gateway.store.people.count() == 0
    press(page, "Enrol")
    expect(page.get_by_role("heading", name="Ada")).to_be_visible()


def test_a_dropped_photo_starts_an_enrolment(page, visit):
    visit("people")
    script = "() => { const d = new DataTransfer(); d.items.add(new File(['x'], 'ada.jpg')); return d }"
    page.get_by_text("Nobody is enrolled").dispatch_event(
        "drop", {"dataTransfer": page.evaluate_handle(script)}
    )
    page.get_by_label("Name", exact=True).fill("Ada")
    press(page, "Enrol")
    expect(page.get_by_role("alert")).to_contain_text("ada.jpg")
    press(page, "Remove ada.jpg")
    press(page, "Enrol")
    expect(page.get_by_role("alert")).to_contain_text("Add a photo first")


def test_a_camera_with_many_poor_faces_gets_advice(page, gateway, visit):
    for reason in ["poor_quality"] * 4 + ["no_match"] * 6:
        walk(gateway.store, reason=reason), walk(gateway.store, camera="hall")
    visit("cameras")
    expect(page.locator(".cameras a")).to_contain_text(["40%poor view", "0%poor view"])
    page.get_by_role("link", name="Many poor views").click()
    expect(page.locator(".notice.warning")).to_contain_text("Light the faces")
    page.get_by_role("link", name="See when it happens").click()
    expect(page.locator(".timeline a")).to_have_count(4)


def test_a_cameras_page_gives_the_workers_advice_and_since_when_it_is_down(bus, page, gateway, visit):
    walk(gateway.store, camera="hall")
    publish_advice(bus, "door", ["Faces lie <b>sideways</b>."])
    with open_feed(bus) as feed:
        feed.report("up", advice=("The CPU decodes the video.",))
        feed.report("down", "rtsp://127.0.0.1: it hung up")
        until(lambda: "hung up" in gateway.client.get("cameras").text)
        visit("cameras")
        page.get_by_role("link", name="Needs adjusting").click()
        expect(page.get_by_text("The CPU decodes the video.")).to_be_visible()
        expect(page.get_by_text("Faces lie <b>sideways</b>.")).to_be_visible()
        expect(page.locator(".cluster", has_text="door").first).to_contain_text(
            re.compile(r"Down\s*since \d")
        )
        expect(page.get_by_text("rtsp://127.0.0.1: it hung up.", exact=True).first).to_be_visible()


def test_a_zone_is_drawn_by_keyboard_alone(page, gateway, visit):
    walk(gateway.store)
    visit("cameras")
    page.get_by_role("button", name="Add a corner").press("Enter")
    for key in ("Shift+ArrowLeft", "ArrowUp", "Tab", "Delete"):
        page.keyboard.press(key)
    page.get_by_role("button", name="Save zone").press("Enter")
    expect(page.get_by_text("Zone saved")).to_be_visible()
    assert gateway.store.cameras.zones() == {"door": ((0.2, 0.19), (0.75, 0.8), (0.25, 0.8))}
    press(page, "Use the settings' zone")
    expect(page.get_by_text("The whole picture is watched")).to_be_visible()
    assert gateway.store.cameras.zones() == {}


def test_a_zone_is_drawn_by_pointer_beside_the_cameras_figures(page, gateway, visit):
    for person, width in ((None, 50), (None, 90), (None, 70), (enrol(gateway.store, "Ada"), 70)):
        walk(gateway.store, person, face_width=width)
    visit("cameras")
    expect(page.locator(".figure")).to_have_text(["75%not named", "0%poor view", "70 pxmedian face"])
    box = page.locator(".zone").bounding_box()

    def at(x, y):
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    page.mouse.click(*at(0.1, 0.1))
    page.mouse.click(*at(0.9, 0.1))
    expect(page.get_by_role("button", name="Save zone")).to_be_disabled()
    page.mouse.click(*at(0.5, 0.5))
    page.mouse.down()
    page.mouse.move(*at(0.5, 1.05))
    page.mouse.up()
    press(page, "Save zone")
    expect(page.get_by_text("Zone saved")).to_be_visible()
    assert sum(gateway.store.cameras.zones()["door"], ()) == pytest.approx(
        (0.1, 0.1, 0.9, 0.1, 0.5, 1), abs=0.01
    )


def test_live_shows_an_early_name_and_survives_a_restart_of_the_gateway(page, gateway, start_gateway, visit):
    ada = enrol(gateway.store, "Ada")
    visit("live")
    expect(page.get_by_text("Nobody has passed yet")).to_be_visible()
    gateway.store.passages.identify("walk", "door", ada.id, now())
    expect(page.locator(".feed li")).to_contain_text(["At the door"])
    gateway.stop()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    restarted = start_gateway(engine="sift", gateway={"listen": gateway.settings.gateway.listen})
    walk(restarted.store, ada, id="walk")
    expect(page.locator(".feed a")).to_contain_text(["Ada"])
    restarted.store.erase(ada.id, by="test")
    expect(page.locator(".feed li")).to_have_count(0)


def test_every_page_warns_while_a_camera_is_not_watched(page, gateway, visit, monkeypatch):
    cameras = {"door": Problem("alignment", "alignment has stalled")}
    monkeypatch.setattr(Lookout, "status", lambda _: summarise(cameras))
    walk(gateway.store)
    for address in ("history", "people", "cameras"):
        visit(address)
        expect(page.locator("#watching")).to_have_text("Not watching door. Alignment has stalled.")
    expect(page.get_by_text("Not watched", exact=True)).to_be_visible()
    cameras["door"] = None
    expect(page.locator("#watching")).to_be_hidden()
    gateway.stop()
    expect(page.locator("#watching")).to_contain_text("Portico may not be watching")


def test_previews_show_tracks_and_names_and_are_asked_for_only_while_watched(bus, page, gateway, visit):
    track = PreviewTrack("walk", (0.25, 0.5, 0.5, 0.25), enrol(gateway.store, "<b>x</b>").id)
    walk(gateway.store)
    page.clock.install()
    visit("live")

    def shown():
        publish_preview(bus, "door", Preview(time.time(), as_jpeg(photos()[0, 0]), (track,)))
        return page.locator(".tag").all_text_contents()

    assert until(shown) == ["<b>x</b>"]
    expect(page.get_by_role("img", name="What door sees")).to_have_attribute("width", "92")
    expect(page.locator(".track")).to_have_attribute("style", "left: 25%; top: 50%; width: 50%; height: 25%;")
    page.clock.fast_forward(10_000)
    expect(page.get_by_text("The picture has stopped")).to_be_visible()

    go(page, "History")
    expect(page.get_by_role("heading", name="History")).to_be_visible()
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.clock.run_for(10_000)
    go(page, "People")
    expect(page.get_by_text("<b>x</b>")).to_be_visible()
    assert asked and not any("preview" in url for url in asked)
