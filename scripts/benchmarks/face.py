"""The error rates of docs/matchers/face.md: python -m scripts.benchmarks.face [PART]..."""

import tempfile
from pathlib import Path

from multibio.matchers import get_matcher
from multibio.pipeline import Gallery
from scripts.benchmarks.face_conditions import Scores, face_matcher
from scripts.fitting.face_cohort import cohort_of
from scripts.harness.face_groups import held_out, party, people_of
from scripts.harness.parts import run_parts
from scripts.harness.picture_trials import report_refusals
from scripts.harness.protocols import extract_set, gallery, load_set, pairs

SETS = ("lfw", "orl", "yaleb")
HARD_SETS = ("cfp", "mfr2", "fgnet", "bollywood")
MATCHERS = ("sface", "gabor", "eigenface", "fisherface", "dtcwt")


def accuracy() -> None:
    for matcher in (get_matcher("face", name) for name in MATCHERS):
        for name in SETS:
            extracted = extract_set(matcher, load_set("face", name))
            print(f"{matcher.name}, {name}, gallery: {gallery(matcher, extracted)}")
            if not matcher.needs_training:
                print(f"{matcher.name}, {name}, pairs: {pairs(matcher, extracted)}")


def hard_sets() -> None:
    """All pairs of the hard sets and of lfw, by a cohort that has not seen the set and by the shipped one."""
    matcher = face_matcher("sface")
    for name in (*HARD_SETS, "lfw"):
        extracted = extract_set(matcher, people_of(name))
        unseen = Scores.of(matcher, [extracted], cohort_of(matcher, without=[name]))
        shipped = Scores.of(matcher, [extracted])
        print(f"{name}: EER {unseen.eers} (as shipped {shipped.eers}), refused {unseen.refused:.1%}")


def small_faces() -> None:
    people = dict(list(held_out("lfw").items())[:12])
    with tempfile.TemporaryDirectory() as folder:
        enrolled = Gallery(Path(folder) / "gallery")
        enrolled.enroll({person.partition("/")[2]: {"face": own[1:]} for person, own in people.items()})
        for width in (64, 48, 36, 24, 16):
            photo = party([own[0] for own in people.values()], width)[0]
            named = {one.subject for one in enrolled.identify([photo], all_faces=True)} - {None}
            print(f"faces {width} px wide in 12 megapixels: {len(named)} of {len(people)} named")


def refusals() -> None:
    for name in ("sface", "gabor"):
        report_refusals(get_matcher("face", name))


if __name__ == "__main__":
    run_parts(accuracy, hard_sets, refusals, small_faces)
