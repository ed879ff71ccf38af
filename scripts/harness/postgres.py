"""A PostgreSQL server of one's own, in a temporary folder, which listens only on a Unix socket there."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import psutil
import psycopg

_START_SECONDS = 60

# The folder is private, so its owner needs no password. Every other role does.
_ACCESS = "local all admin trust\nlocal all all scram-sha-256\n"


def programs() -> Path | None:
    """The folder of the server's programs. Debian keeps it off the path."""
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)]
    return next((Path(one).resolve().parent for one in found if one), None)


class Postgres:
    """It runs inside a ``with`` block. Unless ``durable``, it survives being killed, but not a power cut."""

    def __init__(self, durable: bool = False) -> None:
        self._durable = durable

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="multibio-"))
        self._user: dict[str, Any] = {}
        if os.geteuid() == 0:  # which PostgreSQL refuses
            shutil.chown(self.folder, "nobody")
            self._user = {"user": "nobody", "group": "nogroup", "extra_groups": []}
        if self._run("initdb", "--username=admin", "--no-sync", "--encoding=UTF8", "--locale=C").wait():
            raise RuntimeError((self.folder / "log").read_text())
        (self.folder / "data/pg_hba.conf").write_text(_ACCESS)
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.send_signal(signal.SIGQUIT)
        self._server.wait()
        shutil.rmtree(self.folder)

    def address(self, gallery: str = "", user: str = "admin") -> str:
        return f"postgresql://{user}@/postgres?host={self.folder}&port=5432" + (
            gallery and f"&gallery={gallery}"
        )

    def connect(self) -> psycopg.Connection:
        return psycopg.connect(self.address(), autocommit=True)

    def start(self) -> None:
        options = ["-k", str(self.folder), "-p", "5432", "-h", "", *([] if self._durable else ["-F"])]
        self._server, deadline = self._run("postgres", *options), time.monotonic() + _START_SECONDS
        while self._server.poll() is None and time.monotonic() < deadline:
            with suppress(psycopg.OperationalError), self.connect():
                return
            time.sleep(0.05)
        raise RuntimeError((self.folder / "log").read_text())

    def kill(self) -> None:
        """As a crash does, with no chance to clean up."""
        processes = self._signal(signal.SIGKILL)
        self._server.wait()
        while any(map(_is_alive, processes)):
            time.sleep(0.01)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Meanwhile, it takes connections and statements, and answers none."""
        self._signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._signal(signal.SIGCONT)

    def processor_seconds(self) -> float:
        """What all its processes have used so far."""
        server = psutil.Process(self._server.pid)
        return sum(sum(process.cpu_times()[:4]) for process in [server, *server.children()])

    def _signal(self, how: signal.Signals) -> list[psutil.Process]:
        (server := psutil.Process(self._server.pid)).suspend()  # so that it starts no more children
        for process in (processes := [*server.children(), server]):
            with suppress(psutil.NoSuchProcess):
                process.send_signal(how)
        return processes

    def _run(self, program: str, *options: str) -> "subprocess.Popen[bytes]":
        folder = programs() or Path()
        with (self.folder / "log").open("ab") as log:
            command = [folder / program, "-D", self.folder / "data", *options]
            return subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, **self._user)


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
