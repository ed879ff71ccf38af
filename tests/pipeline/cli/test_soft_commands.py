import json

import cv2
import numpy as np
import pytest

from multibio.datasets.tables.soft import read_probes

MARKERS = ("--marker", "100=200", "--marker", "300=100")


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), pixels)


@pytest.fixture
def camera(tmp_path):
    """``wall.png``, and a folder each for someone of 170 and of 185 before it."""
    wall = np.full((480, 320), 180, np.uint8)
    save(tmp_path / "camera/wall.png", wall)
    for name, top in (("p1", 160), ("p2", 130)):
        save(tmp_path / f"camera/{name}/door.png", cv2.rectangle(wall.copy(), (120, top), (200, 479), 60, -1))
    return tmp_path / "camera"


@pytest.fixture(scope="module")
def lit(tmp_path_factory, faces):
    """Seven people's faces, lit from the left for odd numbers and else from the right, with their labels."""
    root = tmp_path_factory.mktemp("lit")
    for person in range(1, 8):
        for number, content in enumerate(faces(person)[:2]):
            grey = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE)
            light = np.linspace(1.1, 0.3, grey.shape[1])[:: 1 if person % 2 else -1]
            path = root / ("people" if person < 7 else "new") / f"p{person}/{number}.png"
            save(path, (grey * light).clip(0, 255).astype(np.uint8))
    rows = "".join(f"p{n},{'left' if n % 2 else 'right'}\n" for n in range(1, 7))
    (root / "labels.csv").write_text("subject,light\n" + rows)
    return root


def train(cli, lit, out, *options):
    return cli("soft", "train", lit / "people", "--trait", "light", "--out", out, *options)


def test_heights_are_written_as_a_table_for_the_probes(cli, camera):
    for _ in range(2):  # the second run replaces the first one's table
        result = cli("soft", "height", camera / "wall.png", camera, *MARKERS, "--out", camera / "h.csv")
        assert result.exit_code == 0, result.output
    assert read_probes(camera / "h.csv", ["p1", "p2"]) == {"p1": {"height": 170.25}, "p2": {"height": 185.25}}


def test_a_photo_that_cannot_be_measured_is_named_and_the_rest_are_done(cli, camera):
    (camera / "empty.png").write_bytes((camera / "wall.png").read_bytes())
    result = cli("soft", "height", camera / "wall.png", camera, *MARKERS)
    assert result.exit_code == 3
    assert "Skipped empty.png: nobody stands out" in result.stderr
    assert "185.25" in result.stdout


def test_wrong_calls_of_height_write_nothing(cli, camera):
    wall = (camera / "wall.png").read_bytes()
    for options, cause in (
        (("--marker", "100", "--marker", "300=100"), "such as 212=150"),
        (MARKERS[:2], "two markers"),
        ((*MARKERS, "--out", camera / "wall.png"), "would be overwritten"),
    ):
        result = cli("soft", "height", camera / "wall.png", camera, *options)
        assert (result.exit_code, result.stdout) == (2, "")
        assert cause in result.stderr
    assert (camera / "wall.png").read_bytes() == wall


def test_a_trained_classifier_labels_someone_new(cli, lit, tmp_path):
    result = train(cli, lit, tmp_path / "model", "--labels", lit / "labels.csv", "--reject", 0)
    assert result.exit_code == 0, result.output
    assert "On people held out, 100.0% are right" in result.stderr
    assert "commonest class gets 50.0%" in result.stderr
    result = cli("soft", "classify", tmp_path / "model", lit / "new", "--out", "-")
    assert result.stdout.splitlines() == ["probe,light", "p7/0.png,left", "p7/1.png,left"]


def test_without_labels_each_subfolder_is_a_class(cli, lit, tmp_path):
    for path in (lit / "people").glob("*/0.png"):
        side = "left" if int(path.parent.name[1]) % 2 else "right"
        save(tmp_path / "people" / side / f"{path.parent.name}.png", cv2.imread(str(path)))
    result = train(cli, tmp_path, tmp_path / "model")
    assert "light is left or right, from 6 photos" in result.stderr
    assert "On photos held out" in result.stderr


def test_an_unclear_face_is_rejected_and_adds_nothing(cli, lit, tmp_path, faces):
    train(cli, lit, tmp_path / "model", "--labels", lit / "labels.csv", "--reject", 0.5)
    (tmp_path / "even.jpg").write_bytes(faces(7)[0])
    cli("soft", "classify", tmp_path / "model", tmp_path / "even.jpg", "--out", tmp_path / "light.csv")
    assert (tmp_path / "light.csv").read_text().splitlines()[1].endswith("even.jpg,reject")
    assert read_probes(tmp_path / "light.csv", ["even.jpg"]) == {"even.jpg": {}}


def test_wrong_calls_of_the_classifier_say_why(cli, lit, tmp_path):
    (tmp_path / "few.csv").write_text("subject,light\np1,left\np2,right\n")
    for result, cause in (
        (train(cli, lit, tmp_path / "model", "--labels", tmp_path / "few.csv"), "needs 3"),
        (cli("soft", "classify", lit / "labels.csv", lit / "new"), "not a classifier"),
    ):
        assert result.exit_code == 2
        assert cause in result.stderr
    assert not (tmp_path / "model").exists()


def test_tables_serve_enroll_verify_and_identify(cli, gallery, folders, tmp_path):
    people, probes = tmp_path / "people.csv", tmp_path / "probes.csv"
    people.write_text("Name;Height\n" + "".join(f"p{n};{150 + 8 * n},5\n" for n in range(1, 7)))
    probes.write_text("probe,height\np1,159\np2,198\n")
    result = cli("enroll", gallery.path, folders / "people", "--soft", people)
    assert result.exit_code == 0, result.output
    assert "Soft traits: height (number, 6 given)" in result.stderr

    claims = (
        ("verify", folders / "probes" / p, "--gallery", gallery.path, "--claim", p) for p in ("p1", "p2")
    )
    fits, differs = (json.loads(cli(*claim, "--soft", probes, "--json").stdout) for claim in claims)
    assert fits["soft"] > 0 > differs["soft"]
    result = cli("identify", gallery.path, folders / "probes", "--soft", probes, "--top", 1, "--out", "-")
    scores = [float(line.split(",")[3]) for line in result.stdout.splitlines()[1:3]]
    assert scores == pytest.approx([fits["score"], differs["score"]], abs=0.01)
