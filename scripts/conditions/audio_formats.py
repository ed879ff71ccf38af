"""Recordings saved as recorders, phones and browsers save them, and read back whole."""

from dataclasses import dataclass, field
from io import BytesIO

import av
import numpy as np
import soxr

from multibio.datasets import Sample
from multibio.datasets.formats.audio import RATE, read_audio


@dataclass(frozen=True)
class Format:
    """A way to save audio, in FFmpeg's names.

    Attributes:
        gains: The share of the sound in each channel.
        bits: A second, for a lossy codec.
        options: Of the container.
    """

    container: str
    codec: str
    rate: int = RATE
    gains: tuple[float, ...] = (1,)
    bits: int = 0
    options: dict[str, str] = field(default_factory=dict)

    def encode(self, audio: np.ndarray, repeats: int = 1) -> bytes:
        """A file of 16 kHz mono audio, played ``repeats`` times."""
        file, layout = BytesIO(), av.AudioLayout({1: "mono", 2: "stereo", 6: "5.1"}[len(self.gains)])
        channels = np.outer(self.gains, soxr.resample(audio, RATE, self.rate)).astype(np.float32)
        with av.open(file, "w", self.container, container_options=self.options) as container:
            stream = container.add_stream(self.codec, self.rate, {"strict": "experimental"}, layout=layout)
            assert isinstance(stream, av.AudioStream)
            stream.codec_context.bit_rate = self.bits
            for _ in range(repeats):
                frame = av.AudioFrame.from_ndarray(channels, "fltp", layout)
                frame.rate = self.rate
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
        return file.getvalue()


BROWSER = Format("webm", "libopus", 48_000, bits=32_000, options={"live": "1"})
"""As from ``MediaRecorder``: the header has no duration, and there is no index."""

FORMATS = {
    "WAV, 24 bits, 96 kHz": Format("wav", "pcm_s24le", 96_000),
    "WAV, 8 bits, 22.05 kHz": Format("wav", "pcm_u8", 22_050),
    "WAV, float, left channel silent": Format("wav", "pcm_f32le", 44_100, (0, 1)),
    "WAV, one channel inverted": Format("wav", "pcm_s16le", 48_000, (1, -1)),
    "WAV, µ-law, 8 kHz": Format("wav", "pcm_mulaw", 8_000),
    "FLAC, 5.1": Format("flac", "flac", 48_000, (0.1, 0.1, 1, 0, 0, 0)),
    "Ogg Vorbis": Format("ogg", "vorbis", 44_100, (1, 1), 96_000),
    "Ogg Opus": Format("ogg", "libopus", bits=24_000),
    "MP3": Format("mp3", "libmp3lame", 48_000, (1, 0.7), 128_000),
    "M4A": Format("ipod", "aac", 44_100, bits=64_000),
    "M4A in fragments": Format("mp4", "aac", 48_000, bits=64_000, options={"movflags": "empty_moov"}),
    "WebM Opus, no duration": BROWSER,
}


def decoded(sample: Sample) -> np.ndarray:
    """A whole recording at 16 kHz, from its loudest channel."""
    channels = np.hstack(list(read_audio(sample)))
    return channels[channels.var(axis=1).argmax()]
