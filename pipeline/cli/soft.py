"""The commands of ``multibio soft``. What they write is a table for ``--soft``."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Argument, Option

from multibio.pipeline.cli.options import CsvOut, Layout
from multibio.pipeline.cli.status import finish_batch

if TYPE_CHECKING:
    from multibio.datasets import Sample

Photos = Annotated[Path, Argument(metavar="PHOTOS", help="A file, or a folder of files.", show_default=False)]
Found = TypeVar("Found")
Labelled = dict["Sample", tuple[str, str]]
"""Each photo's class and person."""


def height(
    background: Annotated[Path, Argument(metavar="BACKGROUND", help="The scene with nobody in it.")],
    photos: Photos,
    marker: Annotated[
        list[str],
        Option(
            metavar="ROW=HEIGHT", help="A wall marker's pixel row, from the top, and its height. Give two."
        ),
    ],
    out: CsvOut = None,
) -> None:
    """Measure the person in each photo from a fixed camera."""
    from multibio.datasets import Sample
    from multibio.matchers.soft import MODALITY
    from multibio.matchers.soft.height import HeightGauge
    from multibio.pipeline.cli.output import check_output

    check_output(out, [background, photos], b"probe,height\n")
    gauge = HeightGauge.of(Sample(background, MODALITY, str(background)), [*map(_marker, marker)])
    batch = _Batch()
    samples = batch.files(photos, background, out)
    # Two decimals serve metres too, and three could be taken for thousands.
    rows = ((sample.name, round(found, 2)) for sample, found in batch.each(samples, gauge.measure))
    _report(["probe", "height"], rows, out)
    batch.finish()


def train(
    folder: Annotated[
        Path, Argument(metavar="FOLDER", help="People's faces; without --labels, a subfolder for each class.")
    ],
    trait: Annotated[str, Option(metavar="NAME", help="What the classes are of, such as glasses.")],
    out: Annotated[Path, Option(metavar="FILE", help="The classifier to write.")],
    labels: Annotated[
        Path | None, Option(metavar="FILE.csv", help="A subject column, and one named after the trait.")
    ] = None,
    reject: Annotated[float, Option(metavar="SHARE", help="Of faces, to leave undecided.")] = 0.2,
    layout: Layout = None,
) -> None:
    """Train a classifier of faces on your own labels."""
    from multibio.matchers.soft.classifier import FORMAT, Classifier, head_of
    from multibio.pipeline.cli.console import counted, say
    from multibio.pipeline.cli.output import check_output, write_bytes

    check_output(out, [folder, labels], FORMAT.encode(), ("model", "safetensors"))
    batch = _Batch()
    labelled = _by_table(folder, layout, labels, trait, batch) if labels else _by_subfolder(folder, batch)
    heads = dict(batch.each(list(labelled), head_of))
    classes, people = ([labelled[sample][part] for sample in heads] for part in range(2))
    classifier = Classifier.train(trait, list(heads.values()), classes, people, reject)
    write_bytes(out, classifier.to_bytes())
    card = classifier.card
    say(f"Wrote {out}: {trait} is {' or '.join(card.classes)}, from {counted(len(heads), 'photo')}.")
    say(
        f"On {'people' if labels else 'photos'} held out, {card.accuracy:.1%} are right; "
        f"{card.accuracy_of_rest:.1%} once {card.rejected:.0%} are rejected. "
        f"Always naming the commonest class gets {card.commonest:.1%} right."
    )
    batch.finish()


def classify(
    classifier: Annotated[Path, Argument(metavar="CLASSIFIER", help="A file from 'soft train'.")],
    photos: Photos,
    out: CsvOut = None,
) -> None:
    """Give each face its class, or "reject" if that is unclear."""
    from multibio.datasets.tables.soft import REJECTED
    from multibio.matchers.soft.classifier import Classifier, head_of
    from multibio.pipeline.cli.output import check_output

    trained, batch = Classifier.from_bytes(classifier.read_bytes(), str(classifier)), _Batch()
    check_output(out, [classifier, photos], f"probe,{trained.card.trait}\n".encode())
    verdicts = batch.each(batch.files(photos, out), lambda sample: trained.classify(head_of(sample)))
    rows = ((sample.name, label or REJECTED, confidence) for sample, (label, confidence) in verdicts)
    columns = 2 if out else 3  # in a table for --soft, the confidence would be one more trait
    _report(["probe", trained.card.trait, "confidence"][:columns], (row[:columns] for row in rows), out)
    batch.finish()


class _Batch:
    """Photos worked through on all cores. A bad one is named, and the work goes on."""

    def __init__(self) -> None:
        self._skipped = self._done = 0

    def skip(self, name: str, cause: str) -> None:
        from multibio.pipeline.cli.console import say

        self._skipped += 1
        say(f"Skipped {name}: {cause}")

    def files(self, photos: Path, *others: Path | None) -> list["Sample"]:
        """The photos, without the command's ``others`` files that may lie among them."""
        from multibio.datasets.layouts.folders import read_files
        from multibio.matchers.soft import MODALITY

        own = {path.resolve() for path in others if path}
        samples = read_files(photos, MODALITY, self.skip)
        return [s for s in samples if not (isinstance(s.source, Path) and s.source.resolve() in own)]

    def each(
        self, samples: Sequence["Sample"], work: Callable[["Sample"], Found]
    ) -> Iterator[tuple["Sample", Found]]:
        from multibio.datasets import SampleError
        from multibio.datasets.notices import progress
        from multibio.pipeline.execution import LOCAL

        def attempt(sample: "Sample") -> Found | SampleError:
            try:
                return work(sample)
            except SampleError as error:
                return error

        for number, (sample, found) in enumerate(zip(samples, LOCAL.map(attempt, samples), strict=True), 1):
            progress("Reading photos", number, len(samples))
            if isinstance(found, SampleError):
                self.skip(sample.name, str(found))
            else:
                self._done += 1
                yield sample, found

    def finish(self) -> None:
        finish_batch(self._skipped, self._done)


def _marker(text: str) -> tuple[float, float]:
    from multibio.datasets import InputError

    try:
        row, level = map(float, text.split("="))
    except ValueError:
        raise InputError(f"a marker is a pixel row and a height, such as 212=150, not {text!r}") from None
    return row, level


def _by_table(folder: Path, layout: str | None, labels: Path, trait: str, batch: _Batch) -> Labelled:
    from multibio.datasets.layouts.folders import read_people
    from multibio.datasets.tables.soft import read_classes
    from multibio.matchers.soft import MODALITY

    classes, found = read_classes(labels, trait), read_people(folder, MODALITY, layout)
    for name, cause in [*found.skipped, *((n, "has no label") for n in found.people if n not in classes)]:
        batch.skip(name, cause)
    return {s: (classes[name], name) for name, own in found.people.items() if name in classes for s in own}


def _by_subfolder(folder: Path, batch: _Batch) -> Labelled:
    """Nothing says who is who, so each photo counts as a person."""
    labelled = {}
    for sample in batch.files(folder):
        subfolder, _, rest = sample.name.partition("/")
        if rest:
            labelled[sample] = subfolder, sample.name
        else:
            batch.skip(sample.name, "is in no class's subfolder; move it, or give --labels")
    return labelled


def _report(header: Sequence[str], rows: Iterable[Sequence[object]], out: Path | None) -> None:
    from multibio.pipeline.cli.console import show_table
    from multibio.pipeline.cli.output import write_csv

    if out:
        write_csv(out, header, rows)
    else:
        show_table(header, rows)


COMMANDS = (height, train, classify)
