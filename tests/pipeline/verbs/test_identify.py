import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from multibio.datasets import InputError
from multibio.pipeline import Gallery, GalleryError
from multibio.pipeline.search import index


def test_people_are_named_and_a_stranger_is_not(gallery, folders):
    found = gallery.identify(folders / "probes")
    assert {one.probe: one.subject for one in found} == {f"p{n}": f"p{n}" for n in range(1, 7)} | {"p7": None}
    assert not found
    for one in found:
        assert [c.rank for c in one.candidates] == [1, 2, 3, 4, 5]
        assert not any(one.candidates[1:])
        assert [c.score for c in one.candidates] == sorted((c.score for c in one.candidates), reverse=True)


def test_a_candidate_scores_as_its_claim_does(gallery, prints, faces):
    probe = {"face": faces(2)[3], "fingerprint": prints(2)[3]}
    for candidate in gallery.identify(probe).candidates:
        assert candidate.score == pytest.approx(gallery.verify(probe, candidate.subject).score, abs=1e-3)


def test_a_bad_file_is_one_error_and_the_batch_goes_on(gallery, folders, tmp_path):
    shutil.copy(folders / "probes/p3/fingerprint/4.png", tmp_path / "z.png")
    (tmp_path / "bad.png").write_bytes(b"junk")
    bad, good = gallery.identify([tmp_path / "bad.png", tmp_path / "z.png"], "fingerprint")
    assert (bad.decision, bad.score, bad.candidates) == ("error", None, [])
    assert "bad.png" in bad.reason
    assert good.subject == "p3"


def test_two_people_who_both_pass_are_no_match(gallery, prints):
    gallery.enroll({"twin": prints(1)[:3]}, "fingerprint", force=True)
    found = gallery.identify(prints(1)[3], "fingerprint")
    assert (found.decision, found.subject) == ("no-match", None)
    assert "no clear margin" in found.reason


def test_a_mistyped_gallery_is_not_created(prints, tmp_path):
    with pytest.raises(GalleryError, match="no such gallery"):
        Gallery(tmp_path / "typo").identify(prints(1)[0], "fingerprint")
    assert not list(tmp_path.iterdir())


def test_threads_get_the_same_answers(gallery, prints):
    with ThreadPoolExecutor(4) as pool:
        found = list(
            pool.map(lambda n: gallery.identify(prints(n)[3], "fingerprint").subject, [*range(1, 8)] * 2)
        )
    assert found == ["p1", "p2", "p3", "p4", "p5", "p6", None] * 2


@pytest.fixture
def crowd(vectors, tmp_path, monkeypatch):
    """700 people with two traits, in several shards."""
    monkeypatch.setattr(index, "_SHARD_BYTES", 1)
    first, second = vectors.identities(700), vectors.identities(700, 1)
    shots = [(vectors.captures(first, seed), vectors.captures(second, 9 + seed)) for seed in range(2)]
    gallery = Gallery(tmp_path / "crowd")
    gallery.enroll(
        {
            f"p{n}": {"vector": [v[n] for v, _ in shots], "second": [s[n] for _, s in shots]}
            for n in range(700)
        }
    )
    return gallery, first, second


def test_shards_and_shortlists_give_the_scores_of_claims(crowd, vectors):
    gallery, first, second = crowd
    for person in (0, 300, 699):
        probe = {"vector": first[person], "second": [second[person], vectors.captures(second, 5)[person]]}
        for options in ({}, {"shortlist": "vector"}):
            found = gallery.identify(probe, **options)
            assert found.subject == f"p{person}"
            for candidate in found.candidates:
                assert set(candidate.traits) == {"vector", "second"}
                assert candidate.score == pytest.approx(
                    gallery.verify(probe, candidate.subject).score, abs=0.01
                )


def test_a_search_sees_what_another_handle_wrote(crowd, vectors):
    gallery, first, _ = crowd
    newcomer = vectors.identities(1, 7)[0]
    assert gallery.identify(newcomer, "vector").subject is None
    other = Gallery(gallery.path)
    other.enroll({"new": newcomer}, "vector")
    assert gallery.identify(newcomer, "vector").subject == "new"
    other.remove("p5")
    assert gallery.identify(first[5], "vector").subject is None


@pytest.mark.parametrize("traits", [["vector"], ["vector", "second"]])
def test_strangers_are_named_no_more_often_than_asked(crowd, vectors, traits):
    strangers = {trait: vectors.identities(600, 20 + n) for n, trait in enumerate(traits)}
    found = crowd[0].identify([{t: strangers[t][n] for t in traits} for n in range(600)], fpir=0.01, top=1)
    assert np.mean([bool(one) for one in found]) <= 0.02


def test_required_traits_must_all_be_there_and_agree(gallery, folders, faces, prints, cli):
    def search(face, finger):
        probe = {"face": faces(face)[3], "fingerprint": prints(finger)[3]}
        return gallery.identify(probe, require="face,fingerprint")

    gallery.remove("p3", modality="fingerprint")
    assert search(1, 1).subject == "p1"
    assert not search(7, 1)
    assert (search(3, 3).decision, search(3, 3).code) == ("no-match", "trait-not-enrolled")
    run = cli(
        "identify", gallery.path, folders / "probes/p1/face", "--modality", "face", "--require", "fingerprint"
    )
    assert "this search also needs: fingerprint" in run.stdout + run.stderr
    with pytest.raises(InputError, match="enrolled by voice"):
        gallery.identify(faces(1)[3], "face", require="voice")
