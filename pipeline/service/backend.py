"""The gallery as it is served: the library's verbs, each on its own threads, with the operator's settings."""

import asyncio
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from multibio.datasets import InputError, Sample
from multibio.datasets.attributes import Where, clean_attributes
from multibio.datasets.traits import clean_modality
from multibio.matchers import Matcher, catalogue
from multibio.matchers.liveness import LiveCheck
from multibio.pipeline.execution import cores
from multibio.pipeline.gallery import Gallery
from multibio.pipeline.results import Enrolment, Identification, Result
from multibio.pipeline.service.batching import Batcher
from multibio.pipeline.service.forms import Form
from multibio.pipeline.service.options import (
    ClaimOptions,
    EnrolOptions,
    PairOptions,
    SearchOptions,
    soft_values,
)
from multibio.pipeline.service.schemas import Refusal
from multibio.pipeline.service.settings import Settings
from multibio.pipeline.store.errors import GalleryError
from multibio.pipeline.verbs.choice import ANY, Names, choose_matchers, listed
from multibio.pipeline.verbs.tokens import Token
from multibio.pipeline.verbs.verify import verify

Item = TypeVar("Item")
Output = TypeVar("Output")

_BATCHES_AT_ONCE = 2  # each uses every core; the second fills them while the first finishes
_QUICK_THREADS = 2


class _Shared(NamedTuple):
    """What requests must share to be served together, with the results that each would get alone."""

    traits: tuple[str, ...]
    options: str  # as JSON
    live: LiveCheck | bool
    token: str = ""  # of a change, which is put down to it


