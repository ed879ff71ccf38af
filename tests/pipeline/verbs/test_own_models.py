"""Users' own models through the verbs. SFace and CAM++ stand for them, as plain files under other names."""

import json
import shutil
import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest

from multibio.datasets import Sample
from multibio.matchers import Groups, ModelUnavailable, Templates, get_matcher, load_matcher
from multibio.matchers.checks import check_matcher
from multibio.matchers.networks.models import model_path
from multibio.matchers.vectors import unit_rows
from multibio.pipeline import Gallery, InputError, calibrate, compare, embed, evaluate, inspect, verify
from scripts.conditions.voice import gsm
from scripts.fixtures.other_networks import pooling_network
from scripts.harness.voice_groups import changed


def people_of(data, name, some=slice(None), each=3):
    folders = sorted(folder for folder in (data / name).iterdir() if folder.is_dir())
    return {folder.name: sorted(folder.iterdir())[:each] for folder in folders[some]}


def rates(people, matcher, modality):
    """The shares of mates and of strangers that match."""
    owners = {str(file): name for name, files in people.items() for file in files}
    pairs = list(compare(list(owners), modality=modality, matcher=matcher))
    mates = np.array([owners[a] == owners[b] for a, b, *_ in pairs])
    matched = np.array([pair.decision == "match" for pair in pairs])
    return matched[mates].mean(), matched[~mates].mean()


@pytest.fixture(scope="module")
def faces(data):
    return people_of(data, "face/lfw", slice(100, 112))


@pytest.fixture(scope="module")
def calibrated(data, tmp_path_factory):
    file = shutil.copyfile(model_path("sface"), tmp_path_factory.mktemp("model") / "mine.onnx")
    calibrate(people_of(data, "face/lfw", slice(30)), file)
    return file


@pytest.fixture
def model(calibrated, tmp_path):
    """A calibrated copy that a test may move or spoil."""
    return shutil.copytree(calibrated.parent, tmp_path / "models") / calibrated.name


@pytest.fixture
def enrolled(model, faces, tmp_path):
    """A gallery of two people in a folder of its own, one's name, and another photo of them."""
    (tmp_path / "galleries").mkdir()
    gallery, (name, other, *_) = Gallery(tmp_path / "galleries/own.gallery"), faces
    gallery.enroll({name: faces[name][0], other: faces[other][0]}, "face", matcher=model)
    return gallery, name, faces[name][1]


def test_sface_and_campplus_give_their_own_embeddings(data, calibrated, tmp_path):
    voice = shutil.copyfile(model_path("campplus"), tmp_path / "voices.onnx")
    hard_faces = people_of(data, "face/cfp", slice(2), 6)
    for own, usual, people, least in [
        (load_matcher(calibrated), get_matcher("face", "sface"), hard_faces, 0.995),
        (
            load_matcher(voice),
            get_matcher("voice", "campplus"),
            people_of(data, "voice/librispeech", slice(2)),
            0.97,
        ),
    ]:
        samples = [Sample(file, own.modality) for files in people.values() for file in files]
        ours, theirs = (Templates.of(map(matcher.extract, samples)) for matcher in (own, usual))
        assert np.vecdot(own.embed(ours, {}), unit_rows(usual.embed(theirs, {}))).min() > least
        assert ours.quality.tolist() == theirs.quality.tolist()


def test_it_keeps_the_contract_and_refuses_junk(calibrated, faces):
    people = [[Sample(file, "face") for file in files[:2]] for files in list(faces.values())[:4]]
    check_matcher(load_matcher(calibrated), people)


def test_the_rate_holds_on_other_people_and_sets(data, calibrated):
    ages = {name: files[::2] for name, files in people_of(data, "face/fgnet", slice(20), 6).items()}
    for people, least in [(people_of(data, "face/lfw", slice(100, 120)), 0.9), (ages, 0.1)]:
        mates, strangers = rates(people, calibrated, "face")
        # Of 1,700 pairs, 5 may match by chance at the rate of 0.001.
        assert (mates >= least, strangers <= 0.003) == (True, True), (mates, strangers)


