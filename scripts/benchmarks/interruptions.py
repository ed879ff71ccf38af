"""Stop writers at random moments and see that nothing is lost: python -m scripts.benchmarks.interruptions [TIMES]

Each writer is a process of its own that enrols synthetic people ten at a time, which refits the gallery as it
grows, removes one of each ten, and reports every step that has returned.
"""

import random
import resource
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from multibio.pipeline import Gallery
from multibio.pipeline.store.address import Place
from scripts.synthetic import vectors as synthetic_vectors

PEOPLE, AT_ONCE = 400, 10


def write(path: Place, prefix: str = "p", most_bytes: int = 0) -> None:
    """The writer's whole job. Run again, it finishes what is left. ``most_bytes`` stands for a full disk."""
    synthetic_vectors.install()
    gallery, people = Gallery(path), synthetic_vectors.identities(PEOPLE, seed=ord(prefix))
    if most_bytes:
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    print("started", flush=True)
    for first in range(0, PEOPLE, AT_ONCE):
        shots = [
            synthetic_vectors.captures(people[first : first + AT_ONCE], first + n, 0.3) for n in range(3)
        ]
        gallery.enroll(
            {f"{prefix}{first + n}": [shot[n] for shot in shots] for n in range(AT_ONCE)}, "vector"
        )
        gallery.remove(f"{prefix}{first}")
        print(first, flush=True)


def start(path: Place, prefix: str = "p", most_bytes: int = 0) -> "subprocess.Popen[str]":
    command = [sys.executable, "-m", __spec__.name, "--write", str(path), prefix, str(most_bytes)]
    writer = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    assert writer.stdout and writer.stdout.readline() == "started\n"
    return writer


def require_whole(path: Place, reported: str, prefix: str = "p") -> None:
    """The gallery is sound, nobody is half there, and every step that the writer reported has happened."""
    steps = [int(step) for step in reported.split()]
    if not (gallery := Gallery(path)).exists():
        assert not steps
        return
    people = gallery.people()
    assert gallery.check() == []
    assert all(counts == {"vector": 3} for counts in people.values())
    for first in steps:
        assert [f"{prefix}{first + n}" in people for n in range(AT_ONCE)] == [False] + [True] * (AT_ONCE - 1)


def interrupt(folder: Path, times: int, how: signal.Signals) -> int:
    """Stop a writer ``times`` times, on a new gallery every few. Gives how many stops cut a commit short."""
    synthetic_vectors.install()
    chance, journals = random.Random(0), 0
    for turn in range(times):
        path = folder / f"{how.name}-{turn // 4}"
        writer = start(path)
        time.sleep(chance.uniform(0, 0.5))
        writer.send_signal(how)
        reported = writer.communicate()[0]
        journals += Path(f"{path}-journal").exists()
        require_whole(path, reported)
    return journals


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write"]:
        write(sys.argv[2], sys.argv[3], int(sys.argv[4]))
    else:
        times = int(sys.argv[1]) if len(sys.argv) > 1 else 100
        with tempfile.TemporaryDirectory() as scratch:
            for how in (signal.SIGKILL, signal.SIGINT):
                cut = interrupt(Path(scratch), times, how)
                print(f"{how.name}: nothing lost in {times} stops, of which {cut} left a journal")
