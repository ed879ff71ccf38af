"""The service's named tokens inside one transaction. They are one sealed document, with a hash of each secret."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal

from multibio.matchers.liveness import Camera
from multibio.pipeline.store.contract import Rows
from multibio.pipeline.store.sealing import Seal

Right = Literal["verify", "identify", "enroll", "metrics", "admin"]

_DOCUMENT = "tokens"


@dataclass(frozen=True)
class Token:
    """What the holder of a secret may do.

    Attributes:
        can: Its rights. ``admin`` includes the others.
        require: The traits that its claims, searches and enrolments need, or ``any``; empty if it fixes none.
        fmr: The share of strangers that may pass one of its claims or searches, if it fixes that.
        where: For each attribute, the values of which the people whom it admits must have one.
        created, revoked: When, in ISO 8601.
        live: The faces of its claims, searches and enrolments must be live.
        camera: The profile by which they are judged.
        challenge: They must come as a clip of the turn that the service asked for.
    """

    name: str
    can: Sequence[Right]
    require: Sequence[str] = ()
    fmr: float | None = None
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    created: str | None = None
    revoked: str | None = None
    live: bool = False
    camera: Camera | None = None
    challenge: bool = False

    @property
    def is_admin(self) -> bool:
        return "admin" in self.can

    def may(self, right: Right) -> bool:
        return self.is_admin or right in self.can


class Tokens:
    def __init__(self, rows: Rows, seal: Seal) -> None:
        self._rows, self._seal = rows, seal

    def read(self) -> dict[str, Token]:
        """Every token there has been, from the first, by the hash of its secret."""
        sealed = self._rows.document(_DOCUMENT)
        stored = {} if sealed is None else json.loads(self._seal.open(sealed, _DOCUMENT))
        for fields in stored.values():
            if fields.get("camera"):
                fields["camera"] = Camera(**fields["camera"])
        return {digest: Token(**fields) for digest, fields in stored.items()}

    def write(self, tokens: Mapping[str, Token]) -> None:
        content = json.dumps({digest: asdict(token) for digest, token in tokens.items()})
        self._rows.put_document(_DOCUMENT, self._seal.close(content.encode(), _DOCUMENT))
