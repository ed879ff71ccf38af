"""Mel cepstra against a Linde–Buzo–Gray codebook, as in Scheidat and Vielhauer (2007)."""

import numpy as np

from multibio.datasets import Sample
from multibio.matchers.contract import State
from multibio.matchers.panels import Panel
from multibio.matchers.templates import Groups, Template, Templates
from multibio.matchers.voice.gmm import HeardByMixture
from multibio.matchers.voice.pictures import speech_panels
from multibio.matchers.voice.quality import assess
from multibio.matchers.voice.speakers import Speaker
from multibio.matchers.voice.spectra import STEP, cosines, frames, mel_filters, power
from multibio.matchers.voice.speech import Speech, find_speech

FRAME = 480  # 30 ms
FILTERS = 20  # 135.2 mels apart, and as many coefficients
CENTROIDS = 32

_FLOOR = 1e-7  # of a band's power, for digital silence
_SPLIT = 0.01  # how far the halves of a centroid start apart, in standard deviations
_SETTLED = 0.001  # the fall in distortion under which the centroids are left
_BOOKS = 64  # compared at a time, to bound the table of distances

# Marks for the total variance of the cepstra. Even mild noise shrinks it, and with it the distance to anyone.
_BY_SPREAD = (900, 1500, 1700), (0.12, 0.38, 1)


class Lbg(HeardByMixture):
    """The score is minus the mean squared distance from the probe's frames to their nearest centroids."""

    name = "lbg"
    ceiling = 0.0
    reveals = "the spectrum of the speech through time, from which the words could be made out"
    pools = True

    def template(self, speaker: Speaker) -> Template:
        vectors = _speech_cepstra(speaker.speech)
        quality, advice = assess(speaker.speech, _noise_mark(vectors))
        return Template({"cepstra": vectors.astype(np.float16)}, quality, advice=advice)

    def reference(self, people: Groups, state: State) -> Groups:
        books = [codebook(np.concatenate([t["cepstra"] for t in person], dtype=float)) for person in people]
        return Groups.singles(Templates.from_stacks(centroids=np.array(books, np.float32)))

    def compare(self, probes: Templates, references: Groups, state: State) -> np.ndarray:
        books = references.rows.stack("centroids")
        scores = np.empty((len(probes), len(books)), np.float32)
        for start in range(0, len(books), _BOOKS):
            centroids = books[start : start + _BOOKS].reshape(-1, FILTERS)
            for row, probe in enumerate(probes):
                squares = _squared_distances(centroids, probe["cepstra"].astype(np.float32))
                nearest = squares.reshape(-1, CENTROIDS, squares.shape[1]).min(axis=1)
                scores[row, start : start + _BOOKS] = -nearest.mean(axis=1)
        return scores

    def explain(self, sample: Sample) -> list[Panel]:
        speech = find_speech(sample)
        vectors = _speech_cepstra(speech)
        return speech_panels(speech, "Mel cepstra", vectors, _noise_mark(vectors))


def cepstra(audio: np.ndarray) -> np.ndarray:
    """The paper's coefficients, from the 0th: (frames, ``FILTERS``)."""
    window = np.hamming(FRAME + 1)[:-1].astype(np.float32)
    bands = power(frames(audio, FRAME) * window) @ mel_filters(FILTERS, 0)
    return np.log(bands + _FLOOR) @ cosines(FILTERS, FILTERS)


def codebook(vectors: np.ndarray) -> np.ndarray:
    """Start from the mean, and split every centroid in two until there are ``CENTROIDS``."""
    centroids = vectors.mean(axis=0, keepdims=True)
    nudge = _SPLIT * vectors.std(axis=0)
    while len(centroids) < CENTROIDS:
        centroids = _settle(np.concatenate([centroids + nudge, centroids - nudge]), vectors)
    return centroids


def _settle(centroids: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Lloyd's iteration. A centroid that no vector is nearest to stays where it is."""
    previous = np.inf
    while True:
        squares = _squared_distances(centroids, vectors)
        distortion = max(squares.min(axis=0).mean(), 0)
        if distortion >= previous * (1 - _SETTLED):
            return centroids
        members = squares.argmin(axis=0) == np.arange(len(centroids))[:, None]
        counts = members.sum(axis=1, keepdims=True)
        centroids, previous = np.where(counts, members @ vectors / counts.clip(1), centroids), distortion


def _speech_cepstra(speech: Speech) -> np.ndarray:
    return cepstra(np.pad(speech.audio.ravel(), (0, FRAME - STEP)))[speech.gate]


def _noise_mark(vectors: np.ndarray) -> float:
    return float(np.interp(vectors.var(axis=0).sum(), *_BY_SPREAD))


def _squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    squares = -2 * first @ second.T
    squares += np.vecdot(first, first)[:, None]
    squares += np.vecdot(second, second)
    return squares
