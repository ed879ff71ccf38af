import multiprocessing

from threadpoolctl import threadpool_info, threadpool_limits

from multibio.pipeline import compare
from multibio.pipeline.execution import parallel, processes


def blas_threads(_=None):
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_blas_keeps_to_one_thread_only_while_a_batch_runs(monkeypatch):
    monkeypatch.setenv("MULTIBIO_THREADS", "2")
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        assert list(parallel(blas_threads, range(3))) == [{1}] * 3
        assert blas_threads() == before


def test_processes_start_only_when_asked_and_give_the_same_results(synthetic, monkeypatch):
    samples = [*synthetic("signature", 1), *synthetic("signature", 2), b"junk"]
    monkeypatch.setenv("MULTIBIO_THREADS", "2")
    monkeypatch.setattr(processes, "_LONG", 4)
    monkeypatch.setattr(processes, "_FIRST", 2)
    started, start = [], multiprocessing.context.SpawnProcess.start
    monkeypatch.setattr(
        multiprocessing.context.SpawnProcess, "start", lambda p: (started.append(p), start(p))
    )
    on_threads = list(compare(samples, None, "signature"))
    assert not started
    monkeypatch.setenv(processes.VARIABLE, "1")
    assert list(compare(samples, None, "signature")) == on_threads
    assert started
    assert not any(process.is_alive() for process in started)
