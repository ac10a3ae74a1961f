"""The real commands on the reference data, scored by the scripts that come with it."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.needs import MODELS, reference


def yardstick(script, embedder, *cases):
    """The figures that one of the reference scripts prints for each case."""
    environment = os.environ | {
        "PORTICO_MODELS": str(reference(MODELS[embedder])),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    command = [sys.executable, reference(f"bench/{script}.py"), *cases]
    lines = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    return {
        case: json.loads(figures) for case, figures in (line.split(" ", 1) for line in lines.splitlines())
    }
