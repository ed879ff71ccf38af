"""The published wavelet matcher, on the aligned head."""

import numpy as np

from multibio.datasets import Sample
from multibio.matchers.face.alignment import Frame
from multibio.matchers.face.detection import locate
from multibio.matchers.face.pictures import detection_panel
from multibio.matchers.face.quality import assess
from multibio.matchers.imaging.multiresolution import Dtcwt
from multibio.matchers.panels import Panel

HEAD = Frame(-4, -8, 128 / 120, (128, 128))


class FaceDtcwt(Dtcwt):
    modality = "face"

    def frame(self, sample: Sample) -> tuple[np.ndarray, float, str, object]:
        grey, face = locate(sample)
        return HEAD.cut(grey, face), *assess(grey, face), face.scaled(1 / grey.shape[1])

    def explain(self, sample: Sample) -> list[Panel]:
        return [detection_panel(*locate(sample)), *super().explain(sample)]
