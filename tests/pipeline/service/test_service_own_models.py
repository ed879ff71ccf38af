import shutil
from typing import get_args

import pytest

from multibio.matchers import load_matcher
from multibio.matchers.networks.models import model_path
from multibio.pipeline import Gallery, calibrate
from multibio.pipeline.service import options
from scripts.fixtures.other_networks import pooling_network


def test_no_request_can_name_a_file(serve, signed, tmp_path):
    forms = [one for one in vars(options).values() if "matcher" in getattr(one, "model_fields", {})]
    assert {get_args(form.model_fields["matcher"].annotation) for form in forms} == {(options.MatcherName,)}
    service, file = serve(), pooling_network(tmp_path / "net.onnx", [1, 3, 112, 112])
    for path, samples, more in [
        ("/enroll", {"signature": signed(3)[:1]}, {"subject": "cy"}),
        ("/upgrade", {"source": signed(1)[:1]}, {}),
    ]:
        for name in (file, f"dtw, {file} ,dtw", tmp_path / "absent.TOML"):
            answer = service.post(path, samples, matcher=str(name), **more)
            assert (answer.status_code, "cannot name a file" in answer.text) == (422, True)


@pytest.fixture(scope="module")
def faces(data):
    folders = sorted((data / "face/orl").iterdir())[:10]
    return {folder.name: sorted(folder.iterdir())[:3] for folder in folders}


def test_the_operators_model_is_recorded_and_served(running, faces, tmp_path):
    (tmp_path / "models").mkdir()
    file = shutil.copyfile(model_path("sface"), tmp_path / "models/mine.onnx")
    calibrate(faces, file)
    (name, photos), gallery = next(iter(faces.items())), Gallery(tmp_path / "own.gallery")
    first, second = ([photo.read_bytes()] for photo in photos[:2])
    with running(gallery, modalities=["face"], matcher=[str(file)]) as service:
        assert service.post("/verify-pair", {"a.face": first, "b.face": second}).json()["decision"] == "match"
        assert service.post("/enroll", {"face": first}, subject=name).status_code < 300
    own = load_matcher(file).name
    with running(gallery, modalities=["face"]) as service:
        found = service.post("/identify", {"face": second}).json()
        assert (found["subject"], found["traits"]["face"]["matcher"]) == (name, own)
        assert (
            service.post("/verify", {"face": second}, claim=name, matcher=own).json()["decision"] == "match"
        )
        assert service.post("/restore", {"copy": [service.full.get("/backup").content]}).status_code == 200
        assert service.full.get("/info").json()["matchers"][0]["own"]["file"] == str(file)

        # An uploaded gallery is a request too, so the place that it records for a model is dropped.
        secret = pooling_network(tmp_path / "models/secret.onnx", [1, 3, 112, 112])
        (foreign := Gallery(tmp_path / "foreign.gallery")).enroll({name: photos[0]}, "face", matcher=secret)
        assert service.post("/restore", {"copy": [foreign.path.read_bytes()]}, force=True).status_code == 200
        assert "secret.onnx" not in gallery.info().matchers[0].own["file"]
