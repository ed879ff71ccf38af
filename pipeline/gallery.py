"""The gallery: enrolled people in one file, and the verbs that use them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, Unpack, cast, overload

from multibio.datasets import InputError
from multibio.datasets.names import clean_name
from multibio.datasets.tables.soft import Soft
from multibio.datasets.traits import clean_modality
from multibio.fusion.decision import DEFAULT_FMR
from multibio.fusion.soft.model import DEFAULT_FORM
from multibio.pipeline.execution import executor_at
from multibio.pipeline.inputs import PathLike, Reader, Samples, name_of
from multibio.pipeline.records import lookups
from multibio.pipeline.records.checking import find_damage
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.settings import Settings
from multibio.pipeline.records.soft import SoftTraits
from multibio.pipeline.records.upkeep import settle
from multibio.pipeline.results import Duplicate, Enrolment, Identification, Identifications, Result
from multibio.pipeline.search.index import Index
from multibio.pipeline.verbs import duplicates
from multibio.pipeline.verbs import merge as merging
from multibio.pipeline.verbs.choice import Names, choose_fusion, choose_matchers, fallback_warnings, listed
from multibio.pipeline.verbs.enroll import Enroller, namesakes
from multibio.pipeline.verbs.identify import Search, SearchOptions, crowded_trait, identify
from multibio.pipeline.verbs.info import GalleryInfo, list_people, summarise
from multibio.pipeline.verbs.remove import remove
from multibio.pipeline.verbs.verify import Claim, verify_claim


class Gallery:
    """People's templates in one SQLite file, which the first enrolment creates.

    It is safe to share between threads, and other processes may use the file at the same time. Nothing
    stays open between calls, but references stay in memory, so keep the object for repeated searches.

    Args:
        path: The file.
        key: A passphrase, or the contents of a key file. A new gallery is encrypted with it.
        scheduler: The address of a Dask scheduler, whose workers then extract and search.
    """

    def __init__(self, path: PathLike, key: str | bytes | None = None, scheduler: str | None = None) -> None:
        if key is not None and not key:
            raise InputError("the key or passphrase is empty")
        self.path = Path(path)
        self._database = Database(self.path, clean_name(key).encode() if isinstance(key, str) else key)
        self._soft = SoftTraits(self._database)
        self.index = Index(self._database, executor_at(scheduler))

    def __repr__(self) -> str:
        return f"Gallery({str(self.path)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the references in memory, and of any scheduler."""
        self.index.executor.close()
        self.index = Index(self._database)

    def __len__(self) -> int:
        return self._database.settings().people

    def __contains__(self, subject: str) -> bool:
        return bool(lookups.enrolled_among(self._database, [clean_name(subject)]))

    def enroll(
        self,
        people: PathLike | Mapping[str, Samples],
        modality: str | None = None,
        *,
        matcher: Names = None,
        layout: str | None = None,
        replace: bool = False,
        force: bool = False,
        dry_run: bool = False,
        soft: Soft | None = None,
        method: str | None = None,
        normalize: str | None = None,
        rate: float | None = None,
        dpi: float | None = None,
        channel: int | None = None,
    ) -> Enrolment:
        """Add people, or samples to people. A file that is enrolled already changes nothing.

        Args:
            people: A folder, a CSV manifest, or each name's samples.
            modality: The trait, where the names of the files do not tell.
            matcher: In place of the default, for traits that the gallery does not have yet.
            layout: How to read a folder that could be read in two ways.
            replace: Erase a person's earlier samples of the units whose new ones are read and pass the checks.
            force: Also enrol a file that someone else has, and samples that clearly are of someone else.
            dry_run: Only report what would be tried, and what ``replace`` would erase.
            soft: Soft traits: a table with a ``subject`` column, or values by name.
            method, normalize: How the gallery fuses its traits from now on. It starts with ``llr``.
            rate, dpi, channel: As for ``verify``.
        """
        with self._database.store.connected():
            fusion = choose_fusion(method, normalize)
            observations = {} if soft is None else self._soft.read(soft)
            settings = self._database.settings() if self._database.exists() else Settings()
            reader = Reader(modality, rate, dpi, channel)
            found, reading = reader.people(people, layout)
            traits = sorted({sample.modality for samples in found.values() for sample in samples})
            settings.require_models(traits)
            matchers = choose_matchers(traits, matcher, settings.matchers)
            names = {trait: [one.name for one in matchers if one.modality == trait] for trait in traits}
            report = Enrolment(reading, names, skipped=reader.skipped)
            enroller = Enroller(self.index, matchers, report, replace, force, dry_run)
            report.warnings = fallback_warnings(traits, matcher, settings.matchers)
            enroller.run(found)
            report.namesakes = namesakes(self.index, report.created)
            if self.exists() and not dry_run:
                report.skipped += self._soft.enroll(observations) if observations else []
                settle(self._database, fusion)
                report.duplicates = duplicates.check_arrivals(self.index, enroller.newcomers)
            return report

    def verify(
        self,
        probe: Samples,
        claim: str,
        modality: str | None = None,
        *,
        matcher: Names = None,
        fmr: float = DEFAULT_FMR,
        require: Names = None,
        serial: bool = False,
        soft: Soft | None = None,
        soft_form: str = DEFAULT_FORM,
        rate: float | None = None,
        dpi: float | None = None,
        channel: int | None = None,
    ) -> Result:
        """Whether a probe is the person enrolled as ``claim``. The result is true only for a match.

        Args:
            matcher: Which to use, where a trait is enrolled with several. By default, all.
            require: The traits that the probe must have, or ``any``. By default, all that the person enrolled.
                Of two or more, none can carry the match alone.
            serial: Take the probe's traits in turn and stop at the first that decides. If none does,
                ``next_trait`` says what to capture. One trait is then enough, unless ``require`` names more.
            soft: The probe's soft traits: values by trait, or a table.
            soft_form: ``likelihood`` or ``weighted``.
            modality, fmr, rate, dpi, channel: As for ``verify``.
        """
        name = name_of(probe, "probe")
        samples = Reader(modality, rate, dpi, channel).assume(self.matchers()).person(probe, "probe")
        evidence = None if soft is None else self._soft.evidence(soft, [name], soft_form)
        return verify_claim(self.index, name, samples, Claim(claim, matcher, fmr, require, serial, evidence))

    @overload
    def identify(
        self,
        probes: list[Any] | tuple[Any, ...],
        modality: str | None = None,
        **options: Unpack[SearchOptions],
    ) -> Identifications: ...

    @overload
    def identify(
        self, probes: Samples, modality: str | None = None, **options: Unpack[SearchOptions]
    ) -> Identification | Identifications: ...

    def identify(
        self,
        probes: Samples | Sequence[Samples],
        modality: str | None = None,
        **options: Unpack[SearchOptions],
    ) -> Identification | Identifications:
        """Search for one probe, or for a batch.

        A file, bytes, an array or a mapping by trait is one probe, and gives an ``Identification``. A folder
        or a list is a batch, and gives a list of them, as do ``all_faces`` and ``all_speakers``. The options
        are those of ``identify_each``.
        """
        if isinstance(probes, list | tuple) or (
            isinstance(probes, str | os.PathLike) and Path(probes).is_dir()
        ):
            return Identifications(self.identify_each(probes, modality, **options))
        found = self.identify_each([cast(Samples, probes)], modality, **options)
        return (
            Identifications(found) if options.get("all_faces") or options.get("all_speakers") else next(found)
        )

    def identify_each(
        self,
        probes: PathLike | Sequence[Samples],
        modality: str | None = None,
        *,
        top: int = 5,
        fpir: float | None = None,
        all_faces: bool = False,
        all_speakers: bool = False,
        shortlist: Names = None,
        soft: Soft | None = None,
        soft_form: str = DEFAULT_FORM,
        rate: float | None = None,
        dpi: float | None = None,
        channel: int | None = None,
    ) -> Iterator[Identification]:
        """Search a batch, and give each result as it is ready.

        Args:
            probes: A list, or a folder. Each of its files is a probe if ``modality`` is given or the gallery
                has one trait; otherwise each subfolder is one.
            top: How many people to list for a probe.
            fpir: The share of strangers that may be given a name. By default it is 0.01, or less in a
                gallery of under ten people, where a match still needs a score of 3.
            all_faces, all_speakers: Search every face of each photo, or every speaker of each recording.
            shortlist: Traits that pick the candidates. The others only rank those, which is quicker.
            soft: Soft traits: a table with a ``probe`` column, values by probe, or a list of them in order.
            modality, soft_form, rate, dpi, channel: As for ``verify``.
        """
        crowded = crowded_trait(faces=all_faces, speakers=all_speakers)
        reader = Reader(modality or crowded, rate, dpi, channel).assume(self.matchers())
        named = reader.probes(probes)
        evidence = None if soft is None else self._soft.evidence(soft, [name for name, _ in named], soft_form)
        search = Search(top, fpir, bool(crowded), [*map(clean_modality, listed(shortlist))], evidence)
        return identify(self.index, named, search, reader.skipped)

    def exists(self) -> bool:
        """Whether there is a gallery yet. The first enrolment creates it."""
        return self._database.exists()

    def needs_key(self) -> bool:
        """Whether the gallery is encrypted. This alone can be asked without the key."""
        return self._database.needs_key()

    def identity(self) -> str:
        """A random text that only this gallery and its backups hold."""
        return self._database.settings().identity

    def matchers(self) -> dict[str, list[str]]:
        """The names of each enrolled trait's matchers."""
        return self.index.matchers()

    def remove(self, *subjects: str) -> None:
        """Erase people, and train again without them. If any name is unknown, nobody is removed."""
        remove(self._database, map(clean_name, subjects))

    def info(self) -> GalleryInfo:
        """What the gallery holds, and the error rates to expect of it."""
        return summarise(self.index)

    def people(self) -> dict[str, dict[str, int]]:
        """How many samples of each trait each person has, in the order of their names."""
        return list_people(self._database)

    def duplicates(self, false_pairs: float = 1.0) -> list[Duplicate]:
        """People under two names, misfiled samples, and names that hold two people; the surest first.

        ``false_pairs`` is the most that the whole check may be expected to raise by chance.
        """
        if not 0 < false_pairs < float("inf"):
            raise InputError(f"false_pairs must be a positive number, not {false_pairs}")
        return duplicates.find_duplicates(self.index, false_pairs=false_pairs)

    def merge(self, *sources: "Gallery | PathLike", force: bool = False) -> Enrolment:
        """Add everyone of other galleries in one step, and report duplicates. The sources do not change.

        Different matchers are refused, and so is one name on two people, unless ``force`` is set.
        """
        indexes = [(source if isinstance(source, Gallery) else Gallery(source)).index for source in sources]
        report, newcomers = merging.merge(self.index, indexes, force)
        settle(self._database)
        report.namesakes = namesakes(self.index, report.created)
        report.duplicates = duplicates.check_arrivals(self.index, newcomers)
        return report

    def check(self) -> list[str]:
        """Read the whole file, and say what is damaged. The list is empty for a sound gallery."""
        return find_damage(self._database)

    def backup(self, copy: PathLike) -> None:
        """Write a consistent copy to a new file, even while others write."""
        self._database.backup(Path(copy))
