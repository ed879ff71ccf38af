"""Clips as uploads."""

from multibio.pipeline import Gallery


def test_a_clip_gives_the_traits_that_its_field_names(data, running, tmp_path):
    first, second, _ = (file.read_bytes() for file in sorted((data / "video/voxceleb/002").iterdir()))
    with running(Gallery(tmp_path / "g"), modalities=["face", "voice"]) as service:
        assert service.post("/enroll", {"clip": [first]}, subject="ada").status_code == 200
        claim = service.post("/verify", {"clip": [second]}, claim="ada").json()
        assert (claim["decision"], sorted(claim["traits"])) == ("match", ["face", "voice"])
        assert list(service.post("/identify", {"face": [second]}).json()["traits"]) == ["face"]
        assert (
            service.post("/verify-pair", {"a.video": [first], "b.voice": [second]}).json()["decision"]
            == "match"
        )
        [seen] = service.post("/identify-faces", {"clip": [second]}).json()
        assert (seen["subject"], seen["times"]) == ("ada", [[0, 4.24]])
        names = [one["name"] for one in service.post("/inspect", {"clip": [second]}, pictures=False).json()]
        assert names == ["face/1.bin", "voice/1.bin"]
        assert service.post("/inspect-pair", {"a.clip": [first], "b.face": [second]}).json()


def test_a_file_that_is_no_clip_is_refused(serve):
    refused = serve().post("/identify", {"clip": [b"junk"]})
    assert refused.status_code == 422
    assert "is no MP4, MOV or WebM" in refused.json()["reason"]
