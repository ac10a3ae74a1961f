"""Fits every parameter of naming on ../shared/data/training/wild, and writes them into the package.

python -m benchmarks.fitting [conditions] [neural] [sift]

Fit the engines again after the conditions. All three take about twenty minutes on one core.
"""

import argparse
import json
from dataclasses import asdict

import numpy as np

from benchmarks.fitting.conditions import fit_conditions
from benchmarks.fitting.impostors import Population, fit_impostors, look_alike_groups
from benchmarks.labelled import all_faces, reference_engine
from portico.vision.naming import impostors

STEPS = ("conditions", "neural", "sift")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", help=f"any of {', '.join(STEPS)}")
    steps = parser.parse_args().steps or STEPS
    sface = reference_engine("sface")
    people = list(all_faces("training/wild", sface).values())
    if "conditions" in steps:
        model = fit_conditions(people, sface.describer, np.random.default_rng(0))
        model.save(model.FILE)
        print(model.texture_gaps, model.chance_kinship, model.noise_curve, model.blur_curve)
    groups = look_alike_groups(people, sface.describer)
    for name, engines in {"neural": ["sface", "small"], "sift": ["sift"]}.items():
        if name in steps:
            populations = [Population(people, reference_engine(each)) for each in engines]
            # Users bring other embedders, so a short tail is trusted only of `sift`, which draws its own in.
            model = fit_impostors(populations, groups, least_skew=-0.3 if name == "sift" else 0.0)
            fitted = json.loads(json.dumps(asdict(model)), parse_float=lambda text: round(float(text), 3))
            shipped = json.loads(impostors.FILE.read_text()) | {name: fitted}
            impostors.FILE.write_text(json.dumps(shipped, indent=2) + "\n")
            print(name, fitted)


if __name__ == "__main__":
    main()
