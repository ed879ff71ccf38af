"""The page of ``group``."""

import math
from collections.abc import Mapping, Sequence

from multibio.pipeline.pages.report import Card, Case, Report, Side, Tone, first_cards, first_cases, tally
from multibio.pipeline.verbs.group import Grouping, Member

_MOST_OF_GROUP = 8  # samples that are shown of a group...
_MOST_OF_NEAR = 4  # ...and of each of two that may be one


def group_report(grouping: Grouping) -> Report:
    """The groups, with those first that may be one person, and then those that may hold a stranger."""
    groups = grouping.groups
    near = _near_pairs(groups)
    alone = dict.fromkeys(grouping.alone)
    several = sorted((name for name in groups if name not in alone), key=lambda name: _weakest(groups[name]))
    likely = [name for name in several if any(member.likely for member in groups[name])]
    sure = [name for name in several if not any(member.likely for member in groups[name])]

    def apart(pair: tuple[str, str]) -> Case:
        sides = [_side(name, groups[name], _MOST_OF_NEAR) for name in pair]
        return Case("unsure", "doubtful", f"mean score {near[pair]:.1f}", sides)

    def together(name: str) -> Case:
        own, doubtful = groups[name], any(member.likely for member in groups[name])
        tone: Tone = "doubtful" if doubtful else "plain" if name in alone else "sure"
        verdict = "alone" if name in alone else f"{len(own):,} files"
        return Case(verdict, tone, name, [_side("", own, _MOST_OF_GROUP)])

    sections = [
        first_cases(
            "Kept apart, but alike",
            "These may be one person. To join them, give them one group in the CSV. The most alike first.",
            map(apart, near),
            len(near),
        ),
        first_cases(
            "Groups to check",
            "A marked sample scores low with its group, but stands out as that person. The weakest first.",
            map(together, likely),
            len(likely),
        ),
        first_cases("Sure groups", "The weakest first.", map(together, sure), len(sure)),
        first_cases(
            "Alone", "People with one sample, or samples too hard to place.", map(together, alone), len(alone)
        ),
    ]
    counts = [
        tally(len(grouping), "file", "files"),
        tally(len(several), "group of two or more", "groups of two or more"),
        (len(alone), "alone"),
        (len(near) + len(likely), "to check"),
        (len(grouping.skipped), "unusable"),
    ]
    subtitle = f"By {', '.join(grouping.matchers)}. A sample's score is its mean with the rest of its group."
    return Report("Samples sorted by person", subtitle, counts, sections, grouping.warnings, grouping.skipped)


def _near_pairs(groups: Mapping[str, Sequence[Member]]) -> dict[tuple[str, str], float]:
    """The mean score of each two groups that were nearly joined, the highest first."""
    scores = {}
    for name, (member, *_) in groups.items():
        if member.near and (member.near, name) not in scores:
            scores[name, member.near] = member.near_score or 0.0
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


def _weakest(members: Sequence[Member]) -> float:
    return min(map(_strength, members))


def _strength(member: Member) -> float:
    return math.inf if member.score is None else member.score


def _side(title: str, members: Sequence[Member], most: int) -> Side:
    """The weakest members, then some of the strongest to hold them against, and then any copies."""
    ranked = sorted((member for member in members if not member.copy_of), key=_strength)
    if len(ranked) > most:
        strongest = most // 4
        ranked = ranked[: most - strongest] + ranked[most - strongest :][::-1]
    ranked += [member for member in members if member.copy_of]
    return first_cards(title, [Card(one.file, one.sample, _note(one), one.likely) for one in ranked], most)


def _note(member: Member) -> str:
    return "a copy" if member.copy_of else "" if member.score is None else f"score {member.score:.1f}"
