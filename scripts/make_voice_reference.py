"""Store what the reference libraries make of a synthetic voice: python scripts/make_voice_reference.py

The tests hold our features to these values. It needs ``librosa`` and ``kaldi-native-fbank``, which the tests
and the product do not.
"""

from pathlib import Path

import kaldi_native_fbank as kaldi
import numpy as np

from multibio.datasets import Sample
from multibio.datasets.audio import RATE, read_audio
from multibio.datasets.synthetic.voice import samples

FILE = Path(__file__).parent.parent / "tests" / "matchers" / "voice" / "reference.npz"


def kaldi_filterbank(audio: np.ndarray) -> np.ndarray:
    """The log filterbank that CAM++ was trained on."""
    options = kaldi.FbankOptions()
    options.frame_opts.dither = 0
    options.mel_opts.num_bins = 80
    bank = kaldi.OnlineFbank(options)
    bank.accept_waveform(RATE, audio)
    bank.input_finished()
    return np.array([bank.get_frame(n) for n in range(bank.num_frames_ready)])


def librosa_cepstra(audio: np.ndarray) -> np.ndarray:
    """The paper's cepstra. The padding centres each frame of 480 in librosa's window of 512."""
    import librosa

    bands = librosa.feature.melspectrogram(
        y=np.pad(audio, 16), sr=RATE, n_fft=512, win_length=480, hop_length=160, window="hamming",
        center=False, n_mels=20, htk=True, norm=None,
    )  # fmt: skip
    return librosa.feature.mfcc(S=np.log(bands), n_mfcc=20, norm=None).T / 2


def main() -> None:
    audio = next(read_audio(Sample(samples(0, 1)[0], "voice")))[2000:10_000]
    np.savez_compressed(FILE, audio=audio, kaldi=kaldi_filterbank(audio), librosa=librosa_cepstra(audio))


if __name__ == "__main__":
    main()
