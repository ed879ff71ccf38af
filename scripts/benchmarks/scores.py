"""The error rates of ten million synthetic scores, beside bob.measure: processor time and peak memory.

bob.measure needs NumPy 1, so it runs in an environment of its own, made with
``uv venv bob && uv pip install -p bob bob.measure 'setuptools<80'``.
Usage: python -m scripts.benchmarks.scores bob/bin/python
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

PEOPLE = 3163  # all against all are ten million comparisons
GENUINE = 100_000  # of the ten million, in the arrays

_TIMED = """
import time, numpy as np
{library}
genuine, impostor = np.load("genuine.npy"), np.load("impostor.npy")
rates(genuine[:100], impostor[:20_000])  # compiles
seconds = []
for _ in range(3):
    start = time.process_time()
    found = rates(genuine, impostor)
    seconds.append(time.process_time() - start)
print(f"{{min(seconds):.3f}} s for", ", ".join(f"{{rate:.3%}}" for rate in found))
"""
_OURS = """
from multibio.fusion.rates import Rates
def rates(genuine, impostor):
    errors = Rates.of(genuine, impostor)
    return errors.eer(), *errors.fnmr(errors.threshold({fmrs}))
"""
_BOB = """
from bob.measure import eer, far_threshold, fprfnr
def rates(genuine, impostor):
    thresholds = [far_threshold(impostor, genuine, fmr) for fmr in {fmrs}]
    return eer(impostor, genuine), *(fprfnr(impostor, genuine, one)[1] for one in thresholds)
"""


def run(label: str, folder: Path, *command: object) -> None:
    """Print the whole process's processor time and peak memory, and the first line of a timed run."""
    with (folder / "output").open("w+") as output:
        child = subprocess.Popen([*map(str, command)], cwd=folder, stdout=output, stderr=subprocess.STDOUT)
        _, status, usage = os.wait4(child.pid, 0)
        output.seek(0)
        said = output.read()
    if status:
        sys.exit(said)
    time = said.strip() if "-c" in command else f"{usage.ru_utime + usage.ru_stime:.1f} s"
    print(f"{label:44}{usage.ru_maxrss / 1024:5.0f} MiB  {time}", flush=True)


def write_scores(folder: Path) -> None:
    """As arrays, as bob's two columns, and as a CSV of two matchers."""
    random = np.random.default_rng(0)
    np.save(folder / "genuine.npy", random.normal(3, 1, GENUINE))
    np.save(folder / "impostor.npy", random.normal(0, 1, 10**7 - GENUINE))
    with (folder / "two-columns.txt").open("w") as two, (folder / "scores.csv").open("w") as table:
        table.write("probe,reference,genuine,face,finger\n")
        for probe in range(PEOPLE):
            scores = random.standard_normal((PEOPLE, 2))
            scores[probe] += 3
            for reference, (face, finger) in enumerate(scores.tolist()):
                two.write(f"{1 if probe == reference else -1} {face:.6f}\n")
                table.write(f"s{probe},s{reference},{probe == reference:d},{face:.6f},{finger:.6f}\n")


def main(peer: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, multibio = Path(name), (sys.executable, "-m", "multibio.pipeline")
        # A child's peak memory starts from its parent's, so the scores are made in another process.
        run("Writing the scores", folder, sys.executable, "-P", __file__, "--write")
        for task, fmrs in (("EER", []), ("EER and three FNMRs", [0.01, 0.001, 0.0001])):
            for tool, python, code in (("multibio", sys.executable, _OURS), ("bob.measure", peer, _BOB)):
                run(f"{task}: {tool}", folder, python, "-c", _TIMED.format(library=code.format(fmrs=fmrs)))
        bob = peer.with_name("bob"), "measure"
        run("bob measure metrics, two columns", folder, *bob, "metrics", "two-columns.txt")
        run("multibio evaluate, two columns", folder, *multibio, "evaluate", "two-columns.txt")
        run("multibio evaluate, two matchers and llr", folder, *multibio, "evaluate", "scores.csv")
        files = "scores.csv", "scores.csv", "--out", "fused.csv"
        run("multibio fuse, two matchers", folder, *multibio, "fuse", *files)


if __name__ == "__main__":
    write_scores(Path.cwd()) if sys.argv[1] == "--write" else main(Path(sys.argv[1]).absolute())
