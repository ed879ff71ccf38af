"""A gallery's people and samples over the years: shown, corrected, narrowed, barred, erased and restored."""

import csv
import io
import json
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multibio.pipeline import Gallery, GalleryError, InputError
from multibio.pipeline.engine import training
from multibio.pipeline.service.audit import open_audit_log

PEOPLE = 12


@pytest.fixture
def hr(vectors, tmp_path):
    """A manifest of people with two samples each, and each one's true vector."""
    people, rows = vectors.identities(PEOPLE), ["subject,modality,path,Site,badge"]
    for seed in range(2):
        for n, shot in enumerate(vectors.captures(people, seed)):
            (tmp_path / f"{n}-{seed}.bin").write_bytes(shot.tobytes())
            rows.append(f"p{n},vector,{n}-{seed}.bin,{'North' if n % 2 else 'south'},00{n}")
    (tmp_path / "hr.csv").write_text("\n".join(rows))
    return tmp_path / "hr.csv", people


@pytest.fixture
def staff(hr, store):
    gallery = Gallery(store.place("g"))
    gallery.enroll(hr[0])
    return gallery


def ids(gallery, name):
    return [sample.id for sample in gallery.show(name).samples]


def test_show_lists_samples_and_attributes(staff, cli):
    shown = json.loads(cli("gallery", "show", staff.path, "p3", "--json").stdout)
    assert (shown["subject"], shown["attributes"]) == ("p3", {"site": "North", "badge": "003"})
    assert [sample["source"] for sample in shown["samples"]] == ["3-0.bin", "3-1.bin"]
    assert list(shown["samples"][0]) == ["id", "modality", "unit", "source", "quality", "enrolled"]
    assert abs(date.fromisoformat(shown["samples"][0]["enrolled"][:10]) - date.today()).days <= 1
    assert "3-1.bin" in cli("gallery", "show", staff.path, "p3").stdout


def test_an_id_is_never_reused_even_after_a_restore(staff, hr, tmp_path):
    staff.backup(tmp_path / "copy")
    seen = ids(staff, "p11")
    for undo in (lambda: staff.remove("p11", sample=seen[-1]), lambda: staff.restore(tmp_path / "copy")) * 2:
        undo()
        staff.enroll({"p11": hr[1][11] * len(seen)}, "vector")
        assert ids(staff, "p11")[-1] > max(seen)
        seen.append(ids(staff, "p11")[-1])


@pytest.mark.parametrize(
    "choice", [{"modality": ""}, {"modality": "face"}, {"unit": "left"}, {"sample": []}, {"sample": 1}]
)
def test_a_choice_that_fits_no_sample_erases_nothing(staff, choice):
    with pytest.raises(InputError, match="no such sample"):
        staff.remove("p3", **choice)
    assert staff.people()["p3"] == {"vector": 2}


def test_a_wrong_finger_label_is_corrected_and_one_finger_removed(prints, cli, store):
    gallery = Gallery(store.place("g"))
    gallery.enroll({"ann": {"fingerprint/left-index": prints(1)[:2], "fingerprint/left-ring": prints(2)[0]}})
    probe = {"fingerprint/right-index": prints(2)[1]}
    assert not gallery.identify(probe)
    assert cli("gallery", "relabel", gallery.path, "ann", "--unit", "left-ring", "--to", "toe").exit_code == 2
    assert (
        cli("gallery", "relabel", gallery.path, "ann", "--unit", "left-ring", "--to", "R index").exit_code
        == 0
    )
    assert gallery.identify(probe).subject == "ann"
    assert (
        "2 samples of 1 person"
        in cli("gallery", "remove", gallery.path, "ann", "--unit", "left-index").stdout
    )
    assert [(one.id, one.unit) for one in gallery.show("ann").samples] == [(3, "right-index")]
    gallery.remove("ann", modality="finger")
    assert "no samples left" in gallery.verify(probe, "ann").reason
    assert gallery.check() == []


