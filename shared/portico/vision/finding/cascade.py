"""OpenCV's Haar cascade, which finds whole, frontal faces with no download."""

import cv2
from cv2.data import haarcascades

from portico.vision.face import LANDMARKS, Location, Picture
from portico.vision.geometry import Similarity


class Cascade:
    narrowest = 19
    finds_cut_faces = False

    def __init__(self) -> None:
        self._cascade = cv2.CascadeClassifier(haarcascades + "haarcascade_frontalface_alt2.xml")

    def detect(self, picture: Picture) -> list[Location]:
        """Finds faces from 20 pixels up. Their landmarks are those of an average face in the box."""
        # One neighbour is enough, since the landmark network checks each proposal.
        boxes = self._cascade.detectMultiScale(picture, scaleFactor=1.2, minNeighbors=1)
        return [
            Location(Similarity(size / 92, complex(x - 0.109 * size, y - 0.175 * size))(LANDMARKS))
            for x, y, size, _ in sorted(boxes, key=lambda box: -box[2])
        ]
