"""The figures of docs/matchers/voice.md: python -m scripts.benchmarks.voice [PART]...

The parts are errors, formats, sounds, speed and cost. ``speed`` needs ``onnxruntime`` and ``kaldi-native-fbank``.
"""

import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import count, repeat
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from multibio.datasets import SampleError
from multibio.datasets.formats.audio import RATE
from multibio.matchers import Matcher, catalogue, get_matcher
from multibio.matchers.networks.models import model_path
from multibio.matchers.networks.runtime import precision
from multibio.matchers.voice.campplus import CamPlusPlus, window_frames, windows
from multibio.matchers.voice.spectra import filterbank
from multibio.matchers.voice.speech import find_speech
from multibio.pipeline import Result, verify
from multibio.pipeline.engine.entries import pair_quality
from multibio.pipeline.engine.scorer import shipped_calibration
from scripts.conditions.audio_formats import FORMATS, Format, decoded
from scripts.conditions.voice_damage import CHANGED_CHANNEL, Damage, degrade
from scripts.harness.parts import run_parts
from scripts.harness.peers import onnx_session
from scripts.harness.protocols import (
    FMR,
    Extracted,
    cpu_seconds,
    extract_set,
    gallery,
    load_set,
    pairs,
    score_matrix,
)
from scripts.synthetic.non_speech import SOUNDS, sound

SETS = ("speechocean", "librispeech")
CLEAN = "as recorded"
OWN_CHANNELS = "changed channel and noise"
CONDITIONS = {
    CLEAN: None,
    OWN_CHANNELS: CHANGED_CHANNEL,
    "noise at 5 dB": Damage(snr=5),
    "8 kHz": Damage(rate=8000),
    "1.5 s": Damage(seconds=1.5),
}
"""Each recording gets a channel of its own. The other faults are the same for all, which makes strangers alike."""

# A process of its own, since a child's peak memory starts from its parent's.
_METER = """
import os, subprocess, sys
usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)[2]
print(f"  {usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:.0f} MiB")
"""


@cache
def extracted(matcher: Matcher, name: str, condition: str = CLEAN) -> Extracted:
    people, seeds = load_set("voice", name), count() if condition == OWN_CHANNELS else repeat(0)
    if damage := CONDITIONS[condition]:
        people = {who: [degrade(one, damage, next(seeds)) for one in own] for who, own in people.items()}
    return extract_set(matcher, people)


def accepted(matcher: Matcher, people: Extracted) -> tuple[float, float]:
    """The shares of the usable genuine and impostor pairs that ``verify`` matches by default."""
    templates = [one for own in people.values() for one in own if one]
    owner = np.array([who for who, own in people.items() for one in own if one])
    quality = np.array([one.quality for one in templates])
    a, b = np.triu_indices(len(templates), 1)
    raw = score_matrix(matcher, templates, [[one] for one in templates], fit=False)[a, b]
    ones = np.ones(len(raw), int)
    evidence = shipped_calibration(matcher).evidence(
        raw, pair_quality(quality[a], quality[b]), 0 * ones, ones
    )
    matches, same = evidence.score >= -np.log10(FMR), owner[a] == owner[b]
    return matches[same].mean(), matches[~same].mean()


