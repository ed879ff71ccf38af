"""Challenges: the server picks the ways in which a head must turn, and takes one answer, for a short time."""

import asyncio
import time
from collections import OrderedDict
from dataclasses import replace
from hashlib import sha256
from secrets import choice, token_urlsafe
from typing import cast, get_args

from multibio.matchers.liveness import CHECKED_TRAIT, Direction, LiveCheck
from multibio.pipeline.service.forms import Form, Kind
from multibio.pipeline.service.options import LiveOptions
from multibio.pipeline.service.schemas import Challenge, Refusal
from multibio.pipeline.service.throttle import MEMORY
from multibio.pipeline.store.contract import Ledger
from multibio.pipeline.verbs.tokens import Token

TURNS = 4  # so that a recording fits one challenge in 16 at most
LIFETIME = 60  # seconds: time to record the turns and to send them, but not to make a video to order


class Challenges:
    """Those that are open. They are in the ledger if servers share the gallery, so any server takes the answer."""

    def __init__(self, ledger: Ledger | None) -> None:
        self._ledger = ledger
        self._deadlines: OrderedDict[str, float] = OrderedDict()  # by key, the earliest first

    async def issue(self, token: Token) -> Challenge:
        turns = [choice(get_args(Direction)) for _ in range(TURNS)]
        challenge = ".".join([*turns, token_urlsafe()])
        if self._ledger:
            await asyncio.to_thread(self._ledger.forget_failures, MEMORY)  # which drops unanswered ones too
            await asyncio.to_thread(self._ledger.take_turn, _key(token, challenge), LIFETIME)
        else:
            while self._deadlines and next(iter(self._deadlines.values())) < time.monotonic():
                self._deadlines.popitem(last=False)
            self._deadlines[_key(token, challenge)] = time.monotonic() + LIFETIME
        return Challenge(challenge=challenge, turns=turns, seconds=LIFETIME)

    async def applied(self, form: Form[Kind], token: Token, rehearsal: bool) -> Form[Kind]:
        """A form with the check of liveness that it and its token ask for. That spends its challenge."""
        options = form.options
        if not isinstance(options, LiveOptions):
            return form
        if not options.challenge:
            if token.challenge and CHECKED_TRAIT in form.traits:
                reason = "this token takes a face only as a clip that answers a challenge"
                raise Refusal(422, reason, code="needs-challenge")
            return replace(form, live=options.live and LiveCheck(token.camera))
        if CHECKED_TRAIT not in form.traits:
            raise Refusal(422, "a challenge is answered by a clip of a face", code="missing-trait")
        *turns, _ = options.challenge.split(".")
        is_formed = len(turns) == TURNS and set(turns) <= set(get_args(Direction))
        if not is_formed or not (rehearsal or await self._spend(token, options.challenge)):
            raise Refusal(
                422, "the challenge is used, expired or unknown; ask for another", code="bad-challenge"
            )
        return replace(
            form,
            options=options.model_copy(update={"challenge": ""}),
            live=LiveCheck(token.camera, cast(list[Direction], turns)),
        )

    async def _spend(self, token: Token, challenge: str) -> bool:
        if self._ledger:
            return await asyncio.to_thread(self._ledger.spend_turn, _key(token, challenge))
        return time.monotonic() < self._deadlines.pop(_key(token, challenge), 0)


def _key(token: Token, challenge: str) -> str:
    """It covers the turns and the token, so neither can be swapped."""
    return sha256(f"challenge {token.name} {challenge}".encode(errors="surrogatepass")).hexdigest()
