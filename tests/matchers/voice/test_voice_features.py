from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.datasets.formats.audio import RATE
from multibio.matchers import Groups, Template, Templates, get_matcher
from multibio.matchers.voice.campplus import window_frames, windows
from multibio.matchers.voice.lbg import CENTROIDS, FILTERS, cepstra, codebook
from multibio.matchers.voice.pitch import track_pitch
from multibio.matchers.voice.spectra import BANDS, filterbank, mel, mel_edges, mel_spectrogram
from multibio.matchers.voice.speech import Speech

REFERENCE = dict(
    np.load(Path(__file__).with_name("reference.npz"))
)  # from scripts/fixtures/voice_reference.py


def test_the_filterbank_is_kaldis():
    ours = np.log(np.maximum(filterbank(REFERENCE["audio"]), np.finfo(np.float32).eps))
    assert ours == pytest.approx(REFERENCE["kaldi"], abs=0.002)


def test_the_features_of_users_networks_are_kaldis_and_librosas():
    ours = np.log(np.maximum(filterbank(REFERENCE["audio"], 64, "hamming"), np.finfo(np.float32).eps))
    assert ours == pytest.approx(REFERENCE["hamming"], abs=0.002)
    assert mel_spectrogram(REFERENCE["audio"], 40) == pytest.approx(REFERENCE["mel"], rel=1e-3, abs=1e-8)


def test_the_cepstra_are_librosas():
    """Its triangles are straight in hertz, and ours in mels as in the paper."""
    difference = cepstra(REFERENCE["audio"]) - REFERENCE["librosa"]
    assert np.all(np.abs(difference) < 0.2 * REFERENCE["librosa"].std(axis=0))


def test_the_filters_are_spaced_as_published():
    assert np.diff(mel(mel_edges(FILTERS, 0))) == pytest.approx(135.2, abs=0.05)


@given(hertz=st.floats(70, 450))
def test_pitch_is_found(hertz):
    phase = 2 * np.pi * hertz * np.arange(RATE // 4) / RATE
    pitch = track_pitch(sum(np.sin(k * phase) / k for k in range(1, 16)).astype(np.float32), 20)
    assert pitch.hertz[5:15] == pytest.approx(hertz, rel=0.03)


def test_a_codebook_finds_its_clusters():
    rng = np.random.default_rng(0)
    centres = np.arange(CENTROIDS)[:, None] * np.ones(FILTERS)
    found = codebook(np.repeat(centres, 20, axis=0) + rng.normal(0, 0.01, (20 * CENTROIDS, FILTERS)))
    assert np.sort(found, axis=0) == pytest.approx(centres, abs=0.02)


def test_a_codebook_of_one_vector_is_that_vector():
    assert codebook(np.ones((5, FILTERS))) == pytest.approx(np.ones((CENTROIDS, FILTERS)))


def test_lbg_scores_by_the_published_distance():
    lbg, rng = get_matcher("voice", "lbg"), np.random.default_rng(0)
    probe, *enrolled = (Template({"cepstra": rng.normal(size=(40, FILTERS))}, 1) for _ in range(71))
    references = lbg.reference(Groups.of([one] for one in enrolled), {})
    books = references.rows.stack("centroids")
    squares = np.square(probe["cepstra"][:, None, None] - books).sum(axis=3)
    expected = -squares.min(axis=2).mean(axis=0)
    assert lbg.compare(Templates.of([probe]), references, {})[0] == pytest.approx(expected, rel=1e-4)


@given(count=st.integers(80, 5000))
def test_windows_have_few_lengths_and_keep_nearly_all(count):
    bands, every = np.random.default_rng(0).random((count, BANDS)), np.ones(count, bool)
    unused = np.empty(0)
    speech = Speech(unused, bands, unused, every, every, unused, unused)
    found = windows(speech, window_frames(speech))
    assert found.shape[1] in range(200, 501, 20)
    assert len(found) * found.shape[1] > 0.9 * count
    assert found.mean(axis=(0, 1)) == pytest.approx(0, abs=1e-6)
