"""People, duplicates, tokens and the gallery's upkeep, and how every view fits small screens and large text."""

import json
import re
import zipfile

import pytest
from playwright.sync_api import expect

from multibio.pipeline import Gallery


def open_person(user, name):
    user.go_to("People")
    user.go_to(name)
    user.sees("Audit id")


def fill_in(user, values, button):
    for label, value in values.items():
        user.dialog.get_by_label(label).fill(value)
    user.answer(button)


def test_everyone_can_be_found_and_reached(visit, serve, signed):
    service = serve()
    names = ["Łukasz", "Zoë García", "Lopez-Diaz", *(f"p{n}" for n in range(50))]
    service.gallery.enroll({name: signed(3)[:1] for name in names}, "signature", force=True)
    service.gallery.set("p7", ["site=north"])
    user = visit(service, "People")
    listed, seen = user.page.locator(".people strong"), []
    for span in ("1 to 50 of 55 people", "51 to 55 of 55 people"):
        user.sees(span)
        seen += listed.all_inner_texts()
        user.page.get_by_role("button", name="Next").press("Enter")
    assert sorted(seen) == sorted(["ada", "bo", *names])

    search, slow = user.page.get_by_label("Search"), user.hold("people")
    search.fill("ada")
    slow()
    for typed, name in zip(("lukasz", "Garcia Zoe", "lopez diaz"), names, strict=False):
        search.fill(typed)
        expect(listed).to_have_text([name])
    search.fill("")
    user.page.get_by_label("With the attribute").fill("site=north")
    expect(listed).to_have_text(["p7"])


def test_a_persons_page_does_their_upkeep(visit, serve, signed, prints):
    service = serve()
    gallery, user = service.gallery, visit(service)
    gallery.enroll({"ada": prints(1)[:1]}, "fingerprint")
    source = gallery.show("ada").samples[-1].source.rpartition("/")[2]
    open_person(user, "ada")
    user.press(f"Relabel {source}")
    user.dialog.get_by_label("Which fingerprint").select_option("left-index")
    user.answer("Save")
    expect(user.page.locator(".tag", has_text="Left index")).to_be_visible()
    user.press("Add an attribute")
    fill_in(user, {"Attribute": "site", "Value": "<b>north"}, "Save")
    user.sees("site: <b>north")
    user.press("Suspend")
    user.answer("Suspend")
    user.sees("Reinstate")
    assert gallery.show("ada").attributes == {"site": "<b>north", "suspended": "true"}

    user.press("Rename")
    fill_in(user, {"New name": "bo"}, "Rename")
    expect(user.dialog.get_by_role("alert")).to_contain_text("join them instead")
    fill_in(user, {"New name": "Ada King"}, "Rename")
    user.sees("Renamed.")
    assert "Ada" not in user.page.url + user.page.title()
    user.press(f"Erase fingerprint {source}")
    expect(user.dialog).to_contain_text("a claim will need only their signature")
    user.answer("Erase")
    user.sees("Erased.")
    assert gallery.people()["Ada King"] == {"signature": 3}

    user.press("Export")
    with user.page.expect_download() as download:
        user.answer("Download")
    assert json.loads(zipfile.ZipFile(download.value.path()).read("person.json"))["subject"] == "Ada King"
    user.press("Join")
    fill_in(user, {"The other name": "bo"}, "Join")
    expect(user.dialog.get_by_role("alert")).to_contain_text("may be two people")
    user.check_wording()
    user.answer("Join all the same")
    user.sees("Joined.")

    user.page.route("**/remove", lambda route: route.abort(), times=1)
    user.press("Erase person")
    expect(user.dialog.get_by_role("listitem")).to_have_text(
        ["Their name", "6 signature samples", re.compile("site")]
    )
    user.answer("Erase")
    expect(user.dialog.get_by_role("alert")).to_contain_text("did not answer")
    user.answer("Erase")
    user.sees("Ada King was erased.")
    assert not gallery.people()


def test_duplicates_are_reviewed_and_joined(visit, serve, signed):
    service = serve()
    service.gallery.enroll({"Ada King": signed(1)[3:]}, "signature")
    user = visit(service, "Duplicates")
    user.press("Search")
    user.page.get_by_role("listitem").filter(has_text="Ada King").get_by_role("button").first.press("Enter")
    user.dialog.get_by_label("Ada King").check()
    user.answer("Join")
    expect(user.dialog).to_have_count(0)
    assert service.gallery.people() == {"Ada King": {"signature": 4}, "bo": {"signature": 3}}


