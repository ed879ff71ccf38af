"""The gallery: enrolled people in a file or a database, and the verbs that use them."""

import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Self, Unpack, cast, overload

from multibio.datasets import InputError
from multibio.datasets.attributes import Where, clean_attributes, conditions
from multibio.datasets.names import clean_name
from multibio.datasets.tables.soft import Soft
from multibio.datasets.traits import clean_modality
from multibio.fusion.decision import DEFAULT_FMR
from multibio.fusion.soft.model import DEFAULT_FORM
from multibio.matchers.liveness import Camera, LiveCheck
from multibio.pipeline.execution import executor_at
from multibio.pipeline.inputs import PathLike, Reader, Samples, Source, name_of, require_name
from multibio.pipeline.records import lookups
from multibio.pipeline.records.audit import Event, acting_as, audit_id
from multibio.pipeline.records.checking import find_damage
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.requests import request_lines
from multibio.pipeline.records.soft import SoftTraits
from multibio.pipeline.records.upkeep import settle
from multibio.pipeline.results import Duplicate, Enrolment, Identification, Identifications, Result
from multibio.pipeline.search.index import Index
from multibio.pipeline.store.address import Address, Place, place_of
from multibio.pipeline.store.contract import Ledger
from multibio.pipeline.verbs import directory, duplicates, edit, tokens
from multibio.pipeline.verbs import merge as merging
from multibio.pipeline.verbs.choice import (
    Names,
    choose_fusion,
    listed,
    required_traits,
)
from multibio.pipeline.verbs.enroll import enroll, namesakes
from multibio.pipeline.verbs.enroller import EnrolOptions
from multibio.pipeline.verbs.identify import Search, SearchOptions, crowded_trait, identify
from multibio.pipeline.verbs.info import GalleryInfo, list_people, summarise
from multibio.pipeline.verbs.relink import relink
from multibio.pipeline.verbs.remove import purge, remove
from multibio.pipeline.verbs.restore import restore
from multibio.pipeline.verbs.selection import Selection
from multibio.pipeline.verbs.show import PersonInfo, export_person, show
from multibio.pipeline.verbs.tokens import Token
from multibio.pipeline.verbs.upgrade import Missing, Upgrade, upgrade
from multibio.pipeline.verbs.verify import Claim, verify_claim


