"""Writers that are killed, run out of room, or work at the same time."""

import signal

import pytest

from multibio.pipeline import Gallery
from multibio.pipeline.verbs import enroller
from scripts.benchmarks.interruptions import AT_ONCE, PEOPLE, interrupt, require_whole, start

LEFT = PEOPLE - PEOPLE // AT_ONCE


@pytest.mark.parametrize(("how", "times"), [(signal.SIGKILL, 12), (signal.SIGINT, 4)])
def test_a_stopped_writer_loses_nothing_and_finishes_next_time(how, times, vectors, tmp_path):
    interrupt(tmp_path, times, how)
    path = tmp_path / f"{how.name}-0"
    require_whole(path, start(path).communicate()[0])
    assert len(Gallery(path)) == LEFT


@pytest.mark.parametrize("room", [20_000, 150_000, 330_000])
def test_a_full_disk_loses_nothing(room, vectors, tmp_path):
    reported, complaint = start(tmp_path / "g", most_bytes=room).communicate()
    assert "GalleryError" in complaint.splitlines()[-1]
    require_whole(tmp_path / "g", reported)


def test_running_again_does_not_redo_the_work(vectors, monkeypatch, store):
    people = {f"p{n}": vector for n, vector in enumerate(vectors.identities(200))}
    extract, extracted = vectors.Given.extract, []

    def interrupted_once(self, sample):
        extracted.append(sample.name)
        if extracted.count("p150") == 1 and sample.name == "p150":
            raise KeyboardInterrupt
        return extract(self, sample)

    monkeypatch.setattr(vectors.Given, "extract", interrupted_once)
    monkeypatch.setattr(enroller, "_SECONDS_A_COMMIT", 0)
    with pytest.raises(KeyboardInterrupt):
        Gallery(store.place("g")).enroll(people, "vector")
    report = Gallery(store.place("g")).enroll(people, "vector")
    assert report.unchanged >= 149
    assert (report.unchanged + len(report.added), extracted.count("p100")) == (200, 1)


def test_writers_searches_and_backups_at_once(vectors, tmp_path, store):
    gallery, known = Gallery(store.place("g")), vectors.identities(20, seed=5)
    gallery.enroll(
        {f"k{n}": [vectors.captures(known, s, 0.3)[n] for s in range(3)] for n in range(20)}, "vector"
    )
    writers = {prefix: start(gallery.path, prefix) for prefix in "ab"}
    turns = 0
    while any(writer.poll() is None for writer in writers.values()):
        assert gallery.identify(known[turns % 20]).subject == f"k{turns % 20}"
        if (turns := turns + 1) % 20 == 1:
            gallery.backup(tmp_path / f"copy-{turns}")
            require_whole(tmp_path / f"copy-{turns}", "")
    for prefix, writer in writers.items():
        require_whole(gallery.path, writer.communicate()[0], prefix)
    assert len(gallery) == 20 + 2 * LEFT
