"""One file from the Hugging Face hub, through its own client, with no token and no telemetry."""

import os
from pathlib import Path
from typing import Any

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
from tqdm import tqdm

from multibio.datasets.notices import progress


def download(repository: str, file: str, revision: str, path: Path) -> None:
    """Fetch a file to ``path``, beside which the client keeps its own files. One thread may call it at a time.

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
        _require_hub(hf_hub_url(repository, file, **where))
        folders: dict[str, Any] = {"cache_dir": path.parent, "local_dir": path.parent}
        fetched = hf_hub_download(repository, file, **where, **folders, token=False, tqdm_class=_Progress)
        Path(fetched).replace(path)
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = usual


def _require_hub(url: str) -> None:
    """Fail at once if no connection can be made. Whatever goes wrong on a connection is worth another try."""
    try:
        get_hf_file_metadata(url, token=False)
    except Exception as error:  # the classes belong to whichever HTTP client the hub's library chose
        if type(error).__name__ in ("ConnectError", "ConnectTimeout", "OfflineModeIsEnabled"):
            raise


class _Progress(tqdm):
    """The client's progress bar as log records, since the library prints nothing."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"disable": True})

    def update(self, n: float | None = 1) -> None:
        self.n += n or 0
        progress("Downloading", int(self.n), int(max(self.total or 0, self.n)))
