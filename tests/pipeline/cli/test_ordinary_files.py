"""Files and folders as users have them give the decisions of clean ones, from end to end."""

import csv
import io
import os
import subprocess
import sys
import unicodedata

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageOps

from multibio.pipeline import Gallery, compare, verify

PICTURED = ("face", "fingerprint", "hand", "ear")
TRAIT_FOLDERS = {
    "face": "Faces",
    "fingerprint": "finger",
    "hand": "HANDS",
    "ear": "Ear",
    "voice": "speech",
    "signature": "Signatures",
}
NAMES = {1: "José Núñez", 2: "李 雷", 3: "=1+1", 4: "007"}


def save_variants(image, folder):
    sideways = Image.Exif()
    sideways[ExifTags.Base.Orientation] = 6
    image.transpose(Image.Transpose.ROTATE_90).save(folder / "sideways.jpg", exif=sideways, quality=95)
    pillow_heif.from_pillow(image).save(folder / "phone.HEIC", quality=60, enc_params={"preset": "ultrafast"})
    image.save(folder / "web.webp", quality=90)
    image.save(folder / "old.gif")
    image.save(folder / "misnamed.jpg", "PNG")
    image.convert("L").save(folder / "grey.pgm")
    image.quantize().save(folder / "palette.png")
    image.convert("CMYK").save(folder / "press.JPG", quality=95)
    image.convert("RGBA").save(folder / "alpha.png")
    Image.fromarray(np.asarray(image.convert("L"), np.uint16) * 257).save(folder / "deep.png")


def save_inks(image, folder):
    grey = image.convert("L")
    ink = ImageOps.invert(grey)
    ink.save(folder / "inverted.png")
    ImageOps.colorize(grey, "navy", "wheat").save(folder / "coloured.png")
    for shade in (0, 255):
        Image.merge("LA", [Image.new("L", grey.size, shade), ink]).save(folder / f"transparent-{shade}.png")


@pytest.mark.parametrize("modality", PICTURED)
def test_an_image_decides_alike_however_it_was_saved(modality, synthetic, tmp_path):
    (variants := tmp_path / "variants").mkdir()
    (references := tmp_path / "references").mkdir()
    clean, mate = synthetic(modality, 1)[:2]
    (variants / "clean").write_bytes(clean.source)
    (references / "mate").write_bytes(mate.source)
    (references / "stranger").write_bytes(synthetic(modality, 2)[0].source)
    image = Image.open(io.BytesIO(clean.source)).convert("RGB")
    save_variants(image, variants)
    if modality == "fingerprint":
        save_inks(image, variants)
    assert {(pair.a, pair.b): pair.decision for pair in compare(variants, references, modality=modality)} == {
        (path.name, other): decision
        for path in variants.iterdir()
        for other, decision in [("mate", "match"), ("stranger", "no-match")]
    }


@pytest.fixture(scope="module")
def untidy(synthetic, tmp_path_factory):
    """``my people/`` and ``my probes/`` with six traits, odd names and the litter of three systems."""
    root = tmp_path_factory.mktemp("untidy")
    for modality, trait in TRAIT_FOLDERS.items():
        for person, name in NAMES.items():
            spelt = unicodedata.normalize("NFD", name) if modality == "voice" else name
            for top, sample in zip(("my people", "my probes"), synthetic(modality, person), strict=False):
                (folder := root / top / spelt / trait).mkdir(parents=True)
                (folder / f"take {sample.name.upper()}").write_bytes(sample.source)
    for folder in (root / "my people", root / "my people/007/Faces", root / "my probes/007"):
        for litter in (".DS_Store", "._x.jpg", "Thumbs.db"):
            (folder / litter).write_bytes(b"\0\5\26\7")
        (folder / "New Folder").mkdir()
        (folder / "loop").symlink_to("..")
    return root


def test_untidy_folders_enrol_and_identify_everyone(untidy, cli, tmp_path):
    gallery = tmp_path / "my.gallery"
    assert "24 samples of 4 people" in (run := cli("enroll", gallery, untidy / "my people")).stdout
    assert run.exit_code == 0
    run = cli("identify", gallery, untidy / "my probes", "--top", 1, "--out", "-")
    rows = list(csv.DictReader(io.StringIO(run.stdout)))
    assert run.exit_code == 0
    assert sorted(row["subject"] for row in rows) == ["'=1+1", "007", "José Núñez", "李 雷"]
    for row in rows:
        assert (row["probe"], row["decision"]) == (row["subject"], "match")
        assert all(row[modality] for modality in TRAIT_FOLDERS)


def test_a_manifest_from_a_spreadsheet_enrols_as_written(untidy, tmp_path):
    first, second = (next((untidy / "my people" / name / "finger").iterdir()) for name in ("007", "李 雷"))
    lines = ["Staff list;;", ";;", "Subject;MODALITY;Path", f"007;Finger;{first}", ";;", f"7;finger;{second}"]
    (manifest := tmp_path / "staff.csv").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    gallery = Gallery(tmp_path / "staff.gallery")
    assert not gallery.enroll(manifest).skipped
    probe = untidy / "my probes/007/finger"
    assert [gallery.verify(probe, claim=name).decision for name in ("007", "7")] == ["match", "no-match"]


@pytest.mark.parametrize("modality", TRAIT_FOLDERS)
def test_a_file_of_another_trait_does_not_match_itself(modality, synthetic):
    others = {other: synthetic(other, 1)[0].source for other in TRAIT_FOLDERS if other != modality}
    decisions = {other: verify(file, file, modality=modality).decision for other, file in others.items()}
    assert decisions == dict.fromkeys(others, "error")


def test_a_table_on_standard_output_is_utf_8_whatever_the_code_page(synthetic, tmp_path):
    for name, sample in zip(("José.txt", "李雷.txt"), synthetic("signature", 1), strict=False):
        (tmp_path / name).write_bytes(sample.source)
    command = [
        sys.executable,
        "-m",
        "multibio.pipeline",
        "compare",
        tmp_path,
        "--modality=signature",
        "--out=-",
    ]
    written = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "\nJosé.txt,李雷.txt," in written.decode("utf-8")