def test_rename_and_join(staff, hr, vectors):
    assert staff.identify(hr[1][3]).subject == "p3"
    staff.rename("p3", "Zoë")
    assert (staff.identify(hr[1][3]).subject, "p3" in staff) == ("Zoë", False)
    with pytest.raises(InputError, match="enrolled already"):
        staff.rename("p4", "Zoë")
    with pytest.raises(InputError, match="may be two people"):
        staff.join("Zoë", "p4")
    staff.enroll({"zoe": vectors.captures(hr[1], 7)[3]}, "vector")
    staff.set("zoe", site="east", floor=2)
    staff.join("Zoë", "zoe")
    found = staff.identify(hr[1][3])
    assert (found.subject, found.attributes) == ("Zoë", {"site": "North", "badge": "003", "floor": "2"})
    assert (len(staff), staff.people()["Zoë"], staff.check()) == (PEOPLE, {"vector": 3}, [])


def test_attributes_narrow_a_search_and_appear_in_its_results(staff, hr, cli, tmp_path):
    north = staff.identify(list(hr[1]), where={"site": "north"}, top=PEOPLE, fpir=0.001)
    assert [one.subject for one in north] == [f"p{n}" if n % 2 else None for n in range(PEOPLE)]
    assert {one.attributes["site"] for one in north[0].candidates} == {"North"}
    assert (north[0].attributes, north[0].threshold) == ({}, pytest.approx(np.log10(6000)))
    assert list(staff.people(["site=north", "badge=003", "badge=004", "badge=005"])) == ["p3", "p5"]
    with pytest.raises(InputError, match="nobody in the gallery has site=nroth"):
        staff.identify(hr[1][3], where="site=nroth")
    with pytest.raises(InputError, match="nobody with those attributes"):
        staff.verify(hr[1][2], "p2", where="site=north")
    cli("gallery", "set", staff.path, "p3", "score==1+1", "badge=")
    run = cli("identify", staff.path, tmp_path / "3-0.bin", "--where", "site=north", "--out", "-")
    first = next(csv.DictReader(io.StringIO(run.stdout)))
    assert [first[key] for key in ("subject", "site", "badge", "attribute.score")] == [
        "p3",
        "North",
        "",
        "'=1+1",
    ]


@pytest.mark.parametrize(
    ("attribute", "reason"),
    [({"suspended": True}, "p3 is suspended"), ({"expires": date.today()}, "p3 expired on")],
)
def test_the_suspended_and_the_expired_never_match(staff, hr, attribute, reason):
    staff.set("p3", attribute)
    staff.enroll(hr[0])
    for result in (
        staff.identify(hr[1][3]),
        staff.verify(hr[1][3], "p3"),
        staff.verify(hr[1][3], "p3", serial=True),
    ):
        assert (result.decision, result.reason.startswith(reason)) == ("no-match", True)
    staff.set("p3", suspended="no", expires=date.today() + timedelta(2))
    assert staff.verify(hr[1][3], "p3")


@pytest.mark.parametrize(
    "text", ["suspended=maybe", "expires=31/01/2028", "expires=2028-02-30", "site", "=north"]
)
def test_a_malformed_attribute_changes_nothing(staff, cli, text):
    assert cli("gallery", "set", staff.path, "p3", "floor=2", text).exit_code == 2
    assert "floor" not in staff.attributes()


def test_a_manifest_updates_attributes_but_not_from_a_namesake(staff, hr, vectors, tmp_path):
    hr[0].write_text(hr[0].read_text().replace("North,003", "west,003"))
    assert staff.enroll(hr[0]).updated == ["p3"]
    (tmp_path / "other.bin").write_bytes(vectors.identities(1, 5).tobytes())
    hr[0].write_text("subject,modality,path,site\np3,vector,other.bin,east")
    assert staff.enroll(hr[0]).updated == []
    assert staff.show("p3").attributes["site"] == "west"


def test_a_folder_brings_back_neither_a_leaver_nor_a_removed_sample(staff, hr, vectors, tmp_path, store):
    staff.set("p3", expires="2020-01-01")
    staff.remove("p4", sample=ids(staff, "p4")[0])
    assert (staff.purge(dry_run=True), len(staff), staff.purge(), staff.purge()) == (
        ["p3"],
        PEOPLE,
        ["p3"],
        [],
    )
    assert not any(trace in store.content(staff) for trace in (b'"p3"', b"3-0.bin", b'"003"'))
    (tmp_path / "new.bin").write_bytes(hr[1][3].tobytes())
    hr[0].write_text(hr[0].read_text() + "\np3,vector,new.bin,,")
    moved = Gallery(store.place("moved"), "a key")
    moved.merge(staff)
    for gallery in (staff, moved):
        report = gallery.enroll(hr[0])
        assert (report.added, len(report.skipped)) == ({}, 4)
        assert gallery.enroll(hr[0], readmit=True).added == {"p3": 3, "p4": 1}


