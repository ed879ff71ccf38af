"""Hard samples and small cores join the group that stands out from their other neighbours.

A calibration is made for the hardest population, so a profile may score far under the cores' threshold with its
own person and still far over every stranger in this heap. A link is therefore judged by its lead: its mean score,
less the level of both sides' next nearest groups. A chance lead does not grow with the heap; the tries do.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, triu

from multibio.datasets.notices import progress
from multibio.fusion.decision import DEFAULT_FMR, verify_threshold
from multibio.pipeline.engine.grouping.cores import FALSE_LINKS, MOST_SHOWN, Cores
from multibio.pipeline.engine.grouping.heap import Heap
from multibio.pipeline.execution import parallel

LEAST_LEAD = 0.8
"""The lead that would do if every group had another to join. Each tenfold of tries for a link found adds 1."""

_CANDIDATES = 16  # the nearest groups of each group, with which its mean score is measured
_RIVALS = 8  # of those, whose median is its level
_NO_RIVAL = 0.5  # stands in for rivals that a small heap lacks: about a stranger's mean score
_SUITOR = 2.0  # the mean score from which a group may be part of its nearest, and so is no rival of that one
_NEARLY_SURE = 1.0  # under the cores' threshold: ten times its chance links
_LEAST_SURE = 4.0  # mean score: the two largest groups of a heap may well be look-alike relatives
_MOST_ROUNDS = 20


@dataclass(frozen=True, eq=False)
class Partition:
    """Samples in groups. Every array is (samples,), and a group is called by the number of a sample in it.

    Attributes:
        label: Each sample's group.
        score: The mean score that put it there, with its core or of the link that joined it; NaN if it is alone.
        likely: Whether it got there by its lead alone, with a score well under a sure one.
        near: The group that stands out as the nearest to its group but was not joined; -1 if there is none.
        near_score: The mean score between those two groups.
    """

    label: np.ndarray
    score: np.ndarray
    likely: np.ndarray
    near: np.ndarray
    near_score: np.ndarray


class _Proposals(NamedTuple):
    """Each group that proposes, the group that it would join, their mean score, and the lead of that link."""

    group: np.ndarray
    target: np.ndarray
    score: np.ndarray
    lead: np.ndarray


def join_cores(heap: Heap, cores: Cores, least_lead: float = LEAST_LEAD) -> Partition:
    """Join groups in rounds, and measure the links of those that grew, until no link stands out."""
    everyone, label, score = np.arange(len(heap)), cores.label, cores.score
    sizes, likely = np.bincount(label, minlength=len(heap)), np.zeros(len(heap), bool)
    links = _measured(heap, _candidates(cores), label, cores.shown, sizes > 1)
    tries, found = len(np.unique(label)), 0
    for _ in range(_MOST_ROUNDS):
        proposals = _proposals(links, sizes, _least_for_pair(cores.threshold))
        needed = _sure_scores(proposals, sizes, cores.threshold)
        accepted = _accepted(_merit(proposals, sizes, needed), tries, found, least_lead)
        if not len(accepted):
            break
        into, link_score = _moves(_Proposals(*(column[accepted] for column in proposals)), len(heap))
        shortfall = np.full(len(heap), np.nan)
        shortfall[proposals.group] = needed - link_score[proposals.group]
        found += int(np.sum(shortfall > 0))
        likely |= shortfall[label] > _NEARLY_SURE
        score, label = np.fmin(score, link_score[label]), into[label]
        score = np.where(np.isnan(score), _least_of(link_score, into)[label], score)  # a lone target has none
        before, sizes = sizes, np.bincount(label, minlength=len(heap))
        links = _measured(
            heap, _summed(links, _membership(into, everyone)), label, cores.shown, sizes > before
        )
    left = _proposals(links, sizes, 0)
    close = (left.lead >= least_lead) & (left.score >= _SUITOR)
    near, near_score = np.full(len(heap), -1), np.full(len(heap), np.nan)
    near[left.group[close]], near_score[left.group[close]] = left.target[close], left.score[close]
    return Partition(label, score, likely, near[label], near_score[label])


def _least_for_pair(threshold: float) -> float:
    """The score that two lone samples need, whatever their lead, since they rest on one comparison."""
    return max(threshold - _NEARLY_SURE, verify_threshold(DEFAULT_FMR))


def _moves(accepted: _Proposals, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The group that each becomes part of, or itself, and the score of that link, or NaN.

    No group both moves and grows, so a chain of links is measured again before it is followed.
    """
    into, score, grown = np.arange(size), np.full(size, np.nan), set()
    for group, target, mean, _ in zip(*(column.tolist() for column in accepted), strict=True):
        if into[target] == target and group not in grown:
            into[group], score[group] = target, mean
            grown.add(target)
    return into, score