def test_a_list_of_pairs_also_measures_the_networks_plain_cosine(data, calibrated, cli, tmp_path):
    folder = data / "face/fgnet"
    files = [file for own in people_of(data, "face/fgnet", slice(3)).values() for file in own]
    places = [*combinations(range(len(files)), 2)]
    rows = (f"{files[a]},{files[b]},{files[a].parent == files[b].parent}" for a, b in places)
    (listed := tmp_path / "pairs.csv").write_text("\n".join(["a,b,genuine", *rows]))
    out = tmp_path / "out.csv"
    run = cli(
        "evaluate", folder, "--pairs", listed, "--modality", "face", "--matcher", calibrated, "--out", out
    )
    assert "(plain cosine)" in run.stdout
    ours, plain = (saved := evaluate(out)).experiment.unfused
    vectors = embed(files, "face", matcher=calibrated).vectors
    assert plain.scores == pytest.approx([vectors[a] @ vectors[b] for a, b in places], abs=1e-5)
    assert (saved.experiment.columns[ours.column] < plain.scores - 0.01).any()
    assert [system.detail for system in saved.systems] == ["", "plain cosine"]


def test_a_calibration_on_the_telephone_holds_off_it(data, tmp_path):
    file = shutil.copyfile(model_path("campplus"), tmp_path / "voices.onnx")
    speakers = people_of(data, "voice/librispeech", slice(14))
    calibrate(changed({n: [Sample(f, "voice") for f in own] for n, own in speakers.items()}, gsm), file)
    mates, strangers = rates(people_of(data, "voice/ucla", slice(12)), file, "voice")
    # Of 594 pairs, 3 may match by chance at the rate of 0.001.
    assert (mates >= 0.3, strangers <= 0.006) == (True, True), (mates, strangers)


def test_without_caution_the_raw_score_is_the_cosine(data, model):
    model.with_suffix(".toml").write_text("caution = false")
    [files] = people_of(data, "face/fgnet", slice(1), 2).values()
    own = load_matcher(model)
    templates = Templates.of(own.extract(Sample(file, "face")) for file in files)
    raw, vectors = (
        own.compare(templates, own.reference(Groups.singles(templates), {}), {}),
        own.embed(templates, {}),
    )
    assert raw == pytest.approx(vectors @ vectors.T, abs=1e-5)


def test_a_voice_model_is_calibrated_from_the_command_line(data, cli, tmp_path):
    file = shutil.copyfile(model_path("campplus"), tmp_path / "voices.onnx")
    people = people_of(data, "voice/librispeech", slice(12))
    for name, files in people.items():
        (tmp_path / "people" / name).mkdir(parents=True)
        for one in files[: 2 if name == min(people) else 3]:
            shutil.copy(one, tmp_path / "people" / name)
    (tmp_path / "people" / name / "empty.wav").touch()
    (a, b, _), (stranger, *_) = people_of(data, "voice/librispeech", slice(12, 14)).values()
    refused = cli("verify", a, b, "--matcher", file)
    assert (refused.exit_code, "multibio calibrate FOLDER" in refused.stderr) == (2, True)
    run = cli("calibrate", tmp_path / "people", "--matcher", file, "--json")
    assert (run.exit_code, "empty.wav" in run.stderr, json.loads(run.stdout)["samples"]) == (3, True, 35)
    assert [cli("verify", a, other, "--matcher", file).exit_code for other in (b, stranger)] == [0, 1]


@pytest.mark.parametrize(
    ("shape", "text"),
    [
        (["n", "t"], "features = 'waveform'"),
        ([1, 1, 32000], "features = 'waveform'"),
        ([1, 40, 160], "features = 'mel'\nbands = 40\nlog = false\nsubtract_mean = false"),
        (["n", "t", 64], "features = 'kaldi'\nsubtract_mean = false"),
    ],
)
def test_other_features_reach_the_network(shape, text, data, tmp_path):
    pooling_network(tmp_path / "net.onnx", shape)
    (file := tmp_path / "net.toml").write_text(text)
    [[recording]] = people_of(data, "voice/librispeech", slice(1), 1).values()
    assert np.linalg.norm(load_matcher(file).extract(Sample(recording, "voice"))["vector"]) == pytest.approx(
        1
    )


