"""A result belongs to the inputs and the request that gave it, for an operator and at a kiosk."""

import io
import re
from contextlib import suppress

import pytest
from PIL import ExifTags, Image
from playwright.sync_api import Error, expect

from multibio.pipeline import Gallery

MATCH = {"decision": "match", "reason": "", "score": 9, "threshold": 3, "traits": {}}


def answer_late(route):
    """The browser may have given the request up already."""
    with suppress(Error):
        route.fulfill(json=MATCH)


def test_any_change_of_the_inputs_clears_the_verdict(visit, serve, signed):
    user = visit(serve(), "Verify")
    user.page.get_by_text("Options").press("Enter")
    user.claim("ada", signed(1)[3])
    changes = [
        lambda: user.page.get_by_label("Strangers who may pass").select_option("1e-3"),
        lambda: user.page.get_by_label("Accept fewer traits").press("Space"),
        lambda: user.name.fill("ada "),
        lambda: user.add("signature", signed(1)[3]),
        lambda: user.press("Discard sample.bin"),
    ]
    for change in changes:
        user.submit("Verify", "Match: this is ada")
        change()
        expect(user.verdict).to_have_count(0)

    user.add("signature", signed(1)[3])
    user.submit("Verify", "Match: this is ada")
    for view in ("People", "ada"):
        user.go_to(view)
    user.press("Suspend")
    user.answer("Suspend")
    user.sees("Reinstate")
    user.go_to("Verify")
    expect(user.verdict).to_have_count(0)


def test_the_next_persons_files_replace_the_last_ones(visit, serve, signed):
    user = visit(serve(), "Verify")
    user.claim("ada", signed(1)[3])
    user.submit("Verify", "Match: this is ada")
    user.add("signature", signed(2)[3], name="next.csv")
    expect(user.samples.locator(".name")).to_have_text(["next.csv"])
    user.submit("Verify", "No match with ada")
    user.press("Keep them")
    user.add("signature", signed(2)[2])
    expect(user.samples).to_have_count(2)


def test_a_slow_request_ends_with_its_inputs(visit, serve, signed):
    user = visit(serve(), "Verify")
    for interrupt in (lambda: user.press("Start over"), lambda: user.name.fill("eve")):
        held = user.hold("verify")
        user.claim("ada", signed(1)[3])
        user.press("Verify")
        route = held()
        with user.page.expect_event("requestfailed", lambda request: request.url.endswith("/verify")):
            interrupt()
        answer_late(route)
        expect(user.result).to_have_text("The decision will appear here.")


def test_a_failed_request_keeps_an_operators_samples(visit, serve, signed, tmp_path):
    user = visit(serve(), "Verify")
    user.claim("ada", signed(1)[3])
    for fail in (
        lambda route: route.abort(),
        lambda route: route.fulfill(status=502, body="<h1>Bad gateway"),
    ):
        user.page.route("**/verify", fail, times=1)
        user.submit("Verify", "No answer")
    user.submit("Verify", "Match: this is ada")

    (file := tmp_path / "gone.csv").write_bytes(signed(1)[3])
    user.drop("signature", file)
    expect(user.samples).to_contain_text(re.compile("gone.csv(Good|Poor)"))
    file.unlink()
    user.submit("Verify", "A file cannot be read")


def test_a_search_gives_its_own_odds_and_marks_a_borderline_match(visit, serve, signed):
    def barely(route):
        found = answer | {"score": 3.1, "threshold": 3.0, "searched": 9, "fpir": 1 - (1 - 10**-3.1) ** 9}
        route.fulfill(json=found)

    service = serve()
    answer, user = service.post("/identify", {"signature": signed(1)[3:]}).json(), visit(service, "Identify")
    user.add("signature", signed(1)[3])
    user.submit("Identify", re.compile("ada$"))
    expect(user.result).to_contain_text("In a search of 2 people")
    user.page.route("**/identify", barely)
    user.submit("Identify", "Borderline: this may be ada")
    expect(user.result).to_contain_text("In a search of 9 people, about one stranger in 140 ")


