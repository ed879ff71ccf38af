"""The status and the words of whatever goes wrong in a request."""

from starlette.exceptions import HTTPException

from multibio.datasets import InputError
from multibio.datasets.notices import log
from multibio.matchers.contract import ModelUnavailable
from multibio.pipeline.service.schemas import Refusal
from multibio.pipeline.store.errors import GalleryError
from multibio.pipeline.verbs.tokens import Token

_STATUSES = {"unknown-subject": 404, "unknown-sample": 404, "unknown-token": 404, "name-taken": 409}


def refusal_for(error: Exception, token: Token | None) -> Refusal:
    """What is wrong with the gallery or a model names the server's files, and is told only to an admin."""
    match error:
        case Refusal():
            return error
        case HTTPException():
            return Refusal(error.status_code, error.detail.lower())
        case GalleryError() | ModelUnavailable():
            log.error("%s", error)
            return Refusal(503, str(error) if token and token.is_admin else "out of service")
        case InputError():
            return Refusal(_STATUSES.get(error.code, 422), str(error), code=error.code)
    return Refusal(500, "the service failed; its output says how")
