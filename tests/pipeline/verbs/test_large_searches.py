"""Galleries that are searched in one scan give the results of comparing everyone in full."""

import numpy as np
import pytest

from multibio.matchers import vectors as vector_matchers
from multibio.pipeline import Gallery
from multibio.pipeline.search import candidates, index
from scripts.synthetic.vectors import captures, identities, lifelike

PEOPLE = 1500
TRUTHS = lifelike(PEOPLE)
MATES = range(0, PEOPLE, 75)
PROBES = [*captures(TRUTHS[MATES], 1), *lifelike(20, 1)]


@pytest.fixture
def crowd(vectors, tmp_path, monkeypatch):
    """Several shards. Every tenth person has a second unit, and every 300th is of the night shift."""
    monkeypatch.setattr(index, "_SHARD_BYTES", 1)
    monkeypatch.setattr(vector_matchers, "_SCAN_FROM", 1000)
    others, gallery = lifelike(PEOPLE, 2), Gallery(tmp_path / "crowd")
    people = {
        f"p{n}": {"vector/a": others[n], "vector/b": TRUTHS[n]} if n % 10 == 0 else {"vector": TRUTHS[n]}
        for n in range(PEOPLE)
    }
    shifts = {f"p{n}": {"shift": "day" if n % 300 else "night"} for n in range(PEOPLE)}
    gallery.enroll(people, attributes=shifts)
    return gallery


def in_full(gallery, probes, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(candidates, "_EXHAUSTIVE_PEOPLE", 2 * PEOPLE)
        return gallery.identify(probes, "vector", **options)


def scanned(gallery, probes, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(candidates, "_EXHAUSTIVE_PEOPLE", 0)
        patch.delattr(candidates, "score")  # which a search by shards would call
        return gallery.identify(probes, "vector", **options)


def assert_same(found, expected):
    assert [one.subject for one in found] == [one.subject for one in expected]
    for ours, theirs in zip(found, expected, strict=True):
        assert [c.subject for c in ours.candidates] == [c.subject for c in theirs.candidates]
        assert [c.score for c in ours.candidates] == pytest.approx(
            [c.score for c in theirs.candidates], abs=1e-3
        )


def test_the_candidates_are_those_of_a_full_comparison(crowd):
    for where in ({}, {"shift": "day"}, {"shift": "night"}):
        expected = in_full(crowd, PROBES, where=where, top=3)
        assert_same(scanned(crowd, PROBES, where=where, top=3), expected)
        assert_same(scanned(crowd, PROBES[:1], where=where, top=3), expected[:1])
    assert [one.subject for one in scanned(crowd, PROBES)[: len(MATES)]] == [f"p{n}" for n in MATES]


def test_sketches_follow_what_is_written(crowd):
    newcomer = lifelike(1, 7)[0]
    for _ in ("without sketches", "with them"):
        assert [one.subject for one in scanned(crowd, [newcomer, TRUTHS[5]])] == [None, "p5"]
    other = Gallery(crowd.path)
    other.enroll({"new": newcomer}, "vector")
    other.remove("p5")
    for _ in ("without new sketches", "with them"):
        assert [one.subject for one in scanned(crowd, [newcomer, TRUTHS[5]])] == ["new", None]


def test_nothing_to_compare_is_no_match(crowd):
    crowd.enroll({"visitor": identities(1)[0]}, "second", attributes={"visitor": {"shift": "none"}})
    [nobody] = scanned(crowd, PROBES[:1], where={"shift": "none"})
    empty, usable = scanned(crowd, [np.zeros_like(PROBES[0]), PROBES[0]])
    assert not nobody and not nobody.candidates
    assert (empty.decision, usable.subject) == ("error", "p0")
