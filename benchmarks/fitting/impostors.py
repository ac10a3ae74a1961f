"""Fits the model of impostors' scores on simulated sites, at which no stranger is enrolled."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
from scipy.optimize import minimize
from sklearn.cluster import KMeans

from benchmarks.fitting.cameras import Camera
from portico.vision.naming.evidence import gather_evidence
from portico.vision.naming.gallery import Enrolled, Gallery, template_of
from portico.vision.naming.impostors import COVARIATES, ImpostorModel
from portico.vision.naming.samples import describe_samples
from portico.vision.parts import PARTS, cut_to

_CAMERAS = 60  # of which every third is poor, and the others have a lamp
_ENROLLED_THERE, _STRANGERS = 6, 12  # for each site
_GROUPS = 8  # of people who look alike, as those of one site may
_TAILS = np.array([1e-3, 3e-4, 1e-4])  # the last alone rests on too few pairs
_START = ImpostorModel(
    dict.fromkeys(COVARIATES, 0.0), dict.fromkeys(COVARIATES, 1.0), 0, dict.fromkeys(PARTS, 0.0), 0, (1, 1)
)


@dataclass(frozen=True)
class Site:
    comparisons: list  # one for each stranger
    watched: int  # so many of the first templates are the site's own; the rest only fill the gallery


class Population:
    """The training people, as one engine sees them."""

    def __init__(self, people, engine):
        self.people, self.describer, self.samples = people, engine.describer, describe_samples(engine)
        self.templates = [template_of(self.describer, faces[0]) for faces in people]
        self.walks = [gather_evidence(self.describer, faces[-1:]) for faces in people]

    def gallery(self, templates):
        gallery = Gallery(self.describer, self.samples, _START, 0.002)
        gallery.put({str(number): Enrolled([template]) for number, template in enumerate(templates)})
        return gallery

    def site(self, templates, walks, crowd=()):
        gallery = self.gallery([*templates, *(self.templates[number] for number in crowd)])
        return Site([gallery.compare([walk]) for walk in walks], len(templates))

    def camera_sites(self, random):
        """One person, or a few, were enrolled at the door, alone or among others from ordinary photos.

        A real camera is harder to recognise than a simulated one. So for half of the lamps that have one
        person enrolled, the model is not told.
        """
        for number in range(_CAMERAS):
            camera = Camera.with_lamp(random) if number % 3 else Camera.poor(random)
            order = random.permutation(len(self.people))
            seen = [camera.take(self.people[n][0], random) for n in order[: _ENROLLED_THERE + _STRANGERS]]
            templates = [template_of(self.describer, face) for face in seen[:_ENROLLED_THERE]]
            walks = [gather_evidence(self.describer, [face]) for face in seen[_ENROLLED_THERE:]]
            alone = self.site(templates[:1], walks)
            yield _without_kinship(alone) if number % 3 == 1 else alone
            yield self.site(templates[1:2], walks, order[-random.choice([10, 100, 500]) :])
            yield self.site(templates[2:], walks, order[-random.choice([1, 30, 100]) :])

    def ordinary_sites(self, groups, random):
        """Ordinary photos on both sides. At every other site, everybody is of one group."""
        for number in range(2 * _CAMERAS):
            pool = np.flatnonzero(groups == number // 2 % _GROUPS) if number % 2 else len(groups)
            order, size = random.permutation(pool), random.choice([1, 1, 2, 4, 10, 30, 100, 500])
            enrolled, strangers = order[_STRANGERS:][:size], order[:_STRANGERS]
            yield self.site([self.templates[n] for n in enrolled], [self.walks[n] for n in strangers])

    def tail(self, model, part):
        """Standardised residuals of every pair, with each half of the people enrolled in turn."""
        walks = [gather_evidence(self.describer, [cut_to(faces[-1], part)]) for faces in self.people]
        for enrolled, strangers in [
            (slice(0, None, 2), slice(1, None, 2)),
            (slice(1, None, 2), slice(0, None, 2)),
        ]:
            for comparison in self.site(self.templates[enrolled], walks[strangers]).comparisons:
                expected, spreads = model.predict(comparison)
                yield (comparison.scores - expected) / spreads


def _without_kinship(site):
    def blind(shared):
        return replace(shared, light=0 * shared.light, strong_light=0 * shared.light)

    return replace(site, comparisons=[replace(each, shared=blind(each.shared)) for each in site.comparisons])


def look_alike_groups(people, describer):
    embeddings = np.array([describer.descriptor(faces[0]) for faces in people])
    return KMeans(_GROUPS, n_init=4, random_state=0).fit_predict(embeddings)


def fit_impostors(populations, groups, least_skew):
    """One model for all the populations, so that it fits no embedder alone."""
    cameras = [site for each in populations for site in each.camera_sites(np.random.default_rng(1))]
    others = [site for each in populations for site in each.ordinary_sites(groups, np.random.default_rng(2))]
    model = _most_likely([*cameras, *others])
    normal = -np.array([*map(NormalDist().inv_cdf, _TAILS)])
    skews = {}
    for part in PARTS:
        residuals = np.concatenate([row for each in populations for row in each.tail(model, part)])
        by_tail = 6 * (np.quantile(residuals, 1 - _TAILS) - normal) / (normal**2 - 1)
        skews[part] = max(float(by_tail.mean()), least_skew)
    allowance = max(scale.skew for each in populations for scale in each.samples.calibration.scales.values())
    return replace(
        model, skews=skews, skew_allowance=allowance, camera_spreads=_camera_spreads(model, cameras)
    )


def _most_likely(sites):
    """Maximises the predictive likelihood of each stranger's most exposed score, given their others."""
    cases = []
    for site in sites:
        for comparison in site.comparisons:
            row = int(comparison.shared.kinship[: site.watched].argmax())
            cases.append((replace(comparison, others=np.arange(len(comparison.scores)) != row), row))

    def model_of(values):
        means, spreads = (
            dict(zip(COVARIATES, each.tolist(), strict=True)) for each in np.split(values[:-1], 2)
        )
        return replace(_START, means=means, spreads=spreads, light_noise=float(values[-1]))

    def surprise(values):
        model, total = model_of(values), 0
        for comparison, row in cases:
            expected, spreads = model.predict(comparison)
            total += np.log(spreads[row]) + ((comparison.scores[row] - expected[row]) / spreads[row]) ** 2 / 2
        return total / len(cases)

    # What two pictures share is never allowed to lower a threshold.
    of_means = [(None if name in ("alone", "site") else 0, None) for name in COVARIATES]
    bounds = of_means + [(0, None)] * (len(COVARIATES) + 1)
    start = [0] * len(COVARIATES) + [0.7] * len(COVARIATES) + [0.2]
    return model_of(minimize(surprise, start, bounds=bounds, options={"ftol": 1e-5}).x)


def _camera_spreads(model, sites):
    """By moments: two strangers' residuals against one template have its offset and its slope in common."""
    products, lights = [], []
    for site in sites:
        residuals = np.array([each.scores - model.predict(each)[0] for each in site.comparisons])
        light = np.array([each.shared.light for each in site.comparisons])
        first, second = np.triu_indices(len(residuals), 1)
        products.append((residuals[first] * residuals[second]).ravel())
        lights.append((light[first] * light[second]).ravel())
    slope, offset = np.polyfit(np.concatenate(lights), np.concatenate(products), 1)
    return tuple(np.sqrt(np.maximum([offset, slope], 0.01)).tolist())
