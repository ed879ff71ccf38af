"""The pictures that all voice matchers share."""

from typing import TYPE_CHECKING

import numpy as np

from multibio.matchers.panels import Panel
from multibio.matchers.quality import POOR
from multibio.matchers.voice.quality import marks, measure
from multibio.matchers.voice.spectra import BANDS, FRAME_RATE, LOWEST_HZ, mel, mel_edges
from multibio.matchers.voice.speech import Speech

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SPAN = 2
_SHOWN_DB = 60
_TICKS_HZ = (250, 1000, 2000, 4000, 7000)


def speech_panels(speech: Speech, title: str, features: np.ndarray, noise_mark: float = 1.0) -> list[Panel]:
    """The waveform with its gate, the spectrogram with its pitch, a matcher's (frames, features), and quality."""
    found = measure(speech)
    times = np.arange(len(speech.gate)) / FRAME_RATE

    def waveform(axes: "Axes") -> None:
        framed = speech.audio
        axes.fill_between(
            times, 0, 1, speech.gate.tolist(), color="#cfe8cf", transform=axes.get_xaxis_transform()
        )
        axes.fill_between(times, framed.min(axis=1), framed.max(axis=1), color="#24486b", linewidth=0.5)
        axes.set(xlim=(0, times[-1]), xlabel="seconds", yticks=[])

    def spectrogram(axes: "Axes") -> None:
        decibels = 10 * np.log10(speech.bands.T / speech.bands.max() + 10 ** (-_SHOWN_DB / 10))
        low, high = mel(mel_edges(BANDS, LOWEST_HZ)[[1, -2]])
        axes.imshow(decibels, cmap="magma", origin="lower", aspect="auto", extent=(0, times[-1], low, high))
        axes.plot(times, np.where(speech.pitch, mel(speech.pitch), np.nan), ".", color="cyan", markersize=2)
        axes.set_yticks(mel(np.array(_TICKS_HZ)), map(str, _TICKS_HZ))
        axes.set(xlabel="seconds", ylabel="Hz")

    def standardised(axes: "Axes") -> None:
        scores = (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-6)
        axes.imshow(scores.T, cmap="RdBu_r", origin="lower", aspect="auto", vmin=-3, vmax=3)
        axes.set(xlabel="frame")

    def quality(axes: "Axes") -> None:
        given = marks(found, noise_mark)
        axes.barh(list(given), list(given.values()), color="#24486b")
        axes.axvline(POOR, color="firebrick", linestyle="--")
        axes.set(xlim=(0, 1), xlabel=f"mark; a product under {POOR} is poor")

    return [
        Panel(f"Speech: {found.seconds:.1f} s, {found.snr:.0f} dB above noise", draw=waveform, span=_SPAN),
        Panel("Spectrogram and pitch", draw=spectrogram, span=_SPAN),
        Panel(title, draw=standardised, span=_SPAN),
        Panel("Quality", draw=quality, span=_SPAN),
    ]
