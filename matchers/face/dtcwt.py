"""The published wavelet matcher, on the aligned head."""

import numpy as np

from multibio.datasets import Sample
from multibio.matchers.face.alignment import Frame
from multibio.matchers.face.built_in import extract_head, portrait
from multibio.matchers.face.pictures import detection_panel
from multibio.matchers.imaging.multiresolution import Dtcwt
from multibio.matchers.panels import Panel

HEAD = Frame(-4, -8, 128 / 120, (128, 128))


class FaceDtcwt(Dtcwt):
    modality = "face"

    def frame(self, sample: Sample) -> tuple[np.ndarray, float, str, object]:
        head = extract_head(sample, HEAD)
        return head["picture"], head.quality, head.advice, head.place

    def explain(self, sample: Sample) -> list[Panel]:
        return [detection_panel(*portrait(sample)), *super().explain(sample)]
