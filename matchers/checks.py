"""The contract as checks that any matcher can be put through, also from another package.

``check_matcher`` runs them all. For a test each, parametrise on ``CHECKS`` and give each one a ``Fixture``.
"""

import io
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from multibio.datasets import Sample, SampleError
from multibio.matchers.contract import Matcher, State
from multibio.matchers.templates import Groups, Template, Templates

_LEAST_PEOPLE = 4
_TOLERANCE: dict[str, Any] = {"rtol": 1e-3, "atol": 1e-3}  # of a raw score, between batches


@dataclass(frozen=True, eq=False)
class Fixture:
    """A matcher with some people's samples. Each person's last one is a probe, and the others are enrolled.

    Attributes:
        states: Nothing fitted, and what it learns from those enrolled.
    """

    matcher: Matcher
    samples: Sequence[Sequence[Sample]]
    enrolled: Sequence[Sequence[Template]]
    probes: Sequence[Template]
    states: Sequence[State]

    @classmethod
    def of(cls, matcher: Matcher, people: Sequence[Sequence[Sample]]) -> Self:
        """From at least two usable samples of each of at least four people."""
        if len(people) < _LEAST_PEOPLE or min(map(len, people)) < 2:
            raise ValueError(f"the checks need {_LEAST_PEOPLE} people with two samples each")
        templates = [[matcher.extract(sample) for sample in own] for own in people]
        enrolled = [own[:-1] for own in templates]
        return cls(
            matcher, people, enrolled, [own[-1] for own in templates], [{}, matcher.fit(Groups.of(enrolled))]
        )

    def scores(
        self, probes: Iterable[Template], people: Iterable[Sequence[Template]], state: State
    ) -> np.ndarray:
        return self.matcher.compare(
            Templates.of(probes), self.matcher.reference(Groups.of(people), state), state
        )


def check_matcher(matcher: Matcher | type[Matcher], people: Sequence[Sequence[Sample]]) -> None:
    """Raise an ``AssertionError`` where a matcher breaks the contract. ``people`` are as for ``Fixture.of``."""
    fixture = Fixture.of(matcher() if isinstance(matcher, type) else matcher, people)
    for check in CHECKS:
        check(fixture)


def templates_are_finite_named_arrays(fixture: Fixture) -> None:
    for template in (*fixture.probes, *(template for own in fixture.enrolled for template in own)):
        assert 0 <= template.quality <= 1, "a quality is not between 0 and 1"
        assert template.kind < len(fixture.matcher.kinds), "a template's kind is not among the matcher's"
        for name, array in template.arrays.items():
            assert array.ndim >= 1 and np.isfinite(array).all(), f"{name} is a scalar, or is not finite"


def threads_extract_the_same(fixture: Fixture) -> None:
    with ThreadPoolExecutor(_LEAST_PEOPLE) as pool:
        again = pool.map(fixture.matcher.extract, [own[-1] for own in fixture.samples[:_LEAST_PEOPLE]])
    for first, second in zip(fixture.probes, again, strict=False):
        for name in first.arrays:
            assert_array_equal(first[name], second[name], f"{name} differs when it is extracted again")


def people_are_more_like_themselves(fixture: Fixture) -> None:
    count = len(fixture.probes)
    for state in fixture.states:
        matrix = fixture.scores(fixture.probes, fixture.enrolled, state)
        assert matrix.shape == (count, count), "compare must give (probes, references)"
        assert np.mean(matrix.argmax(axis=1) == np.arange(count)) >= 0.5, (
            "mates must score higher than others"
        )


def a_score_does_not_depend_on_the_batch(fixture: Fixture) -> None:
    people = [own[: 1 + number % len(own)] for number, own in enumerate(fixture.enrolled)]
    for state in fixture.states:
        matrix = fixture.scores(fixture.probes, people, state)
        for row, column in [(0, 0), (1, -2), (-1, 1)]:
            alone = fixture.scores([fixture.probes[row]], [people[column]], state)
            assert_allclose(alone[0, 0], matrix[row, column], err_msg="a pair alone differs", **_TOLERANCE)


