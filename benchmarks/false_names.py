"""Whether the false-name rate holds for each embedder, size of gallery and visible part.

python -m benchmarks.false_names [EMBEDDER...]

The 500 people of `wild` make up to ten galleries of each size, and its 1,000 strangers try each.
A cell gives the strangers named in 1,000 tries, of which 2 are allowed, and the share of the enrolled named.
"""

import argparse

from benchmarks.labelled import first_faces, gallery_of, reference_engine
from portico.vision.naming.evidence import gather_evidence
from portico.vision.naming.gallery import template_of
from portico.vision.naming.samples import describe_samples
from portico.vision.parts import PARTS, cut_to
from tests.support.embedders import EMBEDDERS, with_embedder

SIZES = (1, 10, 50, 500)
GALLERIES = 10
NAMES = ("sface", *EMBEDDERS, "sift")


def cell(galleries, probes, strangers):
    false_names = [bool(gallery.decide([seen]).person_id) for gallery in galleries for seen in strangers]
    named = [
        gallery.decide([seen]).person_id == name
        for gallery in galleries
        for name, seen in probes.items()
        if name in gallery
    ]
    return f"{1000 * sum(false_names) / len(false_names):.1f}, {sum(named) / len(named):.0%}"


def measure(label, engine, enrolled, probes, strangers):
    describer, samples = engine.describer, describe_samples(engine)
    templates = [(name, template_of(describer, face)) for name, face in enrolled.items()]
    evidence = {
        part: (
            {name: gather_evidence(describer, [cut_to(face, part)]) for name, face in probes.items()},
            [gather_evidence(describer, [cut_to(face, part)]) for face in strangers.values()],
        )
        for part in PARTS
    }
    for size in SIZES:
        starts = range(0, len(templates), size)[:GALLERIES]
        galleries = [gallery_of(dict(templates[at : at + size]), engine, samples) for at in starts]
        cells = [cell(galleries, *evidence[part]) for part in PARTS]
        print("|", " | ".join([label, str(size), *cells]), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("embedders", nargs="*", help=f"any of {', '.join(NAMES)}")
    neural = reference_engine("small")
    faces = [first_faces(f"wild/{folder}", neural) for folder in ("gallery", "probes", "strangers")]
    print("| Embedder | Enrolled |", " | ".join(PARTS), "|")
    for name in parser.parse_args().embedders or NAMES:
        measure(name, with_embedder(neural, name) if name in EMBEDDERS else reference_engine(name), *faces)


if __name__ == "__main__":
    main()
