"""The published wavelet matcher, on the upright ear."""

import numpy as np

from multibio.datasets import Sample
from multibio.matchers.ear.detection import locate
from multibio.matchers.ear.framing import Frame
from multibio.matchers.ear.pictures import detection_panel
from multibio.matchers.ear.quality import judge
from multibio.matchers.imaging.multiresolution import Dtcwt
from multibio.matchers.panels import Panel

EAR = Frame((128, 192), 1.7)


class EarDtcwt(Dtcwt):
    modality = "ear"
    revision = 2

    def frame(self, sample: Sample) -> tuple[np.ndarray, float, str, None]:
        ear = locate(sample)
        return ear.cut(EAR).pixels, *judge(ear).assessment, None

    def explain(self, sample: Sample) -> list[Panel]:
        return [detection_panel(locate(sample)), *super().explain(sample)]
