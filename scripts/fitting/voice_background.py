"""Fit the statistics that voice-gmm makes its templates with: python -m scripts.fitting.voice_background

They come from the 223 speakers of librispeech-background, who are in no set that is scored: LibriSpeech, by
Panayotov, Chen, Povey and Khudanpur (2015), CC BY 4.0. Each recording is cut in two, and each half is used as
it is and with random damage. Only statistics over all the speakers are written.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from sklearn.mixture import GaussianMixture

from multibio.datasets import Sample, SampleError
from multibio.datasets.formats.audio import RATE
from multibio.matchers.maths.subspace import Whitening, whitening
from multibio.matchers.voice.background import FILE, Background
from multibio.matchers.voice.gmm import features
from multibio.matchers.voice.speech import find_speech
from scripts.conditions.audio_formats import decoded
from scripts.conditions.voice_damage import Damage, degrade
from scripts.harness.protocols import load_set

DAMAGED_COPIES = 3
COMPONENTS = 32
NUISANCES = 40
FRAMES = 50_000  # that the mixture is fitted on
SEED = 10_000  # not one that the benchmark or the calibration uses


def recordings() -> tuple[list[Sample], np.ndarray]:
    """The halves and their damaged copies that hold speech, and the speaker of each."""
    samples, speakers, chance = [], [], np.random.default_rng(SEED)
    for speaker, (whole,) in enumerate(load_set("voice", "librispeech-background").values()):
        for half in np.array_split(decoded(whole), 2):
            clean = replace(whole, source=half, rate=RATE)
            copies = [
                degrade(clean, replace(Damage.random(chance), seconds=np.inf), int(chance.integers(2**32)))
                for _ in range(DAMAGED_COPIES)
            ]
            for sample in (clean, *copies):
                with suppress(SampleError):
                    find_speech(sample)
                    samples.append(sample)
                    speakers.append(speaker)
    return samples, np.array(speakers)


def fit_mixture(frames: np.ndarray) -> Background:
    frames = np.random.default_rng(0).permutation(frames)[:FRAMES].astype(float)
    mixture = GaussianMixture(COMPONENTS, covariance_type="diag", tol=0.01, random_state=0).fit(frames)
    values, axes = np.linalg.eigh(np.cov(frames.T))
    return Background(mixture.weights_, mixture.means_, mixture.covariances_, axes / np.sqrt(values))


def fit_nuisances(vectors: np.ndarray, speakers: np.ndarray) -> Whitening:
    """The directions in which one speaker's recordings differ most."""
    mean, nuisances, damping = whitening(vectors, speakers)
    return Whitening(mean, nuisances[:NUISANCES].astype(np.float16), damping[:NUISANCES])


def main() -> None:
    samples, speakers = recordings()
    frames = [features(find_speech(sample)) for sample in samples]
    mixture = fit_mixture(np.concatenate(frames))
    supervectors = np.array([mixture.supervector(each) for each in frames])
    parts = {"mixture": mixture._asdict(), "voice-gmm": fit_nuisances(supervectors, speakers)._asdict()}
    np.savez_compressed(
        FILE, **{f"{name}.{key}": array for name in parts for key, array in parts[name].items()}
    )
    print(f"{len(samples)} recordings of {len(set(speakers))} speakers: {FILE.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
