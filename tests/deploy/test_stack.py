"""The compose file's own commands and variables, as local processes under a real Prometheus."""

import re
import subprocess
from contextlib import closing

import httpx
import pytest

from portico.samples.clips import Walk, frames
from tests.support.compose import SECRETS, LocalStack, queries
from tests.support.needs import ROOT, program
from tests.support.waiting import until


@pytest.fixture
def stack(tmp_path, postgres_url, mjpeg_camera):
    camera = mjpeg_camera(list(frames([Walk(person=0)])))
    settings = tmp_path / "portico.toml"
    # The camera is no receiver, so deliveries to it fail.
    webhook = f'[webhooks.log]\nurl = "{camera.url}"\nsecret = "{"s" * 32}"\n'
    settings.write_text(f'[cameras.door]\nsource = "{camera.url}"\n{webhook}')
    variables = SECRETS | {"PORTICO_ENGINE": "sift", "PORTICO_CONFIG": str(settings)}
    with closing(LocalStack(tmp_path, variables, postgres_url)) as stack:
        program("redis-server")
        until(stack.start("redis", "--bind", "127.0.0.1", "--port", str(stack.redis_port)))
        names = ["gateway", "capture", "alignment", "alignment", "recognition", "recognition"]
        for healthy in [stack.start(name) for name in names]:
            until(healthy, 180)
        stack.start("demo")
        yield stack


@pytest.mark.slow
def test_the_stack_names_people_and_every_query_finds_its_series(stack):
    with httpx.Client(base_url=f"{stack.start_prometheus()}/api/v1/", timeout=30) as prometheus:

        def ask(query):
            try:
                reply = prometheus.get("query", params={"query": query})
            except httpx.ConnectError:
                return []
            return [] if reply.status_code == 503 else reply.raise_for_status().json()["data"]["result"]

        until(lambda: ask('portico_passages_total{camera="demo", outcome="named"} > 0'), 300)
        until(lambda: ask("min(portico_workers) == 2") and ask("portico_naming_latency_seconds_count > 0"))
        for query in queries():
            ask(query)
            selectors = re.findall(r"portico_\w+(?:\{[^}]*\})?", query)
            series = [found["metric"] for selector in selectors for found in until(lambda s=selector: ask(s))]
            grouped_by = re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", query)))
            assert set(grouped_by) <= {label for labels in series for label in labels}, query
        exposed = {
            entry for entry in prometheus.get("metadata").json()["data"] if entry.startswith("portico_")
        }

    manual = (ROOT / "docs/monitoring.md").read_text()
    assert [name for name in exposed if name not in manual] == []
    for service in ("capture:9464", "alignment:9464", "recognition:9464", "gateway:8080"):
        text = httpx.get(f"http://{stack.addresses[service][0]}/metrics").text
        subprocess.run([program("promtool"), "check", "metrics"], input=text, text=True, check=True)
        assert "Sample" not in text
    token = {"Authorization": f"Bearer {SECRETS['PORTICO_TOKEN']}"}
    reply = httpx.get(
        f"http://{stack.addresses['gateway:8080'][0]}/api/v1/passages?outcome=named", headers=token
    )
    assert reply.json()["items"][0]["person"].startswith("Sample")
