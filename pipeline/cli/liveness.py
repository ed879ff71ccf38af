"""The command ``liveness``."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from multibio.pipeline.cli.options import CameraFile, CsvOut
from multibio.pipeline.cli.status import finish_batch

_COLUMNS = ["file", "score", "decision", "reason"]
_DECIMALS = 4


def liveness(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Photos or clips of faces, or one of them.")],
    camera: CameraFile = None,
    learn: Annotated[
        Path | None,
        Option(metavar="FILE", help="They are all live and from one camera: write its profile here."),
    ] = None,
    out: CsvOut = None,
) -> None:
    """Tell live faces from prints and screens, or learn a camera."""
    from multibio.datasets import InputError
    from multibio.matchers.liveness import Camera
    from multibio.pipeline.cli.console import counted, say, show_table
    from multibio.pipeline.cli.output import check_output, write_csv
    from multibio.pipeline.verbs.liveness import liveness as check

    if learn:
        if camera or out:
            raise InputError("--learn writes only the profile; leave out --camera and --out")
        _learn(folder, learn)
        return
    check_output(out, [folder, camera], ",".join(_COLUMNS).encode())
    findings = check(folder, camera=Camera.read(camera) if camera else None)
    rows = [(f.file, f.score and round(f.score, _DECIMALS), f.decision, f.reason) for f in findings]
    if out:
        write_csv(out, _COLUMNS, rows)
    else:
        show_table(_COLUMNS, rows)
    tally = Counter(finding.decision for finding in findings)
    attacks = counted(tally["attack"], "suspected attack")
    say(
        f"{counted(len(findings), 'file')}: {tally['live']:,} live, {attacks}, "
        f"{tally['unsure']:,} unsure, {tally['error']:,} unusable."
    )
    finish_batch(tally["error"], len(findings) - tally["error"])


def _learn(folder: Path, profile: Path) -> None:
    from multibio.pipeline.cli.console import counted, say
    from multibio.pipeline.cli.output import check_output, write_bytes
    from multibio.pipeline.verbs.liveness import camera_of
    from multibio.pipeline.verbs.liveness import liveness as check

    check_output(profile, [folder], b'{"camera"', ["json"])
    findings = check(folder)
    unscored = [finding for finding in findings if not finding.frames]
    for finding in unscored:
        say(f"Skipped {finding.file}: {finding.reason}")
    camera = camera_of(findings)
    write_bytes(profile, camera.to_json().encode())
    say(
        f"Learnt from {counted(camera.frames, 'frame')}: a live face must score {camera.threshold:.2f}, not 0."
    )
    finish_batch(len(unscored), camera.frames)
