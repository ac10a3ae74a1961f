"""Fits what judges a face's light, noise and sharpness."""

from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares

from benchmarks.fitting.cameras import Camera
from portico.vision.naming.conditions import ConditionsModel, appearance, measure, texture_gaps

_RIDGE = 0.01  # keeps whitening from blowing up directions in which photos hardly vary
_PERSONAL = 6  # what two photos of one person share counts so many times over as nuisance
_DEGRADED = 1200


def fit_conditions(people, describer, random):
    faces = [face for person in people for face in person]
    measured = np.array([measure(face) for face in faces])
    usual = np.nanmean(appearance(measured), axis=0)
    model = ConditionsModel(usual, None, None, None, *_clarity_curves(faces, describer, random))
    starts = np.cumsum([0, *map(len, people)])
    by_person = np.split(model.deviations(measured), starts[1:-1])
    model = replace(model, whitening=_whitening(by_person))
    profiles = model.profiles(measured[starts[:-1]])

    def of_unrelated_pairs(compare, quantiles):
        values = np.concatenate([compare(profiles[n], profiles[:n]) for n in range(1, len(profiles))])
        return np.quantile(values.astype(float), quantiles)

    model = replace(model, texture_gaps=of_unrelated_pairs(texture_gaps, [0.5, 0.9]))
    return replace(model, chance_kinship=of_unrelated_pairs(model.kinship, [0.8, 0.995]))


def _whitening(by_person):
    everything = np.concatenate(by_person)
    first, second = (np.concatenate([each[part] for each in by_person]) for part in (np.s_[:-1], np.s_[1:]))
    variances, axes = np.linalg.eigh((first.T @ second + second.T @ first) / (2 * len(first)))
    personal = axes * variances.clip(0) @ axes.T
    variances, axes = np.linalg.eigh(everything.T @ everything / len(everything) + _PERSONAL * personal)
    return (axes / np.sqrt(variances + _RIDGE) @ axes.T).astype(np.float32)


def _clarity_curves(faces, describer, random):
    """By least squares, on how much of its embedding a face keeps when a poor camera takes it."""
    clean = faces[:_DEGRADED]
    poor = [Camera.poor(random).take(face, random) for face in clean]
    kept = np.array(
        [describer.descriptor(a) @ describer.descriptor(b) for a, b in zip(clean, poor, strict=True)]
    )
    measured = np.array([measure(face) for face in poor])

    def errors(curves):
        return ConditionsModel(None, None, None, None, curves[:3], curves[3:]).clarity(measured) - kept

    fit = least_squares(errors, [1, 0.5, 2, 0.25, 4], bounds=(0.01, 20))
    print(f"Clarity explains {1 - fit.fun.var() / kept.var():.0%} of the variance of what is kept")
    return fit.x[:3], fit.x[3:]
