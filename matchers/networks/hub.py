"""One file from the Hugging Face hub, through its own client, with no token and no telemetry."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError
from tqdm import tqdm

from multibio.datasets.notices import progress


def download(repository: str, file: str, revision: str, folder: Path) -> None:
    """Fetch a file into a folder, where the client also keeps its own files. One thread may call it at a time.

    The client waits and retries for a busy hub and resumes a broken transfer. It would also spend half a minute
    on a hub that cannot be reached, in each command of an offline user, so one plain request goes first.
    """
    where: dict[str, Any] = {
        "revision": revision,
        "endpoint": os.environ.get("HF_ENDPOINT", "").rstrip("/") or None,
    }
    # The client's only switch is for the whole process, so it is put back afterwards.
    usual, constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_TELEMETRY, True
    try:
        with suppress(HfHubHTTPError):  # any answer shows that the hub is there
            get_hf_file_metadata(hf_hub_url(repository, file, **where), token=False)
        hf_hub_download(
            repository, file, **where, cache_dir=folder, local_dir=folder, token=False, tqdm_class=_Progress
        )
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = usual


class _Progress(tqdm):
    """The client's progress bar as log records, since the library prints nothing."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"disable": True})

    def update(self, n: float | None = 1) -> None:
        self.n += n or 0
        progress("Downloading", int(self.n), int(max(self.total or 0, self.n)))
