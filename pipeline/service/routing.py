"""How a route is declared, and what its handler is given."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response

from multibio.pipeline.service import schemas
from multibio.pipeline.service.access import Caller, bound, check_fields
from multibio.pipeline.service.backend import Backend
from multibio.pipeline.service.challenges import Challenges
from multibio.pipeline.service.forms import describe_form, read_form
from multibio.pipeline.service.metrics import Metrics
from multibio.pipeline.service.options import Options
from multibio.pipeline.service.throttle import Throttle
from multibio.pipeline.verbs.tokens import Right, Token

Output = TypeVar("Output")
Handler = TypeVar("Handler", bound=Callable[..., Awaitable[object]])


@dataclass(frozen=True)
class Call:
    """One request that the gate has let in. ``facts`` are its line of the audit log."""

    backend: Backend
    throttle: Throttle
    challenges: Challenges
    metrics: Metrics
    token: Token
    facts: dict[str, Any]

    async def note(self, subjects: Collection[str], **facts: object) -> None:
        """Put people in the audit log, by their ids."""
        self.facts.update(people=await self.backend.ids(subjects), **facts)

    async def read(self, work: Callable[[], Output]) -> Output:
        """Ask something of a gallery that must exist."""
        return await self.backend.read(self.backend.existing(work))

    async def read_or(self, otherwise: Output, work: Callable[[], Output]) -> Output:
        """``read``, with an answer for when there is no gallery yet."""
        return await self.backend.read(lambda: work() if self.backend.gallery.exists() else otherwise)

    async def change(self, work: Callable[[], Output]) -> Output:
        """Change a gallery that must exist, in the token's name."""
        return await self.backend.write(self.token, self.backend.existing(work))


@dataclass(frozen=True)
class Route:
    """One request of the API.

    Attributes:
        handler: Takes a ``Call``, and the ``Form`` if there is one. It gives a response, or what JSON can hold.
        right: What the token needs; None if any token will do.
        answer: The model of its JSON, or else its media type.
        form: The text fields of a POST; None for a GET.
        too_large: What to do about an upload over the limit.
        rehearsal: It decides and saves nothing, so it leaves a challenge for the real request.
    """

    path: str
    handler: Callable[..., Awaitable[object]]
    right: Right | None
    answer: Any
    form: type[Options] | None = None
    too_large: str = "send fewer or smaller files"
    rehearsal: bool = False

    def add_to(
        self,
        router: APIRouter,
        backend: Backend,
        throttle: Throttle,
        challenges: Challenges,
        metrics: Metrics,
    ) -> None:
        async def endpoint(request: Request) -> Response:
            caller: Caller = request.state.caller
            call = Call(backend, throttle, challenges, metrics, caller.token, request.state.audit)
            if self.form is None:
                answer = await self.handler(call)
            else:
                kind = self.form
                form = await read_form(
                    request, kind, backend.traits, lambda n: check_fields(call.token, kind, n)
                )
                await caller.confirm()
                if form.traits:
                    call.facts["traits"] = form.traits
                form = await challenges.applied(bound(form, call.token), call.token, self.rehearsal)
                answer = await self.handler(call, form)
            return answer if isinstance(answer, Response) else schemas.Json(answer)

        is_file = isinstance(self.answer, str)
        router.add_api_route(
            self.path,
            endpoint,
            methods=["POST" if self.form else "GET"],
            name=self.handler.__name__,
            operation_id=self.handler.__name__,
            description=self.handler.__doc__,
            response_model=None if is_file else self.answer,
            responses={200: {"content": {self.answer: {}}}} if is_file else {},
            openapi_extra={"security": [{"token": []}]}
            | (describe_form(self.form, backend.traits) if self.form else {}),
        )


class Routes(list[Route]):
    """The routes of one subject."""

    def add(
        self,
        right: Right | None,
        answer: Any,
        form: type[Options] | None = None,
        *,
        path: str = "",
        **more: Any,
    ) -> Callable[[Handler], Handler]:
        """Declares a handler. The arguments are a ``Route``'s, whose path is by default the handler's name."""

        def declare(handler: Handler) -> Handler:
            own = path or "/" + handler.__name__.rstrip("_").replace("_", "-")
            self.append(Route(own, handler, right, answer, form, **more))
            return handler

        return declare
