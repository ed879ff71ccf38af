from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from multibio.matchers import Groups, get_matcher
from multibio.matchers.voice.gmm import FEWEST_PEOPLE
from multibio.pipeline import Gallery, verify
from scripts.benchmarks.voice import SETS, accepted, extracted
from scripts.conditions.audio_formats import FORMATS, decoded
from scripts.conditions.voice_damage import Damage, degrade, degraded
from scripts.harness.protocols import FMR, gallery, load_set, pairs
from scripts.synthetic.non_speech import sound

NAMES = ("campplus", "voice-gmm", "lbg")


@pytest.fixture
def name(request):
    if request.param == "campplus":
        request.getfixturevalue("data")
    return request.param


@cache
def saved_as(sample, form):
    return replace(sample, source=FORMATS[form].encode(decoded(sample)))


@pytest.mark.parametrize("name", NAMES[:2], indirect=True)
@pytest.mark.parametrize("form", FORMATS)
def test_every_format_gives_the_same_decision(name, form, synthetic):
    first, second = synthetic("voice", 1)[:2]  # a pair at the threshold, as person 0's is, falls either way
    probe = saved_as(second, form)
    assert verify(synthetic("voice", 0)[0], probe, matcher=name).decision == "no-match"
    if FORMATS[form].rate > 8000:
        before, after = (verify(first, one, matcher=name) for one in (second, probe))
        assert verify(second, probe, matcher=name).decision == after.decision == before.decision == "match"


@pytest.mark.parametrize("name", NAMES[:1], indirect=True)
def test_real_speech_matches_itself_through_a_telephone(name, data):
    """Real speech, since some synthetic voices keep too little of themselves in so narrow a band."""
    for first, *_ in list(load_set("voice", "speechocean").values())[:4]:
        assert verify(first, saved_as(first, "WAV, µ-law, 8 kHz"), matcher=name)


@pytest.mark.parametrize("name", NAMES, indirect=True)
@pytest.mark.parametrize("kind", ["noise", "tone", "chords"])
def test_a_sound_does_not_match_even_itself(name, kind):
    result = verify(sound(kind, 0), sound(kind, 0), matcher=name)
    assert (result.decision, result.score) == ("error", None)
    assert "speech" in result.reason


@pytest.mark.parametrize("name", NAMES, indirect=True)
def test_a_batch_equals_single_calls(name, synthetic, tmp_path):
    probes = [degrade(synthetic("voice", n)[1], Damage(seconds=1.5 + n), 0) for n in range(3)]
    with Gallery(tmp_path / "voices.gallery") as people:
        people.enroll({f"person-{n}": synthetic("voice", n)[0] for n in range(3)}, matcher=name)
        batch, singles = people.identify(probes), [people.identify(probe) for probe in probes]
    for together, alone in zip(batch, singles, strict=True):
        scores = {found.subject: found.score for found in alone.candidates}
        assert {found.subject: found.score for found in together.candidates} == pytest.approx(
            scores, abs=1e-3
        )


def test_a_gallery_takes_out_what_its_people_share(synthetic):
    matcher = get_matcher("voice", "voice-gmm")
    people = [[matcher.extract(synthetic("voice", n)[0])] for n in range(FEWEST_PEOPLE)]
    assert not matcher.fit(Groups.of(people[1:]))
    everyone = Groups.of(people)
    before, after = (matcher.vectors(everyone.rows, state)[0] for state in ({}, matcher.fit(everyone)))
    assert after @ before.mean(axis=0) == pytest.approx(0, abs=1e-5)


def test_random_damage_is_seeded(synthetic):
    sample = synthetic("voice", 0)[0]
    first, again, other = (degraded(sample, np.random.default_rng(seed)).digest() for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize(("people", "most"), list(zip(SETS, (0.012, 0.01), strict=True)))
def test_errors_on_real_voices(data, people, most):
    network, built_in, published = (get_matcher("voice", name) for name in NAMES)
    figures = pairs(network, extracted(network, people))
    assert figures.eer <= most
    assert figures.failed == 0
    assert gallery(built_in, extracted(built_in, people)).eer <= 0.03
    assert gallery(published, extracted(published, people)).rank1 > 0.8


@pytest.mark.parametrize("name", NAMES[:2])
def test_strangers_in_one_noise_do_not_match(data, name):
    matcher = get_matcher("voice", name)
    assert accepted(matcher, extracted(matcher, "speechocean", "noise at 5 dB"))[1] <= 2 * FMR
