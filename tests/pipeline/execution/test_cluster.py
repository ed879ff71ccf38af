"""A real scheduler and workers on loopback, in a folder from which no sample can be reached."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from multibio.pipeline import Gallery, compare
from multibio.pipeline.search import index
from scripts.synthetic import vectors as synthetic_vectors

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and its three workers' processes."""
    folder = tmp_path_factory.mktemp("cluster")
    environment = os.environ | {"PYTHONPATH": str(Path(synthetic_vectors.__file__).parents[2])}

    def start(role, *options):
        shared = ["--host", "127.0.0.1", "--scheduler-file", "address.json", "--no-dashboard"]
        command = [
            sys.executable,
            "-m",
            f"distributed.cli.dask_{role}",
            *shared,
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        return subprocess.Popen([*command, *options], cwd=folder, env=environment, stderr=subprocess.DEVNULL)

    scheduler = start("scheduler", "--port", "0")
    workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(3)]
    try:
        with distributed.Client(scheduler_file=folder / "address.json", timeout=120) as client:
            client.wait_for_workers(3, timeout=120)
        yield json.loads((folder / "address.json").read_text())["address"], workers
    finally:
        for process in [*workers, scheduler]:
            process.kill()
            process.wait()


def outcomes(found):
    return [
        (one.probe, one.decision, [(c.subject, round(c.score, 3)) for c in one.candidates]) for one in found
    ]


def test_a_cluster_gives_the_same_results(cluster, gallery, folders, tmp_path, monkeypatch):
    monkeypatch.chdir(folders)
    with Gallery(tmp_path / "remote", scheduler=cluster[0]) as remote:
        assert sum(remote.enroll("people", matcher="gabor").added.values()) == 36
        assert outcomes(remote.identify("probes")) == outcomes(gallery.identify("probes"))
    assert list(compare("probes", None, "fingerprint", scheduler=cluster[0])) == list(
        compare("probes", None, "fingerprint")
    )


def test_a_search_outlives_a_worker(cluster, vectors, tmp_path, monkeypatch):
    monkeypatch.setattr(index, "_SHARD_BYTES", 1)
    people = vectors.identities(1500)
    local = Gallery(tmp_path / "g")
    local.enroll({f"p{n}": vector for n, vector in enumerate(people)}, "vector")
    probes = list(vectors.captures(people[::2], 1))
    with Gallery(local.path, scheduler=cluster[0]) as remote:
        found = []
        for one in remote.identify_each(probes):
            if len(found) == 100:
                cluster[1][0].kill()
                time.sleep(0.2)
            found.append(one)
    assert outcomes(found) == outcomes(local.identify(probes))
