"""Every registered matcher, through the one contract, on synthetic people."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from multibio.datasets import Sample, SampleError
from multibio.matchers import Groups, Templates, catalogue, get_matcher

PEOPLE = 8


@pytest.fixture(
    scope="module",
    params=[(modality, name) for modality, names in catalogue().items() for name in names],
    ids="-".join,
)
def matcher(request):
    matcher = get_matcher(*request.param)
    if matcher.models:
        request.getfixturevalue("data")
    return matcher


@pytest.fixture(scope="module")
def people(matcher, synthetic):
    return [[matcher.extract(s) for s in synthetic(matcher.modality, person)] for person in range(PEOPLE)]


@pytest.fixture(scope="module", params=["fitted", "unfitted"])
def state(request, matcher, people):
    return matcher.fit(Groups.of(p[:3] for p in people)) if request.param == "fitted" else {}


def scores(matcher, probes, groups, state):
    return matcher.compare(Templates.of(probes), matcher.reference(Groups.of(groups), state), state)


def close(expected):
    return pytest.approx(expected, rel=1e-3, abs=1e-3)


def test_templates_are_finite_named_arrays(matcher, people):
    for template in (t for person in people for t in person):
        assert 0 <= template.quality <= 1
        assert template.kind < len(matcher.kinds)
        assert all(array.ndim >= 1 and np.isfinite(array).all() for array in template.arrays.values())


def test_threads_extract_the_same(matcher, people, synthetic):
    with ThreadPoolExecutor(4) as pool:
        again = list(pool.map(matcher.extract, synthetic(matcher.modality, 0)))
    for first, second in zip(people[0], again, strict=True):
        assert all(np.array_equal(first[name], second[name]) for name in first.arrays)


def test_people_are_more_like_themselves(matcher, people, state):
    matrix = scores(matcher, [p[3] for p in people], [p[:3] for p in people], state)
    assert matrix.shape == (PEOPLE, PEOPLE)
    assert np.mean(matrix.argmax(axis=1) == np.arange(PEOPLE)) >= 0.5


def test_a_score_does_not_depend_on_the_batch(matcher, people, state):
    groups = [person[: 1 + n % 3] for n, person in enumerate(people)]
    matrix = scores(matcher, [p[3] for p in people], groups, state)
    for row, column in [(0, 0), (1, 5), (7, 1)]:
        assert scores(matcher, [people[row][3]], [groups[column]], state)[0, 0] == close(matrix[row, column])


def test_search_gives_the_scores_of_compare(matcher, people, state):
    probes = Templates.of(p[3] for p in people)
    references = matcher.reference(Groups.of(p[:3] for p in people), state)
    matrix = matcher.compare(probes, references, state)
    found, raw = matcher.search(probes, references, state, 3)
    assert raw == close(np.take_along_axis(matrix, found, axis=1))
    assert raw.max(axis=1) == close(matrix.max(axis=1))
    assert matcher.compare(probes, references.take([5, 2]), state) == close(matrix[:, [5, 2]])


def test_one_person_with_one_sample_works(matcher, people):
    state = matcher.fit(Groups.of([people[0][:1]]))
    own, other = scores(matcher, [people[0][0], people[1][0]], [people[0][:1]], state)[:, 0]
    assert own > other


def saved(pixels, format="PNG"):
    file = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(file, format)
    return file.getvalue()


JUNK = {
    "empty": b"",
    "bytes": np.random.default_rng(0).bytes(5000),
    "white": saved(np.full((300, 260), 255)),
    "black": saved(np.zeros((112, 92))),
    "noise": saved(np.random.default_rng(0).integers(0, 256, (300, 260))),
    "colour-noise": saved(np.random.default_rng(0).integers(0, 256, (112, 92, 3))),
    "dark-frame": saved(np.random.default_rng(0).normal(10, 3, (480, 400)).clip(0), "JPEG"),
    "gradient": saved(np.tile(np.arange(256), (300, 1))),
    "dot": saved(np.zeros((1, 1))),
}


@pytest.mark.parametrize("junk", JUNK)
def test_junk_is_an_error(matcher, junk):
    with pytest.raises(SampleError, match=r"\w"):
        matcher.extract(Sample(JUNK[junk], matcher.modality))


def test_pictures_draw(matcher, state, synthetic):
    first, second = synthetic(matcher.modality, 0)[:2]
    panels = matcher.explain(first) + matcher.explain_pair(first, second) + matcher.explain_state(state)
    assert panels
    for panel in panels:
        assert panel.image is not None or panel.draw
        if panel.draw:
            panel.draw(Figure().subplots())
