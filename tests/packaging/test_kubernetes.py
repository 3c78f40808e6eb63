"""The manifests, as far as they can be tried with no cluster."""

import re
import shutil

import kubernetes_validate
import pytest
import yaml

from service.app import create_app
from service.settings import Settings
from tests.packaging.installed import run
from tests.support.server import ROOT

pytestmark = pytest.mark.integration

IMAGE = (ROOT / "Dockerfile").read_text()
VERSIONS = "1.30", "1.37"


@pytest.fixture(scope="module", params=["model-file", "replicas"])
def objects(request):
    kustomize = shutil.which("kustomize", path=ROOT / ".tools/kustomize/bin") or shutil.which("kustomize")
    assert kustomize, "kustomize is missing: install it, as .ci/run does"
    return list(yaml.safe_load_all(run([kustomize, "build", ROOT / "deploy" / request.param])))


def pods(objects):
    return [one["spec"]["template"] for one in objects if one["kind"] == "Deployment"]


@pytest.mark.parametrize("version", VERSIONS)
def test_every_object_follows_its_schema(objects, version):
    for one in objects:
        kubernetes_validate.validate(one, version, strict=True)
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(one | {"spec": one["spec"] | {"replica": 1}}, version, strict=True)


def test_each_pod_fits_the_image_and_has_no_privilege(objects):
    stopping = sum(map(int, re.findall(r"LDA_(?:DRAIN|SHUTDOWN)_SECONDS=(\d+)", IMAGE)))
    for pod in (template["spec"] for template in pods(objects)):
        (container,) = pod["containers"]
        assert pod["terminationGracePeriodSeconds"] > stopping > 0
        assert "USER {runAsUser}:{runAsGroup}\n".format(**pod["securityContext"]) in IMAGE
        assert f"VOLUME {container['volumeMounts'][0]['mountPath']}\n" in IMAGE
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert container["resources"]["limits"]["memory"]
        assert container["envFrom"] == [{"secretRef": {"name": "lda-service"}}]

        names = {one["name"].removeprefix("LDA_").lower() for one in container["env"]}
        assert names <= Settings.model_fields.keys() - {"allow_anonymous"}
        assert "model_files" in names or {"database_url", "store_url"} <= names


def test_the_service_and_the_probes_reach_the_server_alone(objects):
    (service,) = (one["spec"] for one in objects if one["kind"] == "Service")
    (server,) = (
        pod for pod in pods(objects) if service["selector"].items() <= pod["metadata"]["labels"].items()
    )
    (container,) = server["spec"]["containers"]
    (port,) = container["ports"]
    assert f"EXPOSE {port['containerPort']}\n" in IMAGE
    assert service["ports"][0]["targetPort"] == port["name"]

    paths = create_app(Settings(model_files=("model",))).openapi()["paths"]
    for probe in (container[f"{kind}Probe"]["httpGet"] for kind in ("startup", "readiness", "liveness")):
        assert (probe["port"], paths[probe["path"]]["get"]["security"]) == (port["name"], [])
