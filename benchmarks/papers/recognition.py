"""The recognition paper's comparison: a fixed grid, K-means regions as published, and Portico's describer."""

import time
from dataclasses import replace

import numpy as np

from benchmarks.measuring import milliseconds, percent, print_table
from benchmarks.papers import published_recognition as published
from portico import samples
from portico.packing import pack
from portico.training.regions import learn_regions, learn_weights
from portico.vision.face import cut_face
from portico.vision.finding.finder import Finder
from portico.vision.fusion import mosaic
from portico.vision.regions.describer import RegionDescriber
from portico.vision.regions.keypoints import padded
from tests.support.reference_faces import between_eyes, faces_in, walks_in

GRID = np.array([complex(x, y) for x in (28, 56, 84) for y in (25, 60, 95)])  # the centres of 3 by 3 windows
STILLS = {"studio": 1, "light": 1, "wild": 5}  # every so many photos; the published method is slow
CUTS = ("side", "upper", "lower")


def gallery_of(faces):
    features = [published.person_specific_features(face) for face in faces]
    return padded([some.points for some in features], [some.descriptors for some in features])


def learn_as_published():
    """The regions come from training faces, and their weights from the sample people."""
    faces = [face for _, face in faces_in("training/wild", every=4)]
    centres = learn_regions(
        np.concatenate([published.person_specific_features(face).points for face in faces])
    )
    finder = Finder.sift()
    people = [[cut_face(photo, finder.fill(photo)) for photo in photos[:6]] for photos in samples.photos()]
    gallery = gallery_of(faces[0] for faces in people)
    probes = [published.person_specific_features(face) for faces in people for face in faces[1:]]
    by_region = np.array([published.best_in_regions(gallery, probe, centres) for probe in probes])
    return centres, learn_weights(by_region, np.repeat(np.arange(len(people)), 5))


def score_as_published(enrolled, passages, centres, weights):
    """A passage's score is the mean of its faces' scores."""
    gallery = gallery_of(enrolled)
    probes = [[published.person_specific_features(face) for face in faces] for faces in passages]
    methods = {
        "Fixed grid": lambda probe: published.best_in_regions(gallery, probe, GRID).mean(1),
        "K-means regions, local only": lambda probe: published.local_similarity(
            gallery, probe, centres, weights
        ),
        "K-means regions, as published": lambda probe: published.similarity(gallery, probe, centres, weights),
    }
    return {
        name: [np.mean(list(map(score, faces)), 0) for faces in probes] for name, score in methods.items()
    }


def score_as_portico(enrolled, passages):
    """Each row adds one idea to the row before."""
    whole = RegionDescriber()
    plain = RegionDescriber(replace(whole.model, common_axes=whole.model.common_axes[:0]))
    evidence = [whole.describe(mosaic(faces)) for faces in passages]
    without_keypoints = [
        piece | {key: piece[key][:0] for key in ("points", "descriptors")} for piece in evidence
    ]
    scores = {}
    for name, describer, pieces in [
        ("Fixed places", plain, without_keypoints),
        ("+ common patterns removed", whole, without_keypoints),
        ("+ detected keypoints (Portico)", whole, evidence),
    ]:
        index = describer.new_index()
        index.add([describer.template(face) for face in enrolled])
        scores[name] = [index.scores([piece]) for piece in pieces]
    return scores


def trials():
    """(title, gallery, probes); a probe is a person and the faces of one passage."""
    galleries = {name: faces_in(f"{name}/gallery", every) for name, every in STILLS.items()}
    for name, gallery in galleries.items():
        yield name, gallery, [(person, [face]) for person, face in faces_in(f"{name}/probes", STILLS[name])]
    for cut in CUTS:
        passages = [
            (walk.person, [cut_face(walk.frames[at], between_eyes(walk.eyes[at])) for at in (5, 10, 15)])
            for walk in walks_in(f"studio/{cut}")
        ]
        yield f"studio/{cut}", galleries["studio"], passages


def cpu_ms(job):
    return f"{milliseconds(job, 15, time.process_time):.1f} ms"


def report_costs():
    describer = RegionDescriber()
    faces = [face for _, face in faces_in("wild/strangers", every=10)]
    templates = [describer.template(face) for face in faces]
    index = describer.new_index()
    index.add((templates * 11)[:1000])
    evidence = [describer.describe(face) for face in faces[:8]]
    rows = [
        ("Describe a face", cpu_ms(lambda: describer.describe(faces[0]))),
        ("Match a passage of 8 updates against 1,000 people", cpu_ms(lambda: index.scores(evidence))),
        ("A template", f"{max(len(pack(template)) for template in templates) / 1000:.1f} KB"),
    ]
    print_table("Costs", ["What", "CPU or size"], rows)


def report():
    regions, titles, first, accepted = learn_as_published(), ["Method"], {}, {}
    for title, gallery, probes in trials():
        names, enrolled = zip(*gallery, strict=True)
        truth, passages = zip(*(probe for probe in probes if probe[0] in names), strict=True)
        right = np.array(truth)[:, None] == np.array(names)
        titles.append(f"{title} ({len(truth)})")
        methods = score_as_published(enrolled, passages, *regions) | score_as_portico(enrolled, passages)
        for method, rows in methods.items():
            scores = np.array(rows)
            own, bar = scores[right], np.quantile(scores[~right], 0.999)
            rival = np.where(right, -np.inf, scores).max(axis=1)
            first.setdefault(method, [method]).append(percent(sum(own > rival), len(own)))
            accepted.setdefault(method, [method]).append(percent(sum(own > bar), len(own)))
    print_table("The right person first", titles, first.values())
    print_table("Right pairs above the score that 1 wrong pair in 1,000 passes", titles, accepted.values())
    report_costs()
