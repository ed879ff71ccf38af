"""A gallery over HTTP, with a page for capture and review. It needs the extra ``serve``.

A request passes the ``gate`` (token, right, size, a place in the queue), is read by ``forms``, and is taken by
one of the ``routes`` to the ``backend``, which calls the library.
"""

from multibio.pipeline.service.access import Tokens
from multibio.pipeline.service.audit import opaque_id
from multibio.pipeline.service.server import Server
from multibio.pipeline.service.settings import Settings

__all__ = ["Server", "Settings", "Tokens", "opaque_id"]
