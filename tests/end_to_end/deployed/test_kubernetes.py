"""The Kubernetes base, built and checked against the API's schemas. No cluster is used."""

import subprocess

import kubernetes_validate
import pytest
import yaml

from quarkmind.runtime.deployment_settings import DeploymentSettings
from quarkmind.streams.installed import PROCESSORS
from scripts.local_services import program
from tests.support.deployment import needed
from tests.support.needs import ROOT


@pytest.fixture(scope="module")
def built():
    with needed():
        command = [program("kubectl"), "kustomize", ROOT / "deploy" / "kubernetes"]
    return list(yaml.safe_load_all(subprocess.check_output(command)))


def of_kind(built, kind):
    return {one["metadata"]["name"]: one for one in built if one["kind"] == kind}


def test_every_object_fits_its_schema(built):
    for one in built:
        kubernetes_validate.validate(one, kubernetes_validate.latest_version(), strict=True)


def test_it_runs_every_role_with_probes_limits_and_real_settings(built):
    (settings,) = (one["data"] for one in of_kind(built, "ConfigMap").values())
    fields = {name.removeprefix("QUARKMIND_").lower(): value for name, value in settings.items()}
    assert fields.keys() <= DeploymentSettings.model_fields.keys()
    parsed, roles, deployments = DeploymentSettings(**fields), set(), of_kind(built, "Deployment")
    for deployment in deployments.values():
        pod = deployment["spec"]["template"]["spec"]
        (container,) = pod["containers"]
        roles |= set(container["args"][1:])
        assert parsed.metrics.endswith(f":{container['ports'][0]['containerPort']}")
        assert container["livenessProbe"]["httpGet"]["path"] == "/health"
        assert container["readinessProbe"]["httpGet"]["path"] == "/ready"
        assert container["resources"]["limits"]["memory"]
        assert pod["terminationGracePeriodSeconds"] > parsed.drain_timeout
    assert roles >= {"discord", *(processor.name for processor in PROCESSORS)}
    for scaler in of_kind(built, "HorizontalPodAutoscaler").values():
        assert "replicas" not in deployments[scaler["spec"]["scaleTargetRef"]["name"]]["spec"]
        assert scaler["spec"]["maxReplicas"] <= parsed.partitions


def test_the_pool_reads_the_files_of_the_gateway(built):
    deployments = of_kind(built, "Deployment")
    pool, gateway = (
        deployments[f"quarkmind-{role}"]["spec"]["template"]["spec"] for role in ("pool", "discord")
    )
    (container,) = pool["containers"]
    path = container["volumeMounts"][0]["mountPath"]
    assert container["env"] == [{"name": "QUARKMIND_TOOL_FILES", "value": path}]
    assert pool["volumes"][0]["configMap"]["name"] == gateway["volumes"][0]["configMap"]["name"]
