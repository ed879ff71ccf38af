import base64
import csv
import io
import json
import tempfile

import pytest
from PIL import Image

from multibio.pipeline import Gallery, GalleryError, InputError

ODD_NAMES = ["a/b/../c", "<script>alert(1)</script>", "=1+1", "李小龍", "مريم", 'say "hi"; 100%', "__proto__"]


def uploads(folder, side=""):
    return {
        side + trait.name: [f.read_bytes() for f in sorted(trait.iterdir())] for trait in folder.iterdir()
    }


def flat(value, path=()):
    if not isinstance(value, dict):
        return {path: value}
    return {where: leaf for key, inner in value.items() for where, leaf in flat(inner, (*path, key)).items()}


def assert_same(answer, run):
    assert flat(answer.json()) == pytest.approx(flat(json.loads(run.stdout)))


@pytest.mark.parametrize("claim", ["p1", "p2"])
def test_a_claim_is_decided_as_by_the_cli(two_traits, folders, cli, claim):
    probe = folders / "probes/p1"
    answer = two_traits.post("/verify", uploads(probe), claim=claim, fmr=1e-4)
    assert answer.json()["decision"] == ("match" if claim == "p1" else "no-match")
    gallery = two_traits.gallery.path
    assert_same(answer, cli("verify", probe, "--gallery", gallery, "--claim", claim, "--fmr", 1e-4, "--json"))


@pytest.mark.parametrize("lent", [True, False])
def test_a_pair_is_decided_as_by_the_cli(two_traits, folders, cli, lent):
    a, b = folders / "probes/p3", folders / "people/p3"
    answer = two_traits.post("/verify-pair", uploads(a, "a.") | uploads(b, "b."), gallery=lent)
    assert answer.json()["decision"] == "match"
    source = ["--gallery", two_traits.gallery.path] if lent else ["--matcher", "gabor"]
    assert_same(answer, cli("verify", a, b, *source, "--json"))


def test_searches_and_people_are_those_of_the_cli(two_traits, folders, cli):
    run = cli("identify", two_traits.gallery.path, folders / "probes", "--top", 2, "--out", "-")
    rows = list(csv.DictReader(io.StringIO(run.stdout)))
    for probe, subject in (("p2", "p2"), ("p7", None)):
        found = two_traits.post("/identify", uploads(folders / "probes" / probe), top=2).json()
        own = [row for row in rows if row["probe"] == probe]
        assert found["subject"] == subject
        assert [(c["subject"], c["decision"]) for c in found["candidates"]] == [
            (row["subject"], row["decision"]) for row in own
        ]
        scores = [float(row["score"]) for row in own]
        assert [c["score"] for c in found["candidates"]] == pytest.approx(scores, abs=1e-3)
    listed = json.loads(cli("gallery", "list", two_traits.gallery.path, "--json").stdout)
    assert {one["subject"]: one["samples"] for one in two_traits.full.get("/people").json()} == listed


def test_every_face_of_a_photo(data, running, faces, tmp_path):
    (gallery := Gallery(tmp_path / "g")).enroll(
        {f"p{n}": faces(n)[:3] for n in (1, 2)}, "face", matcher="sface"
    )
    left, right = (Image.open(io.BytesIO(faces(person)[3])) for person in (1, 2))
    group = Image.new("RGB", (left.width + right.width, left.height))
    group.paste(left), group.paste(right, (left.width, 0))
    group.save(photo := io.BytesIO(), "PNG")
    with running(gallery, modalities=["face"]) as service:
        found = service.post("/identify-faces", {"face": [photo.getvalue()]}).json()
        assert service.post("/identify-faces", {"face": [b"junk"]}).status_code == 422
    assert [one["subject"] for one in sorted(found, key=lambda one: one["box"])] == ["p1", "p2"]


def test_a_serial_claim_and_required_traits(two_traits, faces):
    face = {"face": faces(4)[3:]}
    lacking = two_traits.post("/verify", face, claim="p4")
    assert lacking.status_code == 422
    assert lacking.json()["reason"].startswith("this claim also needs: fingerprint")
    assert two_traits.post("/verify", face, claim="p4", require="any").json()["decision"] == "match"
    assert (
        two_traits.post("/verify", face, claim="p4", serial=True, fmr=1e-99).json()["next_trait"]
        == "fingerprint"
    )


def test_a_field_names_its_unit(two_traits, prints):
    def pair(unit):
        samples = {"a.finger/Left Index": prints(1)[:1], f"b.fingerprint/{unit}": prints(1)[1:2]}
        return two_traits.post("/verify-pair", samples).json()

    assert pair("left-index")["decision"] == "match"
    assert "different units" in pair("right-thumb")["reason"]


