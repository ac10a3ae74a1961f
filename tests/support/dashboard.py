"""What an operator does in the dashboard, by the words on the screen."""

import cv2

from portico import samples


def press(page, name):
    """A button of the topmost dialog if one is open, and otherwise of the page."""
    page.get_by_role("button", name=name, exact=True).last.click()


def go(page, section):
    page.get_by_role("navigation").get_by_role("link", name=section).click()


def upload(name, data):
    return {"name": name, "mimeType": "image/png", "buffer": data}


def sample_photo(person, shot=0):
    return upload(f"{person}-{shot}.png", cv2.imencode(".png", samples.photos()[person, shot])[1].tobytes())


def enrol(page, name, *photos, external_id=""):
    go(page, "People")
    press(page, "Enrol a person")
    page.get_by_label("Drop photos here").set_input_files(photos)
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("External id (optional)").fill(external_id)
    press(page, "Enrol")
