"""Refusals and confirming them, faces from passages, and weak photos."""

import pytest
from playwright.sync_api import expect

from portico.gateway import guard
from portico.store.photos import Origin
from tests.support import dashboard
from tests.support.dashboard import press, sample_photo, upload
from tests.support.faces import aligned, blurred
from tests.support.photos import masked, saved
from tests.support.records import add_face, enrol, store_photo, walk

pytestmark = pytest.mark.slow

ADA, OTHER = 7, 20  # sample people


@pytest.fixture
def gateway(start_gateway, neural):
    return start_gateway(engine="neural")


@pytest.fixture
def ada(gateway):
    files = {"photos": ("ada.png", sample_photo(ADA)["buffer"])}
    gateway.client.post("enrolments", data={"name": "Ada"}, files=files)
    return gateway.store.people.find("Ada")


def verdicts(page):
    return page.get_by_role("dialog", name="Check these photos").locator(".notice")


def photo_count(gateway, name):
    return gateway.store.people.find(name).photo_count


def test_the_odd_one_out_is_blamed_though_it_comes_first_and_only_it_can_be_confirmed(page, gateway, visit):
    photos = [sample_photo(OTHER), sample_photo(ADA, 0), sample_photo(ADA, 1)]
    photos += [upload("", saved(masked(ADA))), upload("", saved(blurred(ADA)))]
    visit("people")
    dashboard.enrol(page, "Ada", *({**photo, "name": "<b>x.png"} for photo in photos))
    words = ["“<b>x.png” is unlike", "was added", "was added", "partly hidden", "too blurred"]
    expect(verdicts(page)).to_contain_text(words)
    assert photo_count(gateway, "Ada") == 2
    page.get_by_role("button", name="Add it anyway").click()
    expect(verdicts(page).first).to_contain_text("was added")
    press(page, "Done")
    expect(page.locator(".photos figure")).to_have_count(3)


def test_a_twin_is_made_only_when_confirmed_and_one_photo_at_a_time(page, gateway, visit, ada):
    visit("people")
    dashboard.enrol(page, "Twin", sample_photo(ADA, 0), sample_photo(ADA, 0))
    expect(page.get_by_role("alert").locator(".notice")).to_contain_text(["already enrolled as Ada"] * 2)
    assert gateway.store.people.count() == 1
    page.get_by_role("button", name="Add it anyway").last.dblclick()
    expect(verdicts(page)).to_contain_text(["enrolled already", "was added"])
    assert (gateway.store.people.count(), photo_count(gateway, "Twin")) == (2, 1)


def test_of_two_photos_that_disagree_confirming_one_leaves_the_other_refused(page, gateway, visit):
    visit("people")
    dashboard.enrol(page, "Ada", sample_photo(OTHER), sample_photo(ADA))
    expect(page.get_by_role("alert").locator(".notice")).to_contain_text(["nothing says which"] * 2)
    press(page, "Add it anyway")
    expect(verdicts(page)).to_contain_text(["may show somebody else", "was added"])
    assert photo_count(gateway, "Ada") == 1


def test_a_photo_past_the_limit_is_refused_alone(page, gateway, visit, monkeypatch):
    monkeypatch.setattr(guard, "MAX_UPLOAD", 50_000)  # as a proxy's limit, which the page cannot know
    visit("people")
    photos = [sample_photo(OTHER), sample_photo(ADA, 0), sample_photo(ADA, 1)]
    dashboard.enrol(page, "Ada", upload("huge.png", bytes(60_000)), *photos)
    expect(verdicts(page)).to_contain_text(["larger than the limit", "is unlike", "was added", "was added"])


def test_a_set_too_large_for_one_request_still_has_its_odd_one_out_blamed(page, gateway, visit):
    notes = [upload(f"{number}.txt", b"x") for number in range(guard.MAX_FILES - 2)]
    last = sample_photo(ADA, 1)
    last["buffer"] += bytes(20_000)  # the largest goes last, and so alone
    visit("people")
    dashboard.enrol(page, "Ada", sample_photo(OTHER), sample_photo(ADA, 0), last, *notes)
    words = ["may show somebody else", "was added", "was added", *["is not a photo"] * len(notes)]
    expect(verdicts(page)).to_contain_text(words)
    assert photo_count(gateway, "Ada") == 2


def test_enrolling_a_stranger_makes_the_passage_theirs_at_once(page, gateway, visit, neural):
    walk(gateway.store, pictures=[aligned(neural, ADA)])
    visit("history")
    page.get_by_role("link", name="Not named").click()
    press(page, "Enrol face")
    expect(page.get_by_text("this passage becomes theirs")).to_be_visible()
    press(page, "Somebody new")
    page.get_by_label("Name", exact=True).fill("Ada")
    press(page, "Enrol")
    expect(page.locator(".passage .name")).to_have_text("Ada")
    expect(page.locator(".timeline a")).to_contain_text(["Ada"])
    assert photo_count(gateway, "Ada") == 1


def test_a_passage_that_looks_like_somebody_else_can_be_confirmed_as_a_new_person(
    page, gateway, visit, neural, ada
):
    visit(f"history/{walk(gateway.store, ada, pictures=[aligned(neural, ADA)]).id}")
    press(page, "Enrol face")
    press(page, "Somebody new")
    page.get_by_label("Name", exact=True).fill("Twin")
    press(page, "Enrol")
    press(page, "Add it anyway")
    expect(page.locator(".passage .name")).to_have_text("Twin")


def test_a_correction_offers_the_face_and_the_next_one_warns_and_takes_it_back(
    page, gateway, visit, neural, ada
):
    visit(f"history/{walk(gateway.store, pictures=[aligned(neural, ADA, 1)]).id}")
    press(page, "Say who it was")
    press(page, "Ada")
    press(page, "Add face")
    expect(page.get_by_text("Ada is enrolled, with 2 photos")).to_be_visible()

    page.locator(".passage").get_by_role("link", name="Ada").click()
    expect(page.locator(".photos figcaption")).to_contain_text(["Uploaded", "From door"])
    page.locator(".rows a").click()
    press(page, "Not this person")
    expect(page.get_by_text("that photo is removed")).to_be_visible()
    press(page, "Nobody who is enrolled")
    expect(page.locator(".photos figure")).to_have_count(1)
    expect(page.get_by_text("They have not been seen yet")).to_be_attached()


def test_weak_stored_photos_are_marked_with_their_reason(page, gateway, visit, neural, ada):
    store_photo(gateway.store, ada, aligned(neural, ADA, 1), Origin(None, None))
    store_photo(gateway.store, ada, aligned(neural, OTHER))
    store_photo(gateway.store, ada, aligned(neural, ADA, blur=4))
    visit(f"people/{ada.id}")
    expect(page.locator(".notice")).to_contain_text(["Photo 3 is unlike", "Photo 4 is blurred"])
    expect(page.locator(".photos figure")).to_contain_text(["Uploaded", "From a passage", "Unlike", "Poor"])


def test_a_persons_page_works_without_models(page, start_gateway):
    gateway = start_gateway(engine="neural")
    ada = enrol(gateway.store, "Ada")
    add_face(gateway.store, walk(gateway.store, ada, camera="<b>x</b>"))
    page.goto(gateway.link())
    dashboard.go(page, "People")
    page.get_by_role("link", name="Ada").click()
    expect(page.get_by_text("could not be checked")).to_contain_text("portico models pull")
    expect(page.locator(".photos figcaption")).to_contain_text(["Uploaded", "From <b>x</b>"])