def errors() -> None:
    for matcher in (get_matcher("voice", name) for name in catalogue()["voice"]):
        for condition in CONDITIONS:
            print(f"{matcher.name}, {condition}")
            for name in SETS:
                clean, changed = extracted(matcher, name), extracted(matcher, name, condition)
                probes = {
                    who: own[: len(own) // 2] + changed[who][len(own) // 2 :] for who, own in clean.items()
                }
                genuine, impostor = accepted(matcher, changed)
                print(f"  {name}, pairs: {pairs(matcher, changed)}; verify {genuine:.1%}, {impostor:.3%}")
                print(f"  {name}, clean gallery: {gallery(matcher, probes)}", flush=True)


def formats() -> None:
    """Each speaker's second recording, saved anew, against their first and against the next speaker's."""
    people = [own for name in SETS for own in load_set("voice", name).values()]
    trials = [
        (own[1], (own[0], other[0])) for own, other in zip(people, people[1:] + people[:1], strict=True)
    ]

    def matches(results: list[Result]) -> str:
        return f"{sum(map(bool, results[::2]))} of {len(trials)} mates, {sum(map(bool, results[1::2]))} strangers"

    print("as recorded:", matches([verify(probe, one) for probe, references in trials for one in references]))
    for name, form in FORMATS.items():
        saved = [(replace(probe, source=form.encode(decoded(probe))), both) for probe, both in trials]
        after = [verify(probe, reference) for probe, references in saved for reference in references]
        print(f"{name}: {matches(after)}", flush=True)


def sounds() -> None:
    passed, rooms = [], [Damage(), Damage(snr=20), Damage(snr=5), Damage(echo=0.4, snr=30)]
    trials = [(name, seed, room) for name in SOUNDS for seed in range(100, 125) for room in rooms]
    for name, seed, room in trials:
        with suppress(SampleError):
            find_speech(degrade(sound(name, seed), room, seed))
            passed.append(f"{name}, {room}")
    print(f"{len(passed)} of {len(trials)} sounds were taken for speech", *passed, sep="\n  ")


def speed() -> None:

    from scripts.fixtures.voice_reference import kaldi_filterbank

    firsts = {who: own[:1] for name in SETS for who, own in load_set("voice", name).items()}
    audios = [decoded(first) for (first,) in firsts.values()]
    inputs = list(map(kaldi_filterbank, audios))
    session = onnx_session(model_path("campplus"))

    def embed(bands: np.ndarray) -> object:
        return session.run(None, {session.get_inputs()[0].name: (bands - bands.mean(axis=0))[None]})

    network = CamPlusPlus().network
    speeches = [find_speech(first) for (first,) in firsts.values()]
    ours = [window for speech in speeches for window in windows(speech, window_frames(speech))]
    works = {
        "kaldi-native-fbank": lambda: list(map(kaldi_filterbank, audios)),
        "our filterbank": lambda: list(map(filterbank, audios)),
        "ONNX Runtime, the network alone": lambda: list(map(embed, inputs)),
        "ONNX Runtime, file to template": lambda: [
            embed(kaldi_filterbank(decoded(first))) for (first,) in firsts.values()
        ],
        "campplus, the network alone": lambda: [network(window[None]) for window in ours],
        **{
            f"{name}, file to template": lambda name=name: extract_set(get_matcher("voice", name), firsts)
            for name in catalogue()["voice"]
        },
    }
    print(f"ms for a second of audio, at {precision()}")
    for name, work in works.items():
        print(f"  {name}: {1e3 * cpu_seconds(work) * RATE / sum(map(len, audios)):.2f}")


def cost() -> None:
    """Whole commands, each in a new process. The first finds an empty cache."""
    first, second = next(iter(load_set("voice", SETS[0]).values()))[:2]
    with TemporaryDirectory() as folder:
        files = {"first run": second.source, "later run": second.source}
        for name, loop in (
            ("an hour of speech", decoded(second)),
            ("an hour of noise", sound("noise", 0).source),
        ):
            files[name] = path = Path(folder, f"{name}.flac")
            path.write_bytes(Format("flac", "flac").encode(loop, repeats=3600 * RATE // len(loop)))
        for name, file in files.items():
            print(name, flush=True)
            command = [sys.executable, "-m", "multibio.pipeline", "verify", str(first.source), str(file)]
            environment = {**os.environ, "XDG_CACHE_HOME": folder}
            subprocess.run([sys.executable, "-c", _METER, *command], env=environment, check=True)


if __name__ == "__main__":
    run_parts(errors, formats, sounds, speed, cost)
