"""``compare`` on a list of pairs."""

import csv

import numpy as np
import pytest

from multibio.matchers import get_matcher
from multibio.pipeline import InputError, compare


@pytest.fixture(scope="module")
def people(folders):
    return folders / "people"


@pytest.mark.parametrize(("modality", "matcher"), [("face", "gabor"), ("fingerprint", "minutiae")])
def test_listed_pairs_score_as_all_pairs_do(people, modality, matcher):
    every = list(compare(people, modality=modality, matcher=matcher))
    wanted = [every[at] for at in np.random.default_rng(0).integers(len(every), size=200)]
    found = list(compare(people, pairs=[pair[:2] for pair in wanted], matcher=matcher))
    assert [(p.a, p.b, p.decision) for p in found] == [(p.a, p.b, p.decision) for p in wanted]
    assert [pair.score for pair in found] == pytest.approx([pair.score for pair in wanted], abs=1e-3)


def test_each_file_is_extracted_once_under_any_name(people, monkeypatch):
    kind, seen = type(get_matcher("face", "gabor")), []
    extract = kind.extract
    monkeypatch.setattr(kind, "extract", lambda self, s: seen.append(s.source) or extract(self, s))
    pairs = [("p1/face/1", "p2/face/1"), ("p1-face-1", "p2/face/1"), ("p2/face/1", "p1/face/1.tif")]
    scores = [pair.score for pair in compare(people, pairs=pairs, matcher="gabor")]
    assert len(seen) == 2
    assert scores == pytest.approx([scores[0]] * 3, abs=1e-4)


def test_a_missing_file_gives_its_rows_as_errors(people, cli, tmp_path):
    trials = tmp_path / "trials"
    trials.write_text("p1-face-1 p1-face-9 target\np1-face-1 p1-face-2 target\n")
    run = cli("compare", people, "--pairs", trials, "--matcher", "gabor", "--out", "-")
    failed, matched = csv.DictReader(run.stdout.splitlines())
    assert run.exit_code == 3
    assert (failed["b"], failed["score"], failed["decision"]) == ("p1-face-9", "", "error")
    assert "p1-face-9: cannot be read: No such file" in failed["reason"]
    assert matched["decision"] == "match"


def test_a_name_may_be_someone_in_an_enrolment_list(people):
    enrolled = {"ann": ["p1/face/1", "p1/face/2"]}
    pairs = [("ann", "p1/face/3"), ("ann", "p2/face/3"), ("p1/face/3", "ann")]
    mate, stranger, turned = compare(people, pairs=pairs, enroll_list=enrolled, matcher="gabor")
    assert mate and not stranger
    assert (mate.a, mate.score) == ("ann", turned.score)


def test_two_traits_do_not_compare(people):
    [pair] = compare(people, pairs=[("p1/face/1", "p1/fingerprint/1")], matcher="gabor")
    assert pair.decision == "error"


def test_the_wrong_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="has none of the files named in the pairs, such as"):
        compare(tmp_path, pairs=[("a.wav", "b.wav")])


def test_a_clip_that_is_listed_as_sound_is_a_voice(data):
    first, second = (f"001/{file.stem}" for file in sorted((data / "video/voxceleb/001").iterdir())[:2])
    pairs = [(f"{first}.wav", f"{second}.wav"), (first, second)]
    heard, seen_too = compare(data / "video/voxceleb", pairs=pairs)
    [voices] = compare(data / "video/voxceleb", modality="voice", pairs=pairs[1:])
    assert voices.score == pytest.approx(heard.score, abs=1e-3)
    assert seen_too.score > heard.score + 1
