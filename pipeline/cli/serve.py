"""The command ``serve``."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from multibio.pipeline.cli.options import Fmr, GalleryPath, KeyFile, Matchers, open_gallery

if TYPE_CHECKING:
    from multibio.pipeline.gallery import Gallery
    from multibio.pipeline.service import Tokens

_EXTRA = ("fastapi", "prometheus_client", "python_multipart", "uvicorn")
_FULL, _VERIFY = "MULTIBIO_TOKEN", "MULTIBIO_VERIFY_TOKEN"


def serve(
    gallery: GalleryPath,
    port: Annotated[int, Option(metavar="N", help="0 takes any that is free.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    modality: Annotated[
        list[str] | None, Option(metavar="TRAIT", help="Serve only this trait. Repeatable.")
    ] = None,
    matcher: Matchers = None,
    fmr: Fmr = 0.001,
    require: Annotated[
        list[str] | None,
        Option(metavar="TRAITS", help="What a claim needs, or 'any'. By default, all that were enrolled."),
    ] = None,
    max_upload: Annotated[float, Option(metavar="MB", help="The most that one request may hold.")] = 32,
    queue: Annotated[int, Option(metavar="N", help="The most requests of a token in hand at once.")] = 32,
    audit: Annotated[
        Path | None, Option(metavar="FILE", help="The audit log.  [default: GALLERY.audit.jsonl]")
    ] = None,
    trust_proxy: Annotated[
        list[str] | None,
        Option(metavar="ADDRESS", help="Log the client that this proxy, or network, names. Repeatable."),
    ] = None,
    certificate: Annotated[Path | None, Option(metavar="FILE.pem", help="Serve HTTPS with it.")] = None,
    certificate_key: Annotated[Path | None, Option(metavar="FILE.pem", help="Its private key.")] = None,
    key_file: KeyFile = None,
) -> None:
    """Serve a gallery over HTTP, with a page for capture and review.

    It takes the tokens of `multibio token add`, MULTIBIO_TOKEN, and MULTIBIO_VERIFY_TOKEN, which can only verify.
    Without either of the first two, new ones are made and printed.
    """
    _require_extra()

    import logging

    from multibio.datasets.notices import log
    from multibio.pipeline.cli.console import say, show
    from multibio.pipeline.service import Server, Settings

    settings = Settings(
        modalities=modality or (),
        matcher=matcher,
        fmr=fmr,
        require=require,
        max_upload_mb=max_upload,
        queue=queue,
        audit=audit,
        proxies=trust_proxy or (),
        host=host,
        port=port,
        certificate=certificate,
        certificate_key=certificate_key,
    )
    with _sigterm() as stopping, suppress(KeyboardInterrupt), ExitStack() as stack:
        opened = open_gallery(gallery, key_file)
        tokens = _tokens(opened)
        server = Server(opened, tokens, settings)
        log.setLevel(logging.INFO)  # the progress of one request is of no use on the terminal
        stack.enter_context(server)
        if not opened.exists():
            place = opened.path.absolute() if isinstance(opened.path, Path) else gallery
            say(f"There is no gallery at {place}. The first enrolment will create it.")
        show(f"Serving {gallery} at {server.url}, with its audit log in {server.audit.path}")
        _show_links(server.url, tokens)
        server.warm_up(stopping.is_set)
        if not stopping.is_set():
            say("Ready. Ctrl-C stops it.")
        server.wait(stopping.is_set)


def _require_extra() -> None:
    from importlib.util import find_spec

    from multibio.datasets import InputError

    if not all(map(find_spec, _EXTRA)):
        raise InputError('serving needs the extra "serve". In your clone of multibio: pip install ".[serve]"')


@contextmanager
def _sigterm() -> Iterator[threading.Event]:
    """An event that SIGTERM sets. An exception could strike inside a library, and leave a lock held."""
    stopping = threading.Event()
    before = signal.signal(signal.SIGTERM, lambda *_: None if stopping.is_set() else stopping.set())
    try:
        yield stopping
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN if stopping.is_set() else before)


def _tokens(gallery: "Gallery") -> "Tokens":
    """Once a gallery has had a named token, none is made up: revoking the last must not open it again."""
    from multibio.pipeline.cli.console import say
    from multibio.pipeline.service.access import Tokens, new_token

    full, verify = os.environ.get(_FULL) or None, os.environ.get(_VERIFY) or None
    if gallery.exists() and gallery.tokens(revoked=True):
        names = ", ".join(token.name for token in gallery.tokens()) or "none"
        say(f"The gallery's tokens: {names}. `multibio token add` makes one.")
    elif not full:
        return Tokens(new_token(), verify or new_token())
    return Tokens(full, verify)


def _show_links(url: str, tokens: "Tokens") -> None:
    """A token that the operator gave is never printed. A fragment stays in the browser, so nothing logs it."""
    for title, variable, token in (("Open", _FULL, tokens.full), ("Verify only", _VERIFY, tokens.verify)):
        if os.environ.get(variable):
            print(f"{title + ':':13}{url}/ and enter the token in {variable}", flush=True)
        elif token:
            print(f"{title + ':':13}{url}/#token={token}", flush=True)
