import io
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from multibio.pipeline import Gallery, InputError, compare, verify


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


def test_a_result_is_true_only_for_a_match(prints):
    same, different = verify(*prints(1)[:2], "fingerprint"), verify(prints(1)[0], prints(2)[0], "fingerprint")
    assert (same.decision, bool(same)) == ("match", True)
    assert (different.decision, bool(different)) == ("no-match", False)
    assert same.score > 3 > different.score >= 0
    assert same.traits["fingerprint"].matcher == "minutiae"


def test_paths_bytes_and_arrays_agree(prints, tmp_path):
    first, second = prints(1)[:2]
    (tmp_path / "a.png").write_bytes(first)
    expected = verify(first, second, "fingerprint").score
    assert verify(tmp_path / "a.png", second, "fingerprint").score == expected
    pixels = np.asarray(Image.open(io.BytesIO(first)).convert("RGB"))
    assert verify(pixels, second, "fingerprint", dpi=500).score == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(("modality", "matcher"), [("fingerprint", None), ("face", "gabor")])
@pytest.mark.parametrize(
    "junk",
    [
        b"not an image",
        png(np.full((300, 300), 200, np.uint8)),
        png(np.random.default_rng(0).integers(0, 256, (300, 300), np.uint8)),
    ],
    ids=["corrupt", "blank", "noise"],
)
def test_junk_never_matches_itself(junk, modality, matcher, tmp_path):
    (path := tmp_path / "bad.png").write_bytes(junk)
    result = verify(path, path, modality, matcher=matcher)
    assert (result.decision, result.score, bool(result)) == ("error", None, False)
    assert "bad.png: " in result.reason


def test_the_rate_sets_the_threshold(prints):
    result = verify(*prints(1)[:2], "fingerprint")
    assert not verify(*prints(1)[:2], "fingerprint", fmr=10 ** -(result.score + 0.1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "which trait"),
        ({"modality": "fingerprint", "fmr": 1}, "between 0 and 1"),
        ({"modality": "fingerprint", "matcher": "gabor"}, "matcher for face"),
        ({"modality": "fingerprint", "matcher": "nonesuch"}, "unknown matcher"),
        ({"modality": "face", "matcher": "eigenface"}, "needs training"),
        ({"modality": "fingerprint", "dpi": -5}, "positive"),
    ],
)
def test_a_wrong_call_raises(prints, options, message):
    with pytest.raises(InputError, match=message):
        verify(*prints(1)[:2], **options)


def test_folders_are_fused(folders):
    result = verify(folders / "probes/p1", folders / "people/p1", matcher="gabor")
    assert result
    assert set(result.traits) == {"face", "fingerprint"}


def test_a_claim_needs_every_enrolled_trait(gallery, prints):
    probe = {"fingerprint": prints(1)[3]}
    refused = gallery.verify(probe, "p1")
    assert (refused.decision, refused.score) == ("error", None)
    assert "face" in refused.reason
    assert gallery.verify(probe, "p1", require="fingerprint")
    assert gallery.verify(probe, "p1", require="any")
    assert not gallery.verify(probe, "p2", require="any")


def test_an_unusable_sample_does_not_meet_a_requirement(gallery, prints):
    result = gallery.verify({"fingerprint": prints(1)[3], "face": b"junk"}, "p1")
    assert result.decision == "error"
    assert result.reason.startswith("capture again")
    assert gallery.verify({"fingerprint": prints(1)[3], "face": b"junk"}, "p1", require="any")


def test_traits_that_disagree_are_no_match(gallery, prints, faces):
    result = gallery.verify({"face": faces(1)[0], "fingerprint": prints(7)[0]}, "p1")
    assert result.decision == "no-match"
    assert "spoof" in result.reason


def test_an_unknown_claim_raises(gallery, prints):
    with pytest.raises(InputError, match="nobody is enrolled as 'nobody'"):
        gallery.verify(prints(1)[3], "nobody", "fingerprint")


