import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multibio.datasets import Sample, SampleError
from multibio.datasets.formats.audio import RATE, read_audio
from multibio.matchers.quality import POOR
from multibio.matchers.voice.quality import assess
from multibio.matchers.voice.speech import PASSAGE_SECONDS, find_speech
from scripts.conditions.voice_damage import Damage, degrade
from scripts.synthetic.non_speech import SOUNDS, sound


@pytest.fixture(scope="module")
def voice(synthetic):
    return synthetic("voice", 0)[0]


@pytest.fixture(scope="module")
def audio(voice):
    return next(read_audio(voice))[0]


def recording(*parts):
    return Sample(np.concatenate(parts), "voice", rate=RATE)


@pytest.mark.parametrize("damage", [Damage(), Damage(snr=10), Damage(echo=0.4, snr=30)], ids=str)
@pytest.mark.parametrize("name", SOUNDS)
def test_other_sounds_are_errors(name, damage):
    for seed in range(3):
        with pytest.raises(SampleError, match="speech"):
            find_speech(degrade(sound(name, seed), damage, seed))


@pytest.mark.parametrize("values", [np.zeros(RATE), np.full(RATE, 0.3), np.arange(RATE, dtype=np.int16) % 2])
def test_silence_is_an_error(values):
    with pytest.raises(SampleError, match="silent"):
        find_speech(recording(values))


@given(length=st.integers(1, int(0.8 * RATE)), pause=st.sampled_from([0, 3 * RATE]))
def test_too_little_speech_is_an_error(audio, length, pause):
    with pytest.raises(SampleError, match=r"too little|silent"):
        find_speech(recording(audio[:length], np.zeros(pause)))


@settings(max_examples=15)
@given(gain=st.floats(0.01, 1000), offset=st.floats(-0.1, 0.1), pauses=st.tuples(*[st.integers(0, 30)] * 2))
def test_level_and_pauses_change_little(voice, audio, gain, offset, pauses):
    before, after = (np.zeros(int(0.99 * RATE * pause)) for pause in pauses)
    found = find_speech(recording(before + offset, gain * audio + offset, after + offset))
    assert found.seconds == pytest.approx(find_speech(voice).seconds, rel=0.2)


def test_speech_is_found_after_music(voice, audio):
    music = np.tile(sound("chords", 0).source, 5)
    assert find_speech(recording(music, audio, np.zeros(7 * RATE))).seconds == pytest.approx(
        find_speech(voice).seconds, rel=0.1
    )


def test_an_hour_of_speech_takes_bounded_memory(audio):
    values = np.rint(audio * 127).astype(np.int8)
    hour = Sample(np.resize(values, 3600 * RATE), "voice", rate=RATE)
    tracemalloc.start()
    found = find_speech(hour)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert PASSAGE_SECONDS <= found.seconds <= PASSAGE_SECONDS + 10
    assert peak < 40e6


def test_a_clean_recording_is_good(voice):
    quality, advice = assess(find_speech(voice))
    assert quality > 0.8
    assert not advice


@pytest.mark.parametrize(
    ("field", "levels", "advice"),
    [
        ("snr", (25, 15, 5), "noise"),
        ("seconds", (2.4, 1.6, 1), "little speech"),
        ("rate", (RATE, 11_025, 8000), "narrow band"),
    ],
)
def test_quality_falls_with_damage(voice, field, levels, advice):
    mild, middling, severe = (assess(find_speech(degrade(voice, Damage(**{field: n}), 0))) for n in levels)
    assert mild[0] > middling[0] > severe[0]
    assert severe[0] < POOR
    assert advice in severe[1]


def test_clipping_is_named(voice, audio):
    quality, advice = assess(find_speech(replace(voice, source=(30 * audio).clip(-1, 1), rate=RATE)))
    assert quality < POOR
    assert "clipped" in advice
