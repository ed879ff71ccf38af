import json
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from multibio.pipeline import Gallery
from multibio.pipeline.service import Server, Settings, Tokens
from multibio.pipeline.service.access import new_token


class Running:
    """A server on a free port of loopback, with a client for each token and one with none."""

    def __init__(self, gallery, server, tokens, stack):
        self.gallery, self.server, self.tokens, self.url = gallery, server, tokens, server.url
        self._stack = stack
        self.full, self.kiosk, self.nobody = map(self.client_of, (tokens.full, tokens.verify, None))

    def token(self, name, can, live=False, **limits):
        """A client with a new named token. Synthetic faces are not live, so by default it does not ask that."""
        return self.client_of(self.gallery.add_token(name, can, live=live, **limits))

    def client_of(self, secret):
        headers = {"Authorization": f"Bearer {secret}"} if secret else {}
        client = httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)
        return self._stack.enter_context(client)

    def post(self, path, samples, client=None, **options):
        """``samples`` has each field's list of files, as their contents."""
        parts = [
            (field, (f"{n}.bin", one)) for field, all_ in samples.items() for n, one in enumerate(all_, 1)
        ]
        for name, value in options.items():
            parts += [(name, (None, str(one))) for one in (value if isinstance(value, list) else [value])]
        return (client or self.full).post(path, files=parts)

    def names(self):
        return [person["subject"] for person in self.full.get("/people").json()]

    def audit(self):
        return [json.loads(line) for line in self.server.audit.path.read_text().splitlines()]


@pytest.fixture(scope="session")
def running():
    @contextmanager
    def start(gallery, warm=True, modalities=("signature",), **settings):
        tokens = Tokens(new_token(), new_token())
        with ExitStack() as stack:
            server = Server(gallery, tokens, Settings(port=0, modalities=modalities, **settings))
            stack.enter_context(server)
            if warm:
                server.warm_up()
            yield Running(gallery, server, tokens, stack)

    return start


@pytest.fixture(scope="session")
def signed(synthetic):
    """``signed(person)`` gives four signatures, the trait that is quickest to match."""
    return lambda person: [sample.source for sample in synthetic("signature", person)]


@pytest.fixture
def serve(running, signed, tmp_path):
    """``serve(**settings)`` serves a new gallery with three signatures each of ``ada`` and ``bo``."""
    gallery = Gallery(tmp_path / "signed.gallery")
    gallery.enroll({"ada": signed(1)[:3], "bo": signed(2)[:3]}, "signature")
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(running(gallery, **settings))


@pytest.fixture(scope="session")
def two_traits(running, folders, tmp_path_factory):
    """The faces and prints of ``people/``, served. Tests leave its people as they are."""
    gallery = Gallery(tmp_path_factory.mktemp("served") / "people.gallery")
    gallery.enroll(folders / "people", matcher="gabor")
    with running(gallery, modalities=["face", "fingerprint", "signature"]) as service:
        yield service
