"""What the operator decides when the service starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import ip_network
from pathlib import Path

from multibio.datasets import InputError
from multibio.fusion.decision import DEFAULT_FMR
from multibio.pipeline.inputs import require_rate
from multibio.pipeline.verbs.choice import Names


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of ``multibio serve``.

    Attributes:
        modalities: The traits that are served; by default, all.
        matcher: In place of the default, for traits that the gallery does not have yet.
        fmr: For verifications that name no rate, where the token fixes none.
        require: Likewise, the traits that a claim needs.
        max_upload_mb: The most that one request may hold, in millions of bytes.
        queue: How many requests of each token may be in hand at once.
        audit: The audit log; by default, beside the gallery.
        proxies: The addresses or networks whose ``X-Forwarded-For`` is believed.
        port: 0 takes any that is free.
        certificate, certificate_key: PEM files, for HTTPS. The first may hold the key too.
    """

    modalities: Sequence[str] = ()
    matcher: Names = None
    fmr: float = DEFAULT_FMR
    require: Names = None
    max_upload_mb: float = 32
    queue: int = 32
    audit: Path | None = None
    proxies: Sequence[str] = ()
    host: str = "127.0.0.1"
    port: int = 8000
    certificate: Path | None = None
    certificate_key: Path | None = None

    def __post_init__(self) -> None:
        require_rate("fmr", self.fmr)
        if not (0 < self.max_upload_mb < float("inf") and self.queue > 0):
            raise InputError("the upload limit and the queue's length must be positive numbers")
        if not 0 <= self.port < 2**16:
            raise InputError(f"a port is a number from 0 to 65535, not {self.port}")
        for proxy in self.proxies:
            try:
                ip_network(proxy)
            except ValueError:
                raise InputError(
                    f"a proxy is an address or a network, such as 10.0.0.0/24, not {proxy!r}"
                ) from None
        if self.certificate_key and not self.certificate:
            raise InputError("a certificate's key needs the certificate too")

    @property
    def max_upload(self) -> int:
        """In bytes."""
        return round(self.max_upload_mb * 1e6)
