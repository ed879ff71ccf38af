"""A real scheduler and workers on loopback, in a folder from which no sample can be reached."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from multibio.matchers.networks.models import model_path
from multibio.pipeline import Gallery, compare
from multibio.pipeline.search import candidates, index
from scripts.synthetic import vectors as synthetic_vectors

distributed = pytest.importorskip("distributed")

ROOT = Path(synthetic_vectors.__file__).parents[2]
MANUAL_OPTIONS = re.search(r'^quiet="(.*)"', (ROOT / "docs/scale.md").read_text(), re.MULTILINE)[1].split()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and its three workers' processes."""
    folder = tmp_path_factory.mktemp("cluster")
    environment = os.environ | {"PYTHONPATH": str(ROOT)}

    # A worker that may spill does so at once.
    environment["DASK_DISTRIBUTED__WORKER__MEMORY__TARGET"] = "1e-9"

    def start(role, *options):
        shared = ["--host", "127.0.0.1", "--scheduler-file", "address.json", *MANUAL_OPTIONS]
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *shared, *options]
        return subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)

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


def test_workers_hold_the_index_of_prints(cluster, gallery, folders, monkeypatch):
    monkeypatch.setattr(candidates, "_EXHAUSTIVE_PEOPLE", 0)
    with Gallery(gallery.path, scheduler=cluster[0]) as remote:
        found = remote.identify(folders / "probes")
    assert [one.subject for one in found] == ["p1", "p2", "p3", "p4", "p5", "p6", None]
    assert outcomes(found) == outcomes(gallery.identify(folders / "probes"))


def test_workers_run_a_users_own_model(cluster, data, tmp_path):
    model = shutil.copyfile(model_path("sface"), tmp_path / "mine.onnx")
    people = {one.name: sorted(one.iterdir())[:3] for one in sorted((data / "face/orl").iterdir())[:6]}
    with Gallery(tmp_path / "remote", scheduler=cluster[0]) as remote:
        remote.enroll({name: files[:2] for name, files in people.items()}, "face", matcher=model)
        found = remote.identify([files[2] for files in people.values()], top=1)
    assert [one.candidates[0].subject for one in found] == list(people)


def test_the_options_of_the_manual_serve_http_on_loopback_alone(cluster):
    with distributed.Client(cluster[0]) as client:
        addresses = client.run(lambda dask_worker: dask_worker.http_server.address).values()
        assert {
            *addresses,
            client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.http_server.address),
        } == {"127.0.0.1"}


def test_workers_write_no_template_to_disk(cluster, vectors, tmp_path):
    people = vectors.identities(20)
    with Gallery(tmp_path / "g", "secret", cluster[0]) as remote, distributed.Client(cluster[0]) as client:
        remote.enroll({f"p{n}": vector for n, vector in enumerate(people)}, "vector")
        assert remote.identify(people[3]).subject == "p3"
        held = client.run(
            lambda dask_worker: (len(dask_worker.data.fast), len(dask_worker.data.slow))
        ).values()
    in_memory, on_disk = map(sum, zip(*held, strict=True))
    assert in_memory > on_disk == 0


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