def test_calibration_refuses_too_little_and_a_blind_model(faces, model, tmp_path):
    blind = pooling_network(tmp_path / "blind.onnx", [1, 3, 112, 112])
    before = sorted(tmp_path.rglob("*"))
    copies = {name: [files[0].read_bytes()] * 3 for name, files in faces.items()}
    for people, file, message in [
        (dict(list(faces.items())[:9]), model, "It takes 10 people"),
        (copies, model, "there are 0 such people"),
        ({name: [b"one", b"two", b"three"] for name in faces}, model, "Files skipped: 36, such as .*image"),
        (faces, blind, "does not tell the people of the samples given apart"),
        (faces, "sface", "only your own model"),
    ]:
        with pytest.raises(InputError, match=message):
            calibrate(people, file)
    assert sorted(tmp_path.rglob("*")) == before


def test_a_calibration_serves_only_its_model_and_description(model, faces):
    pair, described = next(iter(faces.values()))[:2], model.with_suffix(".toml")
    described.write_text("colours = 'rgb'")
    assert verify(*pair, "face", matcher=described)
    assert inspect(pair[0], modality="face", matcher=described).startswith(b"\x89PNG")
    described.write_text("colours = 'bgr'")
    pooling_network(model, [1, 3, 112, 112], gain=1 / 128)
    for file in (described, str(model)):
        with pytest.raises(InputError, match="has no calibration"):
            verify(*pair, "face", matcher=file)


def test_a_gallery_of_five_calibrates_a_model_and_a_smaller_one_says_so(model, faces, tmp_path):
    saved = model.with_name("mine.onnx.calibration.json").rename(tmp_path / "saved")
    gallery, names = Gallery(tmp_path / "own.gallery"), list(faces)
    report = gallery.enroll({name: faces[name][:2] for name in names[:2]}, "face", matcher=model)
    assert "has no calibration" in report.advice[0]
    with pytest.raises(InputError, match="gallery relink"):
        gallery.identify(faces[names[0]][2])
    gallery.backup(tmp_path / "small.gallery")
    assert not gallery.enroll({name: faces[name][:2] for name in names[2:8]}, "face").advice
    found = gallery.identify([faces[names[0]][2], faces[names[9]][0]])
    assert [one.subject for one in found] == [names[0], None]
    assert evaluate({name: faces[name][:2] for name in names[:10]}, "face", matcher=model).to_html()
    saved.rename(model.with_name("mine.onnx.calibration.json"))
    (small := Gallery(tmp_path / "small.gallery")).relink(model)
    assert small.verify(faces[names[0]][2], claim=names[0])


def test_a_gallery_records_the_model_for_another_process(enrolled, model, cli):
    gallery, name, probe = enrolled
    model.with_name("mine.onnx.calibration.json").unlink()
    [about] = json.loads(cli("gallery", "info", gallery.path, "--json").stdout)["matchers"]
    own = load_matcher(model)
    assert (about["name"], about["own"]["sha256"]) == (own.name, own.model.sha256)
    assert about["own"]["description"]["size"] == [112, 112]
    assert own.model.sha256 in cli("gallery", "info", gallery.path).stdout
    command = [sys.executable, "-m", "multibio.pipeline", "verify", probe, "--gallery", gallery.path]
    run = subprocess.run([*command, "--claim", name], capture_output=True, text=True)
    assert (run.returncode, own.name in run.stdout) == (0, True), run.stderr


@pytest.fixture
def unique(model):
    """The model with a checksum of its own, so that the SFace among the pretrained models cannot stand in."""
    calibration = model.with_name("mine.onnx.calibration.json")
    old = load_matcher(model).model.sha256
    with model.open("ab") as file:
        file.write(b"\x32\x04mine")  # the model's doc string
    calibration.write_text(calibration.read_text().replace(old, load_matcher(model).model.sha256))


