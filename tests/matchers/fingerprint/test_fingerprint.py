"""The ``minutiae`` matcher, on synthetic fingers and, where the data is at hand, on real ones."""

import pickle
from dataclasses import replace
from io import BytesIO

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from multibio.datasets import Sample, SampleError
from multibio.datasets.formats.minutiae_records import FingerView, read_record, write_record
from multibio.datasets.images import read_image
from multibio.fusion.rates import eer
from multibio.matchers import Groups, Templates, get_matcher
from multibio.matchers.fingerprint.enhancement import smooth_along
from multibio.matchers.fingerprint.extractor import analyse
from multibio.matchers.fingerprint.prints import minutiae_of
from multibio.matchers.fingerprint.segmentation import band_pass, find_lines
from multibio.pipeline import Gallery, inspect, verify
from scripts.conditions.fingerprint import FLAWS, as_record, degraded
from scripts.harness import protocols

MATCHER = get_matcher("fingerprint", "minutiae")
SURE = 4  # a raw score that no stranger of the public sets reaches


@pytest.fixture(scope="module")
def own(synthetic):
    return synthetic("fingerprint", 0)


@pytest.fixture(scope="module")
def stranger(synthetic):
    return synthetic("fingerprint", 1)


@pytest.fixture(scope="module")
def grey(own):
    return read_image(own[0], "L").pixels


@pytest.fixture(scope="module")
def crowd(synthetic):
    return [[MATCHER.extract(s) for s in synthetic("fingerprint", person, 2)] for person in range(40)]


def score(first, second):
    first, second = (s if isinstance(s, Sample) else Sample(s, "fingerprint") for s in (first, second))
    return MATCHER.compare(
        Templates.of([MATCHER.extract(first)]), Groups.of([[MATCHER.extract(second)]]), {}
    )[0, 0]


def saved(pixels, format="PNG", **options):
    Image.fromarray(pixels).save(file := BytesIO(), format, **options)
    return file.getvalue()


def record(x, y, angle=None):
    x, y = np.asarray(x, float), np.asarray(y, float)
    angle = np.zeros(len(x)) if angle is None else np.asarray(angle)
    return write_record(FingerView(x, y, angle, np.ones(len(x)), np.full(len(x), np.nan), 500, (400, 400)))


def test_minutiae_are_found_where_a_ridge_is_added():
    y, x = np.indices((300, 300))
    places = np.array([80 + 90j, 210 + 100j, 100 + 215j, 220 + 200j])
    spirals = np.angle(x + 1j * y - places[:, None, None]) * np.array([1, -1, 1, -1])[:, None, None]
    scan = (128 + 90 * np.cos(2 * np.pi * y / 9 + spirals.sum(axis=0))).astype(np.uint8)
    found = analyse(scan, detail := band_pass(scan), *find_lines(detail))
    points = found.minutiae.x + 1j * found.minutiae.y + complex(*found.corner)
    gaps = np.abs(points - places[:, None])
    assert len(points) == 4
    assert gaps.min(axis=1).max() < 6
    assert np.cos(found.minutiae.angle[gaps.argmin(axis=1)]) == pytest.approx([1, -1, 1, -1], abs=0.1)
    assert found.mean_period == pytest.approx(9, rel=0.1)


def test_the_vector_filter_agrees_with_scipy():
    pixels = np.random.default_rng(0).standard_normal((48, 64), np.float32)
    mask = np.pad(np.ones((2, 6), np.uint8), 5)
    weights = np.zeros(25)
    weights[::2] = np.exp(-2 * np.linspace(-1, 1, 13) ** 2)
    expected = ndimage.correlate1d(pixels, weights / weights.sum()) * np.kron(mask, np.ones((4, 4)))
    assert smooth_along(pixels, mask, np.zeros(mask.shape, np.float32)) == pytest.approx(expected, abs=1e-5)


@settings(max_examples=12)
@given(degrees=st.floats(0, 360))
def test_any_rotation_matches(own, stranger, grey, degrees):
    turned = ndimage.rotate(grey, degrees, order=1, cval=245)
    assert score(turned, own[1]) > SURE > score(turned, stranger[0])


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_spoilt_print_matches_its_own_finger_alone(own, stranger, flaw):
    spoilt = degraded(own[0], np.random.default_rng(0), flaw)
    assert score(spoilt, own[1]) > SURE > score(spoilt, stranger[0])


