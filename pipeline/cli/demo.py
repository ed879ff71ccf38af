"""The command ``demo``: synthetic people through the same commands that a user runs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context


def demo(
    context: Context,
    folder: Annotated[
        Path, Argument(metavar="[DIR]", help="A new folder, or that of an earlier demo.")
    ] = Path("multibio-demo"),
) -> None:
    """Draw synthetic people, then enrol, verify and identify them. It needs no network."""
    from multibio.datasets.synthetic.population import PAIRED_SAMPLE, PEOPLE, STRANGERS, write_population
    from multibio.matchers import catalogue
    from multibio.matchers.registry import built_in_defaults
    from multibio.pipeline.cli.console import show
    from multibio.pipeline.execution import parallel

    built_in = built_in_defaults()
    write_population(folder, list(built_in), parallel)
    show(f"Drew {PEOPLE} synthetic people in {folder / 'people'}, by {', '.join(built_in)}.")
    show(f"{folder / 'probes'} has new samples of some of them, and of {STRANGERS} strangers.")

    gallery, people, probes = folder / "demo.gallery", folder / "people", folder / "probes"
    # Naming the matchers that need no pretrained model keeps the demo off the network.
    offline = [
        w for trait, name in built_in.items() if len(catalogue()[trait]) > 1 for w in ("--matcher", name)
    ]
    sample, run = Path(PAIRED_SAMPLE), partial(_run, context.find_root().command.main)
    own, other = (people / person / sample for person in ("person-01", "person-02"))
    run("Enrol them", "enroll", gallery, people, *offline)
    run("Two samples of one person", "verify", probes / "person-01" / sample, own)
    run("Samples of two people", "verify", other, own)
    run(
        "A true claim, by every trait",
        "verify",
        probes / "person-01",
        "--gallery",
        gallery,
        "--claim",
        "person-01",
    )
    run("Who are the probes? Their folders' names are not used", "identify", gallery, probes, "--top", "1")
    report = folder / "report.html"
    run("Measure the error rates", "evaluate", people, *offline, "--report", report)
    show("\nA score of 4 means that about one stranger in 10,000 scores as high.")
    show(f"Open {report} for the plots. Synthetic people are easier to tell apart than real ones.")


def _run(main: Callable[..., Any], purpose: str, *words: object) -> None:
    """Print a command so that it can be repeated, and run it."""
    import shlex
    import sys

    from typer import Exit

    from multibio.pipeline.cli.console import show
    from multibio.pipeline.cli.status import FAILED

    arguments = [str(word) for word in words]
    show(f"\n# {purpose}\n$ multibio {shlex.join(arguments)}")
    sys.stdout.flush()
    status = main(arguments, prog_name="multibio", standalone_mode=False)
    sys.stdout.flush()
    if status == FAILED or (status or 0) > 128:
        raise Exit(status)
