"""The memory that the gateway takes for the largest photo of each kind, and for many uploads at once.

python -m benchmarks.uploads
"""

import math
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from PIL import Image

from portico.enrolment import photos
from tests.support.needs import free_port
from tests.support.photos import saved
from tests.support.waiting import until

# The mode, how it is saved, and the most megapixels that are taken: the costliest ways found.
KINDS = {
    "JPEG": ("RGB", "JPEG", {}, 80),
    "JPEG, progressive 4:4:4": ("RGB", "JPEG", {"progressive": True, "subsampling": 0}, 80),
    "PNG with alpha": ("RGBA", "PNG", {"compress_level": 1}, 80),
    "GIF": ("P", "GIF", {"disposal": 3}, 80),
    "WebP, lossless": ("RGBA", "WEBP", {"lossless": True, "method": 0}, 25),
    "AVIF 4:4:4 with alpha": ("RGBA", "AVIF", {"subsampling": "4:4:4", "speed": 10}, 25),
    "TIFF in one strip": ("RGBA", "TIFF", {"compression": "tiff_adobe_deflate", "strip_size": 2**30}, 25),
    "HEIC": ("RGB", "HEIF", {"enc_params": {"preset": "ultrafast"}}, 50),
}
CLIENTS = 30


def megabytes(process, field):
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1000


def measure(what, process, action):
    before = megabytes(process, "VmRSS")
    Path(f"/proc/{process.pid}/clear_refs").write_text("5")  # forgets the peak
    statuses = action()
    print(f"{what}: {statuses}, from {before:.0f} to {megabytes(process, 'VmHWM'):.0f} MB", flush=True)


def measure_all(process, client):
    def identify(data):
        return client.post("api/v1/identify", files={"photo": data}).status_code

    def enrol(data):
        files = [("photos", ("a.png", each)) for each in (data, *[filler] * 19)]
        return client.post("api/v1/enrolments", data={"name": "Ada"}, files=files).status_code

    identify(saved(Image.new("L", (1280, 1280))))  # loads the engine
    made, filler = {}, bytes(3_000_000)
    for what, (mode, kind, options, most) in KINDS.items():
        side = math.isqrt(most * 1_000_000) // 2 * 2
        made[what] = saved(Image.new(mode, (side, side)), kind, **options)
        measure(f"{what}, {most} megapixels", process, lambda what=what: identify(made[what]))
    with ThreadPoolExecutor(CLIENTS) as pool:
        together = [made["PNG with alpha"], made["WebP, lossless"]] * (CLIENTS // 2)
        measure(f"{CLIENTS} enrolments of 58 MB at once", process, lambda: set(pool.map(enrol, together)))


def answers(client):
    try:
        return client.get("healthz")
    except httpx.TransportError:
        return None


def main():
    print(f"decoding may take {photos.MAX_MEMORY / 1e6:.0f} MB")
    listen, token = f"127.0.0.1:{free_port()}", os.urandom(16).hex()
    with tempfile.TemporaryDirectory() as home:
        variables = os.environ | {"PORTICO_HOME": home, "PORTICO_TOKEN": token, "PORTICO_ENGINE": "sift"}
        command = [sys.executable, "-m", "portico.cli", "serve", "--listen", listen]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        headers = {"Authorization": f"Bearer {token}"}
        with (
            subprocess.Popen(command, env=variables, **quiet) as process,
            httpx.Client(base_url=f"http://{listen}", headers=headers, timeout=None) as client,
        ):
            try:
                until(lambda: answers(client), 120)
                measure_all(process, client)
            finally:
                process.terminate()


if __name__ == "__main__":
    main()
