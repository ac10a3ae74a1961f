"""Photos with sample faces at chosen places."""

import io

import numpy as np
from PIL import Image, ImageDraw

from portico import samples


def scene(*faces, size=(640, 480)):
    """Each face is (person, x, y, height), the last three in shares of the picture."""
    picture = Image.new("RGB", size, (70, 90, 120))
    for person, x, y, height in faces:
        tall = round(height * size[1])
        face = Image.fromarray(samples.photos()[person, 0]).resize((tall * 92 // 112, tall), Image.BILINEAR)
        picture.paste(face, (round(x * size[0] - face.width / 2), round(y * size[1] - tall / 2)))
    return picture


def masked(person):
    picture = scene((person, 0.5, 0.5, 0.5))
    outline = [(245, 255), (320, 245), (395, 255), (380, 330), (320, 360), (260, 330)]
    ImageDraw.Draw(picture).polygon(outline, (190, 210, 225))
    return picture


def saved(picture, kind="PNG", **options):
    stream = io.BytesIO()
    (Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture).save(stream, kind, **options)
    return stream.getvalue()


def write(file, person, shot=0):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(saved(samples.photos()[person, shot]))
    return file