def test_serial_fusion_stops_early_or_asks_for_more(vectors, tmp_path):
    people, others = vectors.identities(30), vectors.identities(30, 1)
    gallery = Gallery(tmp_path / "g")
    shots = [(vectors.captures(people, s, 1.5), vectors.captures(others, 9 + s, 1.5)) for s in range(3)]
    gallery.enroll(
        {f"p{n}": {"vector": [v[n] for v, _ in shots], "second": [s[n] for _, s in shots]} for n in range(30)}
    )
    sure = gallery.verify({"vector": people[0], "second": np.zeros(128)}, "p0", serial=True)
    assert sure
    assert list(sure.traits) == ["vector"]
    faint = [
        gallery.verify({"vector": v}, f"p{n}", serial=True)
        for n, v in enumerate(vectors.captures(people, 5, 3))
    ]
    undecided = [result for result in faint if result.next_trait]
    assert undecided
    assert not any(undecided)
    assert all("capture second next" in result.reason for result in undecided)


def test_named_units_meet_only_their_namesakes_and_add(prints):
    left, right = prints(1), prints(2)
    enrolled = {"fingerprint/left-index": left[0], "fingerprint/right-index": right[0]}
    both = verify({"fingerprint/left-index": left[1], "fingerprint/right-index": right[1]}, enrolled)
    alone = verify({"fingerprint/left-index": left[1]}, enrolled)
    assert alone.score == verify(left[1], left[0], "fingerprint").score
    assert both.score > alone.score + 2
    assert not verify({"fingerprint/right-index": left[1]}, enrolled)
    assert verify({"fingerprint/left-thumb": left[1]}, enrolled).decision == "error"


def test_unnamed_fingers_pay_for_each_try(prints):
    alone = verify(prints(1)[1], prints(1)[0], "fingerprint")
    enrolled = {"fingerprint/left-index": prints(1)[0], "fingerprint/right-index": prints(2)[0]}
    assert verify({"fingerprint": prints(1)[1]}, enrolled).score == pytest.approx(
        alone.score - np.log10(2), abs=1e-3
    )


def test_one_print_under_two_units_does_not_count_twice(prints):
    alone = verify(prints(1)[1], prints(1)[0], "fingerprint")
    twice = {"fingerprint/left-index": prints(1)[1], "fingerprint/right-index": prints(1)[1]}
    assert verify(twice, {"fingerprint": prints(1)[0]}).score <= alone.score


LEFT, RIGHT = "fingerprint/left-index", "fingerprint/right-index"


@pytest.mark.parametrize("units", [["1", "2", "3", "4"], ["left", "right"]])
def test_a_face_has_no_units_to_add_up(faces, units):
    once = verify(faces(1)[0], faces(2)[0], "face", matcher="gabor")
    a, b = ({f"face/{unit}": faces(person)[0] for unit in units} for person in (1, 2))
    assert verify(a, b, matcher="gabor").score == once.score


@pytest.mark.parametrize("names", [(LEFT, RIGHT), ("fingerprint/1", "fingerprint/2")])
def test_one_finger_counts_once_whatever_its_impressions_are_called(prints, names):
    a, b = (dict(zip(names, side, strict=True)) for side in (prints(1)[:2], prints(1)[2:]))
    assert verify(a, b).score == verify(prints(1)[:2], prints(1)[2:], "fingerprint").score


def test_one_finger_does_not_carry_a_strangers_other_one(prints):
    enrolled = {LEFT: prints(1)[0], RIGHT: prints(2)[0]}
    for stranger in range(3, 8):
        result = verify({LEFT: prints(1)[1], RIGHT: prints(stranger)[0]}, enrolled)
        assert result.decision == "no-match"
        assert "right-index" in result.reason