def test_a_gallery_survives_a_moved_model(unique, enrolled, model, tmp_path):
    gallery, name, probe = enrolled
    moved = model.rename(tmp_path / "renamed.onnx")
    with pytest.raises(ModelUnavailable, match=r"mine\.onnx: is missing.*gallery relink"):
        gallery.identify(probe)
    assert "is missing" in gallery.info().advice[0]
    assert embed(gallery).vectors.shape == (2, 128)
    moved = moved.rename(gallery.path.with_name("beside.onnx"))
    assert gallery.identify(probe).subject == name
    moved = moved.rename(tmp_path / "elsewhere.onnx")
    assert gallery.verify(probe, claim=name, matcher=moved)
    gallery.backup(tmp_path / "backup.gallery")
    gallery.relink(moved)
    gallery.restore(tmp_path / "backup.gallery")
    assert gallery.info().matchers[0].own["file"] == str(moved)


def test_a_described_model_is_relinked_by_its_onnx_file_alone(unique, model, faces, tmp_path):
    (described := tmp_path / "described.toml").write_text(f"file = '{model}'\nmirror = true")
    gallery, name = Gallery(tmp_path / "own.gallery"), next(iter(faces))
    gallery.enroll({name: faces[name][0]}, "face", matcher=described)
    described.unlink()
    gallery.relink(moved := model.rename(model.with_name("renamed.onnx")))
    [about] = gallery.info().matchers
    assert (about.own["file"], about.own["description"]["mirror"]) == (str(moved), True)
    with pytest.raises(InputError, match="another model or description"):
        gallery.relink(model_path("campplus"))


def test_a_gallery_refuses_a_changed_model(enrolled, model):
    gallery, name, probe = enrolled
    assert gallery.verify(probe, claim=name)
    pooling_network(model, [1, 3, 112, 112], gain=1 / 128)
    for work in (
        lambda: gallery.identify(probe),
        lambda: gallery.enroll({name: probe}, "face", matcher=model),
    ):
        with pytest.raises(ModelUnavailable, match=r"mine\.onnx: has changed"):
            work()
    with pytest.raises(InputError, match="another model or description"):
        gallery.relink(model)


def test_galleries_merge_if_their_models_are_the_same(enrolled, model, faces, tmp_path):
    gallery, name, probe = enrolled
    renamed, other = shutil.copy(model, tmp_path / "renamed.onnx"), list(faces)[5]
    (tmp_path / "mine.toml").write_text(f"file = '{model}'\nmirror = true")
    same, different = Gallery(tmp_path / "same.gallery"), Gallery(tmp_path / "different.gallery")
    same.enroll({other: faces[other][0]}, "face", matcher=renamed)
    different.enroll({other: faces[other][0]}, "face", matcher=tmp_path / "mine.toml")
    with pytest.raises(InputError, match="nothing was merged"):
        gallery.merge(different)
    (joined := Gallery(tmp_path / "joined.gallery")).merge(gallery, same)
    assert [one.subject for one in joined.identify([probe, faces[other][1]])] == [name, other]


def test_a_gallery_is_upgraded_to_a_model_and_back(model, faces, tmp_path):
    gallery, name = Gallery(tmp_path / "own.gallery"), next(iter(faces))
    gallery.enroll({name: faces[name][0]}, "face")
    with pytest.raises(InputError, match="gallery upgrade"):
        gallery.enroll({name: faces[name][1]}, "face", matcher=model)
    assert not gallery.upgrade([], matcher=model)
    assert gallery.upgrade(faces[name][0]).switched
    assert gallery.verify(faces[name][1], claim=name).traits["face"].matcher == load_matcher(model).name
    assert not gallery.upgrade(faces[name][0]).matchers
    assert gallery.upgrade(faces[name][0], matcher="sface").matchers == {"face": ["sface"]}
