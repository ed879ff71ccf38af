"""Whether ``--fmr`` holds for users' own models: python -m scripts.benchmarks.own_models [faces|voices|exports]...

Each model is calibrated on some people of one set, and then judged on other people, sets and conditions. A cell
gives the strangers / the mates that match at the default rate, in percent; a refused sample counts as no match.
``MULTIBIO_TEST_NETWORKS`` names the folder that ``scripts.fixtures.other_networks`` has filled.
"""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from multibio.datasets import InputError
from multibio.fusion.calibration.matcher import Calibration
from multibio.fusion.decision import DEFAULT_FMR, verify_threshold
from multibio.matchers import Groups, Matcher, Templates, get_matcher, load_matcher
from multibio.matchers.networks.models import model_path
from multibio.matchers.own.caution import without_caution
from multibio.pipeline.engine.entries import Entries, pair_quality
from multibio.pipeline.engine.scorer import shipped_calibration
from multibio.pipeline.verbs.calibrate import LEAST_PEOPLE, fitted
from scripts.conditions.face import FAMILIES
from scripts.conditions.voice import gsm
from scripts.harness import face_groups, voice_groups
from scripts.harness.parts import run_parts
from scripts.harness.protocols import Extracted, extract_set, load_set, pairs
from scripts.harness.voice_groups import People

EACH = 4  # samples of a person