@pytest.mark.parametrize("fmr", [1e-2, 1e-3])
def test_one_required_trait_passes_at_under_ten_times_the_rate(vectors, tmp_path, fmr):
    """The second trait is so noisy that it never clearly rules anyone out."""
    people, others = vectors.identities(200), vectors.identities(200, 1)
    shots = [vectors.captures(others, seed, 2.5) for seed in range(3)]
    gallery = Gallery(tmp_path / "g")
    gallery.enroll(
        {f"p{n}": {"vector": people[n], "second": [shot[n] for shot in shots]} for n in range(200)},
        force=True,
    )
    held = [{"vector": people[n], "second": one} for n, one in enumerate(vectors.identities(200, 2))]
    claims = [gallery.verify(probe, f"p{n}", fmr=fmr) for n, probe in enumerate(held)]
    assert np.mean([bool(claim) for claim in claims]) <= 15 * fmr  # ten times, and the chance of 200 tries
    assert any("rests on the vector alone" in claim.reason for claim in claims)
    assert gallery.verify({"vector": people[0], "second": others[0]}, "p0", fmr=fmr)
    assert gallery.verify(held[0], "p0", serial=True)
    assert not gallery.verify(held[0], "p0", serial=True, require="vector,second")


def test_samples_of_two_people_are_not_decided_as_one(gallery, prints):
    probe = {LEFT: [prints(1)[3], prints(7)[0]]}
    enrolled = {"fingerprint": prints(1)[0]}
    results = [gallery.verify(probe, "p1", require="any"), gallery.identify(probe)]
    for result in [*results, verify(probe, enrolled), verify(enrolled, probe)]:
        assert (result.decision, result.score) == ("error", None)
        assert result.reason.startswith("the samples show different people")


def test_unnamed_fingers_that_match_two_people_name_neither(gallery, prints):
    found = gallery.identify({"fingerprint": [prints(1)[3], prints(2)[3]]})
    assert (found.decision, found.subject, found.candidates) == ("error", None, [])
    assert "different people" in found.reason
    found = gallery.identify({"fingerprint": [prints(1)[3], prints(7)[0]]})
    assert (found.subject, "2 different units or people" in found.reason) == ("p1", True)


def test_a_claim_uses_the_matcher_that_is_named(faces, tmp_path):
    gallery = Gallery(tmp_path / "g")
    gallery.enroll({"ann": faces(1)[:3]}, "face", matcher=["gabor", "eigenface"])
    assert gallery.verify(faces(1)[3], "ann").traits["face"].matcher == "gabor+eigenface"
    assert gallery.verify(faces(1)[3], "ann", matcher="gabor").traits["face"].matcher == "gabor"
    with pytest.raises(InputError, match="enrolled with gabor and eigenface"):
        gallery.verify(faces(1)[3], "ann", matcher="fisherface")


def test_falling_back_on_a_stand_in_warns_and_shows_in_the_result(faces, tmp_path):
    (photo := tmp_path / "face.jpg").write_bytes(faces(1)[0])
    code = "from multibio.pipeline import verify; print(verify('face.jpg', 'face.jpg').to_dict()['warnings'])"
    environment = os.environ | {"MULTIBIO_MODELS": str(tmp_path)}
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True)
    assert b"StandInWarning: Using the built-in gabor in place of sface" in run.stderr
    assert b"Using the built-in gabor" in run.stdout
    assert not verify(photo, photo, matcher="gabor").warnings


def test_compare_scores_every_pair_as_verify_does(prints):
    files = [*prints(1)[:2], b"junk", *prints(2)[:2]]
    comparison = compare(files, modality="fingerprint")
    pairs = {(int(pair.a[-1]) - 1, int(pair.b[-1]) - 1): pair for pair in comparison}
    assert list(pairs) == [(a, b) for a in range(5) for b in range(a + 1, 5)]
    assert [one.name for one in comparison.skipped] == ["a 3"]
    for (a, b), pair in pairs.items():
        result = verify(files[a], files[b], "fingerprint")
        assert (pair.decision, pair.score) == (result.decision, pytest.approx(result.score))
    assert len(list(compare(files, prints(3)[:2], "fingerprint"))) == 10
