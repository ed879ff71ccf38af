"""A gallery of prints is searched through an index, and decides as if everyone had been compared in full."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from multibio.matchers import catalogue, indexed
from multibio.matchers.fingerprint.matcher import MinutiaeMatcher
from multibio.pipeline import Gallery, group
from multibio.pipeline.search import candidates, index
from scripts.synthetic import vectors as synthetic_vectors

PEOPLE = 40
NAMES = [f"p{n}" for n in range(PEOPLE)]
VECTORS = synthetic_vectors.identities(PEOPLE)
TOP = 2


class Again(MinutiaeMatcher):
    """Something to upgrade to."""

    name = "again"


@pytest.fixture(scope="module")
def pairs(synthetic):
    """Two prints of each person, and of four strangers."""
    return [[sample.source for sample in synthetic("fingerprint", n, 2)] for n in range(PEOPLE + 4)]


@pytest.fixture(scope="module")
def _enrolled(pairs, tmp_path_factory):
    synthetic_vectors.install()
    gallery = Gallery(tmp_path_factory.mktemp("indexed") / "g")
    gallery.enroll(
        {name: {"fingerprint": pairs[n][0], "vector": VECTORS[n]} for n, name in enumerate(NAMES)},
        attributes={name: {"site": "south" if n % 4 else "north"} for n, name in enumerate(NAMES)},
        soft={name: {"height": 160 + n} for n, name in enumerate(NAMES)},
    )
    return gallery


@pytest.fixture
def gallery(_enrolled, tmp_path, monkeypatch):
    """It counts as too large to be compared in full."""
    monkeypatch.setattr(candidates, "_EXHAUSTIVE_PEOPLE", 0)
    return Gallery(shutil.copy(_enrolled.path, tmp_path))


@pytest.fixture
def shards(monkeypatch):
    """Three of them."""
    monkeypatch.setattr(index, "_SHARD_BYTES", 1)
    monkeypatch.setattr(index, "MOST_IN_BLOCK", 16)


@pytest.fixture
def compared(monkeypatch):
    """How many pairs of a probe and a reference each call has compared in full."""
    counts, usual = [], MinutiaeMatcher.compare_listed

    def counting(self, probes, references, state, rows, columns):
        counts.append(len(rows))
        return usual(self, probes, references, state, rows, columns)

    monkeypatch.setattr(MinutiaeMatcher, "compare_listed", counting)
    return counts


def names(gallery, probes, **options):
    return [one.subject for one in gallery.identify(probes, "fingerprint", top=TOP, **options)]


def mates(pairs, *numbers):
    return [pairs[n][1] for n in numbers or range(len(pairs))]


@pytest.mark.parametrize("sharded", [False, True])
def test_it_decides_as_a_full_comparison_does_from_a_third_of_the_pairs(
    gallery, pairs, compared, request, sharded
):
    if sharded:
        request.getfixturevalue("shards")
    found = gallery.identify(mates(pairs), "fingerprint", top=TOP)
    assert len(gallery.index.view(["fingerprint"]).shards) == (3 if sharded else 1)
    assert sum(compared) < len(pairs) * PEOPLE / 3
    assert [one.subject for one in found] == [*NAMES, None, None, None, None]
    for one, probe in zip(found[:4], mates(pairs), strict=False):
        for candidate in one.candidates:
            alone = gallery.verify(probe, candidate.subject, "fingerprint", require="fingerprint")
            assert candidate.score == pytest.approx(alone.score)


def test_a_long_list_is_filled(gallery, pairs, shards):
    found = gallery.identify(pairs[3][1], "fingerprint", top=PEOPLE + 5)
    assert sorted(candidate.subject for candidate in found.candidates) == sorted(NAMES)


def test_only_those_who_meet_the_conditions_are_listed(gallery, pairs, shards):
    found = gallery.identify(mates(pairs, 4, 5), "fingerprint", top=5, where="site=north")
    assert [one.subject for one in found] == ["p4", None]
    assert [len({c.subject for c in one.candidates} & {*NAMES[::4]}) for one in found] == [5, 5]


def test_soft_traits_add_to_a_nominees_score(gallery, pairs):
    plain, told = (
        gallery.identify(pairs[39][1], "fingerprint", soft=soft) for soft in (None, {"height": 199})
    )
    assert (told.subject, told.score) == ("p39", pytest.approx(plain.score + told.soft))
    assert told.soft > 0


@pytest.mark.parametrize("shortlist", [None, "fingerprint", "vector"])
def test_whichever_trait_finds_someone_both_are_fused(gallery, pairs, shortlist):
    probe = {"fingerprint": pairs[7][1], "vector": synthetic_vectors.captures(VECTORS, 1)[7]}
    found = gallery.identify(probe, top=TOP, shortlist=shortlist)
    assert (found.subject, found.score) == ("p7", pytest.approx(gallery.verify(probe, "p7").score))
    assert set(found.traits) == {"fingerprint", "vector"}


def test_each_trait_brings_its_own_candidates(gallery, pairs):
    found = gallery.identify({"fingerprint": pairs[7][1], "vector": VECTORS[30]}, top=TOP)
    assert {candidate.subject for candidate in found.candidates} == {"p7", "p30"}


def test_an_open_gallery_follows_the_changes_of_another_on_either_store(pairs, store, shards, monkeypatch):
    monkeypatch.setattr(candidates, "_EXHAUSTIVE_PEOPLE", 0)
    served, other = (Gallery(store.place("sealed"), "a passphrase") for _ in range(2))
    other.enroll({name: pairs[n][0] for n, name in enumerate(NAMES)}, "fingerprint")
    probes = mates(pairs, 1, 20, PEOPLE)
    assert names(served, probes) == ["p1", "p20", None]
    other.remove("p1")
    other.rename("p20", "ann")
    other.enroll({"new": pairs[PEOPLE][0]}, "fingerprint")
    assert names(served, probes) == [None, "ann", "new"]


def test_a_person_is_found_by_any_of_their_prints(gallery, pairs):
    gallery.enroll({"p2": [pairs[PEOPLE][0], pairs[PEOPLE + 1][0]]}, "fingerprint", force=True)
    assert names(gallery, mates(pairs, 2, PEOPLE, PEOPLE + 1)) == ["p2"] * 3


def test_a_finger_under_two_names_is_a_duplicate(gallery, pairs):
    gallery.enroll({"twin": pairs[9][1]}, "fingerprint", force=True)
    assert [{one.subject, one.other} for one in gallery.duplicates()] == [{"p9", "twin"}]


def test_a_heap_is_grouped_through_an_index(pairs, compared, monkeypatch):
    monkeypatch.setattr(indexed, "_FEW_TIMES", 1)
    found = group([one for own in pairs for one in own], "fingerprint")
    assert [len(one) for one in found.groups.values()] == [2] * len(pairs)
    assert compared[0] % (2 * len(pairs))  # not with every print


def before_templates_are_read(monkeypatch, change):
    usual = index.Index.entries

    def late(*arguments):
        monkeypatch.setattr(index.Index, "entries", usual)
        change()
        return usual(*arguments)

    monkeypatch.setattr(index.Index, "entries", late)


def test_a_nominee_who_is_removed_meanwhile_is_not_named(gallery, pairs, monkeypatch):
    before_templates_are_read(monkeypatch, lambda: Gallery(gallery.path).remove("p5"))
    assert names(gallery, mates(pairs, 5, 6)) == [None, "p6"]


def test_a_search_that_an_upgrade_overtakes_starts_again(gallery, pairs, tmp_path, monkeypatch):
    monkeypatch.setitem(catalogue()["fingerprint"], Again.name, f"{__name__}:Again")
    (folder := tmp_path / "files").mkdir()
    for n, own in enumerate(pairs):
        (folder / f"{n}.png").write_bytes(own[0])
    before_templates_are_read(monkeypatch, lambda: Gallery(gallery.path).upgrade(folder, matcher="again"))
    found = gallery.identify(pairs[5][1], "fingerprint")
    assert (found.subject, found.traits["fingerprint"].matcher) == ("p5", "again")


def test_searches_during_edits_give_no_wrong_name(gallery, pairs):
    editor = Gallery(gallery.path)
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(lambda _: names(gallery, mates(pairs, 3, PEOPLE)), range(16))
        for _ in range(4):
            editor.enroll({"new": pairs[PEOPLE][0]}, "fingerprint")
            editor.remove("new")
        assert {*map(tuple, found)} <= {("p3", None), ("p3", "new")}
