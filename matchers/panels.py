"""The pictures by which a matcher shows its stages."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Panel:
    """One titled picture.

    Attributes:
        title: The stage's name.
        image: Grey values of any range, or RGB. It is drawn first, in pixel coordinates and without axes.
        draw: Draws a plot, or marks over the image.
        span: How many columns of the page it takes.
    """

    title: str
    image: np.ndarray | None = None
    draw: Callable[["Axes"], object] | None = None
    span: int = 1
