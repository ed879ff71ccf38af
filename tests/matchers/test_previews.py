from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from multibio.datasets import Sample, SampleError
from multibio.datasets.formats.audio import RATE, read_audio
from multibio.matchers.previews import HEIGHT, WIDEST, Part, preview
from multibio.pipeline import export

TRAITS = ["face", "fingerprint", "hand", "ear", "voice", "signature"]


def pixels(found):
    return np.asarray(Image.open(BytesIO(found.picture)))


@pytest.mark.parametrize("modality", TRAITS)
def test_every_trait_has_a_small_likeness(synthetic, modality):
    found = preview(synthetic(modality, 1)[0])
    height, width = pixels(found).shape[:2]
    assert height <= HEIGHT and width <= WIDEST and pixels(found).std() > 10
    assert bool(found.sound) == (modality == "voice")
    with pytest.raises(SampleError):
        preview(Sample(b"junk", modality))


def test_a_minutiae_record_is_drawn(synthetic):
    record = export(synthetic("fingerprint", 1)[0])
    assert pixels(preview(Sample(record, "fingerprint"))).std() > 10


def test_a_box_is_cut_from_its_photo():
    photo = np.zeros((400, 600, 3), np.uint8)
    photo[100:300, 300:500, 0] = 255
    assert pixels(preview(Sample(photo, "face"), Part(box=(350, 150, 100, 100))))[..., 0].min() > 240


def test_a_speaker_s_own_turn_and_channel_are_heard():
    def tone(hertz):
        return 0.5 * np.sin(2 * np.pi * hertz * np.arange(7 * RATE) / RATE)

    call = np.stack([np.hstack([tone(300), tone(500)]), np.hstack([tone(700), tone(900)])])
    found = preview(Sample(call, "voice", rate=RATE), Part(times=((1, 2), (8, 11)), channel=2))
    [[heard]] = read_audio(Sample(found.sound, "voice"))
    assert np.abs(np.fft.rfft(heard, RATE)).argmax() == 900 and len(heard) / RATE == pytest.approx(3, abs=0.2)
