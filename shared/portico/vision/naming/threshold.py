"""What raises a threshold, beside the size of the gallery."""

from portico.vision.naming.evidence import Evidence

GOOD_QUALITY = 0.7  # as for a frontal face with 25 pixels between the eyes
_EARLY_SHARE = 0.2  # of the false-name rate is spent on names given before the walk ends
_HALF = 0.45  # the least of a face that the scales are measured on
_QUALITY_COST, _HIDDEN_COST = 0.5, 1.0  # for a face of no quality, and for one that is all hidden
# Hair, brows and glasses put strangers into groups: on training/wild, upper halves have the longest tail.
_UPPER_COST = 0.25
_MOST_CAUTION = 0.6  # divides the chance of a false name by about ten
_LEAST_CAUTION = 0.5  # for one person, however dear; `sift` needs it under hard side light
_FEW_PEOPLE = 100  # with so many enrolled, half of it is left


def share_of_rate(looks: int, final: bool) -> float:
    """What one try may spend of the false-name rate. The shares of a passage, however long, add up to 1.

    The last early try is free, since the final one sees the same evidence.
    """
    if final:
        return 1 - _EARLY_SHARE * (1 - 1 / looks)
    return _EARLY_SHARE / (looks * (looks + 1))


def doubt(best: Evidence) -> float:
    """For what the scale does not show, such as a face that is poorer or more hidden than the samples."""
    poorer, more_hidden = 1 - best.quality / GOOD_QUALITY, 1 - best.visible / _HALF
    cost = _QUALITY_COST * max(poorer, 0) + _HIDDEN_COST * max(more_hidden, 0)
    return cost + _UPPER_COST * (best.part == "upper")


def caution(room: float, people: int) -> float:
    """Few people say little of how alike a site's faces can be, so more proof is asked where it is cheap.

    `room` is how far the right person usually scores above the threshold.
    """
    affordable = min(room / 4, _MOST_CAUTION) / (1 + (people / _FEW_PEOPLE) ** 2)
    return max(affordable, _LEAST_CAUTION / people)