def test_a_token_is_made_used_and_revoked(visit, serve, signed):
    service = serve()
    user = visit(service, "Tokens")
    user.press("New token")
    user.dialog.get_by_label("Verify").uncheck()
    fill_in(user, {re.compile("^Name"): "desk"}, "Make token")
    expect(user.dialog.get_by_role("alert")).to_contain_text("at least one")
    user.dialog.get_by_label("Enrol newcomers").check()
    fill_in(user, {"Only people with": "north"}, "Make token")
    expect(user.dialog.get_by_role("alert")).to_have_text("Attribute: write it as NAME=VALUE.")
    fill_in(user, {"Only people with": "site=north"}, "Make token")
    secret = user.dialog.get_by_label("Token", exact=True).input_value()
    user.answer("Done")

    desk = visit(service, token=secret)
    desk.claim("cy", signed(3)[0])
    desk.submit("Enrol", "cy is enrolled")
    assert service.gallery.show("cy").attributes == {"site": "north"}
    user.press("Revoke desk")
    user.answer("Revoke")
    user.sees("There is no named token yet.")
    assert service.gallery.token_of(secret) is None


def test_backup_purge_restore_and_the_audit_log(visit, serve):
    service = serve()
    user = visit(service, "Gallery")
    user.press("Back up")
    with user.page.expect_download() as download:
        user.answer("Download")
    user.sees("in your downloads")
    service.gallery.set("bo", ["expires=2020-01-01"])
    user.press("Purge")
    expect(user.dialog.get_by_role("listitem")).to_have_text(["bo"])
    user.answer("Erase")
    user.sees("Erased 1 person.")
    assert service.names() == ["ada"]
    user.press("Restore")
    user.dialog.get_by_label("The backup").set_input_files(download.value.path())
    user.answer("Restore")
    user.sees("as they were: bo")
    assert service.names() == ["ada", "bo"]
    user.press("Audit log")
    expect(user.page.locator(".rows strong").first).to_have_text("Restore")
    user.check_wording()


def test_an_upgrade_goes_in_batches_and_asks_before_it_erases(visit, running, signed, tmp_path):
    gallery, sources = Gallery(tmp_path / "old.gallery"), tmp_path / "sources"
    gallery.enroll({f"p{n}": signed(n)[:3] for n in range(1, 5)}, "signature", matcher="biohash")
    sources.mkdir()
    for n, content in enumerate([one for person in (1, 2, 3) for one in signed(person)]):
        (sources / f"{n}.csv").write_bytes(content)
    with running(gallery, max_upload_mb=sum(map(len, signed(1))) / 1e6 + 0.01) as service:
        user = visit(service, "Gallery")
        user.press("Upgrade")
        user.dialog.get_by_label("The folder").set_input_files(sources)
        fill_in(user, {"Matcher": "dtw"}, "Upgrade")
        expect(user.dialog.get_by_role("listitem")).to_have_text([re.compile("^p4")] * 3)
        assert gallery.matchers() == {"signature": ["biohash"]}
        user.answer("Erase and finish")
        user.sees("Suspended: p4")
        assert sum(line["action"] == "upgrade" for line in service.audit()) > 2
    assert gallery.matchers() == {"signature": ["dtw"]}


# Whatever sticks out sideways of its card or of the screen, but for names that end in an ellipsis.
STICKING_OUT = """() => [...document.querySelectorAll("main *, header *, dialog *")]
    .filter((one) => one.checkVisibility() && !one.closest(".name, #account small"))
    .filter((one) => {
        const [box, frame] = [one, one.parentElement.closest(".card, body")].map((e) => e.getBoundingClientRect());
        return box.width && (box.right > Math.min(frame.right, innerWidth) + 1 || box.left < frame.left - 1);
    })
    .map((one) => one.outerHTML.slice(0, 80))"""


@pytest.mark.parametrize(("width", "height", "text"), [(740, 340, 16), (360, 740, 16), (360, 740, 32)])
def test_every_view_fits(visit, two_traits, signed, prints, width, height, text):
    def enlarge(page):
        page.context.new_cdp_session(page).send("Page.setFontSizes", {"fontSizes": {"standard": text}})

    def fits():
        expect(user.page.locator("[aria-busy]")).to_have_count(0)
        assert user.page.evaluate(STICKING_OUT) == []

    user = visit(two_traits, "Identify", before=enlarge, viewport={"width": width, "height": height})
    assert user.page.evaluate("getComputedStyle(document.documentElement).fontSize") == f"{text}px"
    user.add("fingerprint", prints(1)[3], name="a very long name of a file, " * 3)
    user.submit("Identify", re.compile("p1$"))
    expect(user.verdict).to_be_in_viewport()
    fits()
    user.press("Sign: signature")
    for part in (
        user.page.get_by_label("Drawing pad"),
        user.dialog.get_by_role("button", name="Use signature"),
    ):
        expect(part).to_be_in_viewport(ratio=0.99 if text == 16 else 0)
    fits()
    user.answer("Cancel")
    for view in ("Enrol", "Verify", "Group", "Compare", "Duplicates", "Gallery", "People", "p1", "Tokens"):
        user.go_to(view)
        fits()
    user.press("New token")
    fits()
