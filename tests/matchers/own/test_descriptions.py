"""What is read from a model's files. The networks are tiny and random, so no pretrained model is needed."""

import pickle
import re
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.datasets import InputError
from multibio.matchers import ModelUnavailable, load_matcher
from multibio.matchers.face.alignment import STANDARD
from multibio.matchers.own.description import FaceDescription
from multibio.matchers.own.face import frame_of, network_input
from scripts.fixtures.other_networks import pooling_network as network

FACE, VOICE = ["n", 3, 112, 112], ["n", "t", 80]


def toml(file, text):
    file.with_suffix(".toml").write_text(text, encoding="utf-8")
    return file.with_suffix(".toml")


@pytest.mark.parametrize(
    ("shape", "options", "expected"),
    [
        (FACE, {}, {"layout": "NCHW", "colours": "rgb", "mean": (127.5,) * 3, "std": (127.5,) * 3}),
        ([1, 112, 112, 3], {}, {"layout": "NHWC", "mean": (127.5,) * 3}),
        (FACE, {"gain": 1 / 128}, {"mean": (0,) * 3, "std": (1,) * 3}),
        (VOICE, {"names": ("feats", "embs")}, {"window": "hamming", "scale": 32768, "layout": "NTF"}),
        (VOICE, {"names": ("feature", "embedding")}, {"window": "povey", "skip_last_relu": True}),
        (VOICE, {"notes": {"framework": "3d-speaker", "sample_rate": "16000"}}, {"window": "povey"}),
        (VOICE, {"names": ("x", "embedding"), "notes": {"framework": "wespeaker"}}, {"window": "hamming"}),
        ([1, 80, 300], {}, {"layout": "NFT", "frames": 300}),
    ],
)
def test_the_usual_conventions_need_no_description(shape, options, expected, tmp_path):
    described = load_matcher(network(tmp_path / "net.onnx", shape, **options)).description.to_json()
    assert {key: described[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("shape", "options", "text", "message"),
    [
        (
            [1, 3, 160, 160],
            {},
            None,
            "not ArcFace's crop of 112×112; give its colours, mean and std in a TOML",
        ),
        ([1, 3, 160, 160], {}, "", "give its mean and std"),
        ([1, 3, "h", "w"], {}, None, "give its size"),
        (FACE, {"gain": 4.4}, None, "does not show how pixels are scaled"),
        (FACE, {"dimensions": 3}, None, "an embedding is one vector"),
        (["n", "t", 40], {}, None, "give its features"),
        (["n", "t"], {}, None, "give its features"),
        ([1, 80, 80], {}, None, "give its layout"),
        (VOICE, {"notes": {"framework": "nemo"}}, None, "it is from nemo"),
        (VOICE, {"notes": {"sample_rate": "8000"}}, None, "takes speech at 8000 Hz"),
        (FACE, {}, "size = 160", "the description makes its axis W 160"),
        (FACE, {}, "colors = 'bgr'", "no key 'colors'; choose from file, size"),
        (FACE, {}, "colours = 'BGR'", 'colours must be one of "rgb", "bgr", "grey"'),
        (FACE, {}, "mean = 0\nstd = 0", "std must be a number from"),
        (FACE, {}, "mean = nan\nstd = 1", "mean must be a number"),
        (FACE, {}, "mean = 0", "give both mean and std"),
        (FACE, {}, "output = 'fc1'", "there is no output 'fc1'; choose from output"),
        (FACE, {}, "modality = 'ear'", 'modality must be one of "face", "voice"'),
        (FACE, {}, "modality = 'voice'", "neither a picture nor a recording"),
        (FACE, {}, "size = ", "is not TOML"),
        (FACE, {}, "file = 'other.onnx'", "other.onnx: No such file"),
        (["n", "t"], {}, "features = 'waveform'\nbands = 40", "a waveform has no bands"),
    ],
)
def test_what_a_file_cannot_show_is_asked_for(shape, options, text, message, tmp_path):
    file = network(tmp_path / "net.onnx", shape, **options)
    with pytest.raises(InputError, match=re.escape(message)) as refused:
        load_matcher(file if text is None else toml(file, text))
    assert str(tmp_path) in str(refused.value)


@pytest.mark.parametrize("content", [b"", b"version https://git-lfs.github.com/spec/v1\n", bytes(range(256))])
def test_a_file_that_is_no_model_is_named(content, tmp_path):
    (file := tmp_path / "net.onnx").write_bytes(content)
    with pytest.raises(InputError, match=r"net\.onnx: is not an ONNX model"):
        load_matcher(file)


def test_a_name_stands_for_the_content_and_the_description(tmp_path):
    first, second = (tmp_path / folder / "模型 a,b.onnx" for folder in "ab")
    for seed, file in enumerate([first, second]):
        file.parent.mkdir()
        network(file, FACE, seed=seed)
    name = load_matcher(first).name
    assert re.fullmatch("模型_a_b-[0-9a-f]{8}", name)
    assert load_matcher(second).name != name
    assert load_matcher(toml(first, "colours = 'bgr'")).name != name
    assert (
        load_matcher(toml(first, "\ufeffmean = 127.5\nstd = [127.5, 127.5, 127.5]\nmargin = 0")).name == name
    )
    assert load_matcher(shutil.copy(first, second)).name == name


def test_weights_in_a_file_of_their_own_are_part_of_the_checksum(tmp_path):
    file = network(
        tmp_path / "net.onnx", FACE, save_as_external_data=True, location="net.data", size_threshold=0
    )
    matcher = load_matcher(file)
    assert pickle.loads(pickle.dumps(matcher)) is matcher
    weights = tmp_path / "net.data"
    weights.write_bytes(weights.read_bytes()[:-1] + b"\x01")
    with pytest.raises(ModelUnavailable, match="has changed"):
        matcher.model.find()


def face(**keys):
    usual = {"size": (112, 112), "layout": "NCHW", "colours": "rgb", "mean": (0,) * 3, "std": (1,) * 3}
    return FaceDescription(output="", **usual | keys)


def test_pixels_are_given_as_described():
    crop = np.broadcast_to(np.uint8([10, 20, 30]), (2, 4, 3)).copy()
    given = network_input(crop, face(colours="bgr", mean=(0, 10, 20), std=(1, 2, 5)))
    assert (given.shape, given[:, 0, 0].tolist()) == ((3, 2, 4), [30, 5, -2])
    assert (
        network_input(crop, face(colours="grey", mean=(8,), std=(2,), layout="NHWC")).tolist()
        == [[[5]] * 4] * 2
    )
    standardised = network_input(crop, face(standardise=True))
    assert (standardised.mean(), standardised.std()) == pytest.approx((0, 1), abs=1e-6)


def test_a_narrow_crop_is_cut_evenly_from_arcfaces():
    assert frame_of(face()).landmarks == pytest.approx(STANDARD)
    assert frame_of(face(size=(96, 112))).landmarks == pytest.approx(STANDARD - [8, 0])
    assert frame_of(face(size=(224, 224), margin=0.5)).landmarks == pytest.approx(STANDARD + 56)


@given(scale=st.floats(0.5, 2), left=st.floats(0, 30), top=st.floats(0, 30))
def test_landmarks_fall_where_they_are_described(scale, left, top):
    wanted = STANDARD * scale + [left, top]
    assert frame_of(face(size=(256, 256), landmarks=wanted.tolist())).landmarks == pytest.approx(wanted)


def test_an_onnx_file_takes_the_description_of_its_name(tmp_path):
    file = network(tmp_path / "net.onnx", FACE)
    assert load_matcher(toml(file, "colours = 'bgr'")) is load_matcher(file)
    toml(file, f"colours = 'bgr'\nfile = '..\\{tmp_path.name}\\net.onnx'")
    assert load_matcher(file).description.colours == "bgr"
    toml(file, "colours = 'bgr'\nfile = 'another.onnx'")
    assert load_matcher(file).description.colours == "rgb"
    toml(file, "colours = bgr")
    with pytest.raises(InputError, match=r"net\.toml: is not TOML"):
        load_matcher(file)


def test_a_broken_download_gives_one_plain_error(tmp_path, capfd):
    file = network(tmp_path / "net.onnx", FACE)
    for content in (file.read_bytes()[:-20], b"version https://git-lfs.github.com/spec/v1\n"):
        file.write_bytes(content)
        with pytest.raises(InputError, match="cut short, or be a Git LFS pointer"):
            load_matcher(file)
    assert not capfd.readouterr().err
