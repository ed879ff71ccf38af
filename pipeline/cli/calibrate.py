"""The ``calibrate`` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from multibio.pipeline.cli.options import Channel, Json, Layout, Modality
from multibio.pipeline.cli.status import finish_batch


def calibrate(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Labelled people, as for enroll.")],
    matcher: Annotated[
        Path, Option(metavar="MODEL", help="Your own .onnx file, or its .toml.", show_default=False)
    ],
    modality: Modality = None,
    layout: Layout = None,
    channel: Channel = None,
    json: Json = False,
) -> None:
    """Fit the scores of your own model, so that --fmr keeps its meaning."""
    from dataclasses import asdict

    from multibio.pipeline import calibrate as fit
    from multibio.pipeline.cli.console import counted, show, show_json
    from multibio.pipeline.cli.reports import say_skipped, show_expected

    done = fit(folder, matcher, modality=modality, layout=layout, channel=channel)
    say_skipped(done.skipped)
    if json:
        show_json(asdict(done) | {"file": str(done.file), "skipped": [one._asdict() for one in done.skipped]})
    else:
        measured = f"{counted(done.samples, 'sample')} of {counted(done.people, 'person', 'people')}"
        show(f"Calibrated {done.matcher} on {measured}, with an equal error rate of {done.eer:.2%}.")
        show_expected(done.expected)
        show(f"Wrote {done.file}. It is read whenever you give --matcher {matcher}.")
    finish_batch(len(done.skipped), done.samples)
