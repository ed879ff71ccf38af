"""Networks that follow no convention, and that nothing in the package was made for."""

import os
from pathlib import Path

import numpy as np
import pytest

from multibio.pipeline import InputError, calibrate, compare


@pytest.mark.parametrize(
    ("network", "modality", "name", "most_eer"),
    [("resemblyzer", "voice", "speechocean", 0.08), ("resnet18", "face", "orl", 0.15)],
)
def test_it_is_described_calibrated_and_used_on_others(network, modality, name, most_eer, data, tmp_path):
    given = Path(os.environ["MULTIBIO_TEST_NETWORKS"], f"{network}.onnx").resolve()
    folders = sorted((data / modality / name).iterdir())
    people = {folder.name: sorted(folder.iterdir())[:3] for folder in folders[:16]}
    (bare := tmp_path / given.name).symlink_to(given)
    with pytest.raises(InputError, match="in a TOML file"):
        calibrate(people, bare)
    (model := bare.with_suffix(".toml")).write_text(given.with_suffix(".toml").read_text())
    assert calibrate(people, model).eer < most_eer

    others = [file for folder in folders[16:28] for file in sorted(folder.iterdir())[:2]]
    pairs = list(compare(others, modality=modality, matcher=model, fmr=0.02))
    mates = np.array([Path(a).parent == Path(b).parent for a, b, *_ in pairs])
    matched = np.array([pair.decision == "match" for pair in pairs])
    assert matched[mates].mean() >= 0.5
    assert matched[~mates].mean() <= 0.02