def _least_of(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """The least value of each group that is not NaN."""
    least = np.full(len(values), np.nan)
    np.fmin.at(least, group, values)
    return least


def _membership(label: np.ndarray, members: np.ndarray) -> csr_array:
    """(groups, members), with a 1 where a member belongs."""
    return csr_array((np.ones(len(members), np.float32), (label[members], members)), shape=(len(label),) * 2)


def _summed(scores: csr_array, weights: csr_array) -> csr_array:
    """The weighted sums of the scores between each two groups' members, without a group's own."""
    sums = weights @ scores @ weights.T
    return csr_array(sums - diags_array(sums.diagonal()))


def _ranked(links: csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The group, the other group and the score of each link, by group and from its best."""
    cells = links.tocoo()
    order = np.lexsort((-cells.data, cells.row))
    return cells.row[order], cells.col[order], cells.data[order]


def _ranks(group: np.ndarray) -> np.ndarray:
    """The place of each ranked link among those of its group, from 0."""
    return np.arange(len(group)) - np.searchsorted(group, group)


def _candidates(cores: Cores) -> csr_array:
    """Each core's nearest, by the scores that the search kept. These means are exact between lone samples only."""
    members = _membership(cores.label, cores.shown)
    shares = diags_array(1 / np.maximum(members.sum(axis=1), 1)) @ members
    group, other, score = _ranked(_summed(cores.neighbours, shares))
    best = _ranks(group) < _CANDIDATES
    links = csr_array((score[best], (group[best], other[best])), shape=members.shape)
    return links.maximum(links.T)


def _measured(
    heap: Heap, links: csr_array, label: np.ndarray, shown: np.ndarray, stale: np.ndarray
) -> csr_array:
    """The links, with those of the ``stale`` groups set to the mean score between the two groups' samples."""
    cells = triu(links, 1, "coo")
    first, second = np.where(stale[cells.row], [cells.row, cells.col], [cells.col, cells.row])
    means, members = cells.data.copy(), _membership(label, shown)
    wanted = np.flatnonzero(stale[first])
    wanted = wanted[np.argsort(first[wanted], kind="stable")]
    groups, starts = np.unique(first[wanted], return_index=True)
    batches = np.split(wanted, starts)[1:]
    tasks = ((group, second[batch]) for group, batch in zip(groups, batches, strict=True))
    measured = parallel(partial(_mean_scores, heap, members), tasks)
    for done, (batch, scores) in enumerate(zip(batches, measured, strict=True), 1):
        means[batch] = scores
        progress("Joining", done, len(batches))
    upper = csr_array((means, (first, second)), shape=links.shape)
    return upper + upper.T


def _mean_scores(heap: Heap, members: csr_array, task: tuple[int, np.ndarray]) -> np.ndarray:
    """One group's mean score with each of some others, from at most ``MOST_SHOWN`` samples of each."""

    def samples(group: int) -> np.ndarray:
        own = members.indices[members.indptr[group] : members.indptr[group + 1]]
        return own[:: -(-len(own) // MOST_SHOWN)]

    group, others = task
    theirs = [samples(other) for other in others]
    counts = np.array([len(own) for own in theirs])
    scores = heap.between(samples(group), np.concatenate(theirs)).mean(axis=0)
    return np.add.reduceat(scores, np.cumsum(counts) - counts) / counts


def _proposals(links: csr_array, sizes: np.ndarray, least_for_pair: float) -> _Proposals:
    """Each group proposes to the nearest that is at least as large."""
    group, other, score = _ranked(links)
    allowed = np.flatnonzero(
        (sizes[other] >= sizes[group]) & ((sizes[other] > 1) | (score >= least_for_pair))
    )
    chosen = np.zeros(len(group), bool)
    chosen[allowed[_ranks(group[allowed]) == 0]] = True
    target, courted = np.full(len(sizes), -1), np.full(len(sizes), -1)
    target[group[chosen]] = other[chosen]
    courted[group[chosen]] = np.where(score[chosen] >= _SUITOR, other[chosen], -1)

    def level(rival: np.ndarray) -> np.ndarray:
        table, ranks = np.full((len(sizes), _RIVALS), _NO_RIVAL), _ranks(group[rival])
        top = ranks < _RIVALS
        table[group[rival][top], ranks[top]] = score[rival][top]
        return np.median(table, axis=1)

    as_suitor = level(~chosen & (courted[other] != target[group]))
    as_target = level((_ranks(group) > 0) & (courted[other] != group))
    group, other, score = group[chosen], other[chosen], score[chosen]
    return _Proposals(group, other, score, score - (as_suitor[group] + as_target[other]) / 2)


def _sure_scores(proposals: _Proposals, sizes: np.ndarray, threshold: float) -> np.ndarray:
    """The mean score from which each link needs no lead.

    Large groups are few, so two of them are seldom alike by chance, however large the heap. This joins the parts
    of a person with very many samples, none of which can stand out from the rest.
    """
    ordered = np.sort(sizes)
    as_large = len(sizes) - np.searchsorted(ordered, sizes[[proposals.group, proposals.target]])
    return np.minimum(np.maximum(np.log10(as_large.prod(axis=0) / FALSE_LINKS), _LEAST_SURE), threshold)


def _merit(proposals: _Proposals, sizes: np.ndarray, sure: np.ndarray) -> np.ndarray:
    """Each proposal's lead, as it counts: infinite for a sure link, and minus that for one that repeats another.

    A larger group is likelier to be a whole person, so it must lead by more.
    """
    group, target, score, lead = proposals
    merit = np.where(score >= sure, np.inf, lead - np.log10(sizes[group]))
    wanted = np.full(len(sizes), -1)
    wanted[group] = target
    merit[(wanted[target] == group) & (target < group)] = -np.inf
    return merit


def _accepted(merit: np.ndarray, tries: int, found: int, least_lead: float) -> np.ndarray:
    """The positions of the proposals that pass, from the best, by Benjamini and Hochberg's rule.

    Where many links stand out, each is likelier to be true, and needs less. ``found`` are those of earlier rounds.
    Sure links pass, and do not count as such.
    """
    order = np.argsort(-merit, kind="stable")
    links = np.maximum(found + np.cumsum(np.isfinite(merit[order])), 1)
    passed = np.flatnonzero(merit[order] >= least_lead + np.log10(tries / links))
    return order[: passed.max(initial=-1) + 1]
