"""The page of ``gallery duplicates``."""

from collections import Counter
from collections.abc import Sequence

from multibio.pipeline.pages.enrolled import EnrolledFiles, Folders
from multibio.pipeline.pages.report import Case, Report, first_cases, tally
from multibio.pipeline.results import Duplicate
from multibio.pipeline.store.address import Place
from multibio.pipeline.verbs.choice import OpenGallery

_MOST_OF_SIDE = 3  # samples of a person, besides one that is in question


def duplicates_report(
    found: Sequence[Duplicate], gallery: OpenGallery | Place, *, samples: Folders = ()
) -> Report:
    """The findings of ``Gallery.duplicates``. ``samples`` is as for ``identify_report``."""
    enrolled = EnrolledFiles(gallery, samples)

    def case(one: Duplicate) -> Case:
        most = _MOST_OF_SIDE + bool(one.sample)
        sides = [enrolled.side(one.subject, one.subject, [one.modality], most, one.sample)]
        if one.other:
            sides.append(enrolled.side(one.other, one.other, [one.modality], _MOST_OF_SIDE))
        return Case(one.finding, "doubtful", str(one), sides)

    alike = sorted((one for one in found if one.other), key=lambda one: one.score)
    mixed = sorted((one for one in found if not one.other), key=lambda one: -one.score)
    sections = [
        first_cases(
            "Under two names",
            "One person enrolled twice, or a marked sample filed under the wrong name. The least sure first.",
            map(case, alike),
            len(alike),
        ),
        first_cases(
            "Two people under one name",
            "The marked sample seems to be of someone who is not enrolled. The least sure first.",
            map(case, mixed),
            len(mixed),
        ),
    ]
    findings, people = Counter(one.finding for one in found), enrolled.index.database.settings().people
    return Report(
        "Duplicates in the gallery",
        "Nothing has been changed." if found else "Nothing was found.",
        [
            tally(people, "person", "people"),
            tally(findings["duplicate"], "duplicate", "duplicates"),
            (findings["misfiled"], "misfiled"),
            (findings["mixed"], "of someone else"),
        ],
        sections,
        enrolled.notes,
    )
