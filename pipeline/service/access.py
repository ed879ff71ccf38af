"""Whose a request is, and what their token lets them choose."""

import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from hashlib import sha256
from hmac import compare_digest

from multibio.datasets import InputError
from multibio.pipeline.service.backend import Backend
from multibio.pipeline.service.forms import Form, Kind
from multibio.pipeline.service.options import ComparisonOptions, LiveOptions, Options
from multibio.pipeline.service.schemas import Refusal
from multibio.pipeline.verbs.tokens import FULL, VERIFY_ONLY, Token

STRONG_LENGTH = 16  # characters: guesses of a token are not slowed, so a shorter one may be found


def new_token() -> str:
    return secrets.token_urlsafe(24)


@dataclass(frozen=True)
class Tokens:
    """What a server takes beside the gallery's named tokens: an admin's secret, and one that only verifies."""

    full: str | None = field(default=None, repr=False)
    verify: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not all(re.fullmatch("[!-~]+", secret) for secret, _ in self._given()):
            raise InputError("a token is made of ASCII letters, digits and signs, with no spaces")
        if self.full and self.full == self.verify:
            raise InputError("the verify-only token must differ from the full one")

    @property
    def weak(self) -> bool:
        return any(len(secret) < STRONG_LENGTH for secret, _ in self._given())

    def token_of(self, secret: str) -> Token | None:
        """Digests are compared, so time does not even tell a length."""
        digest = sha256(secret.encode()).digest()
        found = [
            token for own, token in self._given() if compare_digest(digest, sha256(own.encode()).digest())
        ]
        return next(iter(found), None)

    def _given(self) -> list[tuple[str, Token]]:
        return [
            (own, token) for own, token in ((self.full, FULL), (self.verify, VERIFY_ONLY)) if own is not None
        ]


class Caller:
    """Who sent an ``Authorization`` header. ``token`` is theirs once ``confirm`` has returned."""

    token: Token

    def __init__(self, authorization: str, tokens: Tokens, backend: Backend) -> None:
        scheme, _, secret = authorization.partition(" ")
        self._secret = secret.strip() if scheme.lower() == "bearer" else ""
        self._tokens, self._backend = tokens, backend

    async def confirm(self) -> Token:
        """Look the token up. This is done again after an upload, during which it may have been revoked."""
        token = self._tokens.token_of(self._secret) or await self._backend.token_of(self._secret)
        if token is None:
            raise Refusal(401, "the token is missing or wrong; send it as `Authorization: Bearer TOKEN`")
        self.token = token
        return token


def check_fields(token: Token, kind: type[Options], names: Collection[str]) -> None:
    """Refuse the text fields that need ``admin``, and those that the token has fixed."""
    barred = set(names) & _fixed(token, kind).keys() if token.is_admin else set(names) - kind.unrestricted
    if barred:
        raise Refusal(403, f"this token cannot set {', '.join(sorted(barred))}")


def bound(form: Form[Kind], token: Token) -> Form[Kind]:
    """A form with what the token has fixed."""
    return replace(form, options=form.options.model_copy(update=_fixed(token, type(form.options))))


def _fixed(token: Token, kind: type[Options]) -> dict[str, object]:
    fixed: dict[str, object] = {"live": token.live} if issubclass(kind, LiveOptions) else {}
    if issubclass(kind, ComparisonOptions):
        where = [f"{name}={value}" for name, values in token.where.items() for value in values]
        fixed |= {"require": [*token.require], "fmr": token.fmr, "fpir": token.fmr, "where": where}
    return {name: value for name, value in fixed.items() if value and name in kind.model_fields}
