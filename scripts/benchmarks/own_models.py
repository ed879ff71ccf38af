"""Whether ``--fmr`` holds for users' own models: python -m scripts.benchmarks.own_models [faces|voices|exports]...

Each model is calibrated on some people of one set, and then judged on other people, sets and conditions. A cell
gives the strangers / the mates that match at the default rate, in percent; a refused sample counts as no match.
``MULTIBIO_TEST_NETWORKS`` names the folder that ``scripts.fixtures.other_networks`` has filled.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from multibio.fusion.calibration.matcher import Calibration
from multibio.fusion.decision import DEFAULT_FMR, verify_threshold
from multibio.matchers import Groups, Matcher, Templates, get_matcher, load_matcher
from multibio.matchers.networks.models import model_path
from multibio.pipeline.engine.entries import Entries, pair_quality
from multibio.pipeline.engine.scorer import shipped_calibration
from multibio.pipeline.verbs.calibrate import fitted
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


def matched(matcher: Matcher, calibration: Calibration, groups: Sequence[Extracted]) -> str:
    """Over all pairs within each group."""
    counts = np.zeros((2, 2))
    for group in groups:
        owners = np.array([person for person, own in group.items() for _ in own])
        usable = np.array([one is not None for own in group.values() for one in own])
        passed = np.zeros((len(owners),) * 2, bool)
        if usable.any():
            templates = Templates.of(one for own in group.values() for one in own if one)
            raw = matcher.compare(templates, matcher.reference(Groups.singles(templates), {}), {})
            quality = pair_quality(templates.quality[:, None], templates.quality).ravel()
            scores = calibration.evidence(
                raw.ravel(), quality, np.zeros(raw.size, int), np.ones(raw.size, int)
            )
            passed[np.ix_(usable, usable)] = scores.score.reshape(raw.shape) >= verify_threshold(DEFAULT_FMR)
        first, second = np.triu_indices(len(owners), 1)
        np.add.at(counts, (1 * (owners[first] == owners[second]), 1 * passed[first, second]), 1)
    strangers, mates = 100 * counts[:, 1] / counts.sum(axis=1)
    return f"{strangers:.2f} / {mates:.0f}"


def without_caution(extracted: Extracted) -> Extracted:
    none = {"caution": np.zeros(1, np.float32)}
    return {
        person: [one and replace(one, arrays={**one.arrays, **none}) for one in own]
        for person, own in extracted.items()
    }


def calibration_of(matcher: Matcher, extracted: Extracted) -> Calibration:
    rows = [(person, one) for person, own in enumerate(extracted.values()) for one in own if one]
    entries = Entries.of([(person, "", number, one) for number, (person, one) in enumerate(rows)])
    return fitted("the set", matcher, entries)[0]


def judge(matcher: Matcher, learnt: People, judged: Mapping[str, Sequence[People]]) -> None:
    groups = {name: [extract_set(matcher, people) for people in own] for name, own in judged.items()}
    if (shipped := shipped_calibration(matcher)).curves:
        rows = {"as shipped": (shipped, groups)}
    else:
        known = extract_set(matcher, learnt)
        plain = {name: [*map(without_caution, own)] for name, own in groups.items()}
        rows = {
            "calibrated": (calibration_of(matcher, known), groups),
            "calibrated, by the plain cosine": (calibration_of(matcher, without_caution(known)), plain),
        }
    for title, (calibration, sets) in rows.items():
        cells = (f"{name} {matched(matcher, calibration, own)}" for name, own in sets.items())
        print(f"{matcher.name}, {title}:", "; ".join(cells), flush=True)


def other_network(name: str) -> Matcher:
    return load_matcher(Path(os.environ["MULTIBIO_TEST_NETWORKS"], f"{name}.toml"))


def faces() -> None:
    """The constants of the caution were chosen on the first 100 people of lfw and the first 50 of cfp."""
    others = some("face", "lfw", slice(100, None))
    judged = {"lfw": [others], "cfp": [some("face", "cfp", slice(50, None))]}
    judged |= {name: [some("face", name)] for name in ("orl", "bollywood", "mfr2", "fgnet", "yaleb")}
    judged["simulated"] = [people for _, people in face_groups.simulated(FAMILIES, 1, others, each=2)]
    for matcher in (load_matcher(model_path("sface")), get_matcher("face", "sface")):
        judge(matcher, some("face", "lfw", slice(50)), judged)
    judge(
        other_network("resnet18"),
        some("face", "orl", slice(20)),
        {"orl": [some("face", "orl", slice(20, None))]},
    )


def voices() -> None:
    names = ("librispeech", "children", "ucla", "ucla-babble", "fsdd-pin")
    others = some("voice", "speechocean", slice(20, None))
    judged = {"speechocean": [others]} | {name: [some("voice", name)] for name in names}
    judged["GSM"] = [voice_groups.changed(judged["librispeech"][0], gsm)]
    simulated = voice_groups.simulated(voice_groups.families(), 1, judged["librispeech"], each=2)
    judged["simulated"] = [people for _, people in simulated]
    for matcher in (
        load_matcher(model_path("campplus")),
        other_network("resemblyzer"),
        get_matcher("voice", "campplus"),
    ):
        judge(matcher, some("voice", "speechocean", slice(20)), judged)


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
