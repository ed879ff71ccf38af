import numpy as np
import pytest

from multibio.datasets import InputError
from multibio.pipeline import Gallery
from multibio.pipeline.engine.table import ScoreTable
from multibio.pipeline.records.soft import SoftTraits
from multibio.pipeline.records.upkeep import settle

PEOPLE = {f"p{n}": {"height": 150 + 2 * n, "eyes": ["brown", "blue", "green"][n % 3]} for n in range(1, 21)}


@pytest.fixture
def make(vectors, store):
    def gallery(name, people):
        made = Gallery(store.place(name))
        made.enroll(dict(zip(people, vectors.identities(len(people), len(name)), strict=True)), "vector")
        enroll(made, people)
        return made

    return gallery


def enroll(gallery, people):
    soft = SoftTraits(gallery.index.database)
    return soft.enroll(soft.read(people))


def gains(gallery, values, people, score=4.0, soft=None):
    evidence = (soft or SoftTraits(gallery.index.database)).evidence(values, ["probe"])
    count = len(people)
    table = ScoreTable(
        np.zeros(count, int), np.array(people), np.full(count, score), np.full(count, np.nan), {}
    )
    table = evidence.adjust(table, ["probe"])
    assert table.score == pytest.approx(score + table.soft)
    return dict(zip(table.person.tolist(), table.soft.tolist(), strict=True))


def test_the_person_who_fits_comes_first(make):
    found = gains(make("g", PEOPLE), {"Height": 171, "eyes": "Blue"}, range(1, 21))
    assert next(iter(found)) == 10
    assert found[10] > 0.3
    assert found[20] < -1


def test_a_person_without_values_keeps_their_score(make):
    gallery = make("g", PEOPLE | {"p21": {}})
    assert gains(gallery, {"height": 171}, [21]) == {21: 0}


def test_further_rows_train_the_model(make):
    gallery = make("g", {name: [one, {"height": one["height"] + 8}] for name, one in PEOPLE.items()})
    assert next(iter(gains(gallery, {"height": 178}, range(1, 21)))) in (10, 11)


def test_removal_erases_the_values_and_refits(make, store):
    gallery = make("g", PEOPLE | {"p21": {"height": 171, "tattoo": "kingfisher"}})
    soft = SoftTraits(gallery.index.database)
    before = gains(gallery, {"height": 171}, [10], soft=soft)
    assert b"kingfisher" in store.content(gallery)
    gallery.remove("p21")
    assert b"kingfisher" not in store.content(gallery)
    after = gains(gallery, {"height": 171}, [10], soft=soft)
    assert before != after == pytest.approx(gains(make("never", PEOPLE), {"height": 171}, [10]))


def test_new_values_replace_the_old_of_their_trait_alone(make, store):
    gallery = make("g", PEOPLE | {"p21": {"height": 120, "tattoo": "kingfisher"}})
    [stranger] = enroll(gallery, {"p21": {"tattoo": "anchor"}, "nobody": {"height": 1}})
    settle(gallery.index.database)
    assert stranger.name == "nobody"
    assert b"kingfisher" not in store.content(gallery)
    assert gains(gallery, {"height": 120}, [21])[21] > 0.5


def test_a_merge_carries_the_values(make):
    gallery = make("g", PEOPLE)
    gallery.merge(make("other", {"q": {"height": 120, "eyes": 3}}))
    assert gains(gallery, {"height": 120, "eyes": "blue"}, [21])[21] > 0.5


def test_values_that_cannot_be_compared_are_refused(make):
    gallery = make("g", PEOPLE)
    with pytest.raises(InputError, match="height is given in numbers"):
        enroll(gallery, {"p1": {"height": "tall"}})
    with pytest.raises(InputError, match="eyes is given in words"):
        gains(gallery, {"eyes": 2}, [1])
    with pytest.raises(InputError, match="no soft trait age; it has eyes, height"):
        gains(gallery, {"age": 40}, [1])
    with pytest.raises(InputError, match="enrol some"):
        gains(make("plain", {"p": {}}), {"age": 40}, [1])


def test_another_unit_is_pointed_out_and_gains_nothing(make, caplog):
    assert max(gains(make("g", PEOPLE), {"height": 1.71}, range(1, 21)).values()) <= 0
    assert "check its unit" in caplog.text


def test_another_unit_at_enrolment_is_pointed_out(make, caplog):
    enroll(make("g", PEOPLE), {"p1": {"height": 152}, "p2": {"height": 1.54}})
    assert "The height 1.54 is far" in caplog.text


def test_a_class_that_nobody_has_is_pointed_out(make, caplog):
    SoftTraits(make("g", PEOPLE).index.database).evidence([{"eyes": "blue"}, {"eyes": "gren"}], ["a", "b"])
    assert "'gren'; check its spelling" in caplog.text
