import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.datasets import InputError, SampleError
from multibio.datasets.formats.audio import RATE
from multibio.matchers import get_matcher
from multibio.matchers.voice.turns import two_sides
from multibio.pipeline import verify
from scripts.benchmarks.speakers import ONE_SPEAKER, TWO_SPEAKERS, several
from scripts.conditions.audio_formats import decoded
from scripts.conditions.calls import at_once, call, in_turn, recording, two_microphones
from scripts.harness.protocols import load_set

NAMES = ("campplus", "voice-gmm", "lbg")


@pytest.fixture
def matcher(request):
    if request.param == "campplus":
        request.getfixturevalue("data")
    return get_matcher("voice", request.param)


@pytest.fixture(scope="module")
def voices(synthetic):
    return [list(map(decoded, synthetic("voice", person))) for person in range(2)]


@pytest.fixture(scope="module")
def people(data):
    return [list(map(decoded, own)) for own in list(load_set("voice", "speechocean").values())[-5:]]


@pytest.mark.parametrize("matcher", NAMES, indirect=True)
@pytest.mark.parametrize("scene", [call, at_once])
def test_a_call_is_an_error_until_a_side_is_picked(matcher, scene, voices):
    both = recording(scene(voices[0][:1], voices[1][:1]))
    with pytest.raises(SampleError, match=r"several speakers.*channel 2.*--channel"):
        matcher.extract(both)
    assert sorted(found.channel for found in matcher.extract_all(both)) == [1, 2]
    for channel, own in enumerate(voices, 1):
        side = replace(both, channel=channel)
        results = [
            verify(side, recording(one[0], channel), matcher=matcher.name)
            for one in (own, voices[2 - channel])
        ]
        assert [result.decision for result in results] == ["match", "no-match"]


def test_the_other_sides_crosstalk_is_not_heard(people):
    agent, caller = people[:2]
    side = recording(call(agent[:2], caller[:2], crosstalk=0.1), channel=2)
    assert verify(side, recording(caller[-1]))
    assert verify(side, recording(agent[-1])).decision == "no-match"


@pytest.mark.parametrize("matcher", NAMES[1:2], indirect=True)
@pytest.mark.parametrize("gains", [(1, 1), (1, -1), (0.1, 1), (1, 0.05), (0, 1)])
def test_ordinary_stereo_is_its_loudest_channel(matcher, gains, voices):
    mono = matcher.extract(recording(voices[0][0]))["supervector"]
    stereo = recording(np.outer(gains, voices[0][0]))
    for channel in (None, 1, 2)[:: 1 if all(gains) else 2]:
        assert matcher.extract(replace(stereo, channel=channel))["supervector"] == pytest.approx(
            mono, abs=2e-3
        )
    assert [found.channel for found in matcher.extract_all(stereo)] == [None]


@pytest.mark.parametrize("matcher", NAMES[1:2], indirect=True)
def test_a_channel_that_cannot_be_heard_is_named(matcher, voices):
    stereo = two_microphones(voices[0][0], 0) * [[1], [0]]
    with pytest.raises(SampleError, match="channel 2 is silent"):
        matcher.extract(recording(stereo, channel=2))
    with pytest.raises(SampleError, match="no channel 3: the recording has 2"):
        matcher.extract(recording(stereo, channel=3))
    with pytest.raises(InputError, match="counted from 1"):
        matcher.extract(recording(stereo, channel=0))


@pytest.mark.parametrize("scene", [*ONE_SPEAKER, *TWO_SPEAKERS])
def test_real_recordings_are_refused_only_for_two_speakers(scene, people):
    make, matcher = (ONE_SPEAKER | TWO_SPEAKERS)[scene], get_matcher("voice", "campplus")
    refused = [several(matcher, make(people[n][:4], people[n - 1], n)) for n in range(3)]
    assert refused == [scene in TWO_SPEAKERS] * 3


def test_a_short_last_word_in_a_long_recording_is_heard(people):
    whole = np.concatenate([np.resize(in_turn(people[2]), 190 * RATE), in_turn(people[3][:2])[: 6 * RATE]])
    assert several(get_matcher("voice", "campplus"), whole)


def test_callers_do_not_match_by_a_shared_prompt(people):
    first, second = (recording(in_turn([people[0][0], caller[0]])) for caller in people[1:3])
    result = verify(first, second)
    assert result.decision == "error"
    assert "several speakers" in result.reason


@pytest.mark.parametrize("matcher", NAMES[:2], indirect=True)
def test_a_late_speaker_is_heard_with_their_times(matcher, people):
    early, late = np.resize(in_turn(people[0]), 100 * RATE), in_turn(people[1][:4])
    whole = recording(np.concatenate([early, late]))
    first, second = matcher.extract_all(whole)
    assert (first.times[0][0], first.times[-1][1]) == pytest.approx((0, 100), abs=2)
    assert (second.times[0][0], second.times[-1][1]) == pytest.approx((100, 100 + len(late) / RATE), abs=2)
    with pytest.raises(SampleError, match=r"several speakers.*from 1:4\d.*cut the recording"):
        matcher.extract(whole)


@pytest.mark.parametrize("matcher", NAMES[1:2], indirect=True)
def test_a_long_recording_takes_bounded_memory(matcher, voices):
    long = recording(np.resize(np.rint(voices[0][0] * 127).astype(np.int8), 900 * RATE))
    tracemalloc.start()
    [found] = matcher.extract_all(long)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.times[-1][1] == pytest.approx(900, abs=1)
    assert peak < 45e6  # its audio and spectra together are 86 MB


@given(turns=st.lists(st.integers(10, 30), min_size=2, max_size=6), seed=st.integers(0, 99))
def test_turns_are_found_in_noisy_moments(turns, seed):
    chance = np.random.default_rng(seed)
    second = np.repeat(np.arange(len(turns)) % 2, turns)
    side = two_sides(chance.normal(size=(2, 100))[second] + chance.normal(size=(len(second), 100)), 6)
    assert max(np.mean(side == second), np.mean(side != second)) > 0.9
