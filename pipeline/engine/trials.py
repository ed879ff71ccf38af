"""Labelled comparisons among known people, from which a calibration is fitted."""

from functools import partial

import numpy as np

from multibio.fusion.calibration.matcher import Trials
from multibio.matchers import Groups, Matcher, State
from multibio.matchers.templates import spans, starts_of
from multibio.pipeline.engine.entries import Entries, pair_quality
from multibio.pipeline.execution import parallel

COUNTS = (1, 2, 4)
"""The numbers of enrolled samples at which a matcher that pools them is calibrated."""

_FOLDS = 5


def plain_trials(matcher: Matcher, entries: Entries, most: int) -> Trials:
    """Up to ``most`` templates against as many references, with nothing fitted."""
    parts = np.array_split(_spread(np.arange(len(entries)), most), 4)
    compare = partial(_trials, matcher, {}, entries, np.arange(len(entries)), most=most)
    return Trials.join(list(parallel(compare, [part for part in parts if len(part)])))


def cross_validated_trials(matcher: Matcher, entries: Entries, most: int) -> Trials:
    """Trials whose probes the fit has not seen: each fold holds out some people, and a sample of the rest."""
    people, labels = entries.grouped()
    entries = Entries(people.rows, labels)
    person = np.unique(entries.person, return_inverse=True)[1]
    size, place = people.sizes[people.labels], np.arange(len(entries)) - people.starts[people.labels]

    def fold(number: int) -> Trials | None:
        stranger = person % _FOLDS == number
        # A fit on far fewer samples would score on another scale, so those who have few spare one in turn.
        spare = (size > 1) & ((person - number) % _FOLDS <= np.maximum((size - 1) // 2, 1))
        held_out = ~stranger & spare & (place == number % size)
        enrolled = np.flatnonzero(~stranger & ~held_out)
        state = matcher.fit(entries.take(enrolled).grouped()[0])
        if not state:
            return None
        probes = _spread(np.flatnonzero(stranger), most // _FOLDS)
        mates = _spread(np.flatnonzero(held_out), most // _FOLDS)
        genuine = _trials(matcher, state, entries, enrolled, mates, most) if len(mates) else None
        impostor = _trials(matcher, state, entries, enrolled, probes, most)
        return Trials.join([impostor, genuine[genuine.genuine]]) if genuine else impostor

    folds = [trials for trials in parallel(fold, range(_FOLDS)) if trials]
    return Trials.join(folds) if folds else Trials(*np.empty((6, 0), np.int64))


def _trials(
    matcher: Matcher, state: State, entries: Entries, enrolled: np.ndarray, probes: np.ndarray, most: int
) -> Trials:
    """The ``probes`` rows against references of each count, which are cut from the ``enrolled`` rows."""
    numbered = entries.take(enrolled)
    numbered.labels["sample"] = enrolled
    people, labels = numbered.grouped()
    asked, parts = entries.take(probes), []
    for count in COUNTS if matcher.pools else COUNTS[:1]:
        pieces = people.sizes // count
        firsts = np.repeat(people.starts[:-1], pieces) + count * spans(np.zeros_like(pieces), pieces)
        if not len(firsts := _spread(firsts, most)):
            break
        rows = firsts[:, None] + np.arange(count)
        groups = Groups(people.rows.take(rows.ravel()), starts_of([count] * len(firsts)))
        raw = matcher.compare(asked.templates, matcher.reference(groups, state), state)
        ours, theirs = asked.labels[:, None], labels[firsts]
        fair = ~(probes[:, None, None] == labels["sample"][rows]).any(axis=2) & ~np.isnan(raw)
        fair &= (ours["person"] != theirs["person"]) | (ours["unit"] == theirs["unit"])
        if count == 1 and not state:
            fair &= probes[:, None] > theirs["sample"]  # else each pair would count both ways round
        row, column = np.nonzero(fair)
        parts.append(
            Trials(
                raw[fair].astype(float),
                pair_quality(asked.templates.quality[row], people.rows.quality[rows].mean(axis=1)[column]),
                np.maximum(asked.templates.kind[row], people.rows.kind[firsts][column]),
                np.full(len(row), count),
                asked.person[row],
                theirs["person"][column],
            )
        )
    return Trials.join(parts)


def _spread(rows: np.ndarray, most: int) -> np.ndarray:
    """At most ``most`` of the rows, picked at random but always the same."""
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])