def some(modality: str, name: str, people: slice = slice(None)) -> People:
    """Each person's samples are spread over their files, which may run from young to old or from lit to dark."""
    chosen = list(load_set(modality, name).items())[people]
    return {
        person: [own[n * len(own) // EACH] for n in range(EACH)] for person, own in chosen if len(own) >= EACH
    }


def matched(matcher: Matcher, calibration: Calibration, group: Extracted) -> np.ndarray:
    """Of all pairs of a group, the percentages of strangers and of mates that match."""
    owners = np.array([person for person, own in group.items() for _ in own])
    usable = np.array([one is not None for own in group.values() for one in own])
    passed = np.zeros((len(owners),) * 2, bool)
    if usable.any():
        templates = Templates.of(one for own in group.values() for one in own if one)
        raw = matcher.compare(templates, matcher.reference(Groups.singles(templates), {}), {})
        quality = pair_quality(templates.quality[:, None], templates.quality).ravel()
        scores = calibration.evidence(raw.ravel(), quality, np.zeros(raw.size, int), np.ones(raw.size, int))
        passed[np.ix_(usable, usable)] = scores.score.reshape(raw.shape) >= verify_threshold(DEFAULT_FMR)
    first, second = np.triu_indices(len(owners), 1)
    same, matches = owners[first] == owners[second], passed[first, second]
    return 100 * np.array([matches[~same].mean(), matches[same].mean()])


def plain(extracted: Extracted) -> Extracted:
    return {person: [one and without_caution(one) for one in own] for person, own in extracted.items()}


def calibration_of(matcher: Matcher, extracted: Extracted) -> Calibration:
    rows = [(person, one) for person, own in enumerate(extracted.values()) for one in own if one]
    entries = Entries.of([(person, "", number, one) for number, (person, one) in enumerate(rows)])
    return fitted("the set", matcher, entries)[0]


def judge(
    matcher: Matcher, learnt: People, judged: Mapping[str, People], simulated: Mapping[str, People]
) -> None:
    """Calibrate on ``learnt``, unless the matcher ships a calibration, and then on each judged set in turn."""
    sets, families = (
        {n: extract_set(matcher, own) for n, own in part.items()} for part in (judged, simulated)
    )

    def show(title: str, calibration: Calibration, change: Callable[[Extracted], Extracted] = dict) -> None:
        rates = {name: matched(matcher, calibration, change(own)) for name, own in (sets | families).items()}
        shown = {name: rates[name] for name in sets}
        if families:
            worst = max(families, key=lambda name: rates[name][0])
            shown[f"the mean of {len(families)} simulated"] = np.mean(
                [rates[name] for name in families], axis=0
            )
            shown[f"the worst, {worst},"] = rates[worst]
        cells = (f"{name} {strangers:.2f} / {mates:.0f}" for name, (strangers, mates) in shown.items())
        print(f"{matcher.name}, {title}:", "; ".join(cells), flush=True)

    if (shipped := shipped_calibration(matcher)).curves:
        show("as shipped", shipped)
        return
    known = extract_set(matcher, learnt)
    show("calibrated", calibration_of(matcher, known))
    show("calibrated, by the plain cosine", calibration_of(matcher, plain(known)), plain)
    errors = (
        f"{n} {pairs(matcher, own).eer:.2%} ({pairs(matcher, plain(own)).eer:.2%})" for n, own in sets.items()
    )
    print(f"{matcher.name}, EER (by the plain cosine):", "; ".join(errors))
    for people in (LEAST_PEOPLE, None) if len(sets) > 1 else ():
        print(f"{matcher.name}, calibrated on {people or 'all'} people:", elsewhere(matcher, sets, people))


def elsewhere(matcher: Matcher, sets: Mapping[str, Extracted], people: int | None) -> str:
    """Calibrated on so many people of each set in turn, how many strangers match on the other sets."""
    shares = {}
    for name, own in sets.items():
        with suppress(InputError):  # as `calibrate` would refuse it
            calibration = calibration_of(matcher, dict(list(own.items())[:people]))
            shares |= {(name, to): matched(matcher, calibration, sets[to])[0] for to in sets if to != name}
    worst, over = max(shares, key=shares.__getitem__), sum(one > 100 * DEFAULT_FMR for one in shares.values())
    return f"{over} of {len(shares)} over the rate, at most {shares[worst]:.2f} from {' to '.join(worst)}"


def other_network(name: str) -> Matcher:
    return load_matcher(Path(os.environ["MULTIBIO_TEST_NETWORKS"], f"{name}.toml"))


def faces() -> None:
    """The constants of the caution were chosen on the first 100 people of lfw and the first 50 of cfp."""
    others = some("face", "lfw", slice(100, None))
    judged = {"lfw": others, "cfp": some("face", "cfp", slice(50, None))}
    judged |= {name: some("face", name) for name in ("orl", "bollywood", "mfr2", "fgnet", "yaleb")}
    simulated = dict(face_groups.simulated(FAMILIES, 1, others, each=2))
    for matcher in (load_matcher(model_path("sface")), get_matcher("face", "sface")):
        judge(matcher, some("face", "lfw", slice(50)), judged, simulated)
    halves = [some("face", "orl", half) for half in (slice(20), slice(20, None))]
    judge(other_network("resnet18"), halves[0], {"orl": halves[1]}, {})


def voices() -> None:
    judged = {"speechocean": some("voice", "speechocean", slice(20, None))}
    judged |= {
        name: some("voice", name) for name in ("librispeech", "children", "ucla", "ucla-babble", "fsdd-pin")
    }
    judged["GSM"] = voice_groups.changed(judged["librispeech"], gsm)
    simulated = dict(voice_groups.simulated(voice_groups.families(), 1, [judged["librispeech"]], each=2))
    for matcher in (
        load_matcher(model_path("campplus")),
        other_network("resemblyzer"),
        get_matcher("voice", "campplus"),
    ):
        judge(matcher, some("voice", "speechocean", slice(20)), judged, simulated)


def exports() -> None:
    """What a wrong description costs, where a file cannot show the right one."""
    trials = {
        ("sface", "face", "lfw"): ["", "colours = 'bgr'", "mean = 127.5\nstd = 127.5"],
        ("campplus", "voice", "speechocean"): ["", "window = 'hamming'", "skip_last_relu = false"],
    }
    with TemporaryDirectory() as folder:
        for (model, modality, name), descriptions in trials.items():
            for text in descriptions:
                (file := Path(folder, "model.toml")).write_text(f"file = '{model_path(model)}'\n{text}")
                matcher = load_matcher(file)
                print(
                    f"{model} {text!r} on {name}:",
                    pairs(matcher, extract_set(matcher, some(modality, name, slice(50)))),
                )


if __name__ == "__main__":
    run_parts(faces, voices, exports)
