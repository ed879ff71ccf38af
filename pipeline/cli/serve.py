"""The command ``serve``."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from multibio.pipeline.cli.options import Fmr, GalleryPath, KeyFile, Matchers, open_gallery

if TYPE_CHECKING:
    from multibio.pipeline.service import Tokens

_EXTRA = ("fastapi", "python_multipart", "uvicorn")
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
    certificate: Annotated[Path | None, Option(metavar="FILE.pem", help="Serve HTTPS with it.")] = None,
    certificate_key: Annotated[Path | None, Option(metavar="FILE.pem", help="Its private key.")] = None,
    key_file: KeyFile = None,
) -> None:
    """Serve a gallery over HTTP, with a page for capture and review.

    The tokens are MULTIBIO_TOKEN, and MULTIBIO_VERIFY_TOKEN, which can only verify. Without the first, new ones
    are made and printed.
    """
    _require_extra()

    import logging
    import signal
    from contextlib import suppress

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
        host=host,
        port=port,
        certificate=certificate,
        certificate_key=certificate_key,
    )
    tokens = _tokens()
    server = Server(open_gallery(gallery, key_file), tokens, settings)
    log.setLevel(logging.INFO)  # the progress of one request is of no use on the terminal
    with suppress(KeyboardInterrupt), server:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if not gallery.exists():
            say(f"There is no gallery at {gallery.absolute()}. The first enrolment will create it.")
        show(f"Serving {gallery} at {server.url}, with its audit log in {server.audit.path}")
        _show_links(server.url, tokens)
        server.warm_up()
        say("Ready. Ctrl-C stops it.")
        server.wait()


def _require_extra() -> None:
    from importlib.util import find_spec

    from multibio.datasets import InputError

    if not all(map(find_spec, _EXTRA)):
        raise InputError('serving needs the extra "serve". In your clone of multibio: pip install ".[serve]"')


def _tokens() -> "Tokens":
    from multibio.pipeline.service.access import Tokens, new_token

    full, verify = os.environ.get(_FULL), os.environ.get(_VERIFY) or None
    return Tokens(full, verify) if full else Tokens(new_token(), verify or new_token())


def _show_links(url: str, tokens: "Tokens") -> None:
    """A token that the operator gave is never printed. A fragment stays in the browser, so nothing logs it."""
    for title, variable, token in (("Open", _FULL, tokens.full), ("Verify only", _VERIFY, tokens.verify)):
        if os.environ.get(variable):
            print(f"{title + ':':13}{url}/ and enter the token in {variable}", flush=True)
        elif token:
            print(f"{title + ':':13}{url}/#token={token}", flush=True)