def test_a_dropped_folder_gives_its_files(visit, serve, signed, tmp_path):
    for name, content in {"a/1.csv": signed(1)[0], "a/more/1.csv": signed(1)[1], "a/.DS_Store": b"x"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    (tmp_path / "empty").mkdir()
    user = visit(serve(), "Identify")
    user.drop("signature", tmp_path / "empty")
    user.sees("There are no files in that.")
    user.drop("signature", tmp_path / "a")
    expect(user.samples.locator(".name")).to_have_text(["1.csv", "1 (2).csv"])
    user.submit("Identify", re.compile("ada$"))


def test_enrolment_locks_the_form_and_can_be_stopped(visit, serve, signed, tmp_path):
    service = serve()
    user = visit(service)
    (file := tmp_path / "late.csv").write_bytes(signed(3)[1])
    held = user.hold("enroll-check")
    user.claim("cy", signed(3)[0])
    user.press("Enrol")
    held()
    expect(user.name).to_be_disabled()
    user.drop("signature", file)
    user.sees("the form was locked")
    user.press("Start over")
    expect(user.name).to_be_editable()
    assert service.names() == ["ada", "bo"]

    user.page.route("**/enroll", lambda route: route.abort(), times=1)
    user.claim("cy", signed(3)[0])
    user.submit("Enrol", "No answer")
    expect(user.result).to_contain_text("may have been made")
    user.submit("Enrol", "cy is enrolled")
    expect(user.samples).to_have_count(0)
    expect(user.name).to_have_value("")


def test_someone_under_another_name_is_asked_about_before_saving(visit, serve, signed):
    service = serve()
    user = visit(service)
    user.claim("Ada King", signed(1)[3])
    user.press("Enrol")
    expect(user.dialog).to_contain_text("this looks like ada")
    user.answer("Cancel")
    expect(user.verdict).to_have_text("Nothing was saved")
    assert service.gallery.people() == {"ada": {"signature": 3}, "bo": {"signature": 3}}
    user.press("Enrol")
    user.answer("Add to ada")
    expect(user.verdict).to_have_text("ada has new samples")
    assert service.gallery.people() == {"ada": {"signature": 4}, "bo": {"signature": 3}}


def test_a_kiosk_drops_samples_whose_name_is_replaced(visit, serve, signed):
    service = serve()
    user = visit(service, token=service.gallery.add_token("door", "verify"))
    user.add("signature", signed(1)[3])
    user.name.press_sequentially("ad")
    user.add("signature", signed(1)[2])
    user.name.press_sequentially("a")
    expect(user.samples).to_have_count(2)
    user.name.fill("bo")
    expect(user.samples).to_have_count(0)


def test_refused_samples_stay_with_their_causes(visit, serve, signed):
    service = serve()
    user = visit(service)
    user.name.fill("cy")
    user.add("signature", signed(3)[0], b"junk", signed(2)[0], name='the "same" é.csv')
    expect(user.samples.nth(1)).to_contain_text("Unusable")
    assert service.names() == ["ada", "bo"]
    user.submit("Enrol", "cy is enrolled")
    expect(user.name).to_have_value("cy")
    expect(user.samples.locator(".cause")).to_have_text(
        [re.compile("^Not enrolled. (?!.*enrolled as)"), "Not enrolled. The same file is enrolled as bo."]
    )
    user.submit("Enrol", "Nothing was enrolled")
    user.press("Enrol the refused samples all the same…")
    user.answer("Enrol")
    expect(user.samples).to_have_count(1)
    assert service.gallery.people()["cy"] == {"signature": 2}

    user.claim("di", signed(4)[0])
    expect(user.samples.locator(".name")).to_have_text(["sample.bin"])

    # The next person's files may also come before their name.
    user.add("signature", b"junk", name="left over")
    user.submit("Enrol", "di is enrolled")
    user.add("signature", signed(5)[0])
    user.name.fill("ed")
    expect(user.samples.locator(".name")).to_have_text(["sample.bin"])


def test_unsent_samples_outlast_a_new_sign_in_and_are_not_lost_unasked(visit, serve, signed):
    service = serve()
    user = visit(service, "Verify", service.gallery.add_token("desk", "admin"))
    user.claim("ada", signed(1)[3])
    expect(user.samples).to_contain_text(re.compile("Good|Poor"))
    service.gallery.revoke_token("desk")
    user.press("Verify")
    for token, words in (("wrong", "no longer accepted"), (service.tokens.full, "was not accepted")):
        user.sees(words)
        user.page.get_by_label("Token").fill(token)
        user.press("Continue")
    expect(user.samples).to_have_count(1)

    user.page.once("dialog", lambda warning: warning.dismiss())
    with user.page.expect_event("dialog") as warning:
        user.page.evaluate("setTimeout(() => location.reload())")
    assert warning.value.type == "beforeunload"
    for action in ("Start over", "Sign out"):
        user.press(action)
        expect(user.dialog).to_contain_text("will be lost")
        user.answer("Cancel")
    user.submit("Verify", "Match: this is ada")

    user.press("Sign out")
    user.answer("Sign out")
    user.page.get_by_label("Token").fill(service.tokens.full)
    assert user.page.evaluate("sessionStorage.length") == 0
    user.press("Continue")
    user.go_to("Verify")
    expect(user.samples.or_(user.verdict)).to_have_count(0)


def test_two_samples_are_compared_with_no_gallery(visit, running, signed, tmp_path):
    with running(gallery := Gallery(tmp_path / "none.gallery")) as service:
        user = visit(service, "Compare")
        user.add("signature", signed(1)[0])
        user.submit("Compare", "Samples are missing")
        user.add("signature", signed(2)[0], side=1)
        user.submit("Compare", "No match")
        user.add("signature", signed(1)[1], side=1)
        user.submit("Compare", "Match: one person")
        expect(user.result.locator(".pictures img").first).to_be_visible()
    assert not gallery.exists()


def test_a_group_is_named_on_its_photo(data, visit, running, faces, tmp_path):
    portraits = [Image.open(io.BytesIO(faces(person)[3])) for person in (2, 1)]
    width, height = portraits[0].size
    photo, exif = Image.new("RGB", (2 * width, height)), Image.Exif()
    for place, portrait in enumerate(portraits):
        photo.paste(portrait, (place * width, 0))
    exif[ExifTags.Base.Orientation] = 6  # stored on its side, as a phone does
    photo.rotate(90, expand=True).save(file := io.BytesIO(), "JPEG", quality=95, exif=exif)
    gallery = Gallery(tmp_path / "faces.gallery")
    gallery.enroll({f"p{n}": faces(n)[:3] for n in (1, 2)}, "face", matcher="sface")
    with running(gallery, modalities=["face"]) as service:
        user = visit(service, "Group")
        user.add("face", file.getvalue(), b"junk")
        user.submit("Name everyone", "2 of 2 people named")
    expect(user.result).to_contain_text("not an image")
    marks, frame = user.result.locator(".mark"), user.result.locator(".photo img").bounding_box()
    expect(marks).to_have_text([re.compile("1 p2"), re.compile("2 p1")])
    boxes = [mark.bounding_box() for mark in marks.all()]
    middles = [(box["x"] + box["width"] / 2 - frame["x"]) / frame["width"] for box in boxes]
    assert middles == pytest.approx([0.25, 0.75], abs=0.08)


def test_a_missing_trait_can_be_added(visit, two_traits, faces, prints):
    user = visit(two_traits, "Verify")
    user.name.fill("p1")
    user.add("face", faces(1)[3])
    user.submit("Verify", "A trait is missing")
    user.add("fingerprint", prints(1)[3])
    user.submit("Verify", "Match: this is p1")


# At a kiosk


def expect_nobody(user):
    expect(user.name).to_have_value("")
    expect(user.samples.or_(user.dialog)).to_have_count(0)


def test_a_kiosk_clears_itself(visit, serve, signed):
    service = serve()
    user = visit(service, token=service.tokens.verify, before=lambda page: page.clock.install())
    user.page.clock.pause_at(user.page.evaluate("Date.now()") / 1000 + 60)
    user.claim("Ada", signed(1)[3])
    user.submit("Verify", "Match: this is ada")
    expect_nobody(user)
    expect(user.page.locator(".bars, details")).to_have_count(0)
    user.verdict.click()
    user.page.clock.run_for(7_000)
    expect(user.verdict).to_have_count(0)

    user.claim("ada", signed(1)[3])
    user.press("Sign: signature")
    user.page.clock.run_for(20_000)
    expect(user.samples).to_have_count(1)
    user.page.clock.run_for(11_000)
    expect_nobody(user)

    held = user.hold("verify")
    user.claim("ada", signed(1)[3])
    user.press("Verify")
    route = held()
    user.page.clock.run_for(31_000)
    answer_late(route)
    expect(user.result).to_have_text("The decision will appear here.")


def test_the_next_person_at_a_kiosk_ends_the_last_ones_turn(visit, serve, signed):
    service = serve()
    user = visit(service, token=service.tokens.verify)
    held = user.hold("verify")
    user.claim("ada", signed(1)[3])
    user.press("Verify")
    route = held()
    with user.page.expect_event("requestfailed", lambda request: request.url.endswith("/verify")):
        user.press("Sign: signature")
    answer_late(route)
    user.answer("Cancel")
    expect(user.verdict).to_have_count(0)

    user.page.clock.install()
    user.page.clock.pause_at(user.page.evaluate("Date.now()") / 1000 + 60)
    user.claim("ada", signed(1)[3])
    user.submit("Verify", "Match: this is ada")
    user.page.keyboard.type("bo")
    expect(user.name).to_have_value("bo")
    expect(user.verdict).to_have_count(0)


def test_a_kiosk_keeps_nothing_after_a_failure(visit, serve, signed):
    service = serve()
    user = visit(service, token=service.gallery.add_token("door", "verify"))
    user.claim("ada", b"junk")
    user.submit("Verify", "A sample cannot be used")
    expect_nobody(user)
    user.page.context.set_offline(True)
    user.claim("ada", signed(1)[3])
    user.submit("Verify", "No answer")
    expect_nobody(user)
    user.page.context.set_offline(False)

    user.claim("ada", signed(1)[3])
    service.gallery.revoke_token("door")
    user.press("Verify")
    user.page.get_by_label("Token").fill(service.tokens.verify)
    user.press("Continue")
    expect_nobody(user)


def test_a_kiosk_offers_what_its_token_needs(visit, serve, signed):
    service = serve(modalities=["signature", "fingerprint"])
    token = service.gallery.add_token("door", ["verify", "identify"], require="signature")
    user = visit(service, "Identify", token)
    expect(user.page.get_by_role("link")).to_have_text(["Verify", "Identify"])
    expect(user.page.locator(".trait strong")).to_have_text(["Signature"])
    user.add("signature", signed(1)[3])
    user.submit("Identify", "This is ada")
    user.go_to("Verify")
    user.go_to("Identify")
    expect(user.verdict).to_have_count(0)