def search_gives_the_scores_of_compare(fixture: Fixture) -> None:
    matcher, probes = fixture.matcher, Templates.of(fixture.probes)
    for state in fixture.states:
        references = matcher.reference(Groups.of(fixture.enrolled), state)
        matrix = matcher.compare(probes, references, state)
        found, raw = matcher.search(probes, references, state, 3)
        assert_allclose(raw, np.take_along_axis(matrix, found, axis=1), **_TOLERANCE)
        assert_allclose(raw.max(axis=1), matrix.max(axis=1), err_msg="search missed the best", **_TOLERANCE)
        assert_allclose(
            matcher.compare(probes, references.take([3, 1]), state), matrix[:, [3, 1]], **_TOLERANCE
        )


def listed_pairs_get_the_scores_of_compare(fixture: Fixture) -> None:
    matcher, probes = fixture.matcher, Templates.of(fixture.probes)
    rows, columns = np.array([[2, 0, 2, 1], [3, 0, 1, 3]])
    for state in fixture.states:
        references = matcher.reference(Groups.of(fixture.enrolled), state)
        listed = matcher.compare_listed(probes, references, state, rows, columns)
        assert_allclose(listed, matcher.compare(probes, references, state)[rows, columns], **_TOLERANCE)


def one_person_with_one_sample_works(fixture: Fixture) -> None:
    one, other = fixture.enrolled[0][0], fixture.enrolled[1][0]
    itself, stranger = fixture.scores([one, other], [[one]], fixture.matcher.fit(Groups.of([[one]])))[:, 0]
    assert itself > stranger, "a sample must be more like itself than a stranger is"


def junk_is_an_error(fixture: Fixture) -> None:
    for name, content in _junk().items():
        try:
            fixture.matcher.extract(Sample(content, fixture.matcher.modality))
        except SampleError as error:
            assert str(error), f"the error for {name} gives no cause"
        else:
            raise AssertionError(f"{name} gave a template, where it must raise SampleError")


def pictures_draw(fixture: Fixture) -> None:
    from matplotlib.figure import Figure

    matcher, (first, second, *_) = fixture.matcher, fixture.samples[0]
    learnt = [panel for state in fixture.states for panel in matcher.explain_state(state)]
    for panel in (*matcher.explain(first), *matcher.explain_pair(first, second), *learnt):
        assert panel.image is not None or panel.draw, f"the panel {panel.title!r} is empty"
        if panel.draw:
            panel.draw(Figure().subplots())


CHECKS: Sequence[Callable[[Fixture], None]] = (
    templates_are_finite_named_arrays,
    threads_extract_the_same,
    people_are_more_like_themselves,
    a_score_does_not_depend_on_the_batch,
    search_gives_the_scores_of_compare,
    listed_pairs_get_the_scores_of_compare,
    one_person_with_one_sample_works,
    junk_is_an_error,
    pictures_draw,
)


def _junk() -> dict[str, bytes]:
    def saved(pixels: np.ndarray, format: str = "PNG") -> bytes:
        Image.fromarray(pixels.astype(np.uint8)).save(file := io.BytesIO(), format)
        return file.getvalue()

    random = np.random.default_rng
    return {
        "an empty file": b"",
        "random bytes": random(0).bytes(5000),
        "a white picture": saved(np.full((300, 260), 255)),
        "a black picture": saved(np.zeros((112, 92))),
        "grey noise": saved(random(0).integers(0, 256, (300, 260))),
        "colour noise": saved(random(0).integers(0, 256, (112, 92, 3))),
        "a dark frame": saved(random(0).normal(10, 3, (480, 400)).clip(0), "JPEG"),
        "a gradient": saved(np.tile(np.arange(256), (300, 1))),
        "one pixel": saved(np.zeros((1, 1))),
    }
