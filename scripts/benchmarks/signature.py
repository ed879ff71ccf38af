"""The figures of docs/matchers/signature.md: python -m scripts.benchmarks.signature

The timing needs the peer, ``dtaidistance``.
"""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from multibio.datasets import Sample
from multibio.datasets.formats.pen import read_trace
from multibio.fusion.rates import eer
from multibio.matchers import Matcher, Templates, get_matcher
from multibio.matchers.signature.style import with_style
from multibio.matchers.signature.warping import BAND, distances
from multibio.pipeline import Gallery
from scripts.harness.protocols import Extracted, cpu_seconds, extract_set, gallery, load_set, score_matrix
from scripts.harness.signature_sets import SVC

ENROLLED = 5
PAD_WIDTH = 400  # px across a signature in a browser


@cache
def extracted(matcher: Matcher, name: str) -> Extracted:
    return extract_set(matcher, load_set("signature", name))


def forgery_scores(matcher: Matcher, name: str, count: int) -> np.ndarray:
    """Raw scores of a set's skilled forgeries, against every run of ``count`` of their writer's signatures."""
    writers = zip(
        extracted(matcher, name).values(), extracted(matcher, f"{name}-forgeries").values(), strict=True
    )
    scores = []
    for own, forged in writers:
        references = [own[start:end] for start, end in pairwise(range(0, len(own) + 1, count))]
        scores.append(score_matrix(matcher, forged, references, fit=False).ravel())
    return np.concatenate(scores)


def own_scores(matcher: Matcher, name: str, probes: Extracted, count: int) -> np.ndarray:
    """Raw scores of each writer's probes against that writer's first ``count`` signatures: (writers, probes)."""
    writers = zip(extracted(matcher, name).values(), probes.values(), strict=True)
    return np.array([score_matrix(matcher, asked, [own[:count]], fit=False)[:, 0] for own, asked in writers])


def skilled_eer(matcher: Matcher, name: str, count: int = ENROLLED) -> float:
    """The EER of genuine signatures against skilled forgeries, under one threshold for all writers."""
    genuine = own_scores(matcher, name, extracted(matcher, name), count)[:, count:]
    return eer(
        genuine.ravel(), own_scores(matcher, name, extracted(matcher, f"{name}-forgeries"), count).ravel()
    )


def recaptured(sample: Sample, rate: int, keep: str, pixels: bool = False) -> Sample:
    """A signature as another device would have saved it, with the signals named in ``keep``."""
    from scipy.interpolate import PchipInterpolator

    trace = read_trace(sample)
    pressure = np.ones(len(trace.xy)) if trace.pressure is None else trace.pressure
    table = np.column_stack(
        [trace.xy * PAD_WIDTH / np.ptp(trace.xy, axis=0).max(), 1000 * trace.time, pressure]
    )
    strokes = []
    for points in np.split(table, np.flatnonzero(np.diff(trace.stroke)) + 1):
        if len(points) > 1:
            time = points[:, 2]
            points = PchipInterpolator(time, points)(
                np.append(np.arange(time[0], time[-1], 1000 / rate), time[-1])
            )
        columns = dict(zip("xytp", (points.round() if pixels else points).T.tolist(), strict=True))
        strokes.append({name: columns[name] for name in keep})
    return replace(sample, source=json.dumps(strokes).encode())


DEVICES: dict[str, Callable[[Sample], Sample]] = {
    "the original": lambda sample: sample,
    "tablet, 200 Hz": lambda sample: recaptured(sample, 200, "xytp"),
    "browser, 60 Hz, whole pixels, no pressure": lambda sample: recaptured(sample, 60, "xyt", pixels=True),
    "no time stamps": lambda sample: recaptured(sample, 100, "xyp"),
}


def report_devices(matcher: Matcher) -> None:
    for device, change in DEVICES.items():
        genuine: list[np.ndarray] = []
        forged: list[np.ndarray] = []
        for name in SVC:
            for scores, part, first in ((genuine, name, ENROLLED), (forged, f"{name}-forgeries", 0)):
                probes = {k: list(map(change, v[first:])) for k, v in load_set("signature", part).items()}
                scores.append(own_scores(matcher, name, extract_set(matcher, probes), ENROLLED).ravel())
        mean_eer = np.mean([eer(*pair) for pair in zip(genuine, forged, strict=True)])
        print(f"  {device}: skilled EER {mean_eer:.2%}, median genuine raw score {np.median(genuine):.3f}")


def report_speed(matcher: Matcher) -> None:
    from dtaidistance import dtw_ndim

    batch = with_style(Templates.of(filter(None, (own[0] for own in extracted(matcher, SVC[1]).values()))))
    series = [template["channels"].astype(float) for template in batch]

    def peer() -> None:
        for a in series:
            for b in series:
                dtw_ndim.distance_fast(a, b, window=int(BAND * min(len(a), len(b))), use_pruning=False)

    ours, theirs = (cpu_seconds(work) / len(batch) ** 2 for work in (lambda: distances(batch, batch), peer))
    print(f"  a pair: {ours * 1e6:.0f} µs; dtaidistance, same features and band: {theirs * 1e6:.0f} µs")
    firsts = {writer: own[:1] for writer, own in load_set("signature", SVC[1]).items()}
    print(f"  extraction: {cpu_seconds(lambda: extract_set(matcher, firsts)) / len(firsts) * 1e3:.1f} ms")


def phone_decisions(folder: Path) -> tuple[list[bool], list[bool]]:
    """Which of scut-mobile's later signatures, and of its forgeries, pass against the first five."""
    own, forged = (load_set("signature", f"scut-mobile{part}")["01"] for part in ("", "-forgeries"))
    enrolled = Gallery(folder / "gallery")
    enrolled.enroll({"writer": [sample.source for sample in own[:ENROLLED]]}, "signature")
    passed = [bool(enrolled.verify(sample.source, claim="writer")) for sample in own[ENROLLED:] + forged]
    return passed[: -len(forged)], passed[-len(forged) :]


def main() -> None:
    for matcher in (get_matcher("signature", name) for name in ("biohash", "dtw")):
        print(matcher.name)
        for name in SVC:
            for count in (ENROLLED, 1):
                random = gallery(matcher, extracted(matcher, name), count)
                print(
                    f"  {name}, {count} enrolled: {random}; skilled EER {skilled_eer(matcher, name, count):.2%}"
                )
    with TemporaryDirectory() as folder:
        genuine, forged = phone_decisions(Path(folder))
    print(
        f"  scut-mobile: {sum(genuine)} of {len(genuine)} genuine, {sum(forged)} of {len(forged)} forged pass"
    )
    report_speed(matcher)
    report_devices(matcher)


if __name__ == "__main__":
    main()