def test_inspect_gives_pictures_or_the_cause(two_traits, prints):
    good, bad = two_traits.post("/inspect", {"fingerprint": [prints(1)[0], b"junk"]}).json()
    assert (good["matcher"], good["quality"] > 0.5) == ("minutiae", True)
    assert {Image.open(io.BytesIO(base64.b64decode(one["png"]))).format for one in good["pictures"]} == {
        "PNG"
    }
    assert (bad["quality"], bad["pictures"]) == (None, [])
    assert "not an image" in bad["advice"]


@pytest.mark.parametrize(
    ("path", "samples", "options", "status", "cause"),
    [
        ("/identify", {"face": [b"junk"]}, {}, 422, "face/1.bin: not an image"),
        ("/identify-faces", {"face": [b"junk"]}, {}, 422, "gabor cannot search for several"),
        ("/identify", {"signature": [b"junk"]}, {}, 422, "nobody in the gallery is enrolled by signature"),
        ("/identify", {"iris": [b"junk"]}, {}, 422, "one of face, fingerprint, signature"),
        ("/identify", {}, {"face": "/etc/hostname"}, 422, "must be sent as a file"),
        ("/identify", {}, {"top": 3}, 422, "samples are missing"),
        ("/identify", {"face": [b"x"]}, {"top": 0}, 422, "top: "),
        ("/identify", {"face": [b"x"]}, {"top": [1, 2]}, 422, "more than once"),
        ("/identify", {"face": [b"x"]}, {"fmr": 0.1}, 422, "fmr: extra"),
        ("/identify", {"face": [b"x"] * 101}, {}, 400, "Too many files"),
        ("/identify?top=3", {"face": [b"x"]}, {}, 400, "options go in the form"),
        ("/verify", {"face": [b"x"]}, {"claim": "p1", "fmr": "nan"}, 422, "fmr: "),
        ("/verify", {"face": [b"x"]}, {"claim": "nobody"}, 404, "nobody is enrolled as 'nobody'"),
        ("/verify-pair", {"a.face": [b"x"]}, {}, 422, "a.TRAIT and b.TRAIT"),
        ("/enroll", {"face": [b"x"]}, {"subject": "  "}, 422, "cannot be blank"),
        ("/enroll", {"face": [b""]}, {"subject": "new"}, 422, "face/1.bin: "),
        ("/enroll", {"face": [b"x"]}, {"subject": "new", "matcher": "eigenface"}, 422, "enrolled with gabor"),
        ("/remove", {}, {"subject": ["p1", "nobody"]}, 404, "nobody is enrolled as"),
        ("/about", {}, {"subject": "p1"}, 405, "not allowed"),
    ],
)
def test_bad_input_is_refused_with_its_cause(two_traits, path, samples, options, status, cause):
    answer = two_traits.post(path, samples, **options)
    assert (answer.status_code, answer.json()["decision"]) == (status, "error")
    assert cause in answer.json()["reason"]
    assert len(two_traits.gallery) == 6


def test_a_body_that_is_no_form(two_traits):
    assert two_traits.full.post("/identify", json={}).status_code == 415
    for kind in ("multipart/form-data", "multipart/form-data; boundary=x"):
        answer = two_traits.full.post("/identify", content=b"junk", headers={"Content-Type": kind})
        assert answer.status_code == 400


def test_enrolment_reports_what_it_did(serve, signed):
    service = serve()
    first = service.post("/enroll", {"signature": [*signed(3)[:2], b"junk"]}, subject=" cy ").json()
    assert (first["subject"], first["added"], first["matchers"]) == ("cy", 2, {"signature": ["dtw"]})
    assert [one["name"] for one in first["skipped"]] == ["signature/3.bin"]
    again = service.post("/enroll", {"signature": signed(3)[:3]}, subject="cy").json()
    assert (again["added"], again["unchanged"]) == (1, 2)
    service.post("/enroll", {"signature": signed(3)[3:]}, subject="cy", replace=True)
    assert service.gallery.people()["cy"] == {"signature": 1}
    taken = {"signature": signed(1)[:3]}
    assert "is enrolled as ada" in service.post("/enroll", taken, subject="twin").json()["reason"]
    forced = service.post("/enroll", taken, subject="twin", force=True).json()
    assert [one["other"] for one in forced["duplicates"]] == ["ada"]


