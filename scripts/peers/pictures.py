"""DINOv2, a general network for pictures, as we know of no open tool for ears or hands.

It needs ``torch`` and ``transformers``, and fetches ``facebook/dinov2-small`` from the hub.
"""

import os
from collections.abc import Sequence

import cv2
import numpy as np

from multibio.datasets import Sample
from multibio.datasets.images import read_image
from scripts.peers.vectors import cosines

SIDE = 224  # px, to which the whole picture is stretched
MEAN, DEVIATION = np.float32([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])  # ImageNet's
LAYERS = (6, 9, 12)


def dinov2_vectors(pictures: Sequence[Sample]) -> dict[str, np.ndarray]:
    """By layer, the class token and the mean of the patches; each standardised over these pictures."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import torch
    from transformers import AutoModel

    network, rows = AutoModel.from_pretrained("facebook/dinov2-small", token=False), []
    for picture in pictures:
        small = cv2.resize(read_image(picture, "RGB").pixels, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        batch = torch.from_numpy((small / np.float32(255) - MEAN) / DEVIATION).permute(2, 0, 1)[None]
        with torch.inference_mode():
            states = network(batch, output_hidden_states=True).hidden_states
        rows.append([[states[n][0, 0].numpy(), states[n][0, 1:].mean(0).numpy()] for n in LAYERS])
    standard = (np.array(rows) - np.mean(rows, axis=0)) / np.std(rows, axis=0)
    vectors = {
        f"layer {layer}'s {token}": standard[:, at, which]
        for at, layer in enumerate(LAYERS)
        for which, token in enumerate(("class token", "patches"))
    }
    return vectors | {"all of them": standard.reshape(len(rows), -1)}


def dinov2(pictures: Sequence[Sample]) -> dict[str, np.ndarray]:
    return {setting: cosines(vectors) for setting, vectors in dinov2_vectors(pictures).items()}
