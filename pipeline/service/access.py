"""The two tokens: one that can do everything, and one that can only verify."""

import re
import secrets
from dataclasses import dataclass, field
from hashlib import sha256
from hmac import compare_digest
from typing import Literal

from multibio.datasets import InputError

Role = Literal["full", "verify"]

STRONG_LENGTH = 16  # characters: guesses of a token are not slowed, so a shorter one may be found


def new_token() -> str:
    return secrets.token_urlsafe(24)


@dataclass(frozen=True)
class Tokens:
    """Without ``verify``, there is only the full token."""

    full: str = field(repr=False)
    verify: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not all(re.fullmatch("[!-~]+", token) for token in self._by_role().values()):
            raise InputError("a token is made of ASCII letters, digits and signs, with no spaces")
        if self.full == self.verify:
            raise InputError("the verify-only token must differ from the full one")

    @property
    def weak(self) -> bool:
        return any(len(token) < STRONG_LENGTH for token in self._by_role().values())

    def role_of(self, authorization: str) -> Role | None:
        """Who sent an ``Authorization`` header. Digests are compared, so time does not even tell a length."""
        scheme, _, given = authorization.partition(" ")
        digest = sha256(given.strip().encode()).digest()
        roles = [
            role
            for role, token in self._by_role().items()
            if compare_digest(digest, sha256(token.encode()).digest())
        ]
        return roles[0] if roles and scheme.lower() == "bearer" else None

    def _by_role(self) -> dict[Role, str]:
        return {"full": self.full} if self.verify is None else {"full": self.full, "verify": self.verify}