@pytest.mark.parametrize(
    ("dpi", "tag"),
    [(500, None), (500, 1), (500, 72), (500, 300), (500, 2400), (300, None), (700, 96), (1000, 500)],
)
def test_a_missing_or_absurd_resolution_is_estimated(own, grey, dpi, tag):
    pixels = cv2.resize(grey, None, fx=dpi / 500, fy=dpi / 500, interpolation=cv2.INTER_CUBIC)
    assert score(saved(pixels, **{"dpi": (tag, tag)} if tag else {}), own[1]) > SURE


def test_a_given_resolution_overrides_the_file(own):
    assert read_record(as_record(own[0]))[0].size == (320, 400)
    assert read_record(as_record(replace(own[0], dpi=400)))[0].size == (400, 500)


@pytest.mark.parametrize("format", ["TIFF", "BMP", "JPEG"])
def test_every_format_matches(own, grey, format):
    assert score(saved(grey, format), own[1]) > SURE


def test_strangers_stay_low_and_order_does_not_matter(crowd):
    prints = Templates.of(template for person in crowd for template in person)
    scores = MATCHER.compare(prints, Groups.singles(prints), {})
    same = np.kron(np.eye(len(crowd)), np.ones((2, 2))) > 0
    assert scores[same].min() > SURE > scores[~same].max()
    assert np.isclose(scores, scores.T, atol=0.01).mean() > 0.99


@pytest.mark.parametrize("form", ["image", "record"])
def test_the_index_is_small_and_puts_each_mate_first(crowd, form):
    prints = [p[1] for p in crowd]
    if form == "record":
        prints = [MATCHER.extract(Sample(MATCHER.export(one), "fingerprint")) for one in prints]
    index = pickle.loads(stored := pickle.dumps(MATCHER.index(Groups.singles(Templates.of(prints)), {})))
    assert len(stored) < len(pickle.dumps(Templates.of(prints))) / 3
    queries, numbers = MATCHER.query(Templates.of(p[0] for p in crowd), {}), np.arange(len(crowd))
    assert index.nominate(queries, 1, numbers >= 0)[0].ravel().tolist() == numbers.tolist()
    assert not (index.nominate(queries, 3, numbers % 2 == 0)[0] % 2).any()


def test_search_finds_mates_while_it_drops_most_references(crowd):
    probes, references = Templates.of(p[0] for p in crowd), Groups.of(p[1:] for p in crowd)
    found, scores = MATCHER.search(probes, references, {}, 2)
    assert (found[np.arange(len(crowd)), scores.argmax(axis=1)] == np.arange(len(crowd))).all()
    assert scores == pytest.approx(np.take_along_axis(MATCHER.compare(probes, references, {}), found, axis=1))


def test_a_template_is_small_however_large_the_print(grey):
    template = MATCHER.extract(Sample(np.tile(grey[100:300, 80:240], (4, 4)), "fingerprint", dpi=500))
    assert sum(array.nbytes for array in template.arrays.values()) <= 16_000


def test_poor_prints_are_rated_poor_with_advice(own, grey):
    good, small = MATCHER.extract(own[0]), MATCHER.extract(Sample(grey[145:255, 105:215], "fingerprint"))
    dry = MATCHER.extract(degraded(own[0], np.random.default_rng(0), "dry"))
    assert good.quality > max(dry.quality, small.quality, 0.8)
    assert not good.advice
    assert small.quality < 0.5
    assert "small" in small.advice


@pytest.mark.parametrize("trait", ["face", "ear", "hand"])
def test_another_traits_picture_is_an_error(synthetic, trait):
    with pytest.raises(SampleError):
        MATCHER.extract(replace(synthetic(trait, 0, 1)[0], modality="fingerprint"))


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (128 + 100 * np.sin(np.indices((300, 300))[0] * 0.7), "no ridges"),
        (
            128 + 200 * ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(300, 300)), 1.5),
            "no ridges",
        ),
        (np.zeros((30, 300)), "too small"),
        (np.zeros((300, 260)), "no ridges"),
        (128 + 100 * np.sin(np.indices((100, 3000))[0] * 0.7), "13 cm"),
    ],
    ids=["stripes", "blurred-noise", "sliver", "blank", "huge"],
)
def test_what_is_no_print_is_an_error(pixels, cause):
    with pytest.raises(SampleError, match=cause):
        MATCHER.extract(Sample(pixels.clip(0, 255).astype(np.uint8), "fingerprint"))


