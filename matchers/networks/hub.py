"""One request for a file on the Hugging Face hub, which soon gives up when there is no network."""

import os
import queue
import threading
from collections.abc import Iterator

ANSWER_SECONDS = 4.0  # for the hub's first byte, name look-up included, so that being offline is soon known
STALL_SECONDS = 30.0  # for each later piece
MOST_BYTES = 64 * 2**20  # twice the largest model


class DownloadFailed(Exception):
    """The message is the cause."""


def pieces(repository: str, file: str, revision: str) -> Iterator[tuple[bytes, int]]:
    """The file piece by piece, each with the announced size of the whole.

    A thread does the request, because a socket's timeout covers neither the name look-up nor the sum of the
    attempts on a host's many addresses. The hub's own download call retries for minutes.
    """
    from huggingface_hub import constants, get_session, hf_hub_url

    if constants.HF_HUB_OFFLINE:
        raise DownloadFailed("HF_HUB_OFFLINE asks to stay offline")
    endpoint = os.environ.get("HF_ENDPOINT", "").rstrip("/") or None
    url = hf_hub_url(repository, file, revision=revision, endpoint=endpoint)
    arrivals: queue.SimpleQueue[tuple[bytes, int] | str | None] = queue.SimpleQueue()

    def request() -> str | None:
        """Pass on the pieces, and return what went wrong, if anything."""
        try:
            with get_session().stream("GET", url, timeout=STALL_SECONDS, follow_redirects=True) as response:
                if response.status_code != 200:
                    return f"the hub answered {response.status_code} {response.reason_phrase}"
                size = 0
                for piece in response.iter_bytes():
                    if (size := size + len(piece)) > MOST_BYTES:
                        return "the download is far too large"
                    arrivals.put((piece, int(response.headers.get("content-length", 0))))
        except Exception as error:  # the classes belong to whichever HTTP client the hub's library chose
            return f"the download failed: {error}"
        return None

    threading.Thread(target=lambda: arrivals.put(request()), daemon=True).start()
    try:
        arrival = arrivals.get(timeout=ANSWER_SECONDS)
        while isinstance(arrival, tuple):
            yield arrival
            arrival = arrivals.get(timeout=STALL_SECONDS)
    except queue.Empty:
        arrival = "the hub does not answer"
    if arrival:
        raise DownloadFailed(arrival)
