from multibio.pipeline import Gallery


def findings(duplicates):
    return {(one.subject, one.other, one.sample) for one in duplicates}


def test_a_clean_gallery_has_none(gallery):
    assert gallery.duplicates() == []


def test_one_trait_is_enough_and_enrolment_says_so(gallery, prints, faces):
    report = gallery.enroll({"alias": {"fingerprint": prints(2)[3], "face": faces(7)[:2]}})
    assert findings(report.duplicates) == findings(gallery.duplicates()) == {("alias", "p2", "")}


def test_a_misfiled_sample_is_named(gallery, prints):
    report = gallery.enroll({"p7": [*prints(7)[:2], prints(3)[3]]}, "fingerprint")
    assert findings(report.duplicates) == findings(gallery.duplicates()) == {("p7", "p3", "p7 3")}


def test_a_large_gallery_raises_about_one_false_pair_despite_wrong_labels(vectors, tmp_path):
    people = vectors.identities(2000)
    people[1990:] = people[:10]
    gallery = Gallery(tmp_path / "g")
    gallery.enroll({f"p{n}": vector for n, vector in enumerate(vectors.captures(people, 0))}, "vector")
    planted = {(f"p{1990 + n}", f"p{n}", "") for n in range(10)}
    found = findings(gallery.duplicates())
    assert planted <= found
    assert len(found - planted) <= 2
