"""Named tokens for the service: making one, finding whose a secret is, and revoking."""

import hashlib
import re
import secrets
from dataclasses import replace
from typing import cast, get_args

from multibio.datasets import InputError
from multibio.datasets.attributes import Where, conditions
from multibio.matchers.liveness import Camera
from multibio.pipeline.inputs import require_rate
from multibio.pipeline.records.audit import now
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.tokens import Right, Token
from multibio.pipeline.verbs.choice import ANY, Names, listed, required_traits

__all__ = ["FULL", "VERIFY_ONLY", "Right", "Token", "add_token", "find_token", "list_tokens", "revoke_token"]

FULL, VERIFY_ONLY = Token("full", ["admin"]), Token("verify", ["verify"])
"""The two that a service is given at its start. No stored token may pass for them in a log."""

_NAME = re.compile(r"\w[\w.-]{0,63}")
_PREFIX = "multibio_"  # lets scanners find a leaked secret, and spares the gallery a look-up for any other
_SECRET_BYTES = 32  # beyond any search, so a fast hash with no salt is enough


def add_token(
    database: Database,
    name: str,
    can: Names,
    require: Names,
    fmr: float | None,
    where: Where,
    live: bool | None,
    camera: Camera | None,
    challenge: bool,
) -> str:
    """Store a token, and give its secret. The arguments are those of ``Gallery.add_token``."""
    if not _NAME.fullmatch(name):
        raise InputError(f"a token's name is up to 64 letters, digits, dots and dashes, not {name[:80]!r}")
    if name.casefold() in (FULL.name, VERIFY_ONLY.name):
        raise InputError(f"the logs call a variable's token {name}; choose another name", code="name-taken")
    require_rate("fmr", fmr)
    traits = sorted(required_traits(require)) or ([ANY] if listed(require) else [])
    admitted = {attribute: sorted(values) for attribute, values in conditions(where).items()}
    if not isinstance(camera, Camera | None):
        raise TypeError(f"camera must be a Camera, such as Camera.read(file), not {camera!r}")
    rights = _rights(can)
    if live is None:
        live = bool(camera or challenge or {"verify", "identify"}.intersection(rights))
    if not live and (camera or challenge):
        raise InputError("a token that does not check liveness can have no camera and no challenge")
    token = Token(name, rights, traits, fmr, admitted, now(), live=live, camera=camera, challenge=challenge)
    if token.is_admin and admitted:
        raise InputError(
            "an admin token reaches everyone, so it cannot be held to people with some attributes"
        )
    secret = _PREFIX + secrets.token_urlsafe(_SECRET_BYTES)
    with database.writing(create=True) as session:
        tokens = session.tokens.read()
        if any(one.name == name and not one.revoked for one in tokens.values()):
            raise InputError(f"there is a token called {name} already; revoke it first", code="name-taken")
        session.tokens.write(tokens | {_digest(secret): token})
        session.audit.record("add token", token=name, can=token.can)
    return secret


def revoke_token(database: Database, name: str) -> None:
    with database.writing() as session:
        tokens = session.tokens.read()
        named = {digest: one for digest, one in tokens.items() if one.name == name and not one.revoked}
        if not named:
            raise InputError(f"there is no token called {name!r}", code="unknown-token")
        session.tokens.write(tokens | {digest: replace(one, revoked=now()) for digest, one in named.items()})
        session.audit.record("revoke token", token=name)


def list_tokens(database: Database, revoked: bool) -> list[Token]:
    with database.reading() as session:
        return [token for token in session.tokens.read().values() if revoked or not token.revoked]


def find_token(database: Database, secret: str) -> Token | None:
    """Nothing is remembered between calls, so a revocation holds everywhere at once."""
    if not secret.startswith(_PREFIX) or not database.exists():
        return None
    with database.reading() as session:
        token = session.tokens.read().get(_digest(secret))
    return None if token is None or token.revoked else token


def _rights(can: Names) -> list[Right]:
    rights, known = list(dict.fromkeys(listed(can))), get_args(Right)
    if not rights or not set(rights) <= set(known):
        raise InputError(f"a token's rights are among {', '.join(known)}, not {','.join(rights)!r}")
    return cast(list[Right], rights)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()