def test_every_change_is_audited_without_names(staff, hr, cli, tmp_path):
    staff.backup(tmp_path / "copy")
    staff.set("p1", site="secret")
    staff.rename("p1", "ann")
    staff.relabel("ann", "left", modality="vector")
    staff.join("ann", "p2", force=True)
    staff.remove("ann", sample=ids(staff, "ann")[0])
    staff.set_fusion("logistic")
    staff.remove("ann")
    assert staff.restore(tmp_path / "copy") == ["p1", "p2"]
    printed = cli("gallery", "audit", staff.path).stdout
    events = [json.loads(line) for line in printed.splitlines()]
    actions = "enroll,set,rename,relabel,join,remove samples,fusion,remove,restore"
    assert list(dict.fromkeys(event["action"] for event in events)) == actions.split(",")
    assert events[-2]["people"] == staff.audit_ids(["ann"])
    assert not any(text in printed for text in ('"ann"', '"p1"', "secret"))


def test_export_has_everything_about_one_person_alone(staff, cli, tmp_path):
    staff.enroll({}, soft={"p3": {"height": 170}})
    staff.rename("p3", "ann")
    asked = staff.audit()[0]["time"]
    for id_ in staff.audit_ids(["p3", "p4"]):
        open_audit_log(staff, None).write({"time": asked, "action": "verify", "people": [id_]})
    assert cli("gallery", "export", staff.path, "ann", "--out", tmp_path / "ann.zip").exit_code == 0
    assert stat.S_IMODE((tmp_path / "ann.zip").stat().st_mode) == 0o600
    with zipfile.ZipFile(tmp_path / "ann.zip") as archive:
        held = json.loads(archive.read("person.json"))
        templates = [np.load(io.BytesIO(archive.read(name)))["vector"] for name in archive.namelist()[1:]]
    assert [one.tobytes() for one in templates] == [(tmp_path / f"3-{n}.bin").read_bytes() for n in range(2)]
    assert (held["attributes"]["badge"], held["soft_traits"], len(held["requests"])) == (
        "003",
        {"height": [170]},
        1,
    )
    assert [event["action"] for event in held["changes"]] == ["enroll", "soft traits", "rename"]
    assert staff.audit_ids(["p4"])[0] not in json.dumps(held)


def test_export_leaves_out_whoever_had_the_name_before(staff):
    staff.set("p2", note="theirs")
    request = {"time": staff.audit()[-1]["time"], "people": staff.audit_ids(["p2"])}
    open_audit_log(staff, None).write(request)
    staff.remove("p2")
    staff.rename("p3", "p2")
    held = json.loads(zipfile.ZipFile(io.BytesIO(staff.export("p2"))).read("person.json"))
    assert ([event["action"] for event in held["changes"]], held["requests"]) == (["enroll", "rename"], [])
    with pytest.raises(InputError, match="no such log"):
        staff.export("p2", request_log="typo.jsonl")


def test_an_old_manifest_undoes_no_rename_expiry_or_erasure(staff, hr, tmp_path):
    staff.remove("p1", sample=ids(staff, "p1")[0])
    staff.rename("p1", "ann")
    staff.enroll({"p2": hr[1][2]}, "vector", replace=True)
    staff.remove("p2")
    staff.set("p3", expires="2020-01-01")
    rows = hr[0].read_text().splitlines()
    hr[0].write_text("\n".join([rows[0] + ",expires", *(row + ",2999-01-01 00:00:00" for row in rows[1:])]))
    report = staff.enroll(hr[0])
    assert (report.added, "p1 is now called ann" in report.skipped[0].cause) == ({}, True)
    assert [staff.show(name).attributes["expires"] for name in ("p3", "p4")] == ["2020-01-01", "2999-01-01"]


def test_a_restore_names_whom_it_lets_match_again(staff, tmp_path):
    staff.set("p1", suspended=True)
    staff.backup(tmp_path / "copy")
    staff.set("p2", suspended=True)
    staff.set("p3", expires="2020-01-01")
    staff.remove("p4")
    staff.set("p5", site="west")
    assert staff.restore(tmp_path / "copy") == ["p2", "p3", "p4", "p5"]


