"""OpenCV 4's detector and recogniser, on the models that ``sface`` runs. ``uv`` installs it apart."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from multibio.datasets import Sample
from multibio.matchers.networks.models import model_path
from scripts.harness.peers import peer_seconds
from scripts.peers.vectors import cosines

FRAMINGS = {"as it is": (0.5, 4000, 0), "reduced and padded": (0.3, 200, 40)}
"""The detector's threshold, the most px of the longer side, and the px of black around the photo."""


def opencv(photos: Sequence[Sample]) -> dict[str, np.ndarray]:
    scores = {}
    for framing, settings in FRAMINGS.items():
        with TemporaryDirectory() as folder:
            files = [model_path("yunet"), model_path("sface"), out := Path(folder) / "out.npy"]
            arguments = [*files, *settings, *(photo.source for photo in photos)]
            peer_seconds("peers/embed_opencv_faces.py", ["opencv-python-headless<5"], *arguments)
            views = np.load(out)
        scores[framing] = cosines(views[:, 0])
        scores[f"{framing}, with the mirror image"] = cosines(views.sum(axis=1))
    return scores
