"""Clips in the page's file picker."""

from playwright.sync_api import expect

from multibio.datasets import Sample
from multibio.pipeline import Gallery
from scripts.benchmarks.video import frames_of, real_clips
from scripts.conditions.audio_formats import decoded
from scripts.synthetic.clips import BROWSER


def test_a_clip_has_a_card_for_each_trait_and_is_sent_once(data, visit, running, tmp_path):
    first, second = real_clips()[3:5]
    frames = [frame.source for frame in frames_of(second)[:20]]
    clip = BROWSER.record(frames, decoded(Sample(second.source, "voice")))
    (gallery := Gallery(tmp_path / "g")).enroll({"ada": first.source})
    with running(gallery, modalities=["face", "voice"], max_upload_mb=1.5 * len(clip) / 1e6) as service:
        user = visit(service, "Verify")
        user.name.fill("ada")
        user.add("face", clip, name="talk.webm")
        expect(user.samples).to_have_count(2)
        expect(user.row("face").locator(".thumbnail img")).to_be_visible()
        user.submit("Verify", "Match: this is ada")

        user.go_to("Group")
        user.add("face", clip, name="talk.webm")
        user.submit("Name everyone", "1 of 1 person named")
        user.sees("Seen 0:00")