class Gallery:
    """People's templates in one SQLite file or in PostgreSQL. The first enrolment creates it.

    It is safe to share between threads, and other processes may use it at the same time. No file
    stays open between calls, but references stay in memory, so keep the object for repeated searches.

    Args:
        path: The file, or a ``postgresql://`` address.
        key: A passphrase, or the contents of a key file. A new gallery is encrypted with it.
        scheduler: The address of a Dask scheduler, whose workers then extract and search.
    """

    def __init__(self, path: Place, key: str | bytes | None = None, scheduler: str | None = None) -> None:
        if key is not None and not key:
            raise InputError("the key or passphrase is empty")
        self.path = place_of(path)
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
        return bool(lookups.traits_of(self._database, [clean_name(subject)]))

    def enroll(
        self,
        people: PathLike | Mapping[str, Samples],
        modality: str | None = None,
        *,
        matcher: Names = None,
        layout: str | None = None,
        replace: bool = False,
        force: bool = False,
        readmit: bool = False,
        new_only: bool = False,
        dry_run: bool = False,
        check: bool = False,
        only_if: Callable[[Enrolment], bool] | None = None,
        by_person: bool = False,
        live: bool | LiveCheck = False,
        attributes: Mapping[str, Mapping[str, object] | Iterable[str]] | None = None,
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
            readmit: Also take from a folder or manifest the files of people and samples that were erased.
                People who are given by name are always taken.
            new_only: Stop at a name that is enrolled already, in any case.
            dry_run: Only report what would be tried, and what ``replace`` would erase.
            check: A dry run that also reads and checks every sample, and looks for the people under other names.
            only_if: Is given the report of a check first. Unless it is true, that report is the result, and
                nothing is saved. No sample is read twice.
            by_person: Give each name a report of its own, in the result's ``people``.
            live: Refuse each file whose face is not live, even with ``force``.
            attributes: Each name's, as for ``set``.
            soft: Soft traits: a table with a ``subject`` column, or values by name.
            method, normalize: How the gallery fuses its traits from now on. It starts with ``llr``.
            rate, dpi, channel: As for ``verify``.
        """
        fusion, reader = choose_fusion(method, normalize), Reader(modality, rate, dpi, channel)
        found, reading = reader.people(people, layout)
        for name, given in (attributes or {}).items():
            reader.attributes.setdefault(require_name(name), {}).update(clean_attributes(given))
        readmit, dry_run = readmit or isinstance(people, Mapping), dry_run or check
        options = EnrolOptions(
            matcher,
            reader.attributes,
            fusion,
            replace,
            force,
            readmit,
            new_only,
            dry_run,
            check,
            LiveCheck.of(live),
            by_person,
            only_if,
        )
        with self._database.store.connected():
            observations = {} if soft is None else self._soft.read(soft)
            return enroll(
                self.index, found, options, observations, Enrolment(reading, skipped=reader.skipped)
            )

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
        live: bool | LiveCheck = False,
        where: Where = None,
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
            where: Attributes that the person must have, or else the name counts as unknown.
            soft: The probe's soft traits: values by trait, or a table.
            soft_form: ``likelihood`` or ``weighted``.
            modality, fmr, live, rate, dpi, channel: As for ``verify``.
        """
        name = name_of(probe, "probe")
        samples = Reader(modality, rate, dpi, channel).assume(self.matchers()).person(probe, "probe")
        evidence = None if soft is None else self._soft.evidence(soft, [name], soft_form)
        return verify_claim(
            self.index,
            name,
            samples,
            Claim(claim, matcher, fmr, require, serial, evidence, conditions(where), LiveCheck.of(live)),
        )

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
        with self._database.store.connected():
            if isinstance(probes, list | tuple) or (
                isinstance(probes, str | os.PathLike) and Path(probes).is_dir()
            ):
                return Identifications(self.identify_each(probes, modality, **options))
            found = self.identify_each([cast(Samples, probes)], modality, **options)
            everyone = options.get("all_faces") or options.get("all_speakers")
            return Identifications(found) if everyone else next(found)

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
        require: Names = None,
        live: bool | LiveCheck = False,
        where: Where = None,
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
            all_faces, all_speakers: Search every face of a photo or clip, or every speaker of a recording.
            shortlist: Traits that pick the candidates. The others only rank those, which is quicker.
            require: Traits that the probe and the person must both have. None can then carry a match alone.
            where: Search only people with these attributes: ``{"site": "north"}``, or ``"site=north"``.
            soft: Soft traits: a table with a ``probe`` column, values by probe, or a list of them in order.
            modality, live, soft_form, rate, dpi, channel: As for ``verify``.
        """
        crowded = crowded_trait(faces=all_faces, speakers=all_speakers)
        reader = Reader(modality or crowded, rate, dpi, channel).assume(self.matchers())
        named = reader.probes(probes)
        evidence = None if soft is None else self._soft.evidence(soft, [name for name, _ in named], soft_form)
        search = Search(
            top,
            fpir,
            bool(crowded),
            [*map(clean_modality, listed(shortlist))],
            evidence,
            conditions(where),
            required_traits(require),
            LiveCheck.of(live),
        )
        return identify(self.index, named, search, reader.skipped)

    def exists(self) -> bool:
        """Whether there is a gallery yet. The first enrolment creates it."""
        return self._database.exists()

    def needs_key(self) -> bool:
        """Whether the gallery is encrypted. This alone can be asked without the key."""
        return self._database.needs_key()

    def audit_ids(self, subjects: Iterable[str]) -> list[str]:
        """What the audit logs call some people, whether or not they are still enrolled."""
        identity = self._database.settings().identity
        return [audit_id(identity, clean_name(subject)) for subject in subjects]

    def audit(self) -> list[Event]:
        """Every change, from the first: its ``time``, who made it (``by``), the ``action`` and the ``people``."""
        return lookups.events(self._database)

    def acting_as(self, actor: str) -> AbstractContextManager[None]:
        """Meanwhile, the audit log puts this thread's changes down to ``actor``, and not to the system's user."""
        return acting_as(actor)

    def requests(self) -> Iterator[Event]:
        """The requests that services have logged in the usual place, from the first."""
        self._database.settings()  # like any other use, it takes the right key
        return map(json.loads, request_lines(self._database, self.request_log))

    def attributes(self) -> list[str]:
        """The names of the attributes that anyone has."""
        return sorted(self._database.settings().attributes)

    def matchers(self) -> dict[str, list[str]]:
        """The names of each enrolled trait's matchers."""
        return self.index.matchers()

    def show(self, subject: str) -> PersonInfo:
        """A person's attributes and samples."""
        return show(self._database, require_name(subject))

    def set(
        self, subject: str, attributes: Mapping[str, object] | Iterable[str] = (), **more: object
    ) -> None:
        """Give a person attributes, or with None or an empty text, take them away.

        Someone with ``suspended=True`` never matches, nor does anyone from the date on which they ``expires``.
        """
        changes = clean_attributes(attributes) | clean_attributes(more)
        edit.set_attributes(self._database, {require_name(subject): changes})

    def rename(self, old: str, new: str) -> None:
        """Give a person a name that nobody has."""
        edit.rename(self._database, require_name(old), require_name(new))

    def join(self, kept: str, other: str, *, force: bool = False) -> None:
        """Make one person of two names. If they seem to be two people, that needs ``force``."""
        edit.join(self.index, require_name(kept), require_name(other), force)

    def relabel(
        self,
        subject: str,
        to: str,
        *,
        modality: str | None = None,
        unit: str | None = None,
        sample: int | Collection[int] | None = None,
    ) -> int:
        """Give the unit ``to`` to some of a person's samples, chosen as for ``remove``. Gives how many."""
        if not (selection := Selection(modality, unit, sample)):
            raise InputError("say which samples to relabel: by their ids, their unit or their trait")
        return edit.relabel(self._database, require_name(subject), selection, to)

    def remove(
        self,
        *subjects: str,
        modality: str | None = None,
        unit: str | None = None,
        sample: int | Collection[int] | None = None,
    ) -> int:
        """Erase people, and train again without them. If any name is unknown, nobody is removed.

        With a ``modality``, a ``unit`` or ``sample`` ids, only those samples go. It gives how many samples went.
        """
        names = list(dict.fromkeys(map(require_name, subjects)))
        return remove(self._database, names, Selection(modality, unit, sample))

    def purge(self, *, dry_run: bool = False) -> list[str]:
        """Erase everyone who has expired, and give their names."""
        return purge(self._database, dry_run)

    def export(self, subject: str, *, request_log: PathLike | None = None) -> bytes:
        """Everything that is held about a person, as a zip. ``request_log`` is the service's, if not the usual."""
        if request_log and not Path(request_log).is_file():
            raise InputError(f"{request_log}: no such log")
        file = Path(request_log) if request_log else self.request_log
        return export_person(self._database, require_name(subject), file)

    @property
    def request_log(self) -> Path | None:
        """Where a service logs its requests, unless it is told otherwise. None where the ``ledger`` has them."""
        return (
            None if isinstance(self.path, Address) else self.path.with_name(f"{self.path.name}.audit.jsonl")
        )

    @property
    def ledger(self) -> Ledger | None:
        """What the servers of a gallery in PostgreSQL share."""
        return self._database.store.ledger

    def set_fusion(self, method: str, normalize: str | None = None) -> None:
        """Choose how the gallery fuses its traits from now on."""
        settle(self._database, choose_fusion(method, normalize))

    def upgrade(
        self,
        sources: Source | Sequence[Source],
        *,
        matcher: Names = None,
        missing: Missing | None = None,
        rate: float | None = None,
        dpi: float | None = None,
    ) -> Upgrade:
        """Move traits to other matchers, in one step once every sample has been read again. It can be resumed.

        Args:
            sources: Folders, files or contents, among which each sample's own is found by its hash.
            matcher: Where to go. By default, from a stand-in to the default, and from an old version to today's.
            missing: What to do with samples whose files are not found or not usable: ``drop`` them, or also
                ``suspend`` whoever loses a whole trait. Without this, any such sample stops the switch.
            rate, dpi: As for ``verify``, for samples that were enrolled with them.
        """
        return upgrade(self.index, Reader(None, rate, dpi).anything(sources), matcher, missing)

    def restore(self, copy: PathLike, *, force: bool = False, trusted: bool = True) -> list[str]:
        """Take on a backup's contents in one step. Gives those whose erasure or change of attributes it undoes.

        A copy of another gallery, or one that is newer than this, needs ``force``. Unless it is ``trusted``, the
        place that it records for a user's model is dropped, so that it cannot point at a file of this machine.
        """
        return restore(self._database, _file(copy), force, trusted)

    def relink(self, model: PathLike) -> None:
        """Record where the ONNX or TOML file of the gallery's own model is now, and take on its calibration."""
        relink(self._database, Path(model))

    def info(self) -> GalleryInfo:
        """What the gallery holds, and the error rates to expect of it."""
        return summarise(self.index)

    def people(self, where: Where = None) -> dict[str, dict[str, int]]:
        """How many samples of each trait each person has, in the order of their names."""
        return list_people(self._database, where)

    def find(
        self, search: str = "", where: Where = None, *, offset: int = 0, limit: int | None = None
    ) -> directory.Page:
        """People whose names hold every word of ``search``, whatever the case, accents, order or hyphens.

        An audit id finds its person too.
        """
        return directory.find_people(self._database, search, where, offset, limit)

    def spelling_of(self, name: str, where: Where = None) -> str:
        """A name as it is enrolled, if it is typed in another case and only one person fits; else as it is."""
        return directory.spelling_of(self._database, require_name(name), where)

    def duplicates(self, false_pairs: float = 1.0) -> list[Duplicate]:
        """People under two names, misfiled samples, and names that hold two people; the surest first.

        ``false_pairs`` is the most that the whole check may be expected to raise by chance.
        """
        if not 0 < false_pairs < float("inf"):
            raise InputError(f"false_pairs must be a positive number, not {false_pairs}")
        return duplicates.find_duplicates(self.index, false_pairs=false_pairs)

    def merge(self, *sources: "Gallery | Place", force: bool = False) -> Enrolment:
        """Add everyone of other galleries in one step, and report duplicates. The sources do not change.

        Different matchers are refused, and so is one name on two people, unless ``force`` is set.
        """
        indexes = [(source if isinstance(source, Gallery) else Gallery(source)).index for source in sources]
        report, newcomers = merging.merge(self.index, indexes, force)
        settle(self._database)
        report.namesakes = namesakes(self.index, report.created)
        report.duplicates = [one.duplicate for one in duplicates.check_arrivals(self.index, newcomers)]
        return report

    def add_token(
        self,
        name: str,
        can: Names,
        *,
        require: Names = None,
        fmr: float | None = None,
        where: Where = None,
        live: bool | None = None,
        camera: Camera | None = None,
        challenge: bool = False,
    ) -> str:
        """Make a token for the service, and give its secret. Only a hash is kept. It creates a missing gallery.

        Args:
            can: Its rights, of ``verify``, ``identify``, ``enroll``, ``metrics`` and ``admin``.
            require: The traits that its claims, searches and enrolments need, or ``any``.
            fmr: The share of strangers that may pass one of its claims or searches.
            where: The attributes of the people whom it admits. Those whom it enrols are given them.
            live: The faces of its claims, searches and enrolments must be live. By default, so they must if
                it has the right ``verify`` or ``identify``.
            camera: The profile by which those faces are judged.
            challenge: They must come as a clip of the turn that the service asked for.
        """
        return tokens.add_token(self._database, name, can, require, fmr, where, live, camera, challenge)

    def tokens(self, *, revoked: bool = False) -> list[Token]:
        """The tokens that are in force, from the oldest, and on request also those ``revoked``."""
        return tokens.list_tokens(self._database, revoked)

    def token_of(self, secret: str) -> Token | None:
        """The token that has this secret, unless it is revoked."""
        return tokens.find_token(self._database, secret)

    def revoke_token(self, name: str) -> None:
        """End a token. Its name is then free for another."""
        tokens.revoke_token(self._database, name)

    def check(self) -> list[str]:
        """Read the whole gallery, and say what is damaged. The list is empty for a sound gallery."""
        return find_damage(self._database)

    def backup(self, copy: PathLike) -> None:
        """Write a consistent copy to a new file, even while others write."""
        self._database.backup(_file(copy))


def _file(copy: PathLike) -> Path:
    if isinstance(place := place_of(copy), Address):
        raise InputError(f"{place}: a backup is a file; to copy a gallery to or from a database, merge it")
    return place
