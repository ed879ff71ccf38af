"""A score file fused by a method that another file trains."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from multibio.datasets import InputError
from multibio.datasets.notices import log
from multibio.datasets.tables.scores import ScoreFile
from multibio.datasets.tables.table import column_key
from multibio.fusion import METHODS, FusionError, make_method
from multibio.pipeline.evaluation.files import distance_columns


def fuse_scores(
    train: ScoreFile,
    test: ScoreFile,
    method: str,
    normalize: str | None = None,
    distances: Sequence[str] = (),
    parameters: Mapping[str, Any] = {},
) -> np.ndarray:
    """A method's output for each row of ``test``, which has the matchers of ``train`` in the same order."""
    for note in train.notes:
        log.info(note)
    turned = distance_columns(train, distances)
    for at in turned if not distances else ():
        log.info("%s is read as a distance: its genuine scores are the lower ones.", train.matchers[at])
    try:
        model = make_method(method, normalize, distances=turned)
        settings = sorted(model.get_params().keys() - {"normalize", "distances"})
        if unknown := parameters.keys() - settings:
            raise InputError(f"{method} has no setting {min(unknown)!r}; it has {', '.join(settings)}")
        rows = train.bona_fide
        needed = {need: values[rows] for need, values in _needed(train, method).items()}
        model.set_params(**parameters).fit(train.scores[rows], train.labels()[rows], **needed)
        return model.decision_function(test.scores, **_needed(test, method))
    except FusionError as error:
        raise InputError(str(error)) from error


def with_scores(file: ScoreFile, scores: np.ndarray) -> tuple[list[str], Iterator[tuple[object, ...]]]:
    """The header and the rows of a file as it was written, with a last column ``score``."""
    if not (table := file.table):
        raise InputError(f"{file.name} are not one table; give a CSV with a column for each matcher")
    header = [f"input_{name}" if column_key(name) == "score" else name for name in table.columns]
    return [*header, "score"], zip(*map(table.cells, table.columns), map(float, scores), strict=True)


def _needed(file: ScoreFile, method: str) -> dict[str, np.ndarray]:
    needed = {}
    for need in METHODS[method].needs:
        if (values := getattr(file, need)) is None:
            column = f"{file.matchers[0]}_quality and the like" if need == "quality" else repr(need)
            raise InputError(f"{method} needs a column {column}, and {file.name} has none")
        needed[need] = values if isinstance(values, np.ndarray) else values.each()
    return needed