def test_an_exported_record_keeps_the_minutiae(own):
    template = MATCHER.extract(own[0])
    found, (view,) = minutiae_of(template), read_record(as_record(own[0]))
    assert len(view.x) > 0.8 * len(found.x)
    found = found.best(len(view.x))
    assert np.array([view.x, view.y]) == pytest.approx(np.array([found.x, found.y]), abs=0.51)
    assert np.cos(view.angle - found.angle).min() > 0.999
    assert MATCHER.kinds[MATCHER.extract(as_record(own[0])).kind] == "record"


def test_records_enrol_and_probe_like_images(own, stranger, tmp_path):
    for name, sample in {"alice/1.iso": own[0], "bob/1.ansi": stranger[0]}.items():
        (file := tmp_path / "people" / name).parent.mkdir(parents=True)
        file.write_bytes(as_record(sample).source)
    gallery = Gallery(tmp_path / "people.gallery")
    gallery.enroll(tmp_path / "people")
    for probe in (own[1].source, as_record(own[1]).source):
        assert gallery.verify(probe, "alice")
        assert not gallery.verify(probe, "bob")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (record([], []), "0 minutiae"),
        (record([9] * 30, [9] * 30), "1 minutiae"),
        (record(range(0, 9000, 900), [9] * 10), "13 cm"),
    ],
    ids=["empty", "heap", "scattered"],
)
def test_an_unusable_record_is_an_error(content, cause):
    with pytest.raises(SampleError, match=cause):
        MATCHER.extract(Sample(content, "fingerprint"))


@given(
    seed=st.integers(0, 999),
    count=st.integers(10, 255),
    width=st.integers(1, 2400),
    spread=st.sampled_from([0, 7]),
)
def test_any_record_scores_as_a_stranger(own, seed, count, width, spread):
    x, y, angle = np.random.default_rng(seed).random((3, count)) * [[width], [400], [spread]]
    content = record(x, y, angle)
    assert -np.inf < score(content, own[0]) < SURE
    assert np.isfinite(score(content, content))


def test_records_can_be_drawn(own):
    for samples in ([as_record(own[0]).source], [as_record(own[0]).source, own[1].source]):
        assert inspect(*samples, modality="fingerprint").startswith(b"\x89PNG")


def test_a_unit_chooses_among_a_records_fingers(data):
    sample = Sample(data / "formats/fingerprint/iso19794p2v2011.fmr", "fingerprint")
    counts = [
        len(MATCHER.extract(replace(sample, unit=u))["minutiae"]) for u in ("", "left-index", "right-index")
    ]
    assert counts == [27, 27, 22]


def test_real_files_as_users_bring_them(data):
    folder = data / "formats" / "fingerprint"
    assert verify(folder / "fvc2002-db1-101_1.tif", folder / "fvc2002-db1-101_2.tif", "fingerprint")
    assert verify(folder / "sample.wsq", folder / "sample-wsq-decoded.png", "fingerprint")
    assert verify(folder / "nist-ansi378-2004.fmr", folder / "iso19794p2v2011.fmr")
    assert not verify(folder / "probe.bmp", folder / "sample.wsq", "fingerprint")


@pytest.mark.parametrize(("name", "most"), [("fvc2004-db1", 0.03), ("fvc2004-db3", 0.01)])
def test_real_prints(data, name, most):
    figures = protocols.pairs(
        MATCHER, protocols.extract_set(MATCHER, protocols.load_set("fingerprint", name))
    )
    assert figures.eer <= most
    assert figures.failed == 0


def test_real_prints_against_another_makers_records(data):
    images = [s for own in protocols.load_set("fingerprint", "fvc2002-db1").values() for s in own]
    files = sorted((data / "formats/fingerprint/fvc2002-db1-iso2005").iterdir())
    records = Groups.of([MATCHER.extract(Sample(file, "fingerprint"))] for file in files)
    scores = MATCHER.compare(Templates.of(map(MATCHER.extract, images)), records, {})
    same = np.kron(np.eye(10), np.ones((8, 8))) > 0
    assert eer(scores[same & ~np.eye(80, dtype=bool)], scores[~same]) <= 0.035
