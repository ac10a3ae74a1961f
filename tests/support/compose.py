"""docker-compose.yml, as Compose itself reads it and as local processes."""

import json
import os
import re
import subprocess
import sysconfig
import time
from pathlib import Path

import yaml

from tests.support.needs import ROOT, free_port, program

SECRETS = {
    name: f"{name.lower()}-1"
    for name in ("REDIS_PASSWORD", "POSTGRES_PASSWORD", "PORTICO_TOKEN", "GRAFANA_PASSWORD")
}
DEPLOY = ROOT / "deploy"


def compose_config(variables):
    command = [
        program("docker-compose"),
        "--env-file",
        os.devnull,
        "--profile",
        "*",
        "config",
        "--format",
        "json",
    ]
    return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)


def queries():
    """Every expression in the alerts and the dashboard."""
    groups = yaml.safe_load((DEPLOY / "prometheus/rules.yml").read_text())["groups"]
    panels = json.loads((DEPLOY / "grafana/portico.json").read_text())["panels"]
    found = [rule["expr"] for group in groups for rule in group["rules"]]
    found += [target["expr"] for panel in panels for target in panel["targets"]]
    return [query.replace("$camera", ".+").replace("$__rate_interval", "1m") for query in found]


class LocalStack:
    """Runs services' own commands and variables. Only their addresses and paths change."""

    def __init__(self, folder, variables, postgres_url):
        config = json.loads(compose_config(variables).stdout)
        self.services, self.folder, self.processes = config["services"], folder, []
        self.redis_port = free_port()
        self.addresses = {}  # "service:port" in the compose network -> its replicas here
        self._places = {
            "redis:6379": f"127.0.0.1:{self.redis_port}",
            f"portico:{variables['POSTGRES_PASSWORD']}@postgres:5432/portico": postgres_url.partition("://")[
                2
            ],
            "/etc/portico/portico.toml": config["configs"]["settings"]["file"],
            "/var/lib/portico": str(folder / "home"),
            "/tmp/demo": str(folder / "demo"),
        }

    def start(self, name, *extra, program=None, places=None):
        """Starts one more replica, and returns a function that runs its health check."""
        service, own = self.services[name], self.folder / f"{name}-{len(self.processes)}"
        own.mkdir()
        places = self._places | (places or {})
        for port in (8080, 9464):
            address = f"127.0.0.1:{free_port()}"
            self.addresses.setdefault(f"{name}:{port}", []).append(address)
            places |= {f"0.0.0.0:{port}": address, f"127.0.0.1:{port}": address}

        def local(text):
            return re.sub("|".join(map(re.escape, places)), lambda match: places[match[0]], text)

        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        image = {"PATH": path, "PORTICO_HOME": str(own), "PORTICO_CACHE": os.environ["PORTICO_CACHE"]}
        env = image | {key: local(value) for key, value in service.get("environment", {}).items()}
        command = [*([program] if program else []), *map(local, service["command"]), *extra]
        self.processes.append(subprocess.Popen(command, env=env, cwd=own, stdout=subprocess.DEVNULL))
        process, check = self.processes[-1], [local(word) for word in service["healthcheck"]["test"][1:]]

        def healthy():
            assert process.poll() is None, f"{name} exited"
            check[1:1] = ["-p", str(self.redis_port)] if check[:2] == ["redis-cli", "-e"] else []
            time.sleep(0.5)  # each check is a process, which takes CPU from the one that is starting
            return subprocess.run(check, env=env, capture_output=True).returncode == 0

        return healthy

    def start_prometheus(self):
        """Docker's DNS is replaced by the replicas that were started. Returns its URL."""
        config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
        (job,) = config["scrape_configs"]
        names = [f"{name}:{dns['port']}" for dns in job.pop("dns_sd_configs") for name in dns["names"]]
        job["static_configs"] = [{"targets": self.addresses[name]} for name in names]
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        config["rule_files"] = [str(DEPLOY / "prometheus" / file) for file in config["rule_files"]]
        Path(self.folder, "prometheus.yml").write_text(yaml.safe_dump(config))
        address = f"127.0.0.1:{free_port()}"
        places = {"=/etc/prometheus": f"={self.folder}", "=/prometheus": f"={self.folder}/metrics"}
        self.start(
            "prometheus", f"--web.listen-address={address}", program=program("prometheus"), places=places
        )
        return f"http://{address}"

    def close(self):
        for process in reversed(self.processes):
            process.kill()
            process.wait()
