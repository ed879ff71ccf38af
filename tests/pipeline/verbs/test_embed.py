import os
import shutil

import numpy as np
import pytest

from multibio.matchers.networks.models import model_path
from multibio.pipeline import Gallery, InputError, embed, group, verify


def test_the_cosine_and_the_factors_give_the_raw_score(faces):
    samples = [*faces(1)[:2], faces(2)[0]]
    found = embed([*samples, b"junk"], "face", matcher="gabor")
    assert (
        found.names.tolist() == ["sample 1", "sample 2", "sample 3"] and found.skipped[0].name == "sample 4"
    )
    np.testing.assert_allclose(np.linalg.norm(found.vectors, axis=1), 1, atol=1e-5)
    for other in (1, 2):
        raw = verify(samples[0], samples[other], "face", matcher="gabor").traits["face"].raw
        cosine = found.vectors[0] @ found.vectors[other]
        assert raw == pytest.approx(cosine * found.factors[0] * found.factors[other], abs=1e-4)


def test_a_gallery_gives_the_vectors_of_its_files(gallery, folders):
    stored, read = embed(gallery, "face"), embed(folders / "people", "face", gallery=gallery.path)
    assert stored.names.tolist() == read.names.tolist() and stored.matcher == "gabor"
    np.testing.assert_allclose(stored.vectors, read.vectors, atol=1e-5)
    assert stored.subjects.tolist() == [name.partition("/")[0] for name in stored.names]
    assert stored.ids[:3].tolist() == [one.id for one in gallery.show("p1").samples if one.modality == "face"]
    assert len(embed(gallery.path, matcher="gabor")) == 18


def test_what_has_no_vectors_says_so(gallery, folders):
    for source in (gallery, folders / "people"):
        with pytest.raises(InputError, match="minutiae has no fixed-length vectors"):
            embed(source, "fingerprint")
        with pytest.raises(InputError, match="face and fingerprint; give --modality"):
            embed(source)
    with pytest.raises(InputError, match="nobody in the gallery is enrolled by voice"):
        embed(gallery, "voice")
    with pytest.raises(InputError, match="enrolled with gabor"):
        embed(gallery, "face", matcher="dtcwt")


def test_the_command_writes_private_arrays(cli, store, faces, tmp_path, monkeypatch):
    monkeypatch.setenv("MULTIBIO_PASSPHRASE", "secret")
    Gallery(place := store.place("g"), "secret").enroll({"zoë": faces(1)[:2]}, "face", matcher="gabor")
    (out := tmp_path / "vectors.npz").touch(0o644)
    assert cli("embed", place, "--out", out).exit_code == 0
    with np.load(out) as arrays:
        assert arrays["subjects"].tolist() == ["zoë"] * 2 and len(arrays["vectors"]) == len(arrays["names"])
    assert os.name == "nt" or out.stat().st_mode & 0o777 == 0o600


def test_the_command_names_what_it_skipped(cli, faces, tmp_path):
    (tmp_path / "a.jpg").write_bytes(faces(1)[0])
    (tmp_path / "b.jpg").write_bytes(b"junk")
    for _ in range(2):
        run = cli("embed", tmp_path, "--modality", "face", "--matcher", "gabor", "--out", tmp_path / "v.npz")
    assert run.exit_code == 3 and run.stderr.count("Skipped") == 1
    assert np.load(tmp_path / "v.npz")["names"].tolist() == ["a.jpg"]


def test_a_user_s_network_needs_no_calibration_for_vectors(data, tmp_path):
    model, photos = (
        shutil.copyfile(model_path("sface"), tmp_path / "mine.onnx"),
        min((data / "face/lfw").iterdir()),
    )
    found = embed(photos, "face", matcher=model)
    assert found.matcher.startswith("mine-") and found.vectors[0] @ found.vectors[1] > 0.4
    Gallery(tmp_path / "g").enroll({"one": photos}, "face", matcher=model)
    for stored in (embed(tmp_path / "g"), embed(tmp_path / "g", matcher=model)):
        np.testing.assert_allclose(stored.vectors, found.vectors, atol=1e-5)
    with pytest.raises(InputError, match="calibrate"):
        group(photos, "face", matcher=model)