def test_enrolment_says_whose_claims_need_a_new_trait(staff, hr):
    for dry_run in (True, False):
        report = staff.enroll({"p1": {"second": hr[1][0]}, "new": {"second": hr[1][1]}}, dry_run=dry_run)
        assert report.new_traits == {"second": ["p1"]}


def test_a_restore_under_searches_never_gives_a_wrong_name(staff, hr, vectors, tmp_path):
    staff.backup(tmp_path / "copy")
    newcomers, served = vectors.identities(6, 3), Gallery(staff.path)

    def search(turn):
        try:
            return served.identify(newcomers[turn % 6]).subject in (None, f"new {turn % 6}")
        except GalleryError as error:
            return "search again" in str(error)

    with ThreadPoolExecutor(2) as pool:
        right = pool.map(search, range(200))
        for n, vector in enumerate(newcomers):
            staff.enroll({f"new {n}": vector}, "vector")
            staff.restore(tmp_path / "copy")
        assert all(right)
    assert (served.people(), served.check()) == (Gallery(tmp_path / "copy").people(), [])


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize("harm", ["deleted", "cut short", "overwritten"])
def test_a_lost_or_damaged_gallery_is_restored(staff, harm, tmp_path, caplog):
    staff.backup(tmp_path / "copy")
    content = staff.path.read_bytes()
    staff.path.write_bytes(content[:9000] + (b"" if harm == "cut short" else b"x" * (len(content) - 9000)))
    if harm == "deleted":
        staff.path.unlink()
    staff.restore(tmp_path / "copy")
    assert (len(staff), staff.check(), "back unnoticed" in caplog.text) == (PEOPLE, [], True)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_restore_refuses_a_mix_up_and_a_damaged_copy(staff, hr, tmp_path):
    staff.backup(tmp_path / "copy")
    staff.rename("p1", "ann")
    Gallery(tmp_path / "other").enroll({"one": hr[1][0]}, "vector")
    (tmp_path / "bad").write_bytes((tmp_path / "copy").read_bytes().replace(b'"p7"', b'"p?"'))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for gallery, copy, message in [
        ("copy", "g", "is newer than"),
        ("g", "other", "is not a backup of"),
        ("g", "bad", "is damaged"),
        ("g", "g", "from itself"),
        ("hr.csv", "copy", "not a multibio gallery"),
    ]:
        with pytest.raises(InputError, match=message):
            Gallery(tmp_path / gallery).restore(tmp_path / copy)
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_training_holds_no_lock_and_starts_again_after_an_erasure(staff, monkeypatch):
    trained_on, train = [], training.train

    def interrupted(matcher, entries):
        trained_on.append(len(entries))
        if len(trained_on) == 1:
            with staff.index.database.writing() as session:
                session.remove_person(session.people.require("p2"))
        return train(matcher, entries)

    monkeypatch.setattr(training, "train", interrupted)
    staff.remove("p1")
    assert trained_on == [2 * PEOPLE - 2, 2 * PEOPLE - 4]


STEPS = st.tuples(
    st.sampled_from(["rename", "join", "set", "relabel", "sample", "remove"]), *[st.integers(0, 5)] * 2
)


def test_any_run_of_changes_leaves_a_sound_gallery(staff, store):
    @settings(max_examples=10)
    @given(st.lists(STEPS, min_size=3, max_size=8))
    def run(steps):
        gallery = store.copy(staff, "changed")
        model = {name: ids(gallery, name) for name in gallery.people()}
        for turn, (step, first, second) in enumerate(steps):
            one, other = sorted(model)[first % 2], sorted(model)[2 + second % 2]
            if step == "rename":
                gallery.rename(one, f"n{turn}")
                model[f"n{turn}"] = model.pop(one)
            elif step == "join":
                gallery.join(one, other, force=True)
                model[one] = sorted(model[one] + model.pop(other))
            elif step == "set":
                gallery.set(one, site=second or None)
            elif step == "remove":
                gallery.remove(one)
                del model[one]
            elif model[one] and step == "relabel":
                gallery.relabel(one, "left", sample=model[one][0])
            elif model[one]:
                gallery.remove(one, sample=model[one].pop())
        assert ({name: ids(gallery, name) for name in gallery.people()}, gallery.check()) == (model, [])
        sites = [gallery.show(name).attributes.get("site") for name in model]
        assert gallery.info().attributes["site"] == len([*filter(None, sites)])

    run()