class Backend:
    """Making one checks the gallery and its key, and loads the models. The plain methods block.

    Attributes:
        traits: Those that are served.
    """

    def __init__(self, gallery: Gallery, settings: Settings) -> None:
        self.gallery, self.settings = gallery, settings
        self.traits = list(dict.fromkeys(map(clean_modality, listed(settings.modalities)))) or [*catalogue()]
        folder = gallery.path.parent if isinstance(gallery.path, Path) else None
        if not gallery.exists() and folder and not os.access(folder, os.W_OK | os.X_OK):
            raise GalleryError(f"{gallery.path}: no such gallery, and no folder in which it could be created")
        if unserved := set(map(clean_modality, listed(settings.require))) - {ANY, *self.traits}:
            raise InputError(f"cannot require {' or '.join(sorted(unserved))}, which is not served")
        chosen = choose_matchers(self.traits, settings.matcher, self.enrolled())
        self._chosen = {t: [one for one in chosen if one.modality == t] for t in self.traits}
        # Writes take turns in any case. On a thread of their own, they hold up nothing else meanwhile.
        self._writer = ThreadPoolExecutor(1, "multibio-write")
        self._readers = ThreadPoolExecutor(cores() + 1, "multibio-read")
        self._quick = ThreadPoolExecutor(_QUICK_THREADS, "multibio-look-up")
        self._searchers = ThreadPoolExecutor(_BATCHES_AT_ONCE, "multibio-search")
        self._searches = Batcher(self._search, self._searchers)
        self._enrolments = Batcher(self._enroll, self._writer)

    def close(self) -> None:
        for threads in (self._writer, self._readers, self._quick, self._searchers):
            threads.shutdown()

    def enrolled(self) -> dict[str, list[str]]:
        """The names of the gallery's matchers, by trait."""
        return self.gallery.matchers() if self.gallery.exists() else {}

    def matchers(self, traits: Collection[str], names: Names = None) -> list[Matcher]:
        """The gallery's matchers. For traits that it lacks, a request's ``names`` replace the operator's."""
        enrolled = self.enrolled()
        chosen = [one for trait in traits if trait not in enrolled for one in self._chosen.get(trait, ())]
        return choose_matchers(traits, listed(names) or chosen, enrolled)

    async def read(self, work: Callable[[], Output]) -> Output:
        return await _on(self._readers, work)

    async def at_once(self, work: Callable[[], Output]) -> Output:
        """A quick look at the gallery, which waits for no sample to be read."""
        return await _on(self._quick, work)

    async def write(self, token: Token, work: Callable[[], Output]) -> Output:
        """A change, in its turn. The gallery's audit log puts it down to the token."""
        return await _on(self._writer, lambda: self._as(token, work))

    async def write_at_once(self, token: Token, work: Callable[[], Output]) -> Output:
        """``write``, ahead of the changes that are waiting."""
        return await asyncio.to_thread(self._as, token, work)

    async def ids(self, subjects: Collection[str]) -> list[str]:
        """What the audit log calls some people. There are no ids before there is a gallery."""
        return await self.at_once(
            lambda: self.gallery.audit_ids(subjects) if subjects and self.gallery.exists() else []
        )

    async def token_of(self, secret: str) -> Token | None:
        return await self.at_once(lambda: self.gallery.token_of(secret))

    async def spelling_of(self, name: str, where: Where) -> str:
        return await self.read(
            lambda: self.gallery.spelling_of(name, where) if self.gallery.exists() else name
        )

    async def enroll_in_turn(self, token: Token, form: Form[EnrolOptions]) -> Enrolment:
        """Those that wait for their turn together share a commit, the training and the search for duplicates."""
        clean_attributes(form.options.attribute)  # so that a wrong one fails this request alone
        options = form.options.model_dump_json(exclude={"subject", "attribute", "challenge"})
        shared = _Shared(tuple(form.traits), options, form.live, repr(token))
        return await _in_batch(self._enrolments, shared, (token, form))

    def enroll(self, forms: Sequence[Form[EnrolOptions]], **more: Any) -> Enrolment:
        """Forms that differ only in their names, attributes and samples. ``more`` are options of the library."""
        first = forms[0]
        soft = soft_values(first.options.soft)
        return self.gallery.enroll(
            {form.options.subject: form.samples for form in forms},
            matcher=self.matchers(first.traits, first.options.matcher),
            attributes={form.options.subject: form.options.attribute for form in forms},
            soft=soft and {form.options.subject: soft for form in forms},
            live=first.live,
            **first.options.model_dump(include={"replace", "force", "dpi", "channel"}),
            **more,
        )

    def verify_claim(self, form: Form[ClaimOptions]) -> Result:
        self.require_gallery()
        options = form.options
        return self.gallery.verify(
            form.samples,
            options.claim,
            matcher=options.matcher,
            fmr=options.fmr or self.settings.fmr,
            require=options.require or self.settings.require,
            serial=options.serial,
            live=form.live,
            where=options.where,
            soft=soft_values(options.soft),
            soft_form=options.soft_form,
            dpi=options.dpi,
            channel=options.channel,
        )

    def verify_pair(self, form: Form[PairOptions]) -> Result:
        options, (a, b) = form.options, form.sides
        shared = {sample.modality for sample in a} & {sample.modality for sample in b}
        lent = options.gallery and self.gallery.exists() and shared <= self.enrolled().keys()
        return verify(
            a,
            b,
            matcher=options.matcher or self.matchers(shared),
            gallery=self.gallery if lent else None,
            fmr=options.fmr or self.settings.fmr,
            require=options.require,
            live=form.live,
            dpi=options.dpi,
            channel=options.channel,
        )

    async def identify(self, form: Form[SearchOptions]) -> Identification:
        shared = _Shared(tuple(form.traits), form.options.model_dump_json(), form.live)
        return await _in_batch(self._searches, shared, form.samples)

    def identify_everyone(self, form: Form[SearchOptions], crowd: Mapping[str, Any]) -> list[Identification]:
        """``crowd`` is the library's option that says whom to search, such as ``all_faces``."""
        self.require_gallery()
        return self.gallery.identify(
            form.samples, **_search_options(form.options, 1), live=form.live, **crowd
        )

    def existing(self, work: Callable[[], Output]) -> Callable[[], Output]:
        """The same work, refused if there is no gallery yet."""

        def checked() -> Output:
            self.require_gallery()
            return work()

        return checked

    def require_gallery(self) -> None:
        if not self.gallery.exists():
            raise Refusal(
                409,
                "there is no such gallery yet; the first enrolment creates it",
                code="no-gallery",
            )

    def _as(self, token: Token, work: Callable[[], Output]) -> Output:
        with self.gallery.acting_as(f"token {token.name}"):
            if (
                token.created and token not in self.gallery.tokens()
            ):  # a stored one, revoked while this waited
                raise Refusal(401, "the token has been revoked")
            return work()

    def _enroll(self, shared: _Shared, requests: list[tuple[Token, Form[EnrolOptions]]]) -> list[Enrolment]:
        """A name that comes again starts a new call, as its samples are checked against its earlier ones."""
        calls: list[dict[str, Form[EnrolOptions]]] = []
        for _, form in requests:
            if not calls or form.options.subject in calls[-1]:
                calls.append({})
            calls[-1][form.options.subject] = form

        def work() -> list[Enrolment]:
            reports = (self.enroll([*forms.values()], by_person=True) for forms in calls)
            return [own for report in reports for own in report.people.values()]

        return self._as(requests[0][0], work)

    def _search(self, search: _Shared, probes: list[list[Sample]]) -> list[Identification]:
        self.require_gallery()
        options = SearchOptions.model_validate_json(search.options)
        return self.gallery.identify(probes, **_search_options(options, len(probes)), live=search.live)


def _search_options(options: SearchOptions, probes: int) -> dict[str, Any]:
    """The library's, for so many probes that share them."""
    soft = soft_values(options.soft)
    return options.model_dump(exclude={"live", "challenge"}) | {"soft": soft and [soft] * probes}


async def _in_batch(batcher: Batcher[_Shared, Item, Output], shared: _Shared, item: Item) -> Output:
    batch, position = batcher.submit(shared, item)
    return (await asyncio.shield(asyncio.wrap_future(batch)))[position]


async def _on(threads: Executor, work: Callable[[], Output]) -> Output:
    return await asyncio.wrap_future(threads.submit(work))