def test_any_name_works(serve, signed):
    service = serve()
    for person, name in enumerate(ODD_NAMES, 3):
        service.post("/enroll", {"signature": signed(person)[:3]}, subject=name)
        probe = {"signature": signed(person)[3:]}
        assert service.post("/verify", probe, claim=name).json()["decision"] == "match"
        assert service.post("/identify", probe).json()["subject"] == name
    assert set(service.names()) == {"ada", "bo", *ODD_NAMES}
    assert service.post("/remove", {}, subject=ODD_NAMES).json() == {"removed": ODD_NAMES}
    service.gallery.enroll({"caf\udce9": signed(3)}, "signature")  # a folder's name that is not UTF-8
    assert service.names() == ["ada", "bo", "caf\udce9"]


def test_people_enrolled_by_the_cli_are_found_at_once(serve, signed, cli, tmp_path):
    service, probe = serve(), {"signature": signed(3)[3:]}
    assert service.post("/identify", probe).json()["subject"] is None
    (folder := tmp_path / "new/cy/signature").mkdir(parents=True)
    for number, content in enumerate(signed(3)[:3]):
        (folder / f"{number}.csv").write_bytes(content)
    assert cli("enroll", service.gallery.path, tmp_path / "new").exit_code == 0
    assert service.post("/identify", probe).json()["subject"] == "cy"


def test_uploads_never_touch_the_disk(serve, signed, monkeypatch, tmp_path):
    service = serve()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))  # so that any temporary file fails
    points = [row.split(b",")[:3] for row in signed(1)[3].splitlines()[1:]]
    padded = json.dumps({"strokes": [[[*map(float, p)] for p in points]], "padding": "x" * 3_000_000})
    assert service.post("/identify", {"signature": [padded.encode()]}).status_code == 200
    assert {file.name for file in tmp_path.iterdir()} == {"signed.gallery", "signed.gallery.audit.jsonl"}


def test_the_first_enrolment_creates_the_gallery(running, signed, tmp_path):
    probe = {"signature": signed(1)[:1]}
    with running(Gallery(tmp_path / "new.gallery"), matcher="biohash") as service:
        assert not list(tmp_path.iterdir())
        assert (service.full.get("/about").json()["gallery"]["exists"], service.names()) == (False, [])
        refused = service.post("/identify", probe)
        assert (refused.status_code, "no such gallery" in refused.json()["reason"]) == (
            409,
            True,
        )
        assert service.post("/verify", probe, service.kiosk, claim="ada").json()["decision"] == "no-match"
        assert service.post("/enroll", probe, subject="ada").json()["matchers"] == {"signature": ["biohash"]}
        assert service.names() == ["ada"]


@pytest.mark.parametrize(
    ("path", "settings", "cause"),
    [
        ("absent/new.gallery", {}, "no folder"),
        ("notes.txt", {}, "not a multibio gallery"),
        ("new.gallery", {"modalities": ["iris"]}, "unknown modality"),
        ("new.gallery", {"require": "face"}, "not served"),
        ("new.gallery", {"audit": "notes.txt"}, "not an audit log"),
        ("new.gallery", {"audit": "new.gallery"}, "is the gallery"),
        ("new.gallery", {"audit": "absent/log"}, "cannot be written"),
        ("new.gallery", {"certificate": "notes.txt"}, "not a PEM certificate"),
        ("new.gallery", {"queue": 0}, "positive"),
    ],
)
def test_a_wrong_start_is_refused(running, tmp_path, path, settings, cause):
    (tmp_path / "notes.txt").write_text("Notes that must not be touched.")
    files = {name: tmp_path / settings[name] for name in {"audit", "certificate"} & settings.keys()}
    with pytest.raises(InputError, match=cause), running(Gallery(tmp_path / path), **settings | files):
        pass
    assert [file.read_text() for file in tmp_path.iterdir()] == ["Notes that must not be touched."]


def test_a_gallery_that_breaks_is_out_of_service(serve, signed):
    service, probe = serve(), {"signature": signed(1)[3:]}
    service.gallery.path.write_bytes(b"junk" * 1000)
    with pytest.raises(GalleryError) as raised:
        len(service.gallery)
    for client, reason in ((service.full, str(raised.value)), (service.kiosk, "out of service")):
        answer = service.post("/verify", probe, client, claim="ada")
        assert (answer.status_code, answer.json()["reason"]) == (503, reason)


def test_a_form_that_ends_inside_a_file_enrols_nothing(serve, signed):
    service, files = serve(), [("signature", (f"{n}.csv", one)) for n, one in enumerate(signed(3)[:2])]
    request = service.full.build_request("POST", "/enroll", data={"subject": "cy"}, files=files)
    headers = {"Content-Type": request.headers["Content-Type"]}
    assert service.full.post("/enroll", content=request.read()[:-500], headers=headers).status_code == 400
    assert service.names() == ["ada", "bo"]
    assert service.full.post("/enroll", content=request.read(), headers=headers).json()["created"] is True
