"""What can be checked of the deployment without Docker or Kubernetes."""

import json
import re
import shutil
import subprocess

import pytest
import yaml

from tests.support.compose import DEPLOY, SECRETS, compose_config
from tests.support.manual import example
from tests.support.needs import ROOT, program


@pytest.fixture(scope="module")
def services():
    return json.loads(compose_config(SECRETS).stdout)["services"]


@pytest.fixture(scope="module")
def manifests():
    return list(
        yaml.safe_load_all(subprocess.check_output([program("kustomize"), "build", DEPLOY / "kubernetes"]))
    )


@pytest.mark.parametrize("secret", SECRETS)
def test_compose_has_no_default_secret(secret):
    outcome = compose_config({name: value for name, value in SECRETS.items() if name != secret})
    assert outcome.returncode != 0
    assert secret in outcome.stderr


def test_only_the_gateway_and_grafana_are_published_and_on_loopback(services):
    published = {
        name: [port["host_ip"] for port in it["ports"]] for name, it in services.items() if "ports" in it
    }
    assert published == {"gateway": ["127.0.0.1"], "grafana": ["127.0.0.1"]}


def test_every_service_is_checked_restarted_and_free_to_scale(services):
    for service in services.values():
        assert service["healthcheck"]["test"] and service["restart"] == "unless-stopped"
        assert "container_name" not in service


def test_the_files_that_are_mounted_and_copied_exist(services):
    mounts = [volume for service in services.values() for volume in service.get("volumes", [])]
    copies = re.findall(r"^COPY ([^-].*) \S+$", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)
    copied = " ".join(copies).split()
    assert {f"!{path}" for path in copied} <= set((DEPLOY / "Dockerfile.dockerignore").read_text().split())
    for path in [*copied, *(mount["source"] for mount in mounts if mount["type"] == "bind")]:
        assert (ROOT / path).exists()


def test_kubernetes_runs_what_compose_runs(manifests, services):
    hosts = {manifest["metadata"]["name"] for manifest in manifests if manifest["kind"] == "Service"}
    pods = {
        m["metadata"]["name"]: m["spec"]["template"]["spec"] for m in manifests if "template" in m["spec"]
    }
    for name in ("capture", "alignment", "recognition", "gateway"):
        (container,) = pods[f"portico-{name}"]["containers"]
        assert container["command"] == services[name]["command"]
        variables = {}
        for variable in container["env"]:  # each may use those before it
            value = variable.get("value") or SECRETS[variable["valueFrom"]["secretKeyRef"]["key"]]
            variables[variable["name"]] = re.sub(
                r"\$\((\w+)\)", lambda use, known=variables: known[use[1]], value
            )
        assert set(re.findall(r"@([\w-]+):", str(variables))) <= hosts
        wanted = {key: value for key, value in services[name]["environment"].items() if value}
        assert {key: variables[key].replace("@portico-", "@") for key in wanted} == wanted
    assert all(pod["securityContext"]["runAsNonRoot"] for pod in pods.values())


@pytest.mark.parametrize("words", ["test rules rules.test.yml", "check config prometheus.yml scrape.yml"])
def test_promtool_passes(words):
    subprocess.run([program("promtool"), *words.split()], cwd=DEPLOY / "prometheus", check=True)


def test_every_alert_is_tested_and_documented():
    alerts = re.findall(r"- alert: (\w+)", (DEPLOY / "prometheus/rules.yml").read_text())
    texts = [(DEPLOY / "prometheus/rules.test.yml").read_text(), (ROOT / "docs/monitoring.md").read_text()]
    assert alerts and [alert for alert in alerts for text in texts if alert not in text] == []


def test_the_manuals_secrets_and_overlay_fill_in_all_that_the_base_lacks(tmp_path):
    shutil.copytree(DEPLOY, tmp_path / "deploy")
    site = tmp_path / "site"
    site.mkdir()
    subprocess.run(example("deploy.md", "sh", under="## Docker Compose"), shell=True, cwd=site, check=True)
    (site / "portico.toml").write_text(example("cameras.md", "toml"))
    (site / "kustomization.yaml").write_text(example("deploy.md", "yaml"))
    text = subprocess.check_output([program("kustomize"), "build", site], text=True)
    secrets = {
        m["metadata"]["name"]: set(m["data"]) for m in yaml.safe_load_all(text) if m["kind"] == "Secret"
    }
    assert sorted(secrets.values(), key=len) == [{"portico.toml"}, set(SECRETS)]
    assert set(re.findall(r"(?:secretKeyRef:\s+key: \w+\s+name|secretName): (\S+)", text)) == set(secrets)
    assert "image: portico" not in text and "replicas: 2" in text
